// How far a product is from what it should be: the core of every residual check. Internal to reference/.
#pragma once

#include <algorithm>
#include <optional>

#include "reference/dense.hpp"
#include "reference/runs.hpp"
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
                         ReferenceRoute route) {
  if (!square) return multiply(left, right, route);
  Dense<W> off_diagonal = square == Side::left ? left : right;
  off_diagonal.diagonal().setZero();
  const bool from_left = square == Side::left;
  Dense<W> product = from_left ? multiply(off_diagonal, right, route) : multiply(left, off_diagonal, route);
  const Eigen::Matrix<W, Eigen::Dynamic, 1> diagonal = (from_left ? left : right).diagonal();
  if (from_left) {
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

  Residual(std::string_view name, const Dense<W>& left, const Dense<W>& right, Dense<W> target,
           ReferenceRoute route, std::optional<Side> square = Side::left)
      : Residual(name, careful_product(left, right, square, route), left.cols(), std::move(target)) {}

  /// For a product that is at hand, whose elements are sums of `depth` terms.
  Residual(std::string_view name, Dense<W> product, Index depth, Dense<W> target)
      : name_(name),
        depth_(depth),
        product_(std::move(product)),
        target_(std::move(target)),
        error_(target_.rows(), target_.cols()) {
    Eigen::Matrix<W, Eigen::Dynamic, 1> difference(error_.rows());
    for (Index col = 0; col < error_.cols(); ++col) {
      difference = product_.col(col) - target_.col(col);
      magnitudes(difference.data(), difference.size(), error_.col(col).data());
    }
  }

  [[nodiscard]] const Dense<double>& error() const { return error_; }

  void discount_top_rows(Index count, double factor) { error_.topRows(count) /= factor; }

  /// What underflow can add to one element, in units of u.
  [[nodiscard]] double underflow() const {
    return static_cast<double>(depth_ + 2) * underflow_error<T> / unit_roundoff<T>;
  }

  /// For a norm of the error that `scale` times u explains.
  [[nodiscard]] double norm_ratio(long double error, long double scale) const {
    const auto order = static_cast<long double>(depth_);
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
  /// The operands are the magnitudes of the two factors.
  [[nodiscard]] Finding element_check(const Dense<double>& left, const Dense<double>& right,
                                      std::optional<double> limit = {}) const {
    const Dense<double> bound = multiply_sizes(left, right);
    const double floor = (bound * (1 / static_cast<double>(bound.size()))).sum() + underflow();

    Finding finding{"element", 0, limit.value_or(std::max(lapack_limit, sum_limit<T>(depth_))), name_};
    for (Index col = 0; col < bound.cols(); ++col) {
      if (all_below<T>(finding.ratio, error_.col(col).data(), bound.col(col).data(), floor, bound.rows()))
        continue;
      for (Index row = 0; row < bound.rows(); ++row) {
        const double ratio = error_ratio(error_(row, col), bound(row, col) + floor) / unit_roundoff<T>;
        note_element(finding, ratio, row, col, product_(row, col), target_(row, col));
      }
    }
    return finding;
  }

 private:
  std::string_view name_;
  Index depth_;
  Dense<W> product_;
  Dense<W> target_;
  Dense<double> error_;
};

}  // namespace assay::reference
