#include "ctest/report/compare.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <cmath>

#include "common/text.hpp"
#include "ctest/report/baseline_cards.hpp"
#include "ctest/report/escape.hpp"
#include "ctest/report/rates.hpp"
#include "ctest/report/remarks.hpp"

namespace assay::report {
namespace {

constexpr std::string_view rates_left_out =
    "The copy rates were not compared, because the run has a filter of its own.";

constexpr std::size_t most_differences = 200000;
constexpr std::size_t least_differences_per_card = 20;

/// A copy's rate is one measurement, with no samples to show its spread.
constexpr double least_copy_slowdown = 1.10;

/// What a card's run asked for. Files from before these properties ask for the routines that they have.
class CasesAskedFor {
 public:
  CasesAskedFor(const CardRecord& card, const CardRecord& before) : card_(&card) {
    const auto same = [&](const Property& key) {
      return card.properties.text(key).value_or("") == before.properties.text(key).value_or("");
    };
    same_shapes_ = same(property::tier) && same(property::shape_options);
    if (const auto names = card.properties.text(property::routines_left_out)) left_out_ = split(*names, " ");
    const std::string filter = card.properties.text(property::filter).value_or("*");
    has_rates_ = filter == "*" || same(property::filter);
    const std::size_t dash = std::min(filter.find('-'), filter.size());
    wanted_ = split(dash == 0 ? "*" : filter.substr(0, dash), ":");
    unwanted_ = split(filter.substr(std::min(dash + 1, filter.size())), ":");
  }

  /// Whether to compare the copy rates. A run with a filter of its own asks only about the cases it selects.
  [[nodiscard]] bool has_rates() const { return has_rates_; }

  [[nodiscard]] bool has(const CaseFacts& facts) const {
    const bool left_out = left_out_ ? std::ranges::count(*left_out_, facts.routine()) > 0
                                    : !card_->suites.contains(facts.suite);
    if (!same_shapes_ || left_out) return false;
    const std::string test = facts.named_with_device ? card_->device + "/" + facts.name : facts.name;
    const auto matches = [&](const std::string& pattern) {
      return fnmatch(pattern.c_str(), test.c_str(), 0) == 0;
    };
    return std::ranges::any_of(wanted_, matches) && std::ranges::none_of(unwanted_, matches);
  }

 private:
  const CardRecord* card_;
  bool same_shapes_ = false;
  bool has_rates_ = false;
  std::optional<std::vector<std::string>> left_out_;
  std::vector<std::string> wanted_;
  std::vector<std::string> unwanted_;
};

void note_changes(const Properties& before, const Properties& now, std::set<std::string>& changes) {
  for (const Properties* side : {&before, &now}) {
    for (const auto& [name, value] : side->entries()) {
      const bool is_software = name.ends_with(property::version_suffix) ||
                               name == property::openblas_core.name || name == property::math_modes.name;
      if ((!is_software && name != property::tier.name) || before.text(name) == now.text(name)) continue;
      changes.insert(fmt::format("{}: {} -> {}", name, before.text(name).value_or("none"),
                                 now.text(name).value_or("none")));
    }
  }
}

constexpr std::array order_of_changes{Change::newly_wrong, Change::newly_right, Change::wrong_before_too,
                                      Change::slower,      Change::missing,     Change::unconfirmed,
                                      Change::faster,      Change::too_noisy,   Change::same};

/// What fails comes first, because the list is cut short.
bool is_worse(const Difference& a, const Difference& b) {
  const auto rank = [](const Difference& one) {
    return std::tuple(!one.fails(), std::ranges::find(order_of_changes, one.change),
                      -std::abs(std::log(one.ratio)));
  };
  return rank(a) < rank(b);
}

const char* outcome_of(const CaseTime& time) {
  if (time.status == Status::passed) return "right";
  if (!time.wrong) return "not judged";
  return time.status == Status::failed ? "failed" : "excused by a known fault";
}

std::optional<Change> change_of_result(const CaseTime& before, const CaseTime& now) {
  if (before.wrong && now.wrong) return Change::wrong_before_too;
  if (before.wrong && now.status == Status::passed) return Change::newly_right;
  if (now.wrong && (before.status == Status::passed || now.status == Status::failed))
    return Change::newly_wrong;
  return std::nullopt;
}

std::vector<std::string> caveats_of(const Fleet& baseline) {
  std::int64_t failed = 0;
  bool incomplete = !baseline.gaps().empty();
  for (const CardRecord& card : baseline.cards()) {
    failed += card.counts.failed;
    incomplete |= card.is_incomplete();
  }
  if (incomplete) return {"The baseline is incomplete, and gates no time that it lacks."};
  if (failed == 0) return {};
  return {fmt::format("The baseline has {}, and gates no time of a case that failed.",
                      count_of(failed, "failure"))};
}

class Comparer {
 public:
  Comparer(const Fleet& baseline, const Fleet& fleet, double threshold_percent)
      : baseline_(&baseline), fleet_(&fleet), result_{threshold_percent} {
    for (const CaseFacts& facts : baseline.cases())
      ids_.push_back(fleet.id_of(facts.name).value_or(fleet.cases().size()));
    result_.caveats = caveats_of(baseline);
  }

  void add_card(const CardRecord& card, const PooledCards& model) {
    std::optional<PooledCards> own;
    if (auto cards = same_card_in(card, model); !cards.empty()) own.emplace(std::move(cards), ids_.size());
    const PooledCards& earlier = own ? *own : model;
    note_changes(earlier.cards().front()->properties, card.properties, result_.changes);
    const CasesAskedFor asked(card, *earlier.cards().front());
    std::vector<Difference> differences;
    std::vector<TimePair> pairs;
    result_.added += std::ranges::count_if(card.times, &CaseTime::timed);
    for (std::size_t id = 0; id < ids_.size(); ++id) {
      const CaseTime now = card.time_of(ids_[id]);
      const CaseFacts& facts = baseline_->cases()[id];
      CaseTime before = earlier.time_of(id);
      if (now.state == CaseTime::State::absent && !(before.timed() && asked.has(facts))) continue;
      if (before.state == CaseTime::State::absent) before = model.time_of(id);
      has_pairs_ |= before.timed();
      if (before.timed() && now.timed()) {
        pairs.push_back({&facts, before, now});
      } else {
        add_case(card, facts, before, now, differences);
      }
    }
    add_times(card, pairs, differences);
    for (std::size_t id = 0; id < card.times.size(); ++id) {
      const CaseFacts& facts = fleet_->cases()[id];
      if (card.times[id].wrong && !baseline_->id_of(facts.name))
        add_case(card, facts, {}, card.times[id], differences);
    }
    if (asked.has_rates()) {
      for (const CardRate& rate : card_rates) add_rate(card, rate, earlier, differences);
    } else if (card.is_gpu() && std::ranges::count(result_.caveats, rates_left_out) == 0) {
      result_.caveats.emplace_back(rates_left_out);
    }
    std::ranges::stable_sort(differences, is_worse);
    differences.resize(std::min(
        differences.size(), std::max(least_differences_per_card, most_differences / fleet_->cards().size())));
    std::ranges::move(differences, std::back_inserter(result_.differences));
  }

  void add_absentees(bool nodes_are_expected) {
    const auto add = [&](const std::string& node, const std::string& name, const char* detail) {
      count(Change::missing);
      result_.differences.push_back({node, no_device, name, Change::missing, detail});
    };
    const Absentees absent = absentees(*baseline_, *fleet_);
    for (const CardRecord* card : absent.cards)
      add(card->node, card->title(), "the baseline has this card, and its node now has results of fewer");
    if (nodes_are_expected) {
      for (const std::string& node : absent.nodes)
        add(node, node, "the baseline has this node, and it now has no results");
    } else if (!absent.nodes.empty()) {
      result_.caveats.push_back(
          fmt::format("These results lack {} of the baseline's nodes.", absent.nodes.size()));
    }
  }

  Comparison finish() && {
    if (!has_pairs_) throw NotComparable("the baseline has no timed case in common with these results");
    if (result_.added > 0)
      result_.caveats.push_back(
          fmt::format("The baseline lacks {} of this run's times, so those are not gated.", result_.added));
    std::ranges::stable_sort(result_.differences, is_worse);
    return std::move(result_);
  }

 private:
  void count(Change change) { ++result_.counts.at(static_cast<std::size_t>(change)); }

  /// For a case that lacks a time on at least one side.
  void add_case(const CardRecord& card, const CaseFacts& facts, const CaseTime& before, const CaseTime& now,
                std::vector<Difference>& differences) {
    const auto list = [&](Change change, std::string detail) {
      differences.push_back({card.node, card.device, facts.name, change, std::move(detail)});
    };
    // A case without a routine judges a run as a whole, and has no result of its own.
    if (const auto change = change_of_result(before, now); change && facts.identity.has(property::routine)) {
      count(*change);
      if (before.status != Status::skipped || now.status != Status::skipped)
        list(*change, fmt::format("{} -> {}", outcome_of(before), outcome_of(now)));
    } else if (before.timed()) {
      count(Change::missing);
      list(Change::missing,
           fmt::format("it took {:.5g} us in the baseline, and now has no time", before.median_us));
    }
  }

  void add_times(const CardRecord& card, std::span<const TimePair> pairs,
                 std::vector<Difference>& differences) {
    const std::vector<Change> changes = judge_times(pairs, result_.threshold_percent);
    for (auto change = changes.begin(); const TimePair& pair : pairs) {
      const Change of_time = *change++;
      count(of_time);
      --result_.added;
      const double percent = 100 * (pair.ratio() - 1);
      if (of_time == Change::same || std::abs(percent) <= result_.threshold_percent) continue;
      differences.push_back({card.node, card.device, pair.facts->name, of_time,
                             fmt::format("{:.5g} us -> {:.5g} us, {:+.1f}%", pair.before.median_us,
                                         pair.now.median_us, percent),
                             pair.ratio()});
    }
  }

  void add_rate(const CardRecord& card, const CardRate& rate, const PooledCards& earlier,
                std::vector<Difference>& differences) {
    std::vector<double> rates;
    for (const CardRecord* one : earlier.cards()) {
      if (rate.of(*one) > 0) rates.push_back(rate.of(*one));
    }
    const double now = rate.of(card);
    if (rates.empty() || now <= 0) return;
    const double before = median_of(rates);
    const double limit = std::max(rate.measure->is_link() ? widest_link_slowdown : least_copy_slowdown,
                                  1 + result_.threshold_percent / 100);
    if (std::max(before / now, now / before) <= limit) return;
    const Change change = now < before ? Change::slower : Change::faster;
    count(change);
    differences.push_back({card.node, card.device, std::string(rate.key->name), change,
                           fmt::format("{0:.4g} {2} -> {1:.4g} {2}", before, now, rate.key->unit),
                           before / now});
  }

  const Fleet* baseline_;
  const Fleet* fleet_;
  Comparison result_;
  std::vector<std::size_t> ids_;  ///< the fleet's id of each case, by the baseline's id
  bool has_pairs_ = false;
};

}  // namespace

std::optional<double> parse_percentage(std::string_view text) {
  std::vector<std::string> words = split(text, " \t\r\n");
  if (words.size() == 2 && words.back() == "%") {
    words.pop_back();
  } else if (words.size() == 1 && words.front().ends_with('%')) {
    words.front().pop_back();
  }
  return words.size() == 1 && !words.front().starts_with('-') ? parse_number(words.front()) : std::nullopt;
}

std::string Difference::text() const {
  return fmt::format("{}: {}", change_names.at(static_cast<std::size_t>(change)), detail);
}

std::string Comparison::tally() const {
  if (refusal) return "nothing was compared";
  std::string text;
  for (const Change change : order_of_changes)
    text += fmt::format("{} {}, ", count(change), change_names.at(static_cast<std::size_t>(change)));
  return text + fmt::format("{} new, at a threshold of {:g}%", added, threshold_percent);
}

std::vector<std::string> Comparison::remarks() const {
  if (refusal) return {fmt::format("Not compared: {}.", *refusal)};
  std::vector<std::string> moved;
  for (const Change change : order_of_changes) {
    if (count(change) > 0 && change != Change::same && change != Change::too_noisy)
      moved.push_back(fmt::format("{} {}", count(change), change_names.at(static_cast<std::size_t>(change))));
  }
  std::vector<std::string> sentences{moved.empty()
                                         ? "No change since the baseline."
                                         : fmt::format("Since the baseline: {}.", fmt::join(moved, ", "))};
  constexpr std::size_t most_places = 16;
  std::set<std::string> places;
  for (const Difference& one : differences) {
    if (one.fails() && places.size() < most_places)
      places.insert(one.device == no_device ? one.name : one.node + " " + one.device);
  }
  if (!places.empty()) sentences.push_back(fmt::format("Worse or gone: {}.", fmt::join(places, ", ")));
  std::vector<std::string> shown(changes.begin(), changes.end());
  shown.resize(std::min(shown.size(), most_places));
  sentences.push_back(shown.empty() ? "Every version is the same as in the baseline."
                                    : fmt::format("Changed: {}.", fmt::join(shown, ", ")));
  sentences.insert(sentences.end(), caveats.begin(), caveats.end());
  return sentences;
}

Comparison compare(const Fleet& baseline, const Fleet& fleet, double threshold_percent,
                   bool nodes_were_named) {
  const std::map<std::string, PooledCards> models = models_of(baseline);
  const bool has_gpus = std::ranges::any_of(fleet.cards(), &CardRecord::is_gpu);
  Comparer comparer(baseline, fleet, threshold_percent);
  for (const CardRecord& card : fleet.cards()) {
    if (card.device == no_device) continue;
    if (const auto model = models.find(card.model()); model != models.end()) {
      comparer.add_card(card, model->second);
    } else if (card.is_gpu() || !has_gpus) {
      std::vector<std::string> names;
      names.reserve(models.size());
      for (const auto& [name, other] : models) names.push_back("'" + name + "'");
      throw NotComparable(fmt::format("{} is a '{}' and the baseline has {}; another model is not compared",
                                      card.title(), card.model(), fmt::join(names, " and ")));
    }
  }
  comparer.add_absentees(fleet.is_of_nodes() && !nodes_were_named);
  return std::move(comparer).finish();
}

std::string describe(const Comparison& comparison) {
  std::string text;
  for (const Difference& difference : comparison.differences) {
    text +=
        fmt::format("{} {} {}  {}\n", difference.node, difference.device, difference.name, difference.text());
  }
  for (const std::string& change : comparison.changes) text += fmt::format("changed: {}\n", change);
  return printable(text) + fmt::format("Against the baseline: {}.\n", comparison.tally());
}

}  // namespace assay::report
