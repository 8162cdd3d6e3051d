#include "ctest/launcher/lost_cards.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

namespace assay::launcher {

std::set<std::string> find_lost_slots(const Listing& listing, std::size_t required,
                                      const StateFolder& state) {
  const bool has_its_count = listing.has_its_count(required);
  std::set<std::string> lost;
  for (const auto& [own_slot, uuid] : listing.uuids_by_slot) {
    const auto compare = [&, &own = own_slot](CardHistory& history) {
      history.move_to(own);
      CardHistory::InSlot& past = history.slot;
      // Virtual machines of several sizes can get one card at one address.
      if (std::exchange(past.node, listing.node) != listing.node) past.node_slots.clear();
      std::erase_if(past.node_slots, [&](const std::string& slot) {
        if (listing.uuids_by_slot.contains(slot) || listing.withheld_slots.contains(slot)) return false;
        if (!has_its_count && !listing.unlisted_slots.contains(slot)) lost.insert(slot);
        return has_its_count;
      });
      for (const auto& present : listing.uuids_by_slot) past.node_slots.insert(present.first);
    };
    try {
      state.update(uuid, compare);
    } catch (const std::runtime_error&) {
      break;  // the card's own cases report it, and the next card could wait as long for the folder's lock
    }
  }
  return lost;
}

std::optional<std::string> fault_of_unlisted_slots(const Listing& listing, std::size_t required) {
  if (listing.unlisted_slots.empty() || listing.has_its_count(required)) return std::nullopt;
  return fmt::format(
      "the node has a GPU at {} that the driver does not list; see the kernel's log, or if that is meant, "
      "always give --require-gpus {}",
      fmt::join(listing.unlisted_slots, ", "), listing.uuids_by_slot.size());
}

}  // namespace assay::launcher
