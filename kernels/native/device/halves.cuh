// A single-precision operand as the sum of two half-precision ones, laid out for the tensor cores.
//
// A "line" is a row of A or a column of B. Each is scaled by a power of two that puts its largest element in
// [2^14, 2^15). An element x is then high + low, to within 2^-23 |x|, or 2^-25 where `low` is subnormal.
#pragma once

#include <cuda_fp16.h>

#include "kernels/native/device/warp.cuh"

namespace assay::native::halves {

/// A strip is 16 lines by 32 steps of k. With g = lane / 4 and t = lane % 4, a lane holds the steps 8 t to 8
/// t + 7 of the lines g and g + 8. The order of the steps within a product does not matter, so long as A and
/// B agree.
inline constexpr int strip_lines = 16;
inline constexpr int strip_depth = 32;
inline constexpr int steps_per_lane = 8;

/// Of 16 bytes: two of high halves for each lane, and two of low ones.
inline constexpr int packs_per_strip = 4 * warp_size;

/// In scaled units: from `exact_from` on an element is held to full relative precision.
inline constexpr float exact_from = 0x1p-2F;
inline constexpr float substantial_from = 0x1p8F;

struct Line {
  unsigned largest;      ///< the bits of the largest magnitude; a NaN's are above an infinity's
  unsigned substantial;  ///< how many elements are
  unsigned inexact;      ///< whether any but a zero is below exact_from

  [[nodiscard]] __device__ bool finite() const { return largest < 0x7f800000U; }
  [[nodiscard]] __device__ int shift() const {
    return largest != 0 && finite() ? 14 - ilogbf(__uint_as_float(largest)) : 0;
  }

  // The product of two lines is as good as one in single precision if both are narrow or both are dense. In
  // narrow lines every element is held exactly enough. In dense ones half of the products are 2^16 or more,
  // and all that underflow can lose, 2^-9 for each step, is within one rounding of their sum.
  [[nodiscard]] __device__ bool narrow() const { return finite() && inexact == 0; }
  [[nodiscard]] __device__ bool dense(Index depth) const {
    return largest == 0 || (finite() && 4 * Index{substantial} >= 3 * depth);
  }
};

struct Pair {
  unsigned high;
  unsigned low;
};

__device__ inline unsigned bits_of(const __half2& two) {
  return __half_as_ushort(__low2half(two)) | static_cast<unsigned>(__half_as_ushort(__high2half(two))) << 16;
}

__device__ inline Pair split(float first, float second) {
  const __half2 high = __floats2half2_rn(first, second);
  return {bits_of(high), bits_of(__floats2half2_rn(first - __low2float(high), second - __high2float(high)))};
}

/// sum(16 x 8) += a(16 x 16) b(16 x 8). A lane holds the sums (g, 2 t), (g, 2 t + 1), (g + 8, 2 t) and (g +
/// 8, 2 t + 1).
__device__ __forceinline__ void mma([[maybe_unused]] float (&sum)[4], [[maybe_unused]] uint4 a,
                                    [[maybe_unused]] unsigned b0, [[maybe_unused]] unsigned b1) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1));
#endif
}

}  // namespace assay::native::halves
