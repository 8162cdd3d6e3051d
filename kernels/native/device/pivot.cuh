// Partial pivoting: finding a pivot among the lanes, dividing by it, and following a row through LAPACK's
// list of exchanges.
#pragma once

#include <cstdint>

#include "kernels/native/device/quick.cuh"
#include "kernels/native/device/warp.cuh"

namespace assay::native {

/// An element's claim to be the pivot: the bits of |re| + |im|, which order as the numbers do and put a NaN
/// first. The sign bit is set, so a row that may not be chosen claims 0.
template <class E>
using Claim = std::conditional_t<sizeof(Real<E>) == sizeof(float), std::uint32_t, std::uint64_t>;

template <class E>
__device__ __forceinline__ Claim<E> claim_of(E x) {
  constexpr Claim<E> sign = Claim<E>{1} << (8 * sizeof(Claim<E>) - 1);
  if constexpr (is_complex<E>) {
    return claim_of(fabs(x.re) + fabs(x.im));
  } else if constexpr (is_single<E>) {
    return __float_as_uint(x) | sign;
  } else {
    return static_cast<Claim<E>>(__double_as_longlong(x)) | sign;
  }
}

/// Whether no lane in the caller's aligned group of Lanes has a larger value.
template <int Lanes, class Bits>
__device__ __forceinline__ bool is_largest(Bits value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  if constexpr (Lanes == warp_size) {
    const auto high = static_cast<unsigned>(value >> (8 * sizeof(Bits) - 32));
    const bool leads = high == __reduce_max_sync(all_lanes, high);
    if constexpr (sizeof(Bits) == sizeof(unsigned)) return leads;
    const unsigned low = leads ? static_cast<unsigned>(value) : 0;
    return low == __reduce_max_sync(all_lanes, low) && leads;
  }
#endif
  Bits largest = value;
#pragma unroll
  for (int distance = Lanes / 2; distance > 0; distance /= 2) {
    const Bits other = __shfl_xor_sync(all_lanes, largest, distance);
    largest = other > largest ? other : largest;
  }
  return value == largest;
}

/// Division by a pivot of any size, with no branch. The pivot's own reciprocal may overflow, so both sides
/// are first scaled by a power of two.
template <class E>
struct Divisor {
  E inverse;
  Real<E> scale;

  __device__ static Divisor of(E pivot) {
    if constexpr (is_complex<E>) {
      const Real<E> scale = reciprocal_power(exponent_of(fmax(fabs(pivot.re), fabs(pivot.im))));
      const E unit = pivot * scale;
      return {conjugate(unit) * quick_reciprocal(unit.re * unit.re + unit.im * unit.im), scale};
    } else {
      const E scale = reciprocal_power(exponent_of(pivot));
      return {quick_reciprocal(pivot * scale), scale};
    }
  }

  /// For a pivot that is the largest of its column. If that is 0, the column stays 0.
  __device__ static Divisor of_largest(E pivot) { return of(is_zero(pivot) ? from_real<E>(1) : pivot); }

  [[nodiscard]] __device__ E divide(E x) const { return x * scale * inverse; }
};

/// Where a row is after the rows k and `other` were exchanged.
__device__ inline int after_exchange(int row, int k, int other) {
  if (row == k) return other;
  return row == other ? k : row;
}

/// The 0-based row of an entry of LAPACK's pivots. It lies inside the matrix whatever the caller passed.
__device__ inline int pivot_row(int pivot, int order) { return max(1, min(pivot, order)) - 1; }

}  // namespace assay::native
