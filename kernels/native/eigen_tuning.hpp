// The tuning constants of syev. Measured on NVIDIA's H100 and H200.
#pragma once

#include "kernels/native/tuning.hpp"

namespace assay::native::tuning {

/// A thread solves a real matrix of up to order 8, once a multiprocessor has more than 56 of them.
inline constexpr int tiny_syev_order = 8;
inline constexpr int most_tiny_matrices_in_lanes = 56;

/// Up to this order, a group of lanes solves a matrix. In d, divide and conquer is faster from order 25.
template <class T>
inline constexpr int most_syev_in_lanes =
    is_complex<T> ? small_order_complex : (is_single<T> ? small_order_real : 24);
/// Lanes that update their rows look for the end of the matrix once in this many columns.
inline constexpr int unbranched_columns = 8;

/// A block gives each row of a larger matrix a thread, and has 128 registers for each of this many.
inline constexpr int largest_syev = 512;

/// The columns that a warp of the reduction to tridiagonal form updates at a time.
template <class E>
inline constexpr int band_columns = sizeof(E) > 8 ? 4 : 8;
inline constexpr int reduction_warps_per_multiprocessor = 16;

/// The back-transformation: a lane's rows and columns of the vectors, the threads of a block, and the bytes
/// of reflectors that they load at a time.
inline constexpr int reflected_rows = 16;
template <class E>
inline constexpr int reflected_columns = 16 / sizeof(E);
inline constexpr int most_reflecting_threads = 256;
inline constexpr int staged_reflector_bytes = 32 * 1024;

/// Limits that no finite input should reach. QL takes about 2 sweeps for each eigenvalue, and a root of the
/// secular equation about 4 steps.
inline constexpr int most_ql_sweeps_per_value = 30;
inline constexpr int most_secular_steps = 60;

}  // namespace assay::native::tuning
