#include "ctest/report/spread.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "ctest/report/baseline_cards.hpp"
#include "ctest/report/peers.hpp"

namespace assay::report {
namespace {

/// A node's cards share their air, their power and their host, so it takes this many nodes to show a spread.
constexpr std::size_t least_nodes = 8;

constexpr double spreads_to_watch = 4.5;
constexpr double spreads_to_fail = 7;
constexpr std::size_t most_causes = 3;
constexpr std::size_t least_cases_of_routine = 3;

struct Sample {
  const CardRecord* card;
  double value;
};

struct Measurement {
  const Scale* scale = nullptr;
  std::string_view unit;
  std::map<std::string, std::vector<Sample>> by_node{};
};

/// By model, name, and the node's count of GPUs where that changes the figure.
using Measurements = std::map<std::tuple<std::string, std::string, std::size_t>, Measurement>;

void add_sample(Measurements& all, const CardRecord& card, const std::string& name, std::size_t gpus,
                const Scale& scale, std::string_view unit, double value) {
  all.try_emplace({card.model(), name, gpus}, Measurement{&scale, unit})
      .first->second.by_node[card.node]
      .push_back({&card, value});
}

/// A routine's figure is the median of the card's times in its longer cases, as shares of the model's.
void add_routines(Measurements& all, const CardRecord& card, const PooledCards& model, const Fleet& fleet) {
  std::map<std::string, std::vector<double>> shares;
  for (std::size_t id = 0; id < card.times.size(); ++id) {
    const double usual_us = model.time_of(id).median_us;
    const CaseFacts& facts = fleet.cases()[id];
    if (card.times[id].timed() && usual_us > shortest_compared_us && !facts.is_load)
      shares[facts.routine()].push_back(100 * card.times[id].median_us / usual_us);
  }
  for (auto& [routine, percents] : shares) {
    if (percents.size() >= least_cases_of_routine)
      add_sample(all, card, "the time of " + routine, 0, scale::time, "%", median_of(percents));
  }
}

Measurements measurements_of(const Fleet& fleet) {
  std::map<std::string, std::size_t> gpus;
  for (const CardRecord& card : fleet.cards()) gpus[card.node] += card.is_gpu() ? 1 : 0;
  Measurements all;
  if (gpus.size() < least_nodes) return all;
  const std::map<std::string, PooledCards> models = models_of(fleet);
  for (const CardRecord& card : fleet.cards()) {
    if (!card.is_gpu()) continue;
    for (const auto& [id, key, scale, value, topology] : card.figures) {
      const std::string name =
          fmt::format("{} of {}", key->name, topology.empty() ? fleet.cases()[id].name : topology + " links");
      add_sample(all, card, name, scale->blames_node ? gpus.at(card.node) : 0, *scale, key->unit, value);
    }
    const Property& copy = property::copy_gbytes_per_s;
    if (const double rate = card.properties.number(copy).value_or(0); rate > 0)
      add_sample(all, card, std::string(copy.name), 0, scale::rate, copy.unit, rate);
    add_routines(all, card, models.at(card.model()), fleet);
  }
  return all;
}

/// The median of some values, and how far they lie from it. A few outliers move neither.
class Spread {
 public:
  Spread(const Scale& scale, std::vector<double> values, std::size_t nodes)
      : scale_(&scale), median_(median_of(values)) {
    constexpr double sigmas_per_deviation = 1.48;
    for (double& value : values) value = std::abs(distance_of(value));
    // A spread that few nodes show may be far too small by chance.
    const double doubt = 1 + 2.0 * least_nodes / static_cast<double>(nodes);
    spread_ = doubt * std::max(scale.least_spread, sigmas_per_deviation * median_of(values));
  }

  [[nodiscard]] double median() const { return median_; }
  [[nodiscard]] double spreads_of(double value) const { return distance_of(value) / spread_; }
  [[nodiscard]] bool watches(double value) const {
    return spreads_of(value) > spreads_to_watch && distance_of(value) > scale_->least_watched;
  }
  [[nodiscard]] bool fails(double value) const {
    return spreads_of(value) > spreads_to_fail && distance_of(value) > scale_->least_failed;
  }

 private:
  [[nodiscard]] double distance_of(double value) const {
    return scale_->place_of(value) - scale_->place_of(median_);
  }

  const Scale* scale_;
  double median_;
  double spread_ = 0;
};

struct Excursion {
  bool fails;
  double spreads;
  std::string text;
};

/// By node, and card or null.
using Excursions = std::map<std::pair<std::string, const CardRecord*>, std::vector<Excursion>>;

void add_excursions(const std::string& name, const Measurement& measurement, Excursions& found) {
  const std::size_t nodes = measurement.by_node.size();
  if (nodes < least_nodes) return;
  std::vector<double> values;
  std::vector<double> medians;
  for (const auto& [node, samples] : measurement.by_node) {
    std::vector<double> own;
    std::ranges::transform(samples, std::back_inserter(own), &Sample::value);
    values.insert(values.end(), own.begin(), own.end());
    medians.push_back(median_of(own));
  }
  const Spread of_cards(*measurement.scale, values, nodes);
  const Spread of_nodes(*measurement.scale, medians, nodes);
  const auto add = [&](const std::string& node, const CardRecord* card, const std::string& subject,
                       const Spread& spread, double value) {
    found[{node, card}].push_back(
        {spread.fails(value), spread.spreads_of(value),
         fmt::format("{} is {:.4g}{}{} against {:.4g}", subject, value, measurement.unit.empty() ? "" : " ",
                     measurement.unit, spread.median())});
  };
  for (auto median = medians.begin(); const auto& [node, samples] : measurement.by_node) {
    const double of_node = *median++;
    // Of two cards, one alone moves the median.
    const auto beyond =
        std::ranges::count_if(samples, [&](const Sample& one) { return of_nodes.watches(one.value); });
    const bool is_of_node = beyond > 1 && of_nodes.watches(of_node);
    if (is_of_node) add(node, nullptr, name, of_nodes, of_node);
    for (const auto& [card, value] : samples) {
      if (!of_cards.watches(value) || (is_of_node && (of_nodes.fails(of_node) || !of_cards.fails(value))))
        continue;
      if (measurement.scale->blames_node) {
        add(node, nullptr, fmt::format("{} at {}", name, card->device), of_cards, value);
      } else {
        add(node, card, name, of_cards, value);
      }
    }
  }
}

}  // namespace

Outliers outliers_of(const Fleet& fleet, const std::vector<Suspect>& known) {
  Excursions found;
  for (const auto& [key, measurement] : measurements_of(fleet))
    add_excursions(std::get<1>(key), measurement, found);
  std::set<std::string> named;
  for (const Suspect& suspect : known) named.insert({suspect.title, suspect.node});

  Outliers outliers;
  for (auto& [place, excursions] : found) {
    const auto& [node, card] = place;
    const std::string title = card != nullptr ? card->title() : node;
    if (named.contains(title)) continue;
    std::ranges::stable_sort(excursions, std::greater(),
                             [](const Excursion& one) { return std::pair(one.fails, one.spreads); });
    std::vector<std::string> causes;
    for (const Excursion& one : std::span(excursions).first(std::min(excursions.size(), most_causes)))
      causes.push_back(one.text);
    if (excursions.size() > most_causes)
      causes.push_back(fmt::format("and {} more", excursions.size() - most_causes));
    (excursions.front().fails ? outliers.failed : outliers.watched)
        .push_back({node, card != nullptr ? card->device : "", title, Suspect::Kind::slow,
                    fmt::format("stands out from the fleet: {}", fmt::join(causes, ", ")),
                    Suspect::Proof::fault, true});
  }
  return outliers;
}

}  // namespace assay::report
