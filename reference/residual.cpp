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

/// How far `left * right` is from `target`.
template <class T>
class Residual {
 public:
  using W = Wide<T>;

  Residual(std::string_view name, const Dense<W>& left, const Dense<W>& right, Dense<W> target, Route route)
      : name_(name),
        left_size_(magnitudes(left)),
        right_size_(magnitudes(right)),
        product_(multiply(left, right, route)),
        target_(std::move(target)),
        error_(magnitudes<W>(product_ - target_)) {}

  [[nodiscard]] const Dense<double>& error() const { return error_; }

  /// What underflow can add to one element, in units of u.
  [[nodiscard]] double underflow() const {
    return static_cast<double>(left_size_.cols() + 2) * underflow_error<T> / unit_roundoff<T>;
  }

  /// The check "residual", for `error` of a size that `scale` times u explains.
  [[nodiscard]] Finding norm_check(long double error, long double scale) const {
    const long double floor = static_cast<long double>(error_.rows()) * underflow();
    Finding finding{"residual", error_ratio(error, scale + floor) / unit_roundoff<T>, lapack_limit};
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
    const double limit = std::max(lapack_limit, 4 * std::sqrt(static_cast<double>(left_size_.cols() + 2)));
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
  judgement.add(residual.norm_check(one_norm(residual.error()), scale));
  if (conditioning == Conditioning::well) judgement.add(residual.element_check());
}

void check_info(int got, int wanted, Judgement& judgement) {
  judgement.add(
      {wanted == 0 ? "info" : "bad_pivot", got == wanted ? 0 : infinite_ratio, 0, "info", 0, 0, got, wanted});
}

#define ASSAY_INSTANTIATE(T) \
  template void check_cholesky(Uplo, Matrix<const T>, Matrix<const T>, Conditioning, Judgement&);
ASSAY_FOR_ALL_PRECISIONS(ASSAY_INSTANTIATE)

}  // namespace assay::reference
