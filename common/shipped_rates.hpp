// The rates of healthy cards, for the check `floors` and for the reports on a fleet.
#pragma once

#include "common/floor_measures.hpp"

namespace assay {

struct ShippedRate {
  std::string_view model;
  std::string_view measure;
  double rate;  ///< in the unit of the measure's property
};

/// Only models that were measured belong here. `assay-report floors` prints their rates.
inline constexpr std::array<ShippedRate, 6> shipped_rates{{
    {"NVIDIA H100 80GB HBM3", "fp32", 51260},
    {"NVIDIA H100 80GB HBM3", "fp64", 64160},
    {"NVIDIA H100 80GB HBM3", "bf16", 785300},
    {"NVIDIA H100 80GB HBM3", "copy", 3016},
    {"NVIDIA H100 80GB HBM3", "upload", 47.36},
    {"NVIDIA H100 80GB HBM3", "download", 54.79},
}};

/// The share of a healthy card's rate that is its floor. A link's rate also depends on the host.
constexpr double floor_share(const FloorMeasure& measure) { return measure.is_link() ? 0.6 : 0.8; }

}  // namespace assay
