// The constants of hand_off_rules.hpp. They are fitted to the times of `native` and `vendor` on an H200, for
// the random shapes of bench/shape_search.py.
#pragma once

#include "kernels/native/tuning.hpp"

namespace assay::native::tuning {

/// cuBLAS's gemm stages its operands in shared memory, and is at the card's limit from the first order on
/// where the size is a multiple of its tiles, and from the second on at any size.
inline constexpr int cublas_order_if_aligned = 64;
inline constexpr int cublas_alignment = 32;
inline constexpr int cublas_order = 96;
/// In z it is also at the memory limit where the result nearly fills one tile.
inline constexpr int cublas_order_in_one_tile = 28;
/// It also wins on a product with one size above the first and as many multiplications as the second in all.
inline constexpr int most_size_never_heavy = 256;
inline constexpr double least_heavy_multiplications = 0x1p27;

/// It has kernels of its own for oblong products, whose sizes differ by more than this and whose result has
/// more rows or columns than that.
inline constexpr int most_spread_of_cube = 8;
inline constexpr int most_order_never_oblong = 8;
/// In double precision those win above this k.
template <class T>
inline constexpr int most_own_oblong_sum = is_complex<T> ? 16 : 40;
/// In single precision they win from this k on: in s with few rows or columns, and with more of both than
/// one of our tiles has. Each needs so many multiplications in all.
inline constexpr int least_oblong_single_sum = 48;
inline constexpr int most_oblong_vectors = 6;
inline constexpr double least_oblong_vector_multiplications = 0x1p21;
inline constexpr double least_oblong_multiplications = 0x1p25;
/// Up to this k they write a result of so many elements at the memory limit.
inline constexpr int most_written_sum = 8;
inline constexpr Index least_written_elements = Index{1} << 18;

/// In double precision, a whole gemm beats our syrk from this k on, if that is so many times the order, and
/// the whole has so many multiplications.
inline constexpr int least_deep_syrk = 64;
template <class T>
inline constexpr int deep_syrk_ratio = is_complex<T> ? 1 : 8;
template <class T>
inline constexpr double least_deep_syrk_multiplications = is_complex<T> ? 0x1p22 : 0x1p25;
/// On a long sum it needs this many of our tiles to win, in syrk and in single precision.
inline constexpr int least_tiles_for_cublas = 64;

/// A gemm beats our trmm in a batch of up to this many, above an order.
inline constexpr int most_single_trmms = 16;
template <class T>
inline constexpr int most_own_single_trmm = precision_of<T> == Precision::z ? most_order_unstaged : 192;
/// In up to this batch, cuBLAS's trmm of a small complex triangle takes no longer than a launch.
inline constexpr int most_small_complex_trmms = 2;

/// Just above the order that our lanes hold, cuBLAS's complex trsm wins on a few vectors in a large batch.
inline constexpr int most_padded_complex_triangle = 20;
inline constexpr int most_padded_vectors = 8;
inline constexpr int least_padded_triangles = 1024;

/// The libraries' triangular routines for one matrix serve a batch of up to this many, above an order that is
/// lower where our diagonal blocks are slower.
inline constexpr int most_single_triangles = 4;
inline constexpr int most_single_inverses = 8;
inline constexpr int most_own_triangle = 1024;
template <class T>
inline constexpr int most_own_inverse = is_complex<T> ? (is_single<T> ? 128 : 256) : most_own_triangle;
template <class T>
inline constexpr int most_own_factor = precision_of<T> == Precision::z ? 192 : most_own_triangle;

/// matmul's estimate of its gain from the tensor cores can be this much too high.
inline constexpr double least_sure_gain = 1.1;

/// In up to this batch, cuSOLVER beats the narrow panels of our tallest QRs from this many columns on.
inline constexpr int most_single_qrs = 16;
inline constexpr int least_single_qr_cols = 16;

}  // namespace assay::native::tuning
