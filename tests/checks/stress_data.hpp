// The data sets of the burn-in's loads.
#pragma once

#include "fixtures/stress/data_set.hpp"

namespace assay::stress {

/// With the inputs edge::whole_numbers the result is exact.
DataSet draw_matmul(const Problem& problem, Random random);

/// With A transposed, and the result in single precision.
DataSet draw_gemmex(const Problem& problem, Random random);

/// Complex double, forward.
DataSet draw_fft2(const Problem& problem, Random random);

DataSet draw_pow(const Problem& problem, Random random);

}  // namespace assay::stress
