// The textbook Cholesky factorisation of one matrix, for one thread of a CPU or a GPU.
#pragma once

#include <cmath>

#include "kernels/api/batch.hpp"

/// Returns LAPACK's `info`.
template <class T>
ASSAY_HOST_DEVICE int cholesky(assay::Matrix<T> a) {
  const assay::Index n = a.rows;
  const assay::Index ld = a.ld;
  for (assay::Index j = 0; j < n; ++j) {
    for (assay::Index i = j; i < n; ++i) {
      T sum = 0;
      for (assay::Index k = 0; k < j; ++k) sum += a.data[i + k * ld] * a.data[j + k * ld];
      const T rest = a.data[i + j * ld] - sum;
      if (i == j && !(rest > 0)) return static_cast<int>(j + 1);
      a.data[i + j * ld] = i == j ? std::sqrt(rest) : rest / a.data[j + j * ld];
    }
  }
  return 0;
}
