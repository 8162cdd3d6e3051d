// cuSOLVER's potrf can return an `info` of 0 for a NaN or a negative pivot. `native` mends that when it hands
// potrf over.
#pragma once

#include "kernels/api/routines.hpp"

namespace assay::native {

/// After a factorisation: sets `info` to the first element of the diagonal that is not positive, unless it
/// names an earlier one.
template <class T>
void report_missed_pivots(const PotrfArgs<T>& args, Stream stream);

}  // namespace assay::native
