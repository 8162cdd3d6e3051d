// Operation counts, from LAPACK Working Note 41.
#pragma once

#include <algorithm>
#include <cmath>

#include "kernels/api/types.hpp"

namespace assay::flops {

struct Count {
  double multiplications = 0;
  double additions = 0;

  Count operator+(const Count& other) const {
    return {multiplications + other.multiplications, additions + other.additions};
  }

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

inline Count syrk(Size n, Size k) { return {k * n * (n + 1) / 2, k * n * (n + 1) / 2}; }

/// trmm and trsm.
inline Count triangular(Size order, Size vectors) {
  return {vectors * order * (order + 1) / 2, vectors * order * (order - 1) / 2};
}

inline Count potrs(Size order, Size vectors) {
  return triangular(order, vectors) + triangular(order, vectors);
}
inline Count trtri(Size n) { return {n * n * n / 6 + n * n / 2 + n / 3, n * n * n / 6 - n * n / 2 + n / 3}; }
inline Count lauum(Size n) { return potrf(n); }
inline Count potri(Size n) { return trtri(n) + lauum(n); }

inline Count getrf(Size n) { return {n * n * n / 3 + 2 * n / 3, n * n * n / 3 - n * n / 2 + n / 6}; }
inline Count getrs(Size order, Size vectors) { return potrs(order, vectors) + Count{-order * vectors, 0}; }
inline Count getri(Size n) {
  return {2 * n * n * n / 3 + n * n / 2 + 5 * n / 6, 2 * n * n * n / 3 - 3 * n * n / 2 + 5 * n / 6};
}

/// Golub and Van Loan's count for the symmetric QR algorithm. Other methods take fewer or more.
inline Count syev(Size n, bool with_vectors) {
  const double each = (with_vectors ? 9 : 4.0 / 3) * n * n * n / 2;
  return {each, each};
}

/// `steps` Householder steps on an m x n matrix, to leading order. Forming n columns of Q takes as many.
inline double qr(Size m, Size n, Size steps) {
  return 4 * m * n * steps - 2 * (m + n) * steps * steps + 4 * steps * steps * steps / 3;
}

/// Golub and Van Loan's count for U and V. The work of a Jacobi method depends on the input, and is higher.
inline double svd(Index m, Index n) {
  const Size rows = std::max(m, n);
  const Size cols = std::min(m, n);
  return 14 * rows * cols * cols + 8 * cols * cols * cols;
}

/// Sampling, orthogonalising twice, and projecting.
inline double ara(Size m, Size n, Size rank) { return 4 * m * n * rank + 4 * m * rank * rank; }

/// By convention 5 N log2(N), and half of it for real input.
template <class T>
double fft(Size elements) {
  return (is_complex<T> ? 5 : 2.5) * elements * std::log2(std::max(1.0, elements.value));
}

}  // namespace assay::flops
