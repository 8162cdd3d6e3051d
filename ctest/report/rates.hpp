// The rates of a card as a whole: of its memory, and of its link to the host.
#pragma once

#include "common/floor_measures.hpp"
#include "ctest/report/fleet.hpp"

namespace assay::report {

struct CardRate {
  const FloorMeasure* measure;
  const Property* key;  ///< the file's property that holds the rate

  /// The rate in the card's file, or else that of the check `floors`; 0 if the card has neither.
  [[nodiscard]] double of(const CardRecord& card) const {
    const auto found = card.floors.find(measure);
    return card.properties.number(*key).value_or(found == card.floors.end() ? 0 : found->second.rate);
  }
};

inline constexpr std::array card_rates{
    CardRate{find_floor_measure("copy"), &property::copy_gbytes_per_s},
    CardRate{find_floor_measure("upload"), &property::upload_gbytes_per_s},
    CardRate{find_floor_measure("download"), &property::download_gbytes_per_s}};

/// With pinned memory on the far socket a healthy link has been seen at 26 GB/s, and at 55 on the near one.
/// So against the baseline and against the floors, a link is slow only if it takes this many times as long.
inline constexpr double widest_link_slowdown = 2.5;

}  // namespace assay::report
