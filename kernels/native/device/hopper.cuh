// Hopper's own instructions: bulk copies that end on a barrier, and products by a group of four warps. Only a
// build for sm_90a has the products.
#pragma once

#include <cstdint>

#include "kernels/native/device/warp.cuh"

namespace assay::native::hopper {

/// In shared memory. A phase ends when all arrivals, and all the bytes that were announced, have come.
class Barrier {
 public:
  /// A block's barrier must follow, before any other use.
  __device__ void start(unsigned arrivals) const {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address()), "r"(arrivals) : "memory");
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  }

  __device__ void arrive() const {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address()) : "memory");
  }

  /// Arrives, and starts a copy for which the phase also waits.
  __device__ void arrive_with_copy(uint4* shared, const uint4* global, unsigned bytes) const {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address()), "r"(bytes)
                 : "memory");
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
            shared_address(shared)),
        "l"(global), "r"(bytes), "r"(address())
        : "memory");
  }

  /// Phases count from 0. It must be the running one or the last.
  __device__ void wait_for_end_of(int phase) const {
    // NOLINTBEGIN(misc-const-correctness, bugprone-infinite-loop): the assembly writes `ended`
    unsigned ended = 0;
    do {
      asm volatile(
          "{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
          : "=r"(ended)
          : "r"(address()), "r"(phase & 1)
          : "memory");
    } while (ended == 0);
    // NOLINTEND(misc-const-correctness, bugprone-infinite-loop)
  }

 private:
  [[nodiscard]] __device__ unsigned address() const { return shared_address(&state_); }

  std::uint64_t state_;
};

/// Describes halves in shared memory, in blocks of 8 lines by 8 steps, of 8 packs each. Distances are in
/// packs, and so is a number that is added to the result.
__device__ inline std::uint64_t describe(const uint4* first, unsigned to_next_steps, unsigned to_next_lines) {
  constexpr unsigned address_mask = 0x3fff;
  return (shared_address(first) >> 4 & address_mask) | std::uint64_t{to_next_steps} << 16 |
         std::uint64_t{to_next_lines} << 32;
}

/// Warp w of the group holds 16 rows from 16 w on. With g = lane / 4 and t = lane % 4, the four sums from 4 j
/// on are (g, 8 j + 2 t), the next column's, and the same in row g + 8.
using Sums = float[64];

#define ASSAY_FOUR(i) "+f"(d[i]), "+f"(d[(i) + 1]), "+f"(d[(i) + 2]), "+f"(d[(i) + 3])
#define ASSAY_SIXTEEN(i) ASSAY_FOUR(i), ASSAY_FOUR((i) + 4), ASSAY_FOUR((i) + 8), ASSAY_FOUR((i) + 12)
#define ASSAY_SUMS ASSAY_SIXTEEN(0), ASSAY_SIXTEEN(16), ASSAY_SIXTEEN(32), ASSAY_SIXTEEN(48)

/// Products run in the background, from begin_products() to finish_products().
__device__ __forceinline__ void begin_products(Sums& d) {
  asm volatile("wgmma.fence.sync.aligned;" : ASSAY_SUMS::"memory");
}

/// d(64 x 128) = a(64 x 16) b(128 x 16)^T, plus d if `adds`.
__device__ __forceinline__ void multiply(Sums& d, std::uint64_t a, std::uint64_t b, bool adds) {
  asm volatile(
      "{ .reg .pred p; setp.ne.b32 p, %66, 0; wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 "
      "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "
      "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, "
      "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, "
      "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63}, "
      "%64, %65, p, 1, 1, 0, 0; }"
      : ASSAY_SUMS
      : "l"(a), "l"(b), "r"(adds ? 1 : 0));
}

__device__ __forceinline__ void finish_products(Sums& d) {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
  asm volatile("" : ASSAY_SUMS::"memory");  // nothing may read the sums before this point
}

#undef ASSAY_SUMS
#undef ASSAY_SIXTEEN
#undef ASSAY_FOUR

}  // namespace assay::native::hopper
