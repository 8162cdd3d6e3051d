#include "reference/product.hpp"

#include <algorithm>
#include <cmath>

#include "reference/dense.hpp"
#include "reference/large_product.hpp"
#include "reference/runs.hpp"
#include "reference/worst.hpp"

namespace assay::reference {
namespace {

/// A large result is judged this many columns at a time, to bound the memory.
constexpr Index slab_columns = 4096;

/// A failure is checked again on this many, because Eigen would take minutes over the largest products.
constexpr Index doubted_columns = 256;

/// With fewer elements, one that cancels to nearly zero could decide the norm.
constexpr Index elements_to_average = 64;

/// The partial sums of zero-mean terms grow only like sqrt(k), so their error over |A| |B| does not grow at
/// all. The chance that it exceeds r falls like exp(-2.4 r).
template <class T>
double element_limit(Index k, Terms terms) {
  constexpr double zero_mean_cap = 32;
  return terms != Terms::any ? std::min(sum_limit<T>(k), zero_mean_cap) : sum_limit<T>(k);
}

double norm_limit(Index k) { return 2 * std::sqrt(static_cast<double>(k + 2)); }

/// What reduced arithmetic adds to a limit. Each factor may be cut toward zero, and so may the partial sums;
/// `of_sum` is for those.
template <class T>
double reduction_limit(Arithmetic arithmetic, double of_sum) {
  if (!is_single<T> || arithmetic == Arithmetic::full) return 0;
  return 4 * format_of(arithmetic).unit_roundoff() / unit_roundoff<T> + of_sum;
}

/// Operands rounded to TF32's 11 bits leave a relative error near 2^12 u all over the result.
bool looks_like_tf32(double norm_ratio) { return norm_ratio > 0x1p9 && norm_ratio < 0x1p14; }

/// Some columns of A B, and of |A| |B|.
template <class W>
struct Slab {
  Index first = 0;
  Dense<W> sum;
  Dense<double> bound;
};

template <class T, class Visit>
void for_each_slab(const Product<T>& product, Index rows, Index cols, const Judgement& judgement,
                   const Visit& visit) {
  using W = Wide<T>;
  using Slabs = std::vector<Slab<W>>;
  const ProductMemo* const memo = judgement.doubted_column ? nullptr : product.memo;
  if (memo != nullptr && memo->slabs->has_value()) {
    std::ranges::for_each(std::any_cast<const Slabs&>(*memo->slabs), visit);
    return;
  }
  const ReferenceRoute route = reference_route_for<T>(judgement);
  const bool multiplies = product.alpha != T{0};
  const Dense<W> a = multiplies ? expand(product.a, route) : Dense<W>(rows, 0);
  const Dense<W> b = multiplies ? expand(product.b, route) : Dense<W>(0, cols);
  const Dense<double> a_size = magnitudes(a);
  Index begin = 0;
  Index end = cols;
  if (judgement.doubted_column) {
    begin = std::max<Index>(0, std::min(*judgement.doubted_column, cols - doubted_columns));
    end = std::min(cols, begin + doubted_columns);
  }
  Slabs kept;
  for (Index first = begin; first < end; first += slab_columns) {
    const auto slab_of = [&](const Dense<W>& part) {
      return Slab<W>{first, multiply(a, part, route), multiply_sizes(a_size, magnitudes(part))};
    };
    const Index width = std::min(slab_columns, end - first);
    Slab<W> slab = width == cols ? slab_of(b) : slab_of(b.middleCols(first, width));
    visit(slab);
    if (memo != nullptr) kept.push_back(std::move(slab));
  }
  if (memo != nullptr) *memo->slabs = std::move(kept);
}

/// Judges columns one by one. It holds what it knows of the last, so it is for one thread.
template <class T>
class ColumnJudge {
 public:
  using W = Wide<T>;

  ColumnJudge(const Product<T>& product, Matrix<const T> got, double underflow, double diagonal_weight)
      : product_(&product),
        got_(got),
        underflow_(underflow),
        diagonal_weight_(diagonal_weight),
        values_(got.rows, 2),
        sizes_(got.rows, 3) {}

  void judge(const Slab<W>& slab, Index j, RowRange rows, ProductErrors& errors) {
    const Index col = slab.first + j;
    const Index count = rows.end - rows.begin;
    if (count == 0) return;
    auto wanted = values_.col(0).head(count);
    auto other = values_.col(1).head(count);
    auto error = sizes_.col(0).head(count);
    auto scale = sizes_.col(1).head(count);
    auto result = sizes_.col(2).head(count);
    const auto column_of = [&](Matrix<const T> x) {
      return Eigen::Map<const Eigen::Matrix<T, Eigen::Dynamic, 1>>(&x(rows.begin, col), count)
          .template cast<W>();
    };

    const auto alpha = static_cast<W>(product_->alpha);
    wanted = alpha * slab.sum.col(j).segment(rows.begin, count);
    scale = magnitude(alpha) * slab.bound.col(j).segment(rows.begin, count);
    if (product_->beta != T{0}) {
      other = static_cast<W>(product_->beta) * column_of(product_->c);
      magnitudes(other.data(), count, error.data());
      wanted += other;
      scale += error;
    }
    if (col >= rows.begin && col < rows.end) scale(col - rows.begin) *= diagonal_weight_;
    other = column_of(got_) - wanted;
    magnitudes(other.data(), count, error.data());
    magnitudes(wanted.data(), count, result.data());

    if (!all_below<T>(errors.element.ratio, error.data(), scale.data(), underflow_, count)) {
      for (Index i = 0; i < count; ++i) {
        const Index row = rows.begin + i;
        const auto value = static_cast<W>(got_(row, col));
        if (product_->special_values && !(is_finite(wanted(i)) && is_finite(value))) {
          const bool both_nan = std::isnan(std::real(wanted(i))) && std::isnan(std::real(value));
          if (!both_nan && value != wanted(i))
            note_element(errors.special, infinite_ratio, row, col, value, wanted(i));
          error(i) = result(i) = 0;
        } else {
          const double ratio = error_ratio(error(i), scale(i) + underflow_) / unit_roundoff<T>;
          note_element(errors.element, ratio, row, col, value, wanted(i));
        }
      }
    }
    errors.error_sum += error.sum();
    errors.result_sum += result.sum() + static_cast<double>(count) * underflow_;
    errors.elements += count;
  }

 private:
  const Product<T>* product_;
  Matrix<const T> got_;
  double underflow_;
  double diagonal_weight_;
  Dense<W> values_;
  Dense<double> sizes_;
};

/// The errors, if LargeProduct can prove that they are within the limit. If not, it leaves the memo to
/// for_each_slab, which then serves the later results too.
std::optional<ProductErrors> clear_if_large(const Product<float>& product, Matrix<const float> got,
                                            const ProductErrors& none, double underflow) {
  if (!LargeProduct::suits(product)) return std::nullopt;
  std::any unshared;
  std::any& kept = product.memo != nullptr ? *product.memo->slabs : unshared;
  if (!kept.has_value()) kept.emplace<LargeProduct>(product);
  const auto* const large = std::any_cast<LargeProduct>(&kept);
  if (large == nullptr) return std::nullopt;
  std::optional<ProductErrors> errors = large->clear(product, got, none, underflow);
  if (!errors) kept.reset();
  return errors;
}

}  // namespace

double real_product_bytes(Index m, Index n, Index k) {
  return static_cast<double>(2 * m * k + k * n + 2 * m * n + 2 * k * std::min(n, slab_columns)) *
         sizeof(double);
}

template <class T>
void check_product(const Product<T>& product, Matrix<const T> got, Region region, Judgement& judgement) {
  if (!product.special_values && !check_finite(product.name, got, region, judgement)) return;
  const Index k = product.alpha != T{0} ? cols_of(product.a.op, product.a.view) : 0;
  const double underflow = static_cast<double>(k + 2) * underflow_error<T> / unit_roundoff<T>;

  const auto terms = static_cast<double>(k);
  const double of_reduction =
      reduction_limit<T>(judgement.arithmetic, product.terms == Terms::any ? terms : 2 * std::sqrt(terms));
  const ProductErrors none{{"element", 0, element_limit<T>(k, product.terms) + of_reduction, product.name},
                           {"special", 0, 0, product.name}};
  // The diagonal of a Gram matrix sums squares, so its limit has no cap.
  const double diagonal_weight = product.terms == Terms::gram ? sum_limit<T>(k) / none.element.limit : 1;
  std::optional<ProductErrors> cleared;  // NOLINT(misc-const-correctness): it is set in single precision
  if constexpr (std::is_same_v<T, float>) {
    if (!region.triangle && !judgement.doubted_column)
      cleared = clear_if_large(product, got, none, underflow);
  }
  ProductErrors errors = cleared.value_or(none);
  const auto judge_slab = [&](const Slab<Wide<T>>& slab) {
    const Index piece = items_per_piece(got.rows);
    std::vector<ProductErrors> pieces(static_cast<std::size_t>(ceil_div(slab.sum.cols(), piece)), none);
    parallel_pieces(slab.sum.cols(), piece, [&](Index begin, Index end) {
      ProductErrors own = none;
      ColumnJudge<T> columns(product, got, underflow, diagonal_weight);
      for (Index j = begin; j < end; ++j)
        columns.judge(slab, j, region.rows_in(slab.first + j, got.rows), own);
      pieces[begin / piece] = own;
    });
    for (const ProductErrors& part : pieces) errors.add(part);
  };
  if (!cleared) for_each_slab(product, got.rows, got.cols, judgement, judge_slab);
  if (product.special_values) judgement.add(errors.special);

  Finding& element = errors.element;
  Finding norm = element;
  norm.check = "norm";
  norm.ratio = error_ratio(errors.error_sum, errors.result_sum) / unit_roundoff<T>;
  norm.limit = norm_limit(k) + reduction_limit<T>(judgement.arithmetic, terms / 4);
  if (is_single<T> && of_reduction == 0 && looks_like_tf32(norm.ratio)) {
    element.hint = norm.hint =
        "an error of this size suggests TF32 arithmetic; is NVIDIA_TF32_OVERRIDE set? A matmul kernel can "
        "declare TF32 in its contract";
  }
  judgement.add(element);
  if (product.terms != Terms::any && errors.elements >= elements_to_average) judgement.add(norm);
}

#define ASSAY_INSTANTIATE(T) \
  template void check_product(const Product<T>&, Matrix<const T>, Region, Judgement&);
ASSAY_FOR_ALL_PRECISIONS(ASSAY_INSTANTIATE)

}  // namespace assay::reference
