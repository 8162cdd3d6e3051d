#include "ctest/report/round.hpp"

#include <fmt/format.h>

#include <ctime>

namespace assay::report {
namespace {

constexpr double seconds_per_day = 86400;

/// All that the results hold of one card, in however many folders.
struct Tested {
  const CardRecord* card = nullptr;
  std::map<std::string, std::string> dates{};  ///< of its latest run in each tier; empty if none says
  double burn_in_seconds = 0;
};

struct TierOfRound {
  std::size_t cards = 0;
  double newest = 0;
};

std::map<std::string, Tested> tested_gpus(const Fleet& fleet) {
  std::map<std::string, Tested> gpus;
  for (const CardRecord& card : fleet.cards()) {
    if (!card.is_gpu()) continue;
    Tested& gpu = gpus.try_emplace(card.identity(), Tested{&card}).first->second;
    for (const auto& [tier, date] : card.tiers) gpu.dates[tier] = std::max(gpu.dates[tier], date);
    gpu.burn_in_seconds =
        std::max(gpu.burn_in_seconds, card.properties.number(property::burn_in_seconds).value_or(0));
  }
  return gpus;
}

/// Nodes of one model that ran the same tiers judge the same cases, unless one had a filter.
void add_narrowed_nodes(const Fleet& fleet, std::vector<Suspect>& found) {
  constexpr double least_share = 0.75;
  struct Count {
    double cases = 0;
    double gpus = 0;
  };
  std::map<std::string, std::map<std::string, Count>> kinds;
  for (const CardRecord& card : fleet.cards()) {
    if (!card.is_gpu() || card.is_incomplete() || card.counts.judged() == 0) continue;
    std::string kind = card.model();
    for (const auto& [tier, date] : card.tiers) kind += " " + tier;
    Count& count = kinds[kind][card.node];
    count.cases += static_cast<double>(std::ranges::count_if(
        card.times, [](const CaseTime& time) { return time.wrong || time.status != Status::skipped; }));
    ++count.gpus;
  }
  for (const auto& [kind, nodes] : kinds) {
    std::vector<double> counts;
    for (const auto& [node, count] : nodes) counts.push_back(count.cases / count.gpus);
    const double usual = median_of(counts);
    for (const auto& [node, count] : nodes) {
      if (const double own = count.cases / count.gpus; own < least_share * usual)
        found.push_back(
            {node, "", node, Suspect::Kind::missing,
             fmt::format("it judged {:.0f} cases a card, and the median node {:.0f}", own, usual)});
    }
  }
}

}  // namespace

double credible_seconds_of(const std::string& date) {
  std::tm parts{};
  if (strptime(date.c_str(), "%Y-%m-%dT%H:%M:%S", &parts) == nullptr) return 0;
  const auto seconds = static_cast<double>(timegm(&parts));
  return seconds <= static_cast<double>(std::time(nullptr)) + seconds_per_day ? seconds : 0;
}

std::vector<Suspect> out_of_round(const Fleet& fleet, const Expectation& expectation) {
  if (!are_of_several_nodes(fleet.cards())) return {};
  const std::map<std::string, Tested> gpus = tested_gpus(fleet);
  std::map<std::string, TierOfRound> tiers;
  std::vector<double> burn_ins;
  for (const auto& [identity, gpu] : gpus) {
    for (const auto& [name, date] : gpu.dates) {
      TierOfRound& tier = tiers[name];
      ++tier.cards;
      if (!expectation.retested.contains(gpu.card->node))
        tier.newest = std::max(tier.newest, credible_seconds_of(date));
    }
    if (gpu.burn_in_seconds > 0) burn_ins.push_back(gpu.burn_in_seconds);
  }
  const double usual_burn_in = burn_ins.empty() ? 0 : median_of(burn_ins);

  std::vector<Suspect> found;
  for (const auto& [identity, gpu] : gpus) {
    const auto add = [&, card = gpu.card](Suspect::Kind kind, std::string cause) {
      found.push_back(card->suspect(kind, std::move(cause)));
    };
    for (const auto& [name, tier] : tiers) {
      const auto own = gpu.dates.find(name);
      if (own == gpu.dates.end()) {
        if (!gpu.dates.empty() && 2 * tier.cards >= gpus.size())
          add(Suspect::Kind::missing,
              fmt::format("it ran the tier {}, and not {} as others did", gpu.dates.begin()->first, name));
        continue;
      }
      const double date = credible_seconds_of(own->second);
      if (const double days = (tier.newest - date) / seconds_per_day;
          date > 0 && days > expectation.round_days)
        add(Suspect::Kind::stale, fmt::format("its {} results of {} are {:.0f} days older than the newest",
                                              name, own->second, days));
    }
    if (gpu.burn_in_seconds > 0 && gpu.burn_in_seconds < least_share_of_burn_in * usual_burn_in)
      add(Suspect::Kind::missing, fmt::format("its burn-in lasted {:.0f} s, and the median is {:.0f} s",
                                              gpu.burn_in_seconds, usual_burn_in));
  }
  add_narrowed_nodes(fleet, found);
  return found;
}

}  // namespace assay::report
