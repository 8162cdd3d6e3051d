// Which shapes the registered `native` leaves to `vendor`: one predicate for each routine that has any.
// Above tuning::most_order_kept_whole, potri, poti and posv follow the rules of their steps.
#pragma once

#include <algorithm>
#include <concepts>

#include "kernels/api/routines.hpp"
#include "kernels/native/hand_off_limits.hpp"
#include "kernels/native/matmul_choice.hpp"
#include "kernels/native/thin_choice.hpp"

namespace assay::native {

/// `count` products of m x k by k x n, where m and n are `order` and `longer` in either order.
struct ProductSizes {
  Index order;
  Index longer;
  Index k;
  Index count;

  ProductSizes(Index m, Index n, Index depth, Index batch)
      : order(std::min(m, n)), longer(std::max(m, n)), k(depth), count(batch) {}

  [[nodiscard]] Index elements() const { return order * longer * count; }
  [[nodiscard]] double multiplications() const {
    return static_cast<double>(elements()) * static_cast<double>(k);
  }

  /// Whether the products take long enough for cuBLAS's higher rate to show, and are beyond the sizes at
  /// which our kernels save more in memory traffic.
  [[nodiscard]] bool is_heavy() const {
    return std::max(longer, k) > tuning::most_size_never_heavy &&
           std::min(order, k) >= tuning::cublas_alignment &&
           multiplications() >= tuning::least_heavy_multiplications;
  }

  /// With so few tiles, splitting the sums gains more than cuBLAS's higher rate.
  [[nodiscard]] bool has_few_tiles() const {
    return count * tuning::MediumTile<double>::tiles_in(order, longer) < tuning::least_tiles_for_cublas;
  }

  [[nodiscard]] bool is_oblong() const {
    return std::max(longer, k) > std::min(order, k) + tuning::most_spread_of_cube &&
           longer > tuning::most_order_never_oblong;
  }
};

/// Whether the result fills cuBLAS's tiles.
template <class T>
bool fills_cublas_tiles(const ProductSizes& sizes) {
  const auto [order, longer, k, count] = sizes;
  if (precision_of<T> == Precision::z && longer <= tuning::cublas_alignment)
    return order >= tuning::cublas_order_in_one_tile && k <= tuning::most_size_never_heavy;
  const bool aligned = order % tuning::cublas_alignment == 0 && longer % tuning::cublas_alignment == 0;
  return order >= (aligned ? tuning::cublas_order_if_aligned : tuning::cublas_order);
}

template <class T>
bool cublas_wins_oblong(const ProductSizes& sizes) {
  const auto [order, longer, k, count] = sizes;
  if (!is_single<T>) return k > tuning::most_own_oblong_sum<T>;
  const bool several_tiles = order > tuning::MediumTile<T>::rows;
  if (k >= tuning::least_oblong_single_sum) {
    if (sizes.has_few_tiles()) return false;
    if (several_tiles) return sizes.multiplications() >= tuning::least_oblong_multiplications;
    return !is_complex<T> && order <= tuning::most_oblong_vectors &&
           sizes.multiplications() >= tuning::least_oblong_vector_multiplications;
  }
  return k <= tuning::most_written_sum && sizes.elements() >= tuning::least_written_elements &&
         (several_tiles || (is_complex<T> && k == 1));
}

/// A routine without a rule below always takes our kernels.
template <class Args>
bool suits_vendor(const Args& /*args*/) {
  return false;
}

/// With an alpha of 0, cuBLAS can pass on a NaN from operands that it should not read. So here and below,
/// such a call takes our kernels.
template <class T>
bool suits_vendor(const GemmArgs<T>& args) {
  if (args.alpha == T{0}) return false;
  const ProductSizes sizes(args.c.rows, args.c.cols, cols_of(args.op_a, args.a), args.c.count);
  if (fills_cublas_tiles<T>(sizes) || sizes.is_heavy()) return true;
  if (sizes.elements() == 0 || is_thin_product<T>(sizes.order, sizes.longer, sizes.k, sizes.count))
    return false;
  if (sizes.order == 1) return sizes.longer > 1 || sizes.count == 1;
  return sizes.is_oblong() && cublas_wins_oblong<T>(sizes);
}

inline bool suits_vendor(const MatmulArgs<float>& args) {
  const double gain = gain_of_halves(args);
  return gain < tuning::least_sure_gain &&
         (gain >= tuning::least_gain_over_own_gemm || suits_vendor(as_gemm(args)));
}

template <class T>
bool suits_vendor(const SyrkArgs<T>& args) {
  const Index order = args.c.rows;
  const ProductSizes sizes(order, order, cols_of(args.op, args.a), args.c.count);
  const bool deep =
      !is_single<T> && !sizes.has_few_tiles() &&
      order > (is_complex<T> ? tuning::SmallestTile::rows : tuning::MediumTile<T>::rows) &&
      sizes.k >= tuning::least_deep_syrk &&
      sizes.k > tuning::deep_syrk_ratio<T> * std::min<Index>(order, tuning::most_size_never_heavy) &&
      sizes.multiplications() >= tuning::least_deep_syrk_multiplications<T>;
  return args.alpha != T{0} && (deep || (order >= tuning::cublas_order && sizes.is_heavy()));
}

/// How many columns or rows of B the triangle is applied to.
template <class T>
Index vector_count(const TriangularArgs<T>& args) {
  return args.side == Side::left ? args.b.cols : args.b.rows;
}

template <class T>
bool suits_vendor(const TrmmArgs<T>& args) {
  if (args.alpha == T{0} || args.b.empty()) return false;
  const Index order = args.a.rows;
  const Index vectors = vector_count(args);
  if (is_complex<T> && order <= tuning::small_order_complex)
    return order > tuning::most_tiny_triangle && args.b.count <= tuning::most_small_complex_trmms;
  const bool many_vectors = vectors >= tuning::cublas_order;
  if (args.b.count <= tuning::most_single_trmms)
    return order > tuning::most_own_single_trmm<T> && (many_vectors || precision_of<T> == Precision::z);
  return order > tuning::most_size_never_heavy && many_vectors;
}

/// Whether the batch suits the libraries' routines for one matrix, which overlap steps that we run in turn.
template <class T>
bool is_few_large_triangles(const Batch<T>& a, Index most_own_order,
                            Index most_count = tuning::most_single_triangles) {
  return a.rows > most_own_order && a.count <= most_count;
}

template <class T>
bool is_faster_by_vendor(const TrsmArgs<T>& args) {
  const Batch<const T>& a = args.a;
  const Index vectors = vector_count(args);
  const bool padded = is_complex<T> && a.rows > tuning::small_order_complex &&
                      a.rows <= tuning::most_padded_complex_triangle &&
                      a.count >= tuning::least_padded_triangles && vectors > tuning::most_vectors_by_vector &&
                      vectors <= tuning::most_padded_vectors;
  return padded || is_few_large_triangles(a, tuning::most_own_triangle);
}

/// cuBLAS gives NaN for a complex pivot that is subnormal.
template <class T>
bool suits_vendor(const TrsmArgs<T>& args) {
  return args.alpha != T{0} && (!is_complex<T> || args.diag == Diag::unit) && is_faster_by_vendor(args);
}

/// The pivots of a Cholesky factor are square roots, and so are not subnormal.
template <class T>
bool suits_vendor(const PotrsArgs<T>& args) {
  return is_faster_by_vendor(args.solves().front());
}

template <class T>
bool suits_vendor(const PotrfArgs<T>& args) {
  return is_few_large_triangles(args.a, tuning::most_own_factor<T>);
}

template <class T>
bool suits_vendor(const TrtriArgs<T>& args) {
  return is_few_large_triangles(args.a, tuning::most_own_inverse<T>,
                                is_complex<T> ? tuning::most_single_inverses : tuning::most_single_triangles);
}

template <template <class> class Args, class T>
  requires std::same_as<Args<T>, GeqrfArgs<T>> || std::same_as<Args<T>, TsqrtArgs<T>> ||
           std::same_as<Args<T>, OrgqrArgs<T>>
bool suits_vendor(const Args<T>& args) {
  return args.a.rows > tuning::most_rows_in_wide_panels && args.a.cols >= tuning::least_single_qr_cols &&
         args.a.count <= tuning::most_single_qrs;
}

}  // namespace assay::native
