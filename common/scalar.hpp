// Host arithmetic that reads the same for real and complex types.
#pragma once

#include <cmath>
#include <complex>
#include <limits>
#include <type_traits>

#include "kernels/api/types.hpp"

namespace assay {

/// The type in which inputs are made and results judged.
template <class T>
using Wide = std::conditional_t<is_complex<T>, std::complex<double>, double>;

template <class T>
inline constexpr double unit_roundoff = static_cast<double>(std::numeric_limits<Real<T>>::epsilon()) / 2;

/// The most that one operation loses to underflow.
template <class T>
inline constexpr double underflow_error = static_cast<double>(std::numeric_limits<Real<T>>::denorm_min());

template <class T>
T conjugate(T x) {
  if constexpr (is_complex<T>) return std::conj(x);
  return x;
}

template <class T>
bool is_finite(T x) {
  return std::isfinite(std::real(x)) && std::isfinite(std::imag(x));
}

inline double magnitude(double x) { return std::abs(x); }

/// As std::abs, whose hypot is slow and needed only where the squares leave the range.
inline double magnitude(std::complex<double> z) {
  const double square = z.real() * z.real() + z.imag() * z.imag();
  if (square > 1e-280 && square < 1e280) return std::sqrt(square);
  return z == 0.0 ? 0.0 : std::abs(z);
}

}  // namespace assay
