#include "ctest/report/fleet.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <limits>

#include "common/text.hpp"
#include "ctest/report/junit.hpp"

namespace assay::report {
namespace {

// These bound the memory, and the size of report.html.
constexpr std::size_t most_details = 200000;
constexpr std::size_t most_failures = 2000;
constexpr std::size_t least_failures_per_card = 5;
constexpr std::size_t most_failures_per_card = 200;
constexpr std::size_t most_notes_per_card = 100;

constexpr double least_samples_with_spread = 3;

/// A median's error is 1.25 sigma / sqrt(n). One slow sample inflates the deviation and leaves the median
/// alone, so sigma is at most the median's distance from the fastest sample. Fewer than three samples show no
/// spread; they are long calls or means over many calls, and are taken to be good to 1%.
double standard_error(const Properties& properties, double median) {
  constexpr double assumed_share = 0.01;
  const double samples = properties.number(property::samples).value_or(0);
  if (samples < least_samples_with_spread) return assumed_share * median;
  const double sigma = std::min(properties.number(property::time_stddev_us).value_or(median),
                                median - properties.number(property::time_min_us).value_or(0));
  return 1.25 * std::max(0.0, sigma) / std::sqrt(samples);
}

CaseTime::Care care_of(const Properties& properties, double median) {
  constexpr double careful_samples = 15;
  constexpr double long_call_us = 100'000;
  const double least = median > long_call_us ? least_samples_with_spread : careful_samples;
  if (!properties.has(property::implementation) || properties.number(property::samples) >= least)
    return CaseTime::Care::careful;
  return properties.has(property::expired_holds) ? CaseTime::Care::on_host : CaseTime::Care::brief;
}

CaseTime time_of(const CaseResult& result) {
  // A link is as slow as the worse of its two ends, so its time says nothing about this card.
  const double median =
      result.properties.has(property::peer) ? 0 : result.properties.number(property::time_us).value_or(0);
  if (result.status != Status::passed || median <= 0) {
    const bool wrong = result.status == Status::failed
                           ? !result.properties.has(property::undecided)
                           : result.status == Status::skipped && result.properties.has(property::known_issue);
    return {.state = CaseTime::State::untimed, .status = result.status, .wrong = wrong};
  }
  const double queueing_us = result.properties.has(property::expired_holds)
                                 ? std::numeric_limits<double>::infinity()
                                 : result.properties.number(property::host_time_us).value_or(0);
  return {static_cast<float>(median),
          static_cast<float>(standard_error(result.properties, median)),
          CaseTime::State::timed,
          result.status,
          static_cast<std::uint8_t>(100 * std::clamp(queueing_us / median, 0.0, 2.5)),
          care_of(result.properties, median),
          result.properties.number(property::samples).value_or(0) >= least_samples_with_spread};
}

/// Of two attempts at a case the worse one stands, so that no retry hides a failure or a slow time.
CaseTime worse_of(const CaseTime& earlier, const CaseTime& later) {
  const auto gravity = [](const CaseTime& time) {
    return std::tuple(time.status == Status::failed, time.wrong, time.median_us,
                      time.status == Status::passed, time.state);
  };
  return gravity(later) > gravity(earlier) ? later : earlier;
}

void add_case_of_check(CardRecord& card, std::size_t id, const CaseResult& result) {
  if (const auto up = result.properties.number(property::nvlinks_up)) card.nvlinks_up = up;
  if (auto reading = reading_of(id, result)) card.readings.push_back(std::move(*reading));
  std::ranges::move(figures_of(id, result), std::back_inserter(card.figures));
  if (result.properties.text(property::routine) != "floors") return;
  card.ran_floors = true;
  const FloorMeasure* const measure =
      find_floor_measure(result.properties.text(property::measure).value_or(""));
  if (measure == nullptr || result.status != Status::passed || result.properties.has(property::not_checked))
    return;
  card.floors.try_emplace(measure, FloorReading{result.properties.number(*measure->rate).value_or(0),
                                                result.properties.number(property::floor).value_or(0)});
}

bool shows_wrong_results(const Properties& properties) {
  return properties.has(property::wrong_result) || properties.has(property::faulty_sms) ||
         properties.number(property::wrong_words) > 0 ||
         properties.number(property::error_ratio) > properties.number(property::error_limit);
}

CaseFacts facts_of(const CaseResult& result) {
  CaseFacts facts{result.full_name(), result.suite, {}, result.properties.has(property::on_device)};
  facts.is_load = facts.named_with_device || result.properties.has(property::load) ||
                  result.properties.has(property::measure);
  for (const Property* key : identifying_properties) {
    if (const auto value = result.properties.text(*key)) facts.identity.append(key->name, *value);
  }
  return facts;
}

void add_notes(CardRecord& card, const CaseResult& result) {
  const auto note = [&](const std::string& text) {
    ++card.notes[card.notes.size() < most_notes_per_card || card.notes.contains(text) ? text
                                                                                      : "with other notes"];
  };
  if (result.status == Status::skipped)
    note("skipped: " + result.properties.text(property::skip_reason).value_or(result.message));
  if (const auto issue = result.properties.text(property::known_issue_passes))
    note("passed despite a known issue in " + *issue);
  if (const auto warning = result.properties.text(property::warning)) note("with a warning: " + *warning);
  if (result.properties.has(property::expired_holds))
    note("timed with host work, because the launch synchronises or is slow to queue");
  if (const auto xids = result.properties.text(property::xids)) note("with Xid " + *xids);
}

}  // namespace

void Counts::add(Status status) {
  if (status == Status::passed) ++passed;
  if (status == Status::failed) ++failed;
  if (status == Status::skipped) ++skipped;
}

void CardFindings::add(const CaseResult& result) {
  const auto keep = [&](std::set<std::string>& texts, const Property& key) {
    for (std::string& line : split(result.properties.text(key).value_or(""), "\n")) {
      if (texts.size() < most_notes_per_card) texts.insert(std::move(line));
    }
  };
  if (result.properties.has(property::own))
    coverage[result.suite + " " + result.properties.text(property::implementation).value_or("")].add(result);
  keep(not_checked, property::not_checked);
  keep(caveats, property::caveat);
  keep(known_faults, property::known_fault);
  if (result.properties.has(property::warning)) ++warnings;
  if (result.status != Status::failed) return;

  gave_wrong_results |= shows_wrong_results(result.properties);
  if (const auto named = result.properties.text(property::fault)) {
    if (!std::exchange(fault_is_named, true)) fault = *named;
  } else if (result.properties.has(property::undecided)) {
    if (doubt.empty()) doubt = result.headline();
  } else if (fault.empty()) {
    fault = fmt::format("failed {}: {}", result.full_name(), result.headline());
  }
}

std::string CardRecord::model() const {
  return properties.text(is_gpu() ? property::gpu_name : property::cpu_name).value_or("");
}

std::string CardRecord::title() const {
  const auto id = uuid();
  return fmt::format("{}{}{}{}", node, node.empty() ? "" : " ", device, id ? " (" + *id + ")" : "");
}

std::string CardRecord::short_title() const {
  constexpr std::size_t shown = std::string_view("GPU-1a2b3c4d").size();
  const auto id = uuid();
  return id ? fmt::format("{} ({})", device, id->substr(0, shown)) : device;
}

std::optional<std::string> unjudged(const CardRecord& card) {
  const auto all_skipped = [](const Counts& counts) { return counts.skipped > 0 && counts.judged() == 0; };
  if (card.is_gpu() && all_skipped(card.counts))
    return fmt::format("nothing was judged on {}: every case was skipped", card.device);
  if (all_skipped(card.of_routines) && !all_skipped(card.counts))
    return fmt::format("no routine was judged on {}: all their cases were skipped", card.device);
  if (std::ranges::any_of(card.own, [&](const auto& suite) { return all_skipped(suite.second); }))
    return fmt::format(
        "the suite's own implementation of a routine skipped every case on {} that is not empty",
        card.device);
  return std::nullopt;
}

std::optional<Counts> own_counts(std::span<const CardRecord> cards) {
  std::optional<Counts> all;
  for (const CardRecord& card : cards) {
    if (!card.properties.has(property::own_suite)) continue;
    const Counts before = all.value_or(Counts{});
    all = {before.passed + card.of_own.passed, before.failed + card.of_own.failed,
           before.skipped + card.of_own.skipped};
  }
  return all;
}

bool are_of_several_nodes(std::span<const CardRecord> cards) {
  std::set<std::string> nodes;
  for (const CardRecord& card : cards) nodes.insert(card.node);
  nodes.erase("");
  return nodes.size() > 1;
}

Fleet::Fleet(const std::vector<DeviceResults>& devices) {
  Ledger ledger;
  for (const DeviceResults& device : devices)
    add(ledger, ledger.enter({.file = {}, .in_folder = true}, device), device);
  close(ledger);
}

Fleet::Fleet(const std::vector<Source>& sources)
    : in_node_folders_(
          std::ranges::any_of(sources, [](const Source& source) { return !source.node.empty(); })) {
  Ledger ledger;
  ledger.read(sources, [&](const Source& source, std::size_t run, const DeviceResults& device) {
    add(ledger, run, device, source.file);
  });
  close(ledger);
}

void Fleet::close(const Ledger& ledger) {
  const std::vector<std::string> nodes = ledger.nodes();
  for (CardRecord& card : cards_) card.node = nodes.at(card.run);
  gaps_ = ledger.gaps();
  not_given_ = ledger.not_given();
  std::ranges::stable_sort(cards_, [](const CardRecord& a, const CardRecord& b) {
    const int by_node = strverscmp(a.node.c_str(), b.node.c_str());
    return (by_node != 0 ? by_node : strverscmp(a.device.c_str(), b.device.c_str())) < 0;
  });
  places_.clear();
}

/// Only its UUID tells that another run, under the same host name, is of the same card.
CardRecord& Fleet::card_for(const std::string& node, std::size_t run, const DeviceResults& results) {
  const auto uuid = results.properties.text(property::gpu_uuid);
  for (auto [place, end] = places_.equal_range({node, results.device}); place != end; ++place) {
    CardRecord& card = cards_[place->second];
    if (card.run == run || (uuid && uuid == card.uuid())) return card;
  }
  places_.insert({{node, results.device}, cards_.size()});
  return cards_.emplace_back(CardRecord{.node = node, .device = results.device, .run = run});
}

std::size_t Fleet::id_for(const CaseResult& result) {
  const auto [entry, is_new] = ids_.try_emplace(result.full_name(), cases_.size());
  if (is_new) cases_.emplace_back();
  // A case that crashed may have recorded nothing, and then another card's says what it is.
  CaseFacts& facts = cases_[entry->second];
  if (facts.identity.entries().empty()) facts = facts_of(result);
  return entry->second;
}

void Fleet::add(const Ledger& ledger, std::size_t run, const DeviceResults& results,
                const std::filesystem::path& file) {
  if (results.device == no_device && results.cases.empty()) return;
  CardRecord& card = card_for(ledger.run(run).name, run, results);
  if (const auto tier = results.properties.text(property::tier))
    card.tiers[*tier] = std::max(card.tiers[*tier], results.properties.text(property::date).value_or(""));
  card.properties.absorb(results.properties);
  for (const Properties::Entry& entry : results.properties.entries()) {
    if (entry.first.ends_with(property::version_suffix)) card.versions.insert(entry);
  }
  if (card.files.empty() && !card.details && (file.empty() || details_kept_ < most_details))
    card.details.emplace();
  if (!file.empty()) card.files.push_back(file);
  for (const CaseResult& result : results.cases) {
    const std::size_t id = id_for(result);
    if (card.times.size() <= id) card.times.resize(cases_.size());
    card.times[id] = worse_of(card.times[id], time_of(result));
    card.counts.add(result.status);
    if (result.properties.has(property::implementation)) {
      card.of_routines.add(result.status);
    } else {
      add_case_of_check(card, id, result);
    }
    card.suites[result.suite].add(result.status);
    const bool shows_nothing = result.status == Status::passed && result.properties.has(property::empty);
    if (result.properties.has(property::own)) {
      card.of_own.add(result.status);
      card.own[result.suite].add(shows_nothing ? Status::skipped : result.status);
    }
    add_notes(card, result);
    card.findings.add(result);
    if (result.status == Status::failed &&
        card.failures.size() <
            (failures_kept_ < most_failures ? most_failures_per_card : least_failures_per_card)) {
      card.failures.push_back({result.suite, result.name, result.status, result.message});
      ++failures_kept_;
    }
    if (card.details) details_kept_ += card.details->add(id, result);
  }
}

Details Fleet::read_details(const CardRecord& card) const {
  Details details;
  for (const std::filesystem::path& file : card.files) {
    for (const DeviceResults& part : split_by_device(read_results(file))) {
      if (part.device != card.device) continue;
      for (const CaseResult& result : part.cases) {
        if (const auto id = id_of(result.full_name())) details.add(*id, result);
      }
    }
  }
  return details;
}

std::optional<std::size_t> Fleet::id_of(const std::string& name) const {
  const auto found = ids_.find(name);
  return found == ids_.end() ? std::nullopt : std::optional(found->second);
}

double median_of(std::vector<double>& values) {
  std::ranges::sort(values);
  return (values.at((values.size() - 1) / 2) + values.at(values.size() / 2)) / 2;
}

}  // namespace assay::report
