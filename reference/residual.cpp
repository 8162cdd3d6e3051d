#include "reference/residual.hpp"

#include <algorithm>
#include <cmath>

#include "reference/residual_matrix.hpp"

namespace assay::reference {
namespace {

/// L D satisfies the residual for any unitary diagonal D. Only a positive diagonal makes the factor unique.
template <class T>
Finding check_diagonal(Matrix<const T> factor) {
  Finding finding{"diagonal", 0, lapack_limit, "the factor"};
  for (Index i = 0; i < factor.rows; ++i) {
    const auto value = static_cast<Wide<T>>(factor(i, i));
    const double ratio =
        std::real(value) > 0 ? std::abs(std::imag(value)) / std::real(value) : infinite_ratio;
    note_element(finding, ratio / unit_roundoff<T>, i, i, value, magnitude(value));
  }
  return finding;
}

}  // namespace

template <class T>
void check_cholesky(Uplo uplo, Matrix<const T> a, Matrix<const T> factor, Conditioning conditioning,
                    Judgement& judgement) {
  if (!check_finite("the factor", factor, {uplo}, judgement)) return;
  judgement.add(check_diagonal(factor));

  const ReferenceRoute route = reference_route_for<T>(judgement);
  const auto lower =
      expand(triangular(factor, uplo, Diag::non_unit, uplo == Uplo::lower ? Op::none : Op::adjoint), route);
  auto target = expand(hermitian_input(a, uplo), route);
  const long double scale = static_cast<long double>(a.rows) * one_norm(magnitudes(target));
  const Residual<T> residual("L L^H", lower, adjoint_of(lower), std::move(target), route);
  judgement.add(residual.norm_check(residual.norm_ratio(one_norm(residual.error()), scale)));
  if (conditioning != Conditioning::well) return;
  const Dense<double> sizes = magnitudes(lower);
  judgement.add(residual.element_check(sizes, adjoint_of(sizes)));
}

template <class T>
void check_solution(Side side, const Stored<T>& a, T alpha, Matrix<const T> b, Matrix<const T> x,
                    Conditioning conditioning, Judgement& judgement) {
  if (!check_finite("X", x, {}, judgement)) return;
  const ReferenceRoute route = reference_route_for<T>(judgement);
  const bool left = side == Side::left;
  const auto matrix = expand(a, route);
  const auto solution = expand(general(x), route);
  auto target = expand(general(b), route);
  if (alpha != T{1}) target *= static_cast<Wide<T>>(alpha);
  const Residual<T> residual(left ? "A X" : "X A", left ? matrix : solution, left ? solution : matrix,
                             std::move(target), route, side);

  // A right-hand side is a column from the left and a row from the right, which turns the norms too.
  const auto sums = [left](const Dense<double>& sizes) -> Dense<double> {
    if (left) return sizes.colwise().sum();
    Eigen::VectorXd rows = Eigen::VectorXd::Zero(sizes.rows());
    for (const auto& column : sizes.colwise()) rows += column;  // rowwise().sum() would miss the cache
    return rows.transpose();
  };
  const Dense<double> matrix_sizes = magnitudes(matrix);
  const Dense<double> solution_sizes = magnitudes(solution);
  const long double matrix_norm = one_norm(sums(matrix_sizes));
  const Dense<double> solution_norms = sums(solution_sizes);
  const Dense<double> errors = sums(residual.error());
  double worst = 0;
  for (Index i = 0; i < errors.size(); ++i)
    worst = std::max(worst, residual.norm_ratio(errors(i), matrix_norm * solution_norms(i)));
  judgement.add(residual.norm_check(worst));
  if (conditioning != Conditioning::well) return;
  judgement.add(
      residual.element_check(left ? matrix_sizes : solution_sizes, left ? solution_sizes : matrix_sizes));
}

template <class T>
void check_inverse(const Stored<T>& a, const Stored<T>& x, Conditioning conditioning, Judgement& judgement) {
  if (!check_finite("the inverse", x.view, x.region, judgement)) return;
  const ReferenceRoute route = reference_route_for<T>(judgement);
  const Index n = a.view.rows;
  const auto left = expand(a, route);
  const auto right = expand(x, route);
  const Residual<T> residual("A X", left, right, Dense<Wide<T>>::Identity(n, n), route);
  const Dense<double> left_sizes = magnitudes(left);
  const Dense<double> right_sizes = magnitudes(right);
  const long double scale = static_cast<long double>(n) * one_norm(left_sizes) * one_norm(right_sizes);
  judgement.add(residual.norm_check(residual.norm_ratio(one_norm(residual.error()), scale)));
  if (conditioning == Conditioning::well) judgement.add(residual.element_check(left_sizes, right_sizes));
}

void check_info(int got, int wanted, Judgement& judgement) {
  judgement.add(
      {wanted == 0 ? "info" : "bad_pivot", got == wanted ? 0 : infinite_ratio, 0, "info", 0, 0, got, wanted});
}

#define ASSAY_INSTANTIATE(T)                                                                              \
  template void check_cholesky(Uplo, Matrix<const T>, Matrix<const T>, Conditioning, Judgement&);         \
  template void check_solution(Side, const Stored<T>&, T, Matrix<const T>, Matrix<const T>, Conditioning, \
                               Judgement&);                                                               \
  template void check_inverse(const Stored<T>&, const Stored<T>&, Conditioning, Judgement&);
ASSAY_FOR_ALL_PRECISIONS(ASSAY_INSTANTIATE)

}  // namespace assay::reference
