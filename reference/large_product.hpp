// Proves that the elements of a large product are within their limit, without the second product |A| |B|.
// It takes a lower bound instead, which on normal inputs is 43% of |A| |B|. Internal to reference/.
#pragma once

#include <optional>

#include "reference/product.hpp"
#include "reference/tiled_product.hpp"

namespace assay::reference {

/// What some columns of a result come to.
struct ProductErrors {
  Finding element;
  Finding special;
  long double error_sum = 0;
  long double result_sum = 0;
  Index elements = 0;

  /// Of later columns.
  void add(const ProductErrors& other) {
    if (other.element.ratio > element.ratio) element = other.element;
    if (other.special.ratio > special.ratio) special = other.special;
    error_sum += other.error_sum;
    result_sum += other.result_sum;
    elements += other.elements;
  }
};

/// The reference of a plain A B in single precision.
class LargeProduct {
 public:
  /// Whether the product is a plain one, and so large that this pays.
  static bool suits(const Product<float>& product);

  explicit LargeProduct(const Product<float>& product);

  /// `none` with the errors of `got` added, if every element is certainly within none.element.limit.
  /// Otherwise nothing, which does not mean that one is beyond it. `underflow` is added to each element of
  /// |A| |B|.
  [[nodiscard]] std::optional<ProductErrors> clear(const Product<float>& product, Matrix<const float> got,
                                                   const ProductErrors& none, double underflow) const;

 private:
  /// The magnitudes in a line of k elements are a constant vector plus one that is orthogonal to it. These
  /// are the 2-norms of the two, for each line.
  struct Lines {
    Lines(const LineSums& sums, Index k);

    Eigen::ArrayXd constant;
    Eigen::ArrayXd rest;
  };

  struct Column;
  [[nodiscard]] Column scan(Matrix<const float> got, Index col, double limit) const;
  void note_worst(const Product<float>& product, Matrix<const float> got, Index col, double underflow,
                  Finding& element) const;

  Dense<double> sums_;
  Lines rows_;
  Lines columns_;
  Eigen::ArrayXd row_weights_;  ///< 1 / rows_.constant, and 0 for a row of zeros
};

}  // namespace assay::reference
