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
#include "kernels/api/routines.hpp"

namespace assay::host {

inline CBLAS_TRANSPOSE cblas(Op op) {
  if (op == Op::none) return CblasNoTrans;
  return op == Op::transpose ? CblasTrans : CblasConjTrans;
}

inline CBLAS_UPLO cblas(Uplo uplo) { return uplo == Uplo::lower ? CblasLower : CblasUpper; }
inline CBLAS_SIDE cblas(Side side) { return side == Side::left ? CblasLeft : CblasRight; }
inline CBLAS_DIAG cblas(Diag diag) { return diag == Diag::unit ? CblasUnit : CblasNonUnit; }

inline char lapack(Diag diag) { return diag == Diag::unit ? 'U' : 'N'; }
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

template <class T>
void syrk(const SyrkArgs<T>& args, Index i) {
  by_precision<T>(cblas_ssyrk, cblas_dsyrk, cblas_csyrk, cblas_zsyrk)(
      CblasColMajor, cblas(args.uplo), cblas(args.op), to_int(args.c.rows), to_int(cols_of(args.op, args.a)),
      cblas_scalar(args.alpha), args.a[i].data, to_int(args.a.ld), cblas_scalar(args.beta), args.c[i].data,
      to_int(args.c.ld));
}

template <class T, class Function>
void call_triangular(Function function, const TriangularArgs<T>& args, Index i) {
  function(CblasColMajor, cblas(args.side), cblas(args.uplo), cblas(args.op), cblas(args.diag),
           to_int(args.b.rows), to_int(args.b.cols), cblas_scalar(args.alpha), args.a[i].data,
           to_int(args.a.ld), args.b[i].data, to_int(args.b.ld));
}

template <class T>
void trmm(const TrmmArgs<T>& args, Index i) {
  call_triangular(by_precision<T>(cblas_strmm, cblas_dtrmm, cblas_ctrmm, cblas_ztrmm), args, i);
}

template <class T>
void trsm(const TrsmArgs<T>& args, Index i) {
  call_triangular(by_precision<T>(cblas_strsm, cblas_dtrsm, cblas_ctrsm, cblas_ztrsm), args, i);
}

// The _work entry points skip LAPACKE's own scan for NaN, which is no part of the routine.
template <class T>
int potrf(Uplo uplo, Matrix<T> a) {
  return by_precision<T>(LAPACKE_spotrf_work, LAPACKE_dpotrf_work, LAPACKE_cpotrf_work, LAPACKE_zpotrf_work)(
      LAPACK_COL_MAJOR, lapack(uplo), to_int(a.rows), a.data, to_int(a.ld));
}

template <class T>
void lauum(Uplo uplo, Matrix<T> a) {
  by_precision<T>(LAPACKE_slauum_work, LAPACKE_dlauum_work, LAPACKE_clauum_work, LAPACKE_zlauum_work)(
      LAPACK_COL_MAJOR, lapack(uplo), to_int(a.rows), a.data, to_int(a.ld));
}

template <class T>
int trtri(Uplo uplo, Diag diag, Matrix<T> a) {
  return by_precision<T>(LAPACKE_strtri_work, LAPACKE_dtrtri_work, LAPACKE_ctrtri_work, LAPACKE_ztrtri_work)(
      LAPACK_COL_MAJOR, lapack(uplo), lapack(diag), to_int(a.rows), a.data, to_int(a.ld));
}

template <class T>
int potri(Uplo uplo, Matrix<T> a) {
  return by_precision<T>(LAPACKE_spotri_work, LAPACKE_dpotri_work, LAPACKE_cpotri_work, LAPACKE_zpotri_work)(
      LAPACK_COL_MAJOR, lapack(uplo), to_int(a.rows), a.data, to_int(a.ld));
}

/// Registers a batched routine that spreads `body(args, i)` over the cores, for each matrix i of operand `a`.
template <template <class> class Args, class Body, class List = decltype(all_precisions)>
bool implement_batched(Body body, List precisions = {}) noexcept {
  return implement<Args>("host", Memory::host, precisions, [body](const auto& args, Context&) {
    return [body, args] { parallel_for(args.a.count, [&](Index i) { body(args, i); }); };
  });
}

}  // namespace assay::host
