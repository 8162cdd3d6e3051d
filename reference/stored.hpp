// How the judges are told what a stored matrix stands for.
#pragma once

#include <cstdint>

#include "common/region.hpp"
#include "kernels/api/batch.hpp"

namespace assay::reference {

/// What lies outside the stored region.
enum class Form : std::uint8_t {
  plain,            ///< zeros, and ones on a unit diagonal
  hermitian,        ///< the conjugate of the stored triangle
  hermitian_input,  ///< the same, and the imaginary parts of the diagonal count as 0
  factored,         ///< the triangle is a Cholesky factor, and stands for L L^H or U^H U
  lu,               ///< nothing: the matrix holds getrf's L and U, and stands for P^T L U
};

/// The matrix op(X), where X is given by `region` of `view`.
template <class T>
struct Stored {
  Matrix<const T> view;
  Region region{};
  Form form = Form::plain;
  Op op = Op::none;
  Matrix<const int> pivots{};  ///< getrf's, for Form::lu
};

template <class T>
Stored<T> general(Matrix<const T> view, Op op = Op::none) {
  return {view, {}, Form::plain, op};
}

template <class T>
Stored<T> triangular(Matrix<const T> view, Uplo uplo, Diag diag = Diag::non_unit, Op op = Op::none) {
  return {view, {uplo, diag}, Form::plain, op};
}

template <class T>
Stored<T> hermitian(Matrix<const T> view, Uplo uplo) {
  return {view, {uplo}, Form::hermitian};
}

template <class T>
Stored<T> hermitian_input(Matrix<const T> view, Uplo uplo) {
  return {view, {uplo}, Form::hermitian_input};
}

template <class T>
Stored<T> factored(Matrix<const T> view, Uplo uplo) {
  return {view, {uplo}, Form::factored};
}

template <class T>
Stored<T> lu_factored(Matrix<const T> view, Matrix<const int> pivots, Op op = Op::none) {
  return {view, {}, Form::lu, op, pivots};
}

}  // namespace assay::reference
