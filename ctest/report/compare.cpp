#include "ctest/report/compare.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <cmath>

#include "common/text.hpp"
#include "ctest/report/escape.hpp"

namespace assay::report {
namespace {

/// Of standard errors. Three keep the false alarms of ten thousand cases rare, as the threshold must be
/// passed too.
constexpr double confidence = 3;

/// The cost of the timer's two events. Less than that says nothing of a kernel.
constexpr double resolution_us = 2;

/// From one process to the next all short calls shift by about this much, which no spread of samples shows.
constexpr double drift_us = 0.5;

constexpr std::size_t most_differences = 200000;
constexpr std::size_t least_differences_per_card = 20;

/// The baseline's cards of one model, as one.
struct Model {
  const Card* first = nullptr;
  std::vector<CaseTime> times{};  ///< by the baseline's ids
};

/// The median over the cards. Its error is at least how far the cards lie apart.
CaseTime pooled(const std::vector<const Card*>& cards, std::size_t id) {
  constexpr double sigmas_per_deviation = 1.48;
  std::vector<double> medians;
  std::vector<double> errors;
  for (const Card* card : cards) {
    if (!card->time_of(id).timed()) continue;
    medians.push_back(card->time_of(id).median_us);
    errors.push_back(card->time_of(id).error_us);
  }
  if (medians.empty()) return {};
  const double median = median_of(medians);
  for (double& value : medians) value = std::abs(value - median);
  const double error = std::max(median_of(errors), sigmas_per_deviation * median_of(medians));
  return {static_cast<float>(median), static_cast<float>(error), CaseTime::State::timed};
}

std::map<std::string, Model> models_of(const Fleet& baseline) {
  std::map<std::string, std::vector<const Card*>> cards;
  for (const Card& card : baseline.cards()) {
    if (card.device != no_device) cards[card.model()].push_back(&card);
  }
  std::map<std::string, Model> models;
  for (const auto& [name, same] : cards) {
    Model& model = models[name] = {same.front()};
    for (std::size_t id = 0; id < baseline.cases().size(); ++id) model.times.push_back(pooled(same, id));
  }
  return models;
}

/// What a card's run asked for. Files from before these properties ask for the routines that they have.
class Asked {
 public:
  Asked(const Card& card, const Card& before) : card_(&card) {
    const auto same = [&](const Property& key) {
      return card.properties.text(key).value_or("") == before.properties.text(key).value_or("");
    };
    same_shapes_ = same(property::tier) && same(property::shape_options);
    if (const auto names = card.properties.text(property::routines_left_out)) left_out_ = split(*names, " ");
    const std::string filter = card.properties.text(property::filter).value_or("*");
    const std::size_t dash = std::min(filter.find('-'), filter.size());
    wanted_ = split(dash == 0 ? "*" : filter.substr(0, dash), ":");
    unwanted_ = split(filter.substr(std::min(dash + 1, filter.size())), ":");
  }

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
  const Card* card_;
  bool same_shapes_ = false;
  std::optional<std::vector<std::string>> left_out_;
  std::vector<std::string> wanted_;
  std::vector<std::string> unwanted_;
};

void note_changes(const Properties& before, const Properties& now, std::set<std::string>& changes) {
  for (const Properties* side : {&before, &now}) {
    for (const auto& [name, value] : side->entries()) {
      const bool is_software =
          name.ends_with(property::version_suffix) || name == property::openblas_core.name;
      if ((!is_software && name != property::tier.name) || before.text(name) == now.text(name)) continue;
      changes.insert(fmt::format("{}: {} -> {}", name, before.text(name).value_or("none"),
                                 now.text(name).value_or("none")));
    }
  }
}

bool is_worse(const Difference& a, const Difference& b) {
  const auto rank = [](const Difference& one) {
    return std::pair(one.change, one.now_us > 0 ? -std::abs(std::log(one.now_us / one.before_us)) : 0);
  };
  return rank(a) < rank(b);
}

class Comparer {
 public:
  Comparer(const Fleet& baseline, const Fleet& fleet, double threshold_percent)
      : baseline_(&baseline), fleet_(&fleet), result_{threshold_percent} {
    for (const CaseFacts& facts : baseline.cases())
      ids_.push_back(fleet.id_of(facts.name).value_or(fleet.cases().size()));
  }

  void add_card(const Card& card, const Model& model) {
    note_changes(model.first->properties, card.properties, result_.changes);
    const Asked asked(card, *model.first);
    std::vector<Difference> differences;
    result_.added += std::ranges::count_if(card.times, &CaseTime::timed);
    for (std::size_t id = 0; id < model.times.size(); ++id) {
      const CaseTime before = model.times[id];
      const CaseTime now = card.time_of(ids_[id]);
      const CaseFacts& facts = baseline_->cases()[id];
      if (!before.timed() || (now.state == CaseTime::State::absent && !asked.has(facts))) continue;
      const Change change =
          now.timed() ? judge_change(before, now, result_.threshold_percent) : Change::missing;
      ++result_.counts.at(static_cast<std::size_t>(change));
      if (now.timed()) --result_.added;
      const bool moved =
          std::abs(now.median_us - before.median_us) > result_.threshold_percent / 100 * before.median_us;
      if (change == Change::missing || (change != Change::same && moved))
        differences.push_back({card.node, card.device, facts.name, change, before.median_us, now.median_us});
    }
    std::ranges::stable_sort(differences, is_worse);
    differences.resize(std::min(
        differences.size(), std::max(least_differences_per_card, most_differences / fleet_->cards().size())));
    std::ranges::move(differences, std::back_inserter(result_.differences));
  }

  Comparison finish() && {
    if (std::ranges::all_of(result_.counts, [](std::int64_t count) { return count == 0; }))
      throw std::runtime_error("the baseline has no timed case in common with these results");
    std::ranges::stable_sort(result_.differences, is_worse);
    return std::move(result_);
  }

 private:
  const Fleet* baseline_;
  const Fleet* fleet_;
  Comparison result_;
  std::vector<std::size_t> ids_;  ///< the fleet's, by the baseline's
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

Change judge_change(const CaseTime& before, const CaseTime& now, double threshold_percent) {
  const double difference = now.median_us - before.median_us;
  const double threshold_us = threshold_percent / 100 * before.median_us;
  const double tolerated = std::max(resolution_us, threshold_us);
  const double noise = confidence * std::hypot(before.error_us, now.error_us);
  if (std::abs(difference) > std::max({tolerated, threshold_us + drift_us, noise}))
    return difference > 0 ? Change::slower : Change::faster;
  return std::max(noise, std::abs(difference)) > tolerated ? Change::too_noisy : Change::same;
}

std::string Difference::text() const {
  if (change == Change::missing)
    return fmt::format("missing: it took {:.5g} us in the baseline, and now has no time", before_us);
  return fmt::format("{}: {:.5g} us -> {:.5g} us, {:+.1f}%",
                     change_names.at(static_cast<std::size_t>(change)), before_us, now_us,
                     100 * (now_us / before_us - 1));
}

std::string Comparison::tally() const {
  std::string text;
  for (std::size_t i = 0; i < counts.size(); ++i)
    text += fmt::format("{} {}, ", counts.at(i), change_names.at(i));
  return text + fmt::format("{} new, at a threshold of {:g}%", added, threshold_percent);
}

Comparison compare(const Fleet& baseline, const Fleet& fleet, double threshold_percent) {
  const std::map<std::string, Model> models = models_of(baseline);
  const bool has_gpus = std::ranges::any_of(fleet.cards(), &Card::is_gpu);
  Comparer comparer(baseline, fleet, threshold_percent);
  for (const Card& card : fleet.cards()) {
    if (card.device == no_device) continue;
    if (const auto model = models.find(card.model()); model != models.end()) {
      comparer.add_card(card, model->second);
    } else if (card.is_gpu() || !has_gpus) {
      std::vector<std::string> names;
      names.reserve(models.size());
      for (const auto& [name, other] : models) names.push_back("'" + name + "'");
      throw std::runtime_error(
          fmt::format("{} is a '{}' and the baseline has {}; another model is not compared", card.title(),
                      card.model(), fmt::join(names, " and ")));
    }
  }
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
