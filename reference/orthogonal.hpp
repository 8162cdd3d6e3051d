// The judges of QR, the SVD and low-rank approximation, for real types. docs/judging.md lists their checks.
// `sigma` is always the input's planted singular values, in descending order.
#pragma once

#include <optional>
#include <vector>

#include "common/finding.hpp"
#include "kernels/api/batch.hpp"
#include "reference/residual.hpp"

namespace assay::reference {

/// `factors` and `tau` are in LAPACK's layout.
template <class T>
void check_qr(Matrix<const T> a, Matrix<const T> factors, Matrix<const T> tau, Judgement& judgement);

/// `q` is the first columns of the product of the reflectors, which are in LAPACK's layout.
template <class T>
void check_q(Matrix<const T> reflectors, Matrix<const T> tau, Matrix<const T> q, Judgement& judgement);

/// The upper triangle of `r` is R of the QR factorisation of `a`, up to the signs of its rows.
template <class T>
void check_r_factor(Matrix<const T> a, Matrix<const T> r, Conditioning conditioning, Judgement& judgement);

template <class T>
struct PivotedQr {
  Matrix<const T> factors;
  Matrix<const T> tau;
  Matrix<const int> pivots;
  int rank = 0;
};

template <class T>
void check_pivoted_qr(Matrix<const T> a, const std::vector<double>& sigma, double tolerance,
                      const PivotedQr<T>& got, Judgement& judgement);

template <class T>
struct Svd {
  Matrix<const T> s;
  Matrix<const T> u;
  std::optional<Matrix<const T>> v;
};

template <class T>
void check_svd(Matrix<const T> a, const std::vector<double>& sigma, const Svd<T>& got, Judgement& judgement);

/// M ~ Q B^T, from the first `rank` columns of `q` and `b`.
template <class T>
struct LowRank {
  Matrix<const T> q;
  Matrix<const T> b;
  int rank = 0;
};

template <class T>
void check_low_rank(Matrix<const T> m, const std::vector<double>& sigma, double tolerance,
                    const LowRank<T>& got, Judgement& judgement);

/// Adds "convergence" for a matrix whose `info` must be 0, or "divergence" for one whose `info` must be
/// positive.
void check_convergence(int info, bool converges, Judgement& judgement);

/// For an input that holds a NaN or an infinity. Adds "hidden_nan", which fails if all of the parts are
/// finite.
template <class T>
void check_shows_nan(const std::vector<Stored<T>>& parts, Judgement& judgement);

/// How many singular values are above the threshold.
Index rank_at(const std::vector<double>& sigma, double threshold);

/// Adds "padding": outside the corner, `after` still has the bits of `before`.
template <class T>
void check_outside_corner(std::string_view operand, Matrix<const T> before, Matrix<const T> after, Index rows,
                          Index cols, Judgement& judgement);

}  // namespace assay::reference
