// Compares cards with the others of their model, and finds those that are wrong, missing or slow.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ctest/report/fleet.hpp"
#include "ctest/report/versions.hpp"

namespace assay::report {

/// The time of a shorter case says more about the launch than about the card.
inline constexpr double shortest_compared_us = 50;

struct Expectation {
  std::set<std::string> nodes{};
  std::optional<int> gpus_per_node{};  ///< by default, what most nodes with the same model have
  int round_days = 7;                  ///< how much older than the newest a node's results may be
  std::set<std::string> retested{};    ///< a repair may take long, so these nodes' dates make no others stale
  std::vector<RequiredVersion> versions{};
};

/// A link that has lost lanes or a generation has half the rate or less. Where the host's memory lies moves a
/// healthy one by tens of percent.
constexpr double most_link_slowdown = 1.5;

/// The figure of one card or node, such as a time, beside the figures of the others.
struct Standing {
  std::size_t index = 0;
  double own = 0;
  double median = 0;  ///< of the others, so that of two cards each is compared with the other
  double fast = 0;    ///< the time that an eighth of the others reach, which still holds when most are slow
};

/// The standing of each figure that is not NaN. None unless there are at least two.
std::vector<Standing> standings_of(const std::vector<double>& figures);

/// GPUs that are slower than the others of their model in a routine, a load, their memory or their link, or
/// that are below their floors. docs/fleet.md has the limits.
std::vector<Suspect> slow_cards(const Fleet& fleet);

/// Nodes whose links between cards are slower or fewer than other nodes'. The check `links` sees only its own
/// node, and so no fault that all of its cards share.
std::vector<Suspect> slow_nodes(const Fleet& fleet);

/// A card that failed a case, did not end, or judged nothing.
std::optional<Suspect> suspect_by_cases(const CardRecord& card);

/// The suspects of the three functions above, the nodes that lack cards, the cards of another round or
/// version, and the fleet's gaps. A card may come twice.
std::vector<Suspect> suspects(const Fleet& fleet, const Expectation& expectation);

/// A failed case for each gap.
std::vector<CaseResult> as_failures(const std::vector<Suspect>& gaps);

/// A JUnit case for each card, and for each node that is suspect itself.
DeviceResults as_results(const Fleet& fleet, const std::vector<Suspect>& found);

}  // namespace assay::report
