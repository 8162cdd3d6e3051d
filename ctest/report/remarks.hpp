// The sentences that follow a verdict's first: what was tested, what was not, and what is at fault.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "ctest/report/fleet.hpp"

namespace assay::report {

using Remarks = std::vector<std::string>;

/// Such as "1 GPU" or "8 GPUs".
template <class Count>
std::string count_of(Count count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

/// The words that a fault's sentence starts with: the node if wanted, and the card unless it is no_device.
std::string name_before_fault(const CardRecord& card, bool with_node = false);

/// The faults that checks named, the cards that have failures, and the other suspects.
Remarks faults_of(std::span<const CardRecord> cards, std::span<const Suspect> suspects);

/// The cases' caveats, what they could not check, and how the runs were narrowed.
Remarks limits_of(const Fleet& fleet);

/// The tiers, and the nodes that differ from the others in tier, driver, model or VBIOS.
Remarks scope_of(std::span<const CardRecord> cards);

/// The outliers that fail nothing.
Remarks watch_list(std::span<const Suspect> watched);

}  // namespace assay::report
