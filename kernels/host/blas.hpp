// CBLAS and LAPACKE on one matrix, as templates over the precision.
#pragma once

#include <complex>

// LAPACKE's documented way to take C++'s complex types.
#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <cblas.h>
#include <lapacke.h>

#include "common/parallel.hpp"
#include "kernels/api/batch.hpp"
#include "kernels/api/narrow.hpp"
#include "kernels/api/registry.hpp"

namespace assay::host {

inline CBLAS_TRANSPOSE cblas(Op op) {
  if (op == Op::none) return CblasNoTrans;
  return op == Op::transpose ? CblasTrans : CblasConjTrans;
}

inline char lapack(Uplo uplo) { return uplo == Uplo::lower ? 'L' : 'U'; }

/// CBLAS takes real scalars by value and complex ones by address.
template <class T>
auto cblas_scalar(const T& value) {
  if constexpr (is_complex<T>) {
    return &value;
  } else {
    return value;
  }
}

template <class T>
void gemm(Op op_a, Op op_b, T alpha, Matrix<const T> a, Matrix<const T> b, T beta, Matrix<T> c) {
  // OpenBLAS's small-matrix kernels multiply even when alpha is 0, and would pass on a NaN.
  const Index k = alpha == T{0} ? 0 : cols_of(op_a, a);
  by_precision<T>(cblas_sgemm, cblas_dgemm, cblas_cgemm, cblas_zgemm)(
      CblasColMajor, cblas(op_a), cblas(op_b), to_int(c.rows), to_int(c.cols), to_int(k), cblas_scalar(alpha),
      a.data, to_int(a.ld), b.data, to_int(b.ld), cblas_scalar(beta), c.data, to_int(c.ld));
}

// The _work entry points skip LAPACKE's own scan for NaN, which is no part of the routine.
template <class T>
int potrf(Uplo uplo, Matrix<T> a) {
  return by_precision<T>(LAPACKE_spotrf_work, LAPACKE_dpotrf_work, LAPACKE_cpotrf_work, LAPACKE_zpotrf_work)(
      LAPACK_COL_MAJOR, lapack(uplo), to_int(a.rows), a.data, to_int(a.ld));
}

/// A launch that spreads `body(i)` for each matrix of `batch` over the cores.
template <class T, class Body>
Launch for_each_matrix(const Batch<T>& batch, Body body) {
  return [count = batch.count, body] { parallel_for(count, body); };
}

}  // namespace assay::host
