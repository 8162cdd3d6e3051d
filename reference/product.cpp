#include "reference/product.hpp"

#include <algorithm>
#include <cmath>

#include "reference/dense.hpp"
#include "reference/worst.hpp"

namespace assay::reference {
namespace {

/// A large result is judged this many columns at a time, to bound the memory.
constexpr Index slab_columns = 4096;

/// With fewer elements, one that cancels to nearly zero could decide the norm.
constexpr Index elements_to_average = 64;

/// The partial sums of zero-mean terms grow only like sqrt(k), so their error over |A| |B| does not grow at
/// all.
template <class T>
double element_limit(Index k, Terms terms) {
  constexpr double zero_mean_cap = 32;
  return terms == Terms::zero_mean ? std::min(sum_limit<T>(k), zero_mean_cap) : sum_limit<T>(k);
}

double norm_limit(Index k) { return 2 * std::sqrt(static_cast<double>(k + 2)); }

/// Operands rounded to TF32's 11 bits leave a relative error near 2^12 u all over the result.
bool looks_like_tf32(double norm_ratio) { return norm_ratio > 0x1p9 && norm_ratio < 0x1p14; }

}  // namespace

double real_product_bytes(Index m, Index n, Index k) {
  return static_cast<double>(2 * m * k + k * n + 2 * (m + k) * std::min(n, slab_columns)) * sizeof(double);
}

template <class T>
void check_product(const Product<T>& product, Matrix<const T> got, Region region, Judgement& judgement) {
  using W = Wide<T>;
  if (!check_finite(product.name, got, region, judgement)) return;

  const Route route = route_for<T>(judgement);
  const W alpha = static_cast<W>(product.alpha);
  const W beta = static_cast<W>(product.beta);
  const bool multiplies = alpha != 0.0;
  const Dense<W> a = multiplies ? expand(product.a, route) : Dense<W>(got.rows, 0);
  const Dense<W> b = multiplies ? expand(product.b, route) : Dense<W>(0, got.cols);
  const Dense<double> a_size = magnitudes(a);
  const Index k = a.cols();
  const double alpha_size = magnitude(alpha);
  const double underflow = static_cast<double>(k + 2) * underflow_error<T> / unit_roundoff<T>;

  Finding element{"element", 0, element_limit<T>(k, product.terms), product.name};
  long double error_sum = 0;
  long double result_sum = 0;
  Index elements = 0;
  for (Index first = 0; first < got.cols; first += slab_columns) {
    const Dense<W> slab = b.middleCols(first, std::min(slab_columns, got.cols - first));
    const Dense<W> sum = multiply(a, slab, route);
    const Dense<double> bound = multiply(a_size, magnitudes(slab), Route::fastest);
    for (Index j = 0; j < slab.cols(); ++j) {
      const Index col = first + j;
      const auto [begin, end] = region.rows_in(col, got.rows);
      double column_error = 0;
      double column_result = 0;
      for (Index row = begin; row < end; ++row) {
        const W kept = beta == 0.0 ? W{0} : beta * static_cast<W>(product.c(row, col));
        const W wanted = alpha * sum(row, j) + kept;
        const W value = static_cast<W>(got(row, col));
        const double error = magnitude(value - wanted);
        const double scale = alpha_size * bound(row, j) + magnitude(kept) + underflow;
        note_element(element, error_ratio(error, scale) / unit_roundoff<T>, row, col, value, wanted);
        column_error += error;
        column_result += magnitude(wanted) + underflow;
      }
      error_sum += column_error;
      result_sum += column_result;
      elements += end - begin;
    }
  }

  Finding norm = element;
  norm.check = "norm";
  norm.ratio = error_ratio(error_sum, result_sum) / unit_roundoff<T>;
  norm.limit = norm_limit(k);
  if (is_single<T> && looks_like_tf32(norm.ratio)) {
    element.hint = norm.hint = "an error of this size suggests TF32 arithmetic; is NVIDIA_TF32_OVERRIDE set?";
  }
  judgement.add(element);
  if (product.terms != Terms::any && elements >= elements_to_average) judgement.add(norm);
}

#define ASSAY_INSTANTIATE(T) \
  template void check_product(const Product<T>&, Matrix<const T>, Region, Judgement&);
ASSAY_FOR_ALL_PRECISIONS(ASSAY_INSTANTIATE)

}  // namespace assay::reference
