// The settings that several card checks take.
#pragma once

#include "common/settings.hpp"

namespace assay::check_option {

inline constexpr Setting shared{"shared", "", "Only warn if another process is using a card"};
inline constexpr Setting link{"link", "GENxWIDTH",
                              "The PCIe link that this host gives each card, such as 4x8 (default: its "
                              "siblings', and its own earlier one)",
                              true};
inline constexpr Setting floors{"floors", "FILE",
                                "Your own rates, which must have a row for each model; repeatable", true};

}  // namespace assay::check_option
