#include "reference/residual.hpp"

#include <algorithm>
#include <cmath>

#include "reference/dense.hpp"
#include "reference/worst.hpp"

namespace assay::reference {
namespace {

/// The threshold of LAPACK's own test suite.
constexpr double lapack_limit = 30;

/// The largest column sum of a matrix of magnitudes. A NaN comes through.
long double one_norm(const Dense<double>& sizes) {
  return sizes.size() == 0 ? 0 : sizes.colwise().sum().maxCoeff<Eigen::PropagateNaN>();
}

/// left * right, where the factor on side `square` has a large diagonal. That is multiplied apart and added
/// last: inside the sum, it would make every later term round at its scale, and a double-precision reference
/// would be as far off as the result that it judges.
template <class W>
Dense<W> careful_product(Dense<W> left, Dense<W> right, Side square, Route route) {
  Dense<W>& split = square == Side::left ? left : right;
  const Eigen::Matrix<W, Eigen::Dynamic, 1> diagonal = split.diagonal();
  split.diagonal().setZero();
  Dense<W> product = multiply(left, right, route);
  if (square == Side::left) {
    product += diagonal.asDiagonal() * right;
  } else {
    product += left * diagonal.asDiagonal();
  }
  return product;
}

/// How far `left * right` is from `target`.
template <class T>
class Residual {
 public:
  using W = Wide<T>;

  Residual(std::string_view name, Dense<W> left, Dense<W> right, Dense<W> target, Route route,
           Side square = Side::left)
      : name_(name),
        left_size_(magnitudes(left)),
        right_size_(magnitudes(right)),
        product_(careful_product(std::move(left), std::move(right), square, route)),
        target_(std::move(target)),
        error_(magnitudes<W>(product_ - target_)) {}

  [[nodiscard]] const Dense<double>& error() const { return error_; }

  [[nodiscard]] const Dense<double>& left_size() const { return left_size_; }
  [[nodiscard]] const Dense<double>& right_size() const { return right_size_; }

  /// What underflow can add to one element, in units of u.
  [[nodiscard]] double underflow() const {
    return static_cast<double>(left_size_.cols() + 2) * underflow_error<T> / unit_roundoff<T>;
  }

  /// For a norm of the error that `scale` times u explains.
  [[nodiscard]] double norm_ratio(long double error, long double scale) const {
    const auto order = static_cast<long double>(left_size_.cols());
    return error_ratio(error, scale + order * underflow()) / unit_roundoff<T>;
  }

  /// The check "residual". A failure names the largest element of the error.
  [[nodiscard]] Finding norm_check(double ratio) const {
    Finding finding{"residual", ratio, lapack_limit};
    if (!finding.passed()) {
      finding.operand = name_;
      error_.template maxCoeff<Eigen::PropagateNaN>(&finding.row, &finding.col);
      finding.got = product_(finding.row, finding.col);
      finding.wanted = target_(finding.row, finding.col);
    }
    return finding;
  }

  /// The check "element": each element's error over u |left| |right|. The mean of that product is added, so
  /// that a blocked algorithm, whose errors follow an element's neighbours too, is not held to a tiny one.
  [[nodiscard]] Finding element_check() const {
    const Dense<double> bound = multiply(left_size_, right_size_, Route::fastest);
    const double floor = (bound / static_cast<double>(bound.size())).sum() + underflow();
    const double limit = std::max(lapack_limit, sum_limit<T>(left_size_.cols()));
    Finding finding{"element", 0, limit, name_};
    for (Index col = 0; col < bound.cols(); ++col) {
      for (Index row = 0; row < bound.rows(); ++row) {
        const double ratio = error_ratio(error_(row, col), bound(row, col) + floor) / unit_roundoff<T>;
        note_element(finding, ratio, row, col, product_(row, col), target_(row, col));
      }
    }
    return finding;
  }

 private:
  std::string_view name_;
  Dense<double> left_size_;
  Dense<double> right_size_;
  Dense<W> product_;
  Dense<W> target_;
  Dense<double> error_;
};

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

  const Route route = route_for<T>(judgement);
  const auto lower =
      expand(triangular(factor, uplo, Diag::non_unit, uplo == Uplo::lower ? Op::none : Op::adjoint), route);
  auto target = expand(hermitian(a, uplo), route);
  const long double scale = static_cast<long double>(a.rows) * one_norm(magnitudes(target));
  const Residual<T> residual("L L^H", lower, lower.adjoint(), std::move(target), route);
  judgement.add(residual.norm_check(residual.norm_ratio(one_norm(residual.error()), scale)));
  if (conditioning == Conditioning::well) judgement.add(residual.element_check());
}

template <class T>
void check_solution(Side side, const Stored<T>& a, T alpha, Matrix<const T> b, Matrix<const T> x,
                    Conditioning conditioning, Judgement& judgement) {
  if (!check_finite("X", x, {}, judgement)) return;
  const Route route = route_for<T>(judgement);
  const bool left = side == Side::left;
  const auto matrix = expand(a, route);
  const auto solution = expand(general(x), route);
  const Residual<T> residual(left ? "A X" : "X A", left ? matrix : solution, left ? solution : matrix,
                             static_cast<Wide<T>>(alpha) * expand(general(b), route), route, side);

  // A right-hand side is a column from the left and a row from the right, which turns the norms too.
  const auto sums = [left](const Dense<double>& sizes) -> Dense<double> {
    if (left) return sizes.colwise().sum();
    return sizes.rowwise().sum().transpose();
  };
  const long double matrix_norm = one_norm(sums(left ? residual.left_size() : residual.right_size()));
  const Dense<double> solution_norms = sums(left ? residual.right_size() : residual.left_size());
  const Dense<double> errors = sums(residual.error());
  Index worst = 0;
  const auto ratio = [&](Index i) { return residual.norm_ratio(errors(i), matrix_norm * solution_norms(i)); };
  for (Index i = 1; i < errors.size(); ++i) worst = ratio(i) > ratio(worst) ? i : worst;
  judgement.add(residual.norm_check(errors.size() == 0 ? 0 : ratio(worst)));
  if (conditioning == Conditioning::well) judgement.add(residual.element_check());
}

template <class T>
void check_inverse(const Stored<T>& a, const Stored<T>& x, Conditioning conditioning, Judgement& judgement) {
  if (!check_finite("the inverse", x.view, x.region, judgement)) return;
  const Route route = route_for<T>(judgement);
  const Index n = a.view.rows;
  const Residual<T> residual("A X", expand(a, route), expand(x, route), Dense<Wide<T>>::Identity(n, n),
                             route);
  const long double scale =
      static_cast<long double>(n) * one_norm(residual.left_size()) * one_norm(residual.right_size());
  judgement.add(residual.norm_check(residual.norm_ratio(one_norm(residual.error()), scale)));
  if (conditioning == Conditioning::well) judgement.add(residual.element_check());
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
