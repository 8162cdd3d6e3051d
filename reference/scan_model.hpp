// One round of the silicon scan, computed on the host.
#pragma once

#include "kernels/scan/scanner.hpp"

namespace assay::reference {

/// Ways to get a round wrong on purpose, to show that the comparison notices.
struct ScanDeviation {
  scan::U64 flip = 0;         ///< the mask of an injected fault
  int fewer_tensor_bits = 0;  ///< in the alignment of a tensor core's terms
};

/// What a healthy warp of a Hopper card gives, except that the special functions are the C library's.
scan::Digest model_round(const scan::Round& round, const ScanDeviation& deviation = {});

}  // namespace assay::reference
