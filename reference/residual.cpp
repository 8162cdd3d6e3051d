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

bool check_exchanges(Matrix<const int> pivots, Judgement& judgement) {
  for (Index step = 0; step < pivots.rows; ++step) {
    const int pivot = pivots(step, 0);
    if (pivot > step && pivot <= pivots.rows) continue;
    judgement.add({"pivots", infinite_ratio, 0, "pivots", step, 0, pivot,
                   static_cast<double>(std::clamp<Index>(pivot, step + 1, pivots.rows)),
                   "a pivot counts from 1, and names its own row or a later one"});
    return false;
  }
  return true;
}

/// The largest size of an element of L, less 1, in units of u. LAPACK chooses a complex pivot by |re| + |im|
/// and others by the modulus, so each column may go by either.
template <class W>
Finding check_multipliers(const Dense<W>& lower, const Dense<double>& sizes, const Dense<W>& upper,
                          double roundoff) {
  Finding finding{.check = "multipliers",
                  .limit = lapack_limit,
                  .operand = "L",
                  .hint = "the pivot was not the largest element of its column"};
  const auto sum_of_parts = [](W x) { return std::abs(std::real(x)) + std::abs(std::imag(x)); };
  for (Index col = 0; col < lower.cols(); ++col) {
    const W pivot = upper(col, col);
    const W phase = pivot == W{0} ? W{1} : pivot / magnitude(pivot);
    Index worst = col;
    double by_parts = 0;
    for (Index row = col; row < lower.rows(); ++row) {
      if (sizes(row, col) > sizes(worst, col)) worst = row;
      by_parts = std::max(by_parts, sum_of_parts(lower(row, col) * phase));
    }
    const double largest = std::min(sizes(worst, col), by_parts / sum_of_parts(phase));
    note_element(finding, (largest - 1) / roundoff, worst, col, lower(worst, col),
                 lower(worst, col) / sizes(worst, col));
  }
  return finding;
}

}  // namespace

template <class T>
void check_lu(Matrix<const T> a, Matrix<const T> factors, Matrix<const int> pivots, Judgement& judgement) {
  if (!check_finite("the factors", factors, {}, judgement) || !check_exchanges(pivots, judgement)) return;
  const ReferenceRoute route = reference_route_for<T>(judgement);
  const auto lower = expand(triangular(factors, Uplo::lower, Diag::unit), route);
  const auto upper = expand(triangular(factors, Uplo::upper), route);
  const Dense<double> lower_sizes = magnitudes(lower);
  judgement.add(check_multipliers(lower, lower_sizes, upper, unit_roundoff<T>));

  auto target = expand(general(a), route);
  for (Index col = 0; col < a.cols; ++col) {
    for (Index row = 0; row < a.rows; ++row) std::swap(target(row, col), target(pivots(row, 0) - 1, col));
  }
  const long double scale = static_cast<long double>(a.rows) * one_norm(magnitudes(target));
  const Residual<T> residual("L U", lower, upper, std::move(target), route);
  judgement.add(residual.norm_check(residual.norm_ratio(one_norm(residual.error()), scale)));
  judgement.add(residual.element_check(lower_sizes, magnitudes(upper)));
}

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

// X P^T is the inverse of L U, which has its large elements on the diagonal, where the reference takes care
// of them. The residual I - X A is the transpose of I - A^T X^T.
template <class T>
void check_either_inverse(Stored<T> a, Matrix<const T> x, Conditioning conditioning, Judgement& judgement) {
  if (!check_finite("the inverse", x, {}, judgement)) return;
  const Index n = x.rows;
  std::vector<T> elements(static_cast<std::size_t>(n * n));
  for (Index col = 0; col < n; ++col) std::copy_n(&x(0, col), n, &elements[col * n]);
  for (Index col = 0; col < n; ++col) {
    const Index other = a.pivots(col, 0) - 1;
    if (other != col) std::swap_ranges(&elements[col * n], &elements[col * n] + n, &elements[other * n]);
  }
  a.pivots = {};
  const auto findings_of = [&](Op op) {
    Judgement own{.route = judgement.route, .findings = {}};
    a.op = op;
    check_inverse(a, general<T>({elements.data(), n, n, n}, op), conditioning, own);
    for (Finding& finding : own.findings) finding.operand = "L U X P^T";
    return std::move(own.findings);
  };
  const auto pass = [](const std::vector<Finding>& all) {
    return std::ranges::all_of(all, &Finding::passed);
  };
  std::vector<Finding> findings = findings_of(Op::none);
  if (!pass(findings)) {
    if (std::vector<Finding> from_left = findings_of(Op::transpose); pass(from_left))
      findings = std::move(from_left);
  }
  for (const Finding& finding : findings) judgement.add(finding);
}

void check_info(int got, int wanted, Judgement& judgement) {
  judgement.add(
      {wanted == 0 ? "info" : "bad_pivot", got == wanted ? 0 : infinite_ratio, 0, "info", 0, 0, got, wanted});
}

#define ASSAY_INSTANTIATE(T)                                                                              \
  template void check_cholesky(Uplo, Matrix<const T>, Matrix<const T>, Conditioning, Judgement&);         \
  template void check_lu(Matrix<const T>, Matrix<const T>, Matrix<const int>, Judgement&);                \
  template void check_either_inverse(Stored<T>, Matrix<const T>, Conditioning, Judgement&);               \
  template void check_solution(Side, const Stored<T>&, T, Matrix<const T>, Matrix<const T>, Conditioning, \
                               Judgement&);                                                               \
  template void check_inverse(const Stored<T>&, const Stored<T>&, Conditioning, Judgement&);
ASSAY_FOR_ALL_PRECISIONS(ASSAY_INSTANTIATE)

}  // namespace assay::reference
