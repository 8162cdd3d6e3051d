// The limits of `vendor`'s routes that the table of known issues must know too.
#pragma once

#include "kernels/api/types.hpp"

namespace assay::vendor {

/// In double precision, gesvj calls Xgesvdp instead of gesvdj from this many rows and columns on.
inline constexpr Index least_polar_svd_order = 160;

}  // namespace assay::vendor
