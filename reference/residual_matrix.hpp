// How far a product is from what it should be: the core of every residual check. Internal to reference/.
#pragma once

#include <algorithm>
#include <optional>

#include "reference/dense.hpp"
#include "reference/worst.hpp"

namespace assay::reference {

/// The threshold of LAPACK's own test suite.
inline constexpr double lapack_limit = 30;

/// The largest column sum of a matrix of magnitudes. A NaN comes through.
inline long double one_norm(const Dense<double>& sizes) {
  return sizes.size() == 0 ? 0 : sizes.colwise().sum().maxCoeff<Eigen::PropagateNaN>();
}

/// left * right, where the factor on side `square` has a large diagonal. That is multiplied apart and added
/// last: inside the sum, it would make every later term round at its scale, and a double-precision reference
/// would be as far off as the result that it judges.
template <class W>
Dense<W> careful_product(const Dense<W>& left, const Dense<W>& right, std::optional<Side> square,
                         Route route) {
  if (!square) return multiply(left, right, route);
  Dense<W> off_diagonal = square == Side::left ? left : right;
  off_diagonal.diagonal().setZero();
  if (square == Side::left)
    return multiply(off_diagonal, right, route) + left.diagonal().asDiagonal() * right;
  return multiply(left, off_diagonal, route) + left * right.diagonal().asDiagonal();
}

/// How far `left * right` is from `target`.
template <class T>
class Residual {
 public:
  using W = Wide<T>;

  Residual(std::string_view name, const Dense<W>& left, const Dense<W>& right, Dense<W> target, Route route,
           std::optional<Side> square = Side::left)
      : name_(name),
        left_size_(magnitudes(left)),
        right_size_(magnitudes(right)),
        product_(careful_product(left, right, square, route)),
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
  [[nodiscard]] Finding norm_check(double ratio, std::string_view check = "residual",
                                   double limit = lapack_limit) const {
    Finding finding{check, ratio, limit};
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
    return element_check(std::max(lapack_limit, sum_limit<T>(left_size_.cols())));
  }

  [[nodiscard]] Finding element_check(double limit) const {
    const Dense<double> bound = multiply(left_size_, right_size_, Route::fastest);
    const double floor = (bound / static_cast<double>(bound.size())).sum() + underflow();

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

}  // namespace assay::reference
