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

/// The rows `lane`, `lane + Lanes` and so on. All loops are unrolled, so that the registers can be indexed.
template <int Lanes, int Rows>
class LaneRows {
 public:
  static constexpr int order = Lanes * Rows;

  /// Loads the lower triangle of `a`, with zeros beyond it.
  __device__ __forceinline__ explicit LaneRows(const View<float>& a)
      : next_col_(a.data + lane_), col_stride_(a.col_stride) {
#pragma unroll
    for (int i = 0; i < Rows; ++i) last_col_[i] = lane_ + i * Lanes < a.rows ? lane_ + i * Lanes : -1;
    const float* from = next_col_;
#pragma unroll
    for (int col = 0; col < order; ++col, from = advance(from, 1, col_stride_)) {
#pragma unroll
      for (int i = 0; i < Rows; ++i) rows_[i][col] = is_stored(i, col) ? from[Index{i} * Lanes] : 0;
    }
  }

  /// The lane with pivot k has both factors of its last update, and need not wait for shared memory.
  [[nodiscard]] __device__ __forceinline__ float pivot(int k) const {
    const auto& row = rows_[k / Lanes];
    return from_lane(k == 0 ? row[0] : multiply_add(-row[k - 1], row[k - 1], row[k]), k % Lanes, Lanes);
  }

  /// Scales column k, which is the next one, and writes it to `shared` and to the matrix.
  __device__ __forceinline__ void finish_column(int k, float scale, float (&shared)[order]) {
#pragma unroll
    for (int i = 0; i < Rows; ++i) {
      if (i < k / Lanes) continue;
      rows_[i][k] *= scale;
      shared[lane_ + i * Lanes] = rows_[i][k];
      if (is_stored(i, k)) next_col_[Index{i} * Lanes] = rows_[i][k];
    }
    next_col_ = advance(next_col_, 1, col_stride_);
  }

  /// Subtracts the share of column k from the columns right of it.
  __device__ __forceinline__ void update(int k, const float (&shared)[order]) {
#pragma unroll
    for (int first = 0; first < order; first += Pack<float>::size) {
      if (first + Pack<float>::size <= k + 1) continue;
      const auto pack = *reinterpret_cast<const Pack<float>*>(&shared[first]);
#pragma unroll
      for (int j = 0; j < Pack<float>::size; ++j) {
#pragma unroll
        for (int i = 0; i < Rows; ++i) {
          float& target = rows_[i][first + j];
          if (first + j > k && i >= first / Lanes)
            target = multiply_add(-rows_[i][k], pack.element[j], target);
        }
      }
    }
  }

 private:
  /// Left of its diagonal block a row has one answer for all columns, which the compiler then works out once.
  [[nodiscard]] __device__ __forceinline__ bool is_stored(int i, int col) const {
    return i >= col / Lanes && last_col_[i] >= (i > col / Lanes ? 0 : col);
  }

  int lane_ = lane_index() % Lanes;
  float* next_col_;
  int col_stride_;
  int last_col_[Rows]{};  ///< of each row, or -1 if the row is beyond the matrix
  float rows_[Rows][order]{};
};

/// The arithmetic is that of factor() in triangle.cuh.
template <int Lanes, int Rows>
__global__ void __launch_bounds__(row_factor_threads) row_factor_kernel(Views<float> batch, int* info) {
  constexpr int order = Lanes * Rows;
  constexpr int steps_per_branch = 8;
  const int matrix = group_in_grid<Lanes>();
  const bool exists = matrix < batch.count;  // a group without a matrix still joins the shuffles
  View<float> a = batch[exists ? matrix : 0];
  if (!exists) a.rows = 0;
  auto& shared = shared_array<StepColumns<Lanes, order>>()[threadIdx.x / Lanes];
  LaneRows<Lanes, Rows> rows(a);

  float pivot = rows.pivot(0);
  bool positive = true;
  int good_pivots = 0;
#pragma unroll
  for (int k = 0; k < order; ++k) {
    if (k > order / 2 && k % steps_per_branch == 0 && k >= batch.rows) break;
    positive = positive && pivot > 0;
    if (positive) good_pivots = k + 1;
    rows.finish_column(k, reciprocal_root(pivot), shared.column[k % 2]);
    if (k + 1 == order) break;
    pivot = rows.pivot(k + 1);
    __syncwarp();
    rows.update(k, shared.column[k % 2]);
  }
  if (exists && lane_index() % Lanes == 0) info[matrix] = good_pivots < a.rows ? good_pivots + 1 : 0;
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
