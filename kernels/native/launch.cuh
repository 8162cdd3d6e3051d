// The host's side of a kernel launch.
#pragma once

#include <cuda_runtime.h>

#include <limits>
#include <stdexcept>
#include <string>

#include "kernels/api/types.hpp"
#include "kernels/cuda/error.hpp"
#include "kernels/native/tuning.hpp"

namespace assay::native {

/// A dimension, a leading dimension or a count of tiles. Offsets and batch counts stay 64-bit.
inline int narrow(Index value) {
  constexpr Index headroom = 1024;  // loops step past the end by up to a few tiles
  if (value > std::numeric_limits<int>::max() - headroom) {
    throw std::invalid_argument("a dimension or tile count of " + std::to_string(value) + " is above 2^31");
  }
  return static_cast<int>(value);
}

/// Grids are one-dimensional, because the other two dimensions end at 65,535.
struct Grid {
  Index blocks;
  int threads;
  std::size_t shared_bytes = 0;
};

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), const Grid& grid, Stream stream, const Arguments&... arguments) {
  if (grid.blocks == 0) return;
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(narrow(grid.blocks)));
  config.blockDim = dim3(static_cast<unsigned>(grid.threads));
  config.dynamicSmemBytes = grid.shared_bytes;
  config.stream = stream;
  ASSAY_CHECK(cudaLaunchKernelEx(&config, kernel, arguments...));
}

inline Index warps_to_fill_card() {
  int device = 0;
  int count = 0;
  ASSAY_CHECK(cudaGetDevice(&device));
  ASSAY_CHECK(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, device));
  return Index{count} * tuning::knob("FILL", tuning::warps_to_fill_multiprocessor);
}

}  // namespace assay::native
