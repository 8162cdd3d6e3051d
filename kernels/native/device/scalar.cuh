// Device arithmetic that reads the same for real and complex elements.
#pragma once

#include <cuda_runtime.h>

#include <bit>
#include <type_traits>

#include "kernels/api/types.hpp"

namespace assay::native {

/// A complex number that one instruction loads. Its product lacks std::complex's recovery of infinities.
template <class R>
struct alignas(2 * sizeof(R)) Complex {
  R re;
  R im;
};

}  // namespace assay::native

template <class R>
struct assay::ScalarTraits<assay::native::Complex<R>> {
  using Real = R;
};

namespace assay::native {

/// The device's name for the API's type T.
template <class T>
using Element = std::conditional_t<is_complex<T>, Complex<Real<T>>, T>;

template <class T>
Element<T> to_element(T value) {
  return std::bit_cast<Element<T>>(value);
}

template <class E>
ASSAY_HOST_DEVICE constexpr E from_real(Real<E> x) {
  if constexpr (is_complex<E>) {
    return {x, 0};
  } else {
    return x;
  }
}

template <class E>
__device__ Real<E> real_part(E x) {
  if constexpr (is_complex<E>) {
    return x.re;
  } else {
    return x;
  }
}

template <class E>
__device__ E conjugate_if(bool wanted, E x) {
  if constexpr (is_complex<E>) x.im = wanted ? -x.im : x.im;
  return x;
}

template <class E>
__device__ E conjugate(E x) {
  return conjugate_if(true, x);
}

template <class R>
__device__ Complex<R> operator-(Complex<R> a) {
  return {-a.re, -a.im};
}

template <class R>
__device__ Complex<R> operator+(Complex<R> a, Complex<R> b) {
  return {a.re + b.re, a.im + b.im};
}

template <class R>
__device__ Complex<R> operator-(Complex<R> a, Complex<R> b) {
  return {a.re - b.re, a.im - b.im};
}

template <class R>
__device__ Complex<R> operator*(Complex<R> a, R b) {
  return {a.re * b, a.im * b};
}

template <class R>
__device__ Complex<R> operator*(Complex<R> a, Complex<R> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/// a b + c, in fused multiply-adds.
template <class E>
__device__ E multiply_add(E a, E b, E c) {
  if constexpr (is_complex<E>) {
    return {multiply_add(-a.im, b.im, multiply_add(a.re, b.re, c.re)),
            multiply_add(a.im, b.re, multiply_add(a.re, b.im, c.im))};
  } else {
    return a * b + c;
  }
}

__device__ inline float reciprocal_root(float x) { return rsqrtf(x); }
__device__ inline double reciprocal_root(double x) { return rsqrt(x); }

template <class E>
ASSAY_HOST_DEVICE bool is_zero(E x) {
  if constexpr (is_complex<E>) {
    return x.re == 0 && x.im == 0;
  } else {
    return x == 0;
  }
}

/// 1 / x. A complex x is scaled first, so that its square stays in range.
template <class E>
__device__ E reciprocal(E x) {
  if constexpr (is_complex<E>) {
    const Real<E> scale = 1 / fmax(fabs(x.re), fabs(x.im));
    const E unit = x * scale;
    return conjugate(unit) * (scale / (unit.re * unit.re + unit.im * unit.im));
  } else {
    return 1 / x;
  }
}

/// The reciprocal of a subnormal pivot may overflow. So its whole equation is first multiplied by this.
template <class R>
inline constexpr R lift = sizeof(R) == sizeof(float) ? 0x1p24 : 0x1p54;

template <class E>
__device__ bool is_subnormal(E x) {
  constexpr Real<E> least_normal = sizeof(Real<E>) == sizeof(float) ? 0x1p-126 : 0x1p-1022;
  if constexpr (is_complex<E>) {
    return !is_zero(x) && fabs(x.re) < least_normal && fabs(x.im) < least_normal;
  } else {
    return !is_zero(x) && fabs(x) < least_normal;
  }
}

/// As many elements as the widest load holds.
template <class E>
struct alignas(16) Pack {
  static constexpr int size = 16 / sizeof(E);
  E element[size];
};

}  // namespace assay::native
