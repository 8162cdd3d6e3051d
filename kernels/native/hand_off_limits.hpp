// The constants of hand_off_rules.hpp. They are fitted to the times of `native` and `vendor` on an H200, for
// the random shapes of bench/shape_search.py.
#pragma once

#include "kernels/native/tuning.hpp"

namespace assay::native::tuning {

/// cuBLAS's gemm stages its operands in shared memory. It is at the card's limit from order 64 where the size
/// is a multiple of its tiles, and from order 96 at any size.
inline constexpr int cublas_order_if_aligned = 64;
inline constexpr int cublas_alignment = 32;
inline constexpr int cublas_order = 96;
/// In z, cuBLAS is also at the memory limit where the result nearly fills one tile.
inline constexpr int cublas_order_in_one_tile = 28;
/// cuBLAS wins on a heavy product, which has a size above 256 and 2^27 multiplications in the batch.
inline constexpr int most_size_never_heavy = 256;
inline constexpr double least_heavy_multiplications = 0x1p27;

/// cuBLAS has special kernels for oblong products, whose sizes differ by more than 8 and whose result has
/// more than 8 rows or columns.
inline constexpr int most_spread_of_cube = 8;
inline constexpr int most_order_never_oblong = 8;
/// In double precision, cuBLAS wins on an oblong product above this k.
template <class T>
inline constexpr int most_own_oblong_sum = is_complex<T> ? 16 : 40;
/// In single precision, cuBLAS wins on an oblong product from k = 48: in s with up to 6 rows or columns, from
/// 2^21 multiplications in the batch; and with more of both than one of our tiles has, from 2^25.
inline constexpr int least_oblong_single_sum = 48;
inline constexpr int most_oblong_vectors = 6;
inline constexpr double least_oblong_vector_multiplications = 0x1p21;
inline constexpr double least_oblong_multiplications = 0x1p25;
/// Up to k = 8, cuBLAS writes an oblong result of 2^18 elements or more at the memory limit.
inline constexpr int most_written_sum = 8;
inline constexpr Index least_written_elements = Index{1} << 18;

/// In double precision, a gemm of the whole square beats our syrk from k = 64, if k is above deep_syrk_ratio
/// times the order and the batch has enough multiplications.
inline constexpr int least_deep_syrk = 64;
template <class T>
inline constexpr int deep_syrk_ratio = is_complex<T> ? 1 : 8;
template <class T>
inline constexpr double least_deep_syrk_multiplications = is_complex<T> ? 0x1p22 : 0x1p25;
/// On a long sum, in syrk and in single precision, cuBLAS wins only if the batch has this many of our tiles.
inline constexpr int least_tiles_for_cublas = 64;

/// In a batch of up to 16, a gemm beats our trmm above the order most_own_single_trmm.
inline constexpr int most_single_trmms = 16;
template <class T>
inline constexpr int most_own_single_trmm = precision_of<T> == Precision::z ? most_order_unstaged : 192;
/// In a batch of up to this many, cuBLAS's trmm of a small complex triangle takes no longer than a launch.
inline constexpr int most_small_complex_trmms = 2;

/// Just above the order that our lanes hold, cuBLAS's complex trsm wins on a few vectors in a large batch.
inline constexpr int most_padded_complex_triangle = 20;
inline constexpr int most_padded_vectors = 8;
inline constexpr int least_padded_triangles = 1024;

/// The libraries' triangular routines for one matrix win on a batch of up to 4, or 8 complex inverses. They
/// do so above order 1,024, or above a lower order where our diagonal blocks are slower.
inline constexpr int most_single_triangles = 4;
inline constexpr int most_single_inverses = 8;
inline constexpr int most_own_triangle = 1024;
template <class T>
inline constexpr int most_own_inverse = is_complex<T> ? (is_single<T> ? 128 : 256) : most_own_triangle;
template <class T>
inline constexpr int most_own_factor = precision_of<T> == Precision::z ? 192 : most_own_triangle;

/// Up to this order, potri, poti and posv are one call of our own function, which may fuse their steps. So
/// posv does not follow the rule that hands over potrs at complex orders 17 to 20.
inline constexpr int most_order_kept_whole = 64;

/// matmul's estimate of its gain from the tensor cores can be too high by this factor.
inline constexpr double least_sure_gain = 1.1;

/// In a batch of up to 16, cuSOLVER beats the narrow panels of our tallest QRs from 16 columns on.
inline constexpr int most_single_qrs = 16;
inline constexpr int least_single_qr_cols = 16;

}  // namespace assay::native::tuning
