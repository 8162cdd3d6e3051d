// Holds a node to the cards that it has had and to those on its bus, where nobody has said how many it needs.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "common/card_history.hpp"
#include "ctest/launcher/program.hpp"

namespace assay::launcher {

/// The PCI addresses that the records of the listed cards name, and that have left the bus. It adds the
/// present ones to those records. A node that has just its `required` cards has lost none, and starts anew.
std::set<std::string> find_lost_slots(const Listing& listing, std::size_t required, const StateFolder& state);

/// The same for the cards on the PCI bus that the driver has not started. It needs no record.
std::optional<std::string> fault_of_unlisted_slots(const Listing& listing, std::size_t required);

}  // namespace assay::launcher
