#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "ctest/report/peers.hpp"
#include "ctest/report/rates.hpp"

namespace assay::report {
namespace {

constexpr double most_slowdown = 1.10;

/// One load has no median over cases to steady it, and one that meets the power limit differs between cards.
constexpr double most_slowdown_of_load = 1.15;

/// A slowdown that noise never reaches. It is the limit for a part of a routine, and beside the fastest
/// cards.
constexpr double gross_slowdown = 1.5;
constexpr std::size_t least_cases_of_part = 3;

using Peers = std::vector<const CardRecord*>;
using Causes = std::vector<std::vector<std::string>>;  ///< by the card's place among its peers

/// The standings of the cards whose `time_of` is above 0.
template <class TimeOf>
std::vector<Standing> standings_by(const Peers& cards, const TimeOf& time_of) {
  std::vector<double> times;
  for (const CardRecord* card : cards) times.push_back(time_of(*card) > 0 ? time_of(*card) : NAN);
  return standings_of(times);
}

/// One card's times in some cases, as multiples of the others'.
struct Ratios {
  std::vector<double> to_median;
  std::vector<double> to_fast;

  void add(const Standing& standing) {
    to_median.push_back(standing.own / standing.median);
    to_fast.push_back(standing.own / standing.fast);
  }

  std::optional<std::string> cause(const std::string& name, double limit) {
    if (to_median.empty()) return std::nullopt;
    if (const double ratio = median_of(to_median); ratio > limit)
      return fmt::format("{} takes {:.0f}% longer", name, 100 * (ratio - 1));
    if (const double ratio = median_of(to_fast); ratio > gross_slowdown)
      return fmt::format("{} takes {:.0f}% longer than on the fastest", name, 100 * (ratio - 1));
    return std::nullopt;
  }
};

/// The parts of a routine are its implementations in each precision, and those of a check are its loads.
struct Parts {
  bool of_routine = false;
  std::map<std::string, std::vector<std::size_t>> ids;
};

std::map<std::string, Parts> parts_by_routine(const Fleet& fleet) {
  std::map<std::string, Parts> routines;
  for (std::size_t id = 0; id < fleet.cases().size(); ++id) {
    const CaseFacts& facts = fleet.cases()[id];
    Parts& parts = routines[facts.routine()];
    parts.of_routine = !facts.is_load;
    parts
        .ids[parts.of_routine
                 ? fmt::format("{} {} in {}", facts.identity.text(property::implementation).value_or(""),
                               facts.routine(), facts.identity.text(property::precision).value_or(""))
                 : facts.name]
        .push_back(id);
  }
  return routines;
}

void add_slow_routine(const std::string& routine, const Parts& parts, const Peers& cards, Causes& causes) {
  std::vector<Ratios> whole(cards.size());
  std::vector<std::size_t> parts_timed(cards.size());
  Causes of_parts(cards.size());
  for (const auto& [name, ids] : parts.ids) {
    std::vector<Ratios> part(cards.size());
    for (const std::size_t id : ids) {
      const auto time_of = [id](const CardRecord& card) { return card.time_of(id).median_us; };
      for (const Standing& standing : standings_by(cards, time_of)) {
        if (standing.median <= shortest_compared_us) continue;
        whole[standing.index].add(standing);
        part[standing.index].add(standing);
      }
    }
    for (std::size_t i = 0; i < cards.size(); ++i) {
      if (part[i].to_median.size() < (parts.of_routine ? least_cases_of_part : 1)) continue;
      ++parts_timed[i];
      if (auto cause = part[i].cause(name, parts.of_routine ? gross_slowdown : most_slowdown_of_load))
        of_parts[i].push_back(std::move(*cause));
    }
  }
  for (std::size_t i = 0; i < cards.size(); ++i) {
    const auto cause = whole[i].cause(routine, most_slowdown);
    if (cause && (of_parts[i].empty() || of_parts[i].size() == parts_timed[i])) {
      causes[i].push_back(*cause);
    } else {
      std::ranges::move(of_parts[i], std::back_inserter(causes[i]));
    }
  }
}

void add_slow_rate(const CardRate& rate, const Peers& cards, Causes& causes) {
  const bool is_link = rate.measure->is_link();
  const auto time_of = [&](const CardRecord& card) { return rate.of(card) > 0 ? 1 / rate.of(card) : 0; };
  for (const auto& [i, own, median, fast] : standings_by(cards, time_of)) {
    // The check `floors` measures while other cards load the host, so only the wide limit holds for its
    // rates.
    const bool below_median =
        cards[i]->properties.has(*rate.key) && own / median > (is_link ? most_link_slowdown : most_slowdown);
    if (below_median || own / fast > (is_link ? widest_link_slowdown : gross_slowdown))
      causes[i].push_back(fmt::format("{} moves {:.4g} {} against {:.4g}", rate.measure->name, 1 / own,
                                      rate.key->unit, 1 / (below_median ? median : fast)));
  }
}

/// The check's own floors know the card's link. A tier without it has a floor only for the memory's rate.
/// Of the check's rate and the file's, the lower one counts.
std::map<const FloorMeasure*, FloorReading> floors_of(const CardRecord& card) {
  std::map<const FloorMeasure*, FloorReading> floors = card.floors;
  for (const CardRate& rate : card_rates) {
    if (const auto own = floors.find(rate.measure); own != floors.end()) {
      if (!rate.measure->is_link()) own->second.rate = std::min(own->second.rate, rate.of(card));
    } else if (!card.ran_floors && !rate.measure->is_link()) {
      const double shipped = rate.measure->shipped_floor(gpu_model_named(card.model()));
      floors[rate.measure] = {rate.of(card), card.properties.number(property::copy_floor).value_or(shipped)};
    }
  }
  return floors;
}

std::vector<std::string> below_floors(const CardRecord& card, bool has_peers) {
  std::vector<std::string> causes;
  for (const auto& [measure, reading] : floors_of(card)) {
    // A workstation's card may have a poor slot by design, so there only the health tier fails a link.
    if (measure->is_link() && !has_peers && !card.tiers.contains("health")) continue;
    const double least =
        measure->is_link() ? reading.floor / measure->floor_share() / widest_link_slowdown : reading.floor;
    if (reading.rate > 0 && reading.rate < least)
      causes.push_back(fmt::format("{0} reaches {1:.5g} {3}, below its floor of {2:.5g} {3}", measure->name,
                                   reading.rate, reading.floor, measure->rate->unit));
  }
  return causes;
}

}  // namespace

std::vector<Suspect> slow_cards(const Fleet& fleet) {
  std::map<std::string, Peers> models;
  for (const CardRecord& card : fleet.cards()) {
    if (card.is_gpu()) models[card.model()].push_back(&card);
  }
  const std::map<std::string, Parts> routines = parts_by_routine(fleet);
  std::vector<Suspect> found;
  for (const auto& [model, cards] : models) {
    Causes causes(cards.size());
    for (const auto& [routine, parts] : routines) add_slow_routine(routine, parts, cards, causes);
    for (const CardRate& rate : card_rates) add_slow_rate(rate, cards, causes);
    for (std::size_t i = 0; i < cards.size(); ++i) {
      const std::string cause =
          causes[i].empty() ? fmt::format("{}", fmt::join(below_floors(*cards[i], cards.size() > 1), ", "))
                            : fmt::format("beside its peers, {}", fmt::join(causes[i], ", "));
      if (cause.empty()) continue;
      found.push_back(cards[i]->suspect(Suspect::Kind::slow, cause, Suspect::Proof::fault));
      found.back().like_its_peers = causes[i].empty();
    }
  }
  return found;
}

}  // namespace assay::report
