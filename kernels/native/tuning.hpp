// The tuning constants of the native kernels. Measured on NVIDIA's H100 and H200, which have the same
// processor.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <tuple>

#include "kernels/api/types.hpp"

namespace assay::native::tuning {

/// Threads per block of the element-wise kernels.
inline constexpr int elementwise_threads = 256;

/// The largest order that a group of lanes holds in registers. Complex code is four times as long.
inline constexpr int small_order_real = 32;
inline constexpr int small_order_complex = 16;
inline constexpr int fewest_lanes = 8;

/// The orders at which potrf in single precision gives each lane several rows.
inline constexpr int least_row_factor_order = 17;
inline constexpr int most_row_factor_order = 64;

/// Warps per block where warps work alone. With two, a multiprocessor reaches its limit on warps before its
/// limit on blocks.
inline constexpr int independent_warps = 2;

/// Columns per step of the blocked triangular kernels.
inline constexpr int panel_width = 16;

/// Warps share a matrix only while the batch gives a multiprocessor fewer warps than this.
inline constexpr int warps_to_fill_multiprocessor = 16;
inline constexpr int most_warps_per_matrix = 8;

/// Warps per block of the blocked solve and of the products, which share operands through L1.
inline constexpr int solve_warps = 4;
inline constexpr int product_warps = 4;

/// A card's FP64 is fast up to this ratio of its FP32 to its FP64 rate. NVIDIA's ratios are 2, or 32 and up.
inline constexpr int most_fp32_per_fast_fp64 = 4;

/// A warp's tile of a product, and how many columns of the operands it loads at a time.
template <int Rows, int Cols, int Depth>
struct TileShape {
  static constexpr int rows = Rows;
  static constexpr int cols = Cols;
  static constexpr int depth = Depth;

  /// How many tiles cover an m x n result.
  static constexpr Index tiles_in(Index m, Index n) { return ceil_div(m, Rows) * ceil_div(n, Cols); }
};

using SmallestTile = TileShape<8, 8, 8>;
template <class E>
using MediumTile = TileShape<16, 16, (sizeof(E) > 8 ? 8 : 16)>;
/// The tile for a batch that does not fill the card, where each trip to memory counts and registers do not.
template <class E>
using DeepTile = TileShape<16, 16, 2 * MediumTile<E>::depth>;
template <class E>
using LargeTile = std::conditional_t<is_complex<E>, TileShape<32, 16, 8>, TileShape<32, 32, 16>>;

/// Large tiles serve results from order 64, if they cover at most 25% more elements than medium tiles would.
inline constexpr int least_order_for_large_tiles = 64;
inline constexpr double most_large_tile_padding = 1.25;

/// In up to this many columns of tiles, a warp finds its tile sooner by counting than by dividing.
inline constexpr int most_tile_columns_to_search = 16;

/// The deep products split a sum over warps from 128 terms in a DeepTile, and from 48 in a SmallestDeepTile.
inline constexpr int least_deep_sum = 128;
inline constexpr int least_deep_sum_in_smallest_tile = 48;
template <class E>
using SmallestDeepTile = TileShape<8, 8, 2 * DeepTile<E>::depth>;
/// Any sum of more than one trip to memory is split if the card has room for this many warps on each tile.
inline constexpr int least_room_for_short_sums = 4;
/// A second launch, which adds the sums of several blocks, costs about as much as this many loads of a tile.
inline constexpr int loads_per_launch = 4;

/// The products without tiles: threads per block, the terms that a thread loads at a time, and the most that
/// it adds up if the block has threads to spare. The elements of a call are counted in 32 bits.
inline constexpr int thin_product_threads = 256;
inline constexpr int thin_terms_per_load = 4;
inline constexpr int most_thin_terms = 64;
inline constexpr Index most_thin_elements = Index{1} << 30;
/// A product is thin if its smaller factor has up to order 4, a k of 8 and 16 elements.
inline constexpr int most_thin_order = 4;
inline constexpr int most_shallow_sum = 8;
inline constexpr int most_shallow_factor = 16;
/// Results of up to 2 x 2 are thin, unless the sums are so few and long that several blocks should share one.
inline constexpr int longest_single_dot = 8192;
inline constexpr int least_long_dots = 32;
/// A call with little work in all is thin too.
inline constexpr int longest_light_sum = 4096;
template <class T>
inline constexpr Index most_light_terms = Index{1} << (is_complex<T> ? 19 : 18);

/// Up to this order, trmm gives each vector a thread.
inline constexpr int most_tiny_triangle = 4;

/// Above this order, trmm and lauum take a small batch through a workspace.
inline constexpr int most_order_unstaged = 64;
inline constexpr int most_staged_lauum = 2048;

/// The triangular routines go by steps, with a launch over the whole card for each update. They do so above
/// order 256 at any batch, and above order 128 where one launch would leave most of the card idle.
inline constexpr int most_order_in_one_launch = 256;
inline constexpr int most_order_in_one_idle_launch = 128;
/// Columns per step: few where latency counts, and more where the updates are bound by memory.
inline constexpr int narrow_step = 64;
inline constexpr int wide_step = 128;

/// From order 17 on, a solve gives each vector a block if a matrix has few vectors, or the whole batch has.
inline constexpr int least_order_by_vector = 17;
inline constexpr int most_vectors_by_vector = 2;
inline constexpr int most_vectors_per_multiprocessor = 12;
/// The columns per step of a solve with a block per vector. Its tiles fit in the shared memory of any card.
template <class E>
inline constexpr int most_order_by_vector = sizeof(E) > 8 ? 160 : 256;

/// Below this size in any dimension, the error of matmul's split into halves is too near the error limit.
inline constexpr int least_matmul_in_halves = 48;
/// matmul's model of its time on the tensor cores and on the FP32 units. Rates are for one multiprocessor.
inline constexpr double halves_start_us = 22;
inline constexpr double halves_split_per_us = 1600;  ///< elements of the operands
inline constexpr double halves_tile_us = 8;
inline constexpr double halves_steps_per_us = 25;  ///< of k, in a tile
inline constexpr double fp32_start_us = 4;
inline constexpr double fp32_products_per_us = 170000;
/// Our own gemm reaches about this share of the FP32 rate.
inline constexpr double least_gain_over_own_gemm = 0.5;
inline constexpr int matmul_stages = 4;           ///< of 48 KB in shared memory
inline constexpr int matmul_band_tiles = 8;       ///< rows of tiles that run together
inline constexpr int matmul_stages_per_warp = 4;  ///< in the passes that scale and split

/// LU: the most columns that are factored before the others are brought up to date, and the most of them that
/// one launch solves with.
inline constexpr int widest_lu_step = 256;
inline constexpr int widest_lu_solve = 128;

/// How much higher the next panel of LU is, at most. Complex code is long, and has few heights.
template <class E>
inline constexpr int lu_height_ratio = is_complex<E> ? 4 : 2;

/// The rows per lane of the next higher panel.
template <class E>
constexpr int next_lu_rows(int rows) {
  return !is_complex<E> && (rows == 8 || rows == 12) ? rows + 4 : lu_height_ratio<E> * rows;
}

/// The most elements of a panel that a lane holds. In double a second block on the multiprocessor, which
/// works while the first looks for a pivot, is worth more than a wider panel: at 128 rows always, and at 256
/// if the batch has the blocks for it.
template <class E>
constexpr int lu_per_lane(int rows, bool has_spare_blocks) {
  const bool makes_room = !is_single<E> && rows <= (has_spare_blocks ? 8 : 4);
  return is_complex<E> || rows == 2 || makes_room ? 32 : 64;
}

/// A panel of LU, where a lane holds `Rows` elements of each of `slots` columns.
template <class E, int Rows, int PerLane>
struct LuShape {
  static constexpr int rows = Rows;
  static constexpr int height = 32 * Rows;
  static constexpr int warps = Rows == 2 ? 4 : 8;
  static constexpr int threads = 32 * warps;
  static constexpr int slots = std::bit_floor<unsigned>(PerLane / Rows);
  static constexpr int width = warps * slots;
  static constexpr int least_blocks = Rows <= 8 && PerLane * sizeof(E) <= 256 ? 2 : 1;
  /// The multipliers of a step that a lane has the registers to load before it needs them.
  static constexpr int early_rows = std::min<int>(Rows, 64 / least_blocks / sizeof(E));
  /// In one launch. Catching up on more of them costs more than the launches that it saves.
  static constexpr int most_panels = Rows < 8 ? 1 : (is_complex<E> || Rows > 16 ? 2 : 4);
  /// The steps whose multipliers a later panel reads back at a time.
  static constexpr int steps_per_stage = std::min<int>(8, std::bit_floor(16384 / (height * sizeof(E))));
};

/// The exchanges of rows: what a thread moves at a time, and how many times over their warps fill the card.
inline constexpr int exchanged_bytes_per_thread = 128;
inline constexpr int exchange_rounds = 16;

/// The QR of a square in registers. `Lanes` share a column, and `Groups` of them the matrix. The steps of a
/// phase are a loop, which keeps the code short enough for the instruction cache.
template <int Order, int Lanes, int Groups>
struct SquareShape {
  static constexpr int order = Order;
  static constexpr int lanes = Lanes;
  static constexpr int groups = Groups;
  static constexpr int phase = Order > 64 ? 16 : 8;
  static constexpr int threads = Lanes * Groups;
  static constexpr int block = threads > 32 ? threads : 32 * independent_warps;
};
template <class R>
using SquareShapes =
    std::tuple<SquareShape<40, 4, 8>, SquareShape<48, 4, 8>, SquareShape<64, is_single<R> ? 4 : 8, 16>,
               SquareShape<96, 8, 16>, SquareShape<128, 8, 32>>;
inline constexpr int largest_shared_square_qr = 96;
inline constexpr int largest_square_qr = 128;

/// The orthogonal factorisations: the threads on a matrix, and the rows of a column that each lane takes.
inline constexpr int most_team_threads = 1024;
inline constexpr int rows_per_lane_when_full = 16;
inline constexpr int rows_per_lane_in_few_cols = 32;  ///< on a full card, up to 32 columns
inline constexpr int rows_per_lane_when_empty = 4;
inline constexpr int ara_threads = 512;
inline constexpr int ara_lanes_per_row = 2;

/// The thin QR holds up to 8 columns in registers. It takes only 2 where the rows suit the small kernel, and
/// most_tall_thin_qr_cols from 129 rows on a full card.
inline constexpr int most_thin_qr_cols = 8;
inline constexpr int most_cols_of_short_thin_qr = 2;
inline constexpr int least_tall_thin_qr = 129;
template <class R>
inline constexpr int most_tall_thin_qr_cols = is_single<R> ? 4 : 1;
inline constexpr int qr_elements_to_fill_multiprocessor = 4096;

/// The blocked QR serves matrices from 100 x 24 and from 24 x 400. Above 1,024 rows its panels are narrow,
/// and it needs 64 columns. In a batch that leaves the card half idle it starts at order 40, or at 1,024
/// columns.
inline constexpr int least_blocked_qr_rows = 100;
inline constexpr int least_blocked_qr_side = 24;
inline constexpr int most_rows_in_wide_panels = 1024;
inline constexpr int least_cols_in_narrow_panels = 64;
inline constexpr int least_wide_qr_cols = 400;
inline constexpr int least_idle_blocked_qr = 40;
inline constexpr int least_idle_wide_qr_cols = 1024;
/// A block that applies reflectors has more warps on an empty card.
inline constexpr int reflector_warps = 4;
inline constexpr int most_reflector_warps = 8;

/// The blocked SVD, from this many rows and columns on.
inline constexpr int least_blocked_svd = 40;
inline constexpr int jacobi_warps = 4;
inline constexpr int jacobi_blocks_per_multiprocessor = 4;
inline constexpr unsigned jacobi_poll_nanoseconds = 100;

/// Up to this order its sweeps run in registers, with the rows shared out over a few warps.
inline constexpr int most_lane_jacobi_order = 64;
inline constexpr int lane_jacobi_warps = 4;
inline constexpr int lane_jacobi_blocks_per_multiprocessor = 4;

/// fft2's passes along the rows.
inline constexpr int spectrum_blocks_per_multiprocessor = 3;

/// Three times the sweeps that a condition number of 1e7 takes at order 384.
inline constexpr int most_jacobi_sweeps = 60;

/// The most rows and columns of each factorisation. They follow from the 64 KB of shared memory of the
/// smallest card.
inline constexpr int largest_lu = 1024;
inline constexpr int largest_qr = 2048;
inline constexpr int largest_pivoted_qr = 1024;
inline constexpr int largest_svd = 1024;
inline constexpr int largest_ara = 2048;

/// The shared memory that a block may use on every card without asking.
inline constexpr std::size_t shared_bytes_per_block = std::size_t{48} * 1024;

}  // namespace assay::native::tuning
