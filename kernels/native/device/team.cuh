// The threads that share one matrix in the orthogonal factorisations, in groups of lanes that share a column.
#pragma once

#include <algorithm>
#include <bit>
#include <string>

#include "kernels/api/batch.hpp"
#include "kernels/api/registry.hpp"
#include "kernels/native/device/quick.cuh"
#include "kernels/native/device/scalar.cuh"
#include "kernels/native/device/warp.cuh"
#include "kernels/native/launch.cuh"

namespace assay::native {

/// Both counts are powers of two, or `threads` is the whole block.
struct TeamShape {
  int threads;
  int lanes;  ///< per group; at most a warp
};

/// All threads of a block must reach the same reductions and barriers, so loops over columns run to a common
/// end.
class Team {
 public:
  __device__ explicit Team(TeamShape shape)
      : threads(shape.threads),
        lanes(shape.lanes),
        thread(static_cast<int>(threadIdx.x) % shape.threads),
        lane(thread % shape.lanes),
        group(thread / shape.lanes),
        groups(shape.threads / shape.lanes) {}

  /// Each lane of a group gets the group's sums.
  template <class... R>
  __device__ __forceinline__ void sum(R&... values) const {
    for (int distance = lanes / 2; distance > 0; distance /= 2)
      ((values += __shfl_xor_sync(all_lanes, values, distance)), ...);
  }

  template <class R>
  [[nodiscard]] __device__ R largest(R value) const {
    for (int distance = lanes / 2; distance > 0; distance /= 2)
      value = fmax(value, __shfl_xor_sync(all_lanes, value, distance));
    return value;
  }

  /// Calls `visit(row, col)` for this thread's share of a matrix, with neighbouring threads on neighbouring
  /// rows.
  template <class Visit>
  __device__ __forceinline__ void for_each(int rows, int cols, const Visit& visit) const {
    if (rows == 0) return;
    const int row_step = threads % rows;
    const int col_step = threads / rows;
    for (int row = thread % rows, col = thread / rows; col < cols; row += row_step, col += col_step) {
      visit(row, col);
      if (row + row_step >= rows) {
        row -= rows;
        ++col;
      }
    }
  }

  int threads;
  int lanes;
  int thread;
  int lane;
  int group;
  int groups;
};

/// Combines each of `values` from index `first` on over a team of threads, and gives all of them the results.
/// A team of up to a warp is an aligned part of one. A larger team is the whole block, and `scratch` then has
/// Count elements for each warp. `Rolled` keeps the code short, for a kernel with many such reductions.
template <bool Rolled, class R, int Count, class Combine>
__device__ __forceinline__ void across_team(R (&values)[Count], int first, int team, R* scratch,
                                            const Combine& combine) {
  const auto for_each = [&](const auto& visit) {
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      if (i >= first) visit(values[i], i);
    }
  };
  for (int distance = min(team, warp_size) / 2; distance > 0; distance /= 2)
    for_each([&](R& value, int) { value = combine(value, __shfl_xor_sync(all_lanes, value, distance)); });
  if (team <= warp_size) return;
  auto* const of_warp = reinterpret_cast<R(*)[Count]>(scratch);
  __syncthreads();
  if (lane_index() == 0) for_each([&](R value, int i) { of_warp[warp_index()][i] = value; });
  __syncthreads();
  for_each([&](R& value, int i) { value = of_warp[0][i]; });
  const auto take_in = [&](int warp) {
    for_each([&](R& value, int i) { value = combine(value, of_warp[warp][i]); });
  };
  if constexpr (Rolled) {
#pragma unroll 1
    for (int warp = 1; warp < warps_in_block(); ++warp) take_in(warp);
  } else {
    for (int warp = 1; warp < warps_in_block(); ++warp) take_in(warp);
  }
}

template <class R>
__device__ R largest_in_block(R value, R* scratch) {
  R values[1] = {value};
  across_team<false>(values, 0, tuning::most_team_threads, scratch, [](R a, R b) { return fmax(a, b); });
  return values[0];
}

template <class R>
__device__ R sum_in_block(R value, R* scratch) {
  R values[1] = {value};
  across_team<false>(values, 0, tuning::most_team_threads, scratch, [](R a, R b) { return a + b; });
  return values[0];
}

template <class R>
inline constexpr R unit_roundoff = static_cast<R>(sizeof(R) == 4 ? 0x1p-24 : 0x1p-53);

/// A power of two near `size`, with a reciprocal that is normal too. Dividing by it is exact, and brings
/// squares into range.
template <class R>
__device__ R binade(R size) {
  return size > 0 ? exponent_of(size) : 1;
}

/// A team with a group of lanes for each of `items` columns or pairs, if a block has the threads. Few lanes
/// per group spend least on reductions, which counts on a full card; many lanes finish soonest, which counts
/// on an empty one.
inline TeamShape team_for(int rows, int items, Index batch,
                          int rows_per_lane_when_full = tuning::rows_per_lane_when_full) {
  const bool fills_card =  // counted in warps, and so not the same test as qr_fills_card()
      batch * ceil_div(Index{rows} * items, Index{tuning::rows_per_lane_when_full} * warp_size) >=
      warps_to_fill_card();
  const int rows_per_lane = fills_card ? rows_per_lane_when_full : tuning::rows_per_lane_when_empty;
  const auto groups = static_cast<unsigned>(std::max(1, items));
  const unsigned wanted = std::bit_ceil(static_cast<unsigned>(ceil_div(rows, rows_per_lane)));
  const unsigned lanes = std::min(
      {wanted, unsigned{warp_size}, std::bit_floor(std::max(1U, tuning::most_team_threads / groups))});
  const Index threads = lanes * groups < warp_size ? std::bit_ceil(lanes * groups)
                                                   : ceil_div(Index{lanes} * groups, warp_size) * warp_size;
  return {static_cast<int>(std::min<Index>(threads, tuning::most_team_threads)), static_cast<int>(lanes)};
}

template <class T>
void require_at_most(const Batch<T>& a, Index limit) {
  if (std::max(a.rows, a.cols) > limit) {
    throw Unsupported("this kernel takes at most " + std::to_string(limit) + " rows and columns");
  }
}

/// A leading dimension in shared memory at which the groups of a warp, on neighbouring columns, meet
/// different banks.
inline int shared_pitch(int rows, int lanes) {
  if (lanes == warp_size) return rows;
  return (static_cast<int>(ceil_div(rows, lanes)) | 1) * lanes;
}

}  // namespace assay::native
