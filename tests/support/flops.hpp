// Operation counts, from LAPACK Working Note 41.
#pragma once

#include <algorithm>
#include <cmath>

#include "kernels/api/types.hpp"

namespace assay::flops {

struct Count {
  double multiplications = 0;
  double additions = 0;

  /// A complex multiplication is 6 real operations, and a complex addition 2.
  template <class T>
  [[nodiscard]] double in() const {
    return is_complex<T> ? 6 * multiplications + 2 * additions : multiplications + additions;
  }
};

/// Lets the formulas take sizes and compute in floating point.
struct Size {
  double value;
  Size(Index size) : value(static_cast<double>(size)) {}
  operator double() const { return value; }
};

inline Count gemm(Size m, Size n, Size k) { return {m * n * k, m * n * k}; }
inline Count potrf(Size n) { return {n * n * n / 6 + n * n / 2 + n / 3, n * n * n / 6 - n / 6}; }

/// By convention 5 N log2(N), and half of it for real input.
template <class T>
double fft(Size elements) {
  return (is_complex<T> ? 5 : 2.5) * elements * std::log2(std::max(1.0, elements.value));
}

}  // namespace assay::flops
