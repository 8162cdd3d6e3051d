#include "ctest/report/round.hpp"

#include <fmt/format.h>

#include <ctime>

namespace assay::report {
namespace {

constexpr double seconds_per_day = 86400;

/// A burn-in overruns its duration by some seconds, so only a far shorter one was of another length.
constexpr double least_share_of_burn_in = 0.75;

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

/// In seconds since 1970, or else 0.
double seconds_of(const std::string& date) {
  std::tm parts{};
  const bool is_read = strptime(date.c_str(), "%Y-%m-%dT%H:%M:%S", &parts) != nullptr;
  return is_read ? static_cast<double>(timegm(&parts)) : 0;
}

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

}  // namespace

std::vector<Suspect> out_of_round(const Fleet& fleet, int most_days) {
  if (!are_of_several_nodes(fleet.cards())) return {};
  const std::map<std::string, Tested> gpus = tested_gpus(fleet);
  // A node whose clock is ahead of this machine's must not make all the others stale.
  const double latest_credible = static_cast<double>(std::time(nullptr)) + seconds_per_day;
  std::map<std::string, TierOfRound> tiers;
  std::vector<double> burn_ins;
  for (const auto& [identity, gpu] : gpus) {
    for (const auto& [name, date] : gpu.dates) {
      TierOfRound& tier = tiers[name];
      ++tier.cards;
      if (seconds_of(date) <= latest_credible) tier.newest = std::max(tier.newest, seconds_of(date));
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
      const double date = seconds_of(own->second);
      if (const double days = (tier.newest - date) / seconds_per_day; date > 0 && days > most_days)
        add(Suspect::Kind::stale, fmt::format("its {} results of {} are {:.0f} days older than the newest",
                                              name, own->second, days));
    }
    if (gpu.burn_in_seconds > 0 && gpu.burn_in_seconds < least_share_of_burn_in * usual_burn_in)
      add(Suspect::Kind::missing, fmt::format("its burn-in lasted {:.0f} s, and the median is {:.0f} s",
                                              gpu.burn_in_seconds, usual_burn_in));
  }
  return found;
}

}  // namespace assay::report
