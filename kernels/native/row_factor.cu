// Cholesky in single precision up to order 64, with the whole matrix in registers.
//
// Each lane of a group holds several rows, so an element that it reads from shared memory serves several
// products. Shared memory holds only the column of the step. The rows come straight from global memory, and
// each column of the factor goes straight back, which needs the columns to be contiguous.
#include "kernels/native/jobs.cuh"

namespace assay::native {
namespace {

constexpr int row_factor_threads = tuning::independent_warps * warp_size;

/// The columns of two steps, so that a step needs only one barrier.
template <int Lanes, int Order>
struct alignas(16) StepColumns {
  float column[2][Order];
  float padding[Lanes];  ///< the next group's columns start in other banks
};

/// A lane's rows are `lane`, `lane + Lanes` and so on. The steps are those of factor() in triangle.cuh.
template <int Lanes, int Rows>
__global__ void __launch_bounds__(row_factor_threads) row_factor_kernel(Views<float> batch, int* info) {
  constexpr int order = Lanes * Rows;
  constexpr int steps_per_branch = 8;
  const int matrix = group_in_grid<Lanes>();
  const int lane = lane_index() % Lanes;
  const bool exists = matrix < batch.count;  // a group without a matrix still joins the shuffles
  const View<float> a = exists ? batch[matrix] : View<float>{};
  auto& shared = shared_array<StepColumns<Lanes, order>>()[threadIdx.x / Lanes];

  int last_col[Rows];  // of each row, or -1 if the row is beyond the matrix
#pragma unroll
  for (int i = 0; i < Rows; ++i) last_col[i] = lane + i * Lanes < a.rows ? lane + i * Lanes : -1;

  float rows[Rows][order];
  float* next_col = a.data + lane;
#pragma unroll
  for (int col = 0; col < order; ++col, next_col = advance(next_col, 1, batch.col_stride)) {
#pragma unroll
    for (int i = 0; i < Rows; ++i) {
      const bool is_stored = i > col / Lanes ? last_col[i] >= 0 : i == col / Lanes && last_col[i] >= col;
      rows[i][col] = is_stored ? next_col[i * Lanes] : 0;
    }
  }

  next_col = a.data + lane;
  float pivot = from_lane(rows[0][0], 0, Lanes);
  bool positive = true;
  int good_pivots = 0;
#pragma unroll
  for (int k = 0; k < order; ++k, next_col = advance(next_col, 1, batch.col_stride)) {
    if (k > order / 2 && k % steps_per_branch == 0 && k >= batch.rows) break;
    positive = positive && pivot > 0;
    if (positive) good_pivots = k + 1;
    const float scale = reciprocal_root(pivot);
#pragma unroll
    for (int i = 0; i < Rows; ++i) {
      if (i < k / Lanes) continue;
      rows[i][k] *= scale;
      shared.column[k % 2][lane + i * Lanes] = rows[i][k];
      if (last_col[i] >= 0 && (i > k / Lanes || lane >= k % Lanes)) next_col[i * Lanes] = rows[i][k];
    }
    if (k + 1 == order) break;
    // The lane with the next pivot has both of its factors, and need not wait for shared memory.
    const auto& next = rows[(k + 1) / Lanes];
    pivot = from_lane(multiply_add(-next[k], next[k], next[k + 1]), (k + 1) % Lanes, Lanes);
    __syncwarp();
#pragma unroll
    for (int first = 0; first < order; first += Pack<float>::size) {
      if (first + Pack<float>::size <= k + 1) continue;
      const auto pack = *reinterpret_cast<const Pack<float>*>(&shared.column[k % 2][first]);
#pragma unroll
      for (int j = 0; j < Pack<float>::size; ++j) {
#pragma unroll
        for (int i = 0; i < Rows; ++i) {
          float& target = rows[i][first + j];
          if (first + j > k && i >= first / Lanes)
            target = multiply_add(-rows[i][k], pack.element[j], target);
        }
      }
    }
  }
  if (exists && lane == 0) info[matrix] = good_pivots < a.rows ? good_pivots + 1 : 0;
}

template <int Lanes, int Rows>
void launch_row_factor(const Views<float>& a, int* info, Stream stream) {
  launch(row_factor_kernel<Lanes, Rows>, grid_for<Lanes>(a.count, sizeof(StepColumns<Lanes, Lanes * Rows>)),
         stream, a, info);
}

}  // namespace

void run_row_factor(const Views<float>& a, int* info, Stream stream) {
  static_assert(tuning::most_row_factor_order == 32 * 2);
  if (a.rows <= 16 * 2) return launch_row_factor<16, 2>(a, info, stream);
  if (a.rows <= 16 * 3) return launch_row_factor<16, 3>(a, info, stream);
  launch_row_factor<32, 2>(a, info, stream);
}

}  // namespace assay::native
