#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace assay::cuda {

/// The multiprocessor that runs the calling thread.
__device__ inline std::uint16_t this_multiprocessor() {
  unsigned id = 0;  // NOLINT(misc-const-correctness): the assembly writes it
  asm volatile("mov.u32 %0, %%smid;" : "=r"(id));
  return static_cast<std::uint16_t>(id);
}

}  // namespace assay::cuda
