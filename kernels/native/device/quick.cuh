// Reciprocals and roots for arguments that are normal and far from the ends of the range. They are within an
// ulp, and take a third of the instructions of a division or a root that must be right everywhere.
#pragma once

#include <cuda_runtime.h>

namespace assay::native {

__device__ __forceinline__ float quick_reciprocal(float x) {
  float r = 0;
#ifdef __CUDA_ARCH__
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(r) : "f"(x));
#else
  r = 1 / x;
#endif
  return fmaf(r, fmaf(-x, r, 1), r);
}

__device__ __forceinline__ double quick_reciprocal(double x) {
  double r = 0;
#ifdef __CUDA_ARCH__
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(r) : "d"(x));
#else
  r = 1 / x;
#endif
  const double error = fma(-x, r, 1.0);
  return fma(r, fma(error, error, error), r);
}

/// The power of two at or below |x|, but within the range where it and its reciprocal are normal.
__device__ __forceinline__ float exponent_of(float x) {
  return __int_as_float(max(1 << 23, min(__float_as_int(x) & (255 << 23), 253 << 23)));
}
__device__ __forceinline__ double exponent_of(double x) {
  return __hiloint2double(max(1 << 20, min(__double2hiint(x) & (2047 << 20), 2045 << 20)), 0);
}

/// The exact reciprocal of a power of two, where both are normal.
__device__ __forceinline__ float reciprocal_power(float x) {
  return __int_as_float((254 << 23) - __float_as_int(x));
}
__device__ __forceinline__ double reciprocal_power(double x) {
  return __hiloint2double((2046 << 20) - __double2hiint(x), 0);
}

/// This one may be off by two ulps.
__device__ __forceinline__ float quick_reciprocal_root(float x) {
  float r = 0;
#ifdef __CUDA_ARCH__
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(r) : "f"(x));
#else
  r = rsqrtf(x);
#endif
  return r;
}

__device__ __forceinline__ double quick_reciprocal_root(double x) {
  double r = 0;
#ifdef __CUDA_ARCH__
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(r) : "d"(x));
#else
  r = rsqrt(x);
#endif
  const double error = fma(-x * r, r, 1.0);
  return fma(r * error, fma(0.375, error, 0.5), r);
}

}  // namespace assay::native
