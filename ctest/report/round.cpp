#include "ctest/report/round.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ctime>

namespace assay::report {
namespace {

constexpr double seconds_per_day = 86400;

/// A burn-in overruns its duration by some seconds, so only a far shorter one was of another length.
constexpr double least_share_of_burn_in = 0.75;

/// All that the results hold of one card, in however many folders.
struct Tested {
  const CardRecord* card = nullptr;
  double date = 0;  ///< of its latest run, in seconds since 1970; 0 if none says
  std::set<std::string> tiers{};
  double burn_in_seconds = 0;
};

double date_of(const CardRecord& card) {
  std::tm parts{};
  const bool is_read = strptime(card.last_date.c_str(), "%Y-%m-%dT%H:%M:%S", &parts) != nullptr;
  return is_read ? static_cast<double>(timegm(&parts)) : 0;
}

std::map<std::string, Tested> tested_gpus(const Fleet& fleet) {
  std::map<std::string, Tested> gpus;
  for (const CardRecord& card : fleet.cards()) {
    if (!card.is_gpu()) continue;
    Tested& gpu = gpus.try_emplace(card.identity(), Tested{&card}).first->second;
    gpu.date = std::max(gpu.date, date_of(card));
    gpu.tiers.insert(card.tiers.begin(), card.tiers.end());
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
  double newest = 0;
  std::map<std::string, std::size_t> cards_in_tier;
  std::vector<double> burn_ins;
  for (const auto& [identity, gpu] : gpus) {
    if (gpu.date <= latest_credible) newest = std::max(newest, gpu.date);
    for (const std::string& tier : gpu.tiers) ++cards_in_tier[tier];
    if (gpu.burn_in_seconds > 0) burn_ins.push_back(gpu.burn_in_seconds);
  }
  const double usual_burn_in = burn_ins.empty() ? 0 : median_of(burn_ins);

  std::vector<Suspect> found;
  for (const auto& [identity, gpu] : gpus) {
    const auto add = [&, card = gpu.card](Suspect::Kind kind, std::string cause) {
      found.push_back(card->suspect(kind, std::move(cause)));
    };
    if (const double days = (newest - gpu.date) / seconds_per_day; gpu.date > 0 && days > most_days)
      add(Suspect::Kind::stale,
          fmt::format("its results of {} are {:.0f} days older than the newest", gpu.card->last_date, days));
    for (const auto& [tier, cards] : cards_in_tier) {
      if (!gpu.tiers.empty() && !gpu.tiers.contains(tier) && 2 * cards >= gpus.size())
        add(Suspect::Kind::missing,
            fmt::format("it ran the tier {}, and not {} as others did", fmt::join(gpu.tiers, " and "), tier));
    }
    if (gpu.burn_in_seconds > 0 && gpu.burn_in_seconds < least_share_of_burn_in * usual_burn_in)
      add(Suspect::Kind::missing, fmt::format("its burn-in lasted {:.0f} s, and the median is {:.0f} s",
                                              gpu.burn_in_seconds, usual_burn_in));
  }
  return found;
}

}  // namespace assay::report
