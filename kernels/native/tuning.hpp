// Every tuning constant of the native kernels. Measured on an NVIDIA H100 80GB HBM3.
#pragma once

#include <cstddef>

namespace assay::native::tuning {

/// Threads per block of the element-wise kernels.
inline constexpr int elementwise_threads = 256;

/// The largest order that a group of lanes holds in registers. Complex code is four times as long.
inline constexpr int small_order_real = 32;
inline constexpr int small_order_complex = 16;

/// Warps per block where warps work alone. Two let a multiprocessor reach its warp limit before its block
/// limit.
inline constexpr int independent_warps = 2;

/// Columns per step of the blocked triangular kernels.
inline constexpr int panel_width = 16;

/// Warps share a matrix only while the batch gives a multiprocessor fewer warps than this.
inline constexpr int warps_to_fill_multiprocessor = 16;
inline constexpr int most_warps_per_matrix = 8;

/// What a block may use on every card without asking.
inline constexpr std::size_t shared_bytes_per_block = std::size_t{48} * 1024;

}  // namespace assay::native::tuning
