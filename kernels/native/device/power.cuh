// x^y within 2 ulps, as CUDA's pow, in about half of its double-precision instructions.
//
// CUDA carries log(x) in enough precision for results out to the edge of the range. Between e^-32 and e^32,
// five extra bits are enough. Anything else, and every special value, goes to CUDA's pow.
#pragma once

#include "kernels/native/device/quick.cuh"

namespace assay::native {
namespace power_detail {

// log(2), split so that the first part times any exponent is exact.
inline constexpr double ln2_high = 0x1.62e42fefa38p-1;
inline constexpr double ln2_low = 0x1.ef35793c7673p-45;

/// The sum high + low. `low` is up to a hundredth of it, so its own rounding is that much smaller.
struct Split {
  double high;
  double low;
};

/// For a positive normal x = 2^k m, with m within a factor sqrt(2) of 1:
/// log(x) = k log(2) + 2 (s + s^3 / 3 + ...), where s = (m - 1) / (m + 1).
__device__ __forceinline__ Split logarithm(double x) {
  constexpr int half_root_two = 0x3fe6a09e;
  const int exponent_bits = (__double2hiint(x) - half_root_two) & ~0xfffff;
  const double k = exponent_bits >> 20;
  const double f = __hiloint2double(__double2hiint(x) - exponent_bits, __double2loint(x)) - 1;
  const double r = quick_reciprocal(f + 2);
  const double s = __dmul_rn(f, r);
  const double s_error = fma(-s, f, fma(-2.0, s, f)) * r;
  const double square = s * s;
  double series = 2.0 / 23;
#pragma unroll
  for (int odd = 21; odd >= 3; odd -= 2) series = fma(series, square, 2.0 / odd);
  const double tail = fma(s * square, series, s_error * fma(2.0, square, 2.0));
  const double high = fma(2.0, s, k * ln2_high);
  return {high, fma(k, ln2_low, fma(2.0, s, fma(k, ln2_high, -high))) + tail};
}

/// e^z = 2^n e^r, with |r| at most log(2) / 2. `sum` is z rounded.
__device__ __forceinline__ double exponential(Split z, double sum) {
  constexpr double rounder = 0x1.8p52;  // adding it leaves the nearest integer in the low word
  const double rounded = fma(sum, 1 / (ln2_high + ln2_low), rounder);
  const double n = rounded - rounder;
  const double r = fma(n, -ln2_high, z.high) + fma(n, -ln2_low, z.low);
  double factorial = 6227020800.0;  // 13!
  double series = 1 / factorial;
#pragma unroll
  for (int term = 13; term > 0; --term) {
    factorial /= term;
    series = fma(series, r, 1 / factorial);
  }
  return __hiloint2double(__double2hiint(series) + __double2loint(rounded) * (1 << 20),
                          __double2loint(series));
}

}  // namespace power_detail

__device__ __forceinline__ double power(double x, double y) {
  using namespace power_detail;
  const bool positive_normal = static_cast<unsigned>(__double2hiint(x)) - 0x00100000U < 0x7fe00000U;
  if (positive_normal) {
    const Split log_x = logarithm(x);
    const double high = __dmul_rn(y, log_x.high);  // never fused: the next line recovers its rounding
    const Split z{high, fma(y, log_x.low, fma(y, log_x.high, -high))};
    const double sum = z.high + z.low;
    if (fabs(sum) <= 32) return exponential(z, sum);
  }
  return pow(x, y);
}

__device__ __forceinline__ float power(float x, float y) { return powf(x, y); }

}  // namespace assay::native
