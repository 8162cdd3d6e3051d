// The judges' inner loops, over runs of neighbouring elements. They have no branches, so that they vectorise,
// and leave whatever is unusual to a slow path. Internal to reference/.
#pragma once

#include <complex>
#include <limits>

#include "common/scalar.hpp"

namespace assay::reference {

template <class T>
bool all_finite(const T* x, Index count) {
  const auto* const parts = reinterpret_cast<const Real<T>*>(x);
  Real<T> sum = 0;
#pragma omp simd reduction(+ : sum)
  for (Index i = 0; i < count * (is_complex<T> ? 2 : 1); ++i) sum += parts[i] * 0;
  return sum == 0;
}

inline void magnitudes(const double* x, Index count, double* sizes) {
  for (Index i = 0; i < count; ++i) sizes[i] = std::abs(x[i]);
}

inline void magnitudes(const std::complex<double>* x, Index count, double* sizes) {
  const auto* const parts = reinterpret_cast<const double*>(x);
  double unusual = 0;
#pragma omp simd reduction(+ : unusual)
  for (Index i = 0; i < count; ++i) {
    const double re = parts[2 * i];
    const double im = parts[2 * i + 1];
    const double square = re * re + im * im;
    sizes[i] = std::sqrt(square);
    unusual += (square < 1e280 ? 0.0 : 1.0) + (square < 1e-280 ? std::abs(re) + std::abs(im) : 0.0);
  }
  if (unusual == 0) return;
  for (Index i = 0; i < count; ++i) sizes[i] = magnitude(x[i]);
}

/// Whether every error is below `ratio` times u times (its bound + `floor`), and every bound finite. False
/// only means that the elements need a closer look.
template <class T>
bool all_below(double ratio, const double* errors, const double* bounds, double floor, Index count) {
  constexpr double largest = std::numeric_limits<double>::max();
  double above = 0;
#pragma omp simd reduction(+ : above)
  for (Index i = 0; i < count; ++i) {
    const double allowed = ratio * (bounds[i] + floor);
    above += (errors[i] / unit_roundoff<T> <= allowed ? 0.0 : 1.0) + (allowed <= largest ? 0.0 : 1.0);
  }
  return above == 0;
}

}  // namespace assay::reference
