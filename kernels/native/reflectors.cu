// Applies a panel of Householder reflectors V to other columns C, as matrix products on the tensor cores.
//
// Reflector j subtracts v_j w_j^T, where w_j = tau_j (C^T v_j - the sum of (v_j . v_i) w_i over the earlier
// ones). So C -= V W, and W follows from V^T C and V^T V by substitution. A block forms V^T V for itself,
// which needs no workspace, and then takes some tiles of 32 columns. Its warps share out the rows.
#include <algorithm>

#include "kernels/native/device/mma.cuh"
#include "kernels/native/device/square.cuh"
#include "kernels/native/launch.cuh"
#include "kernels/native/qr_job.cuh"

namespace assay::native {
namespace {

constexpr int strip_width = QrPanel::widest;
constexpr int strip_blocks = strip_width / 8;
constexpr int rows_at_a_time = 16;

template <class R>
struct ReflectJob {
  QrJob<R> factors;
  QrPanel panel;
  Batch<R> c;
  int first_col;   ///< of c
  bool backwards;  ///< the last reflector goes first, which multiplies by Q and not by its transpose
  int blocks_per_matrix = 0;
};

/// Up to 32 columns from the panel's first row down. Beyond them it reads as zeros.
template <class R>
struct Strip {
  R* data;
  Index ld;
  int rows;
  int cols;
  bool reflectors;  ///< it also reads as ones on the diagonal, and zeros above

  [[nodiscard]] __device__ __forceinline__ R at(int row, int col) const {
    const bool stored = row < rows && col < cols && (!reflectors || row > col);
    return stored ? data[row + col * ld] : (reflectors && row == col && col < cols ? 1 : 0);
  }

  /// Whether `height` rows from `top` on are all stored, so that their loads need no condition.
  [[nodiscard]] __device__ bool is_whole(int top, int height) const {
    return cols == strip_width && top + height <= rows && (!reflectors || top >= strip_width);
  }

  /// Fills `to[i][j]` from (top + row + RowStep i, col + ColStep j).
  template <int RowStep, int ColStep, int Rows, int Cols>
  __device__ __forceinline__ void load(int top, int row, int col, R (&to)[Rows][Cols]) const {
    if (is_whole(top, Rows * RowStep)) {
      const R* const corner = data + top + row + col * ld;
#pragma unroll
      for (int i = 0; i < Rows * Cols; ++i)
        to[i % Rows][i / Rows] = corner[Index{i % Rows} * RowStep + ld * (i / Rows) * ColStep];
    } else {
#pragma unroll
      for (int i = 0; i < Rows * Cols; ++i)
        to[i % Rows][i / Rows] = at(top + row + i % Rows * RowStep, col + i / Rows * ColStep);
    }
  }
};

/// `product` becomes V^T C.
template <class R, class A>
__device__ __forceinline__ void project(const Strip<R>& v, const Strip<R>& c, Square<A>& product) {
  A sums[strip_blocks][strip_blocks][2] = {};
  for (int top = warp_index() * rows_at_a_time; top < v.rows; top += warps_in_block() * rows_at_a_time) {
    R left[rows_at_a_time / 4][strip_blocks];
    R right[rows_at_a_time / 4][strip_blocks];
    v.template load<4, 8>(top, lane_index() % 4, lane_index() / 4, left);
    c.template load<4, 8>(top, lane_index() % 4, lane_index() / 4, right);
#pragma unroll
    for (int step = 0; step < rows_at_a_time / 4; ++step) {
      A a[strip_blocks];
      A b[strip_blocks];
#pragma unroll
      for (int i = 0; i < strip_blocks; ++i) {
        a[i] = left[step][i];
        b[i] = right[step][i];
      }
      mma(sums, a, b, strip_width, strip_width);
    }
  }
  __syncthreads();
  product.set_to_sum(sums);
}

/// One warp turns V^T C into -W, each lane a column.
template <class A>
__device__ __forceinline__ void substitute(const Square<A>& gram, const A* tau, bool backwards,
                                           Square<A>& w) {
  const int flip = backwards ? strip_width - 1 : 0;
  A column[strip_width];
#pragma unroll
  for (int j = 0; j < strip_width; ++j) column[j] = w(j ^ flip, lane_index());
#pragma unroll
  for (int j = 0; j < strip_width; ++j) {
    const A negated = -tau[j ^ flip] * column[j];
    w(j ^ flip, lane_index()) = negated;
#pragma unroll
    for (int i = j + 1; i < strip_width; ++i) column[i] += gram(i ^ flip, j ^ flip) * negated;
  }
}

/// C += V `w`.
template <class R, class A>
__device__ __forceinline__ void add_product(const Strip<R>& v, const Square<A>& w, const Strip<R>& c) {
  constexpr int row_blocks = rows_at_a_time / 8;
  const int row = lane_index() / 4;
  const int col = 2 * (lane_index() % 4);
  for (int top = warp_index() * rows_at_a_time; top < v.rows; top += warps_in_block() * rows_at_a_time) {
    R left[row_blocks][strip_width / 4];
    R old[2][row_blocks][strip_blocks];
    v.template load<8, 4>(top, row, lane_index() % 4, left);
    c.template load<8, 8>(top, row, col, old[0]);
    c.template load<8, 8>(top, row, col + 1, old[1]);
    A sums[row_blocks][strip_blocks][2] = {};
#pragma unroll
    for (int step = 0; step < strip_width / 4; ++step) {
      const A a[row_blocks] = {left[0][step], left[1][step]};
      A b[strip_blocks];
      w.read_operand(step, b);
      mma(sums, a, b, strip_width, strip_width);
    }
#pragma unroll
    for (int n = 0; n < row_blocks * strip_blocks * 2; ++n) {
      const int i = n % row_blocks;
      const int side = n / row_blocks % 2;
      const int j = n / row_blocks / 2;
      if (top + row + 8 * i < c.rows && col + side + 8 * j < c.cols) {
        c.data[top + row + 8 * i + (col + side + 8 * j) * c.ld] =
            static_cast<R>(old[side][i][j] + sums[i][j][side]);
      }
    }
  }
}

template <class A>
struct ReflectShared {
  Square<A> gram;
  Square<A> w;
  A tau[strip_width];
};

template <class R, class Sum>
__global__ void __launch_bounds__(tuning::most_reflector_warps* warp_size) reflect_kernel(ReflectJob<R> job) {
  auto& shared = *shared_array<ReflectShared<Accumulator<R, Sum>>>();
  const Index matrix = blockIdx.x / job.blocks_per_matrix;
  const int first = job.panel.first;
  const int rows = job.factors.rows_of(matrix) - first;
  const int cols = job.factors.cols != nullptr ? job.factors.cols[matrix] : static_cast<int>(job.c.cols);
  const int first_col = job.first_col + static_cast<int>(blockIdx.x % job.blocks_per_matrix) * strip_width;
  if (rows <= 0 || first_col >= cols) return;
  const Matrix<R> a = job.factors.a[matrix];
  const Strip<R> v{&a(first, first), a.ld, rows, min(job.panel.width, rows), true};

  project(v, v, shared.gram);
  if (const int j = lane_index(); warp_index() == 0) {
    shared.tau[j] = 0;
    if (j < v.cols)
      shared.tau[j] = job.factors.tau.empty() ? 2 / shared.gram(j, j) : job.factors.tau[matrix](first + j, 0);
  }
  const Matrix<R> all = job.c[matrix];
  for (int col = first_col; col < cols; col += job.blocks_per_matrix * strip_width) {
    const Strip<R> c{&all(first, col), all.ld, rows, min(strip_width, cols - col), false};
    project(v, c, shared.w);
    if (warp_index() == 0) substitute(shared.gram, shared.tau, job.backwards, shared.w);
    __syncthreads();
    add_product(v, shared.w, c);
  }
}

template <class R>
void reflect_columns(ReflectJob<R> job, Stream stream) {
  const Index tiles = ceil_div(job.c.cols - job.first_col, strip_width);
  if (tiles == 0) return;
  // Blocks take several tiles each only as far as the card is full without them.
  const Index wanted = ceil_div(warps_to_fill_card(), job.c.count);
  const Index tiles_per_block = ceil_div(tiles, ceil_div(wanted, tuning::reflector_warps));
  job.blocks_per_matrix = narrow(ceil_div(tiles, tiles_per_block));
  const bool is_empty_card = 2 * tiles * tuning::most_reflector_warps <= wanted;
  const int warps = is_empty_card ? tuning::most_reflector_warps : tuning::reflector_warps;
  with_sums<R>([&](auto sum) {
    launch(reflect_kernel<R, decltype(sum)>,
           {job.c.count * job.blocks_per_matrix, warps * warp_size, sizeof(ReflectShared<decltype(sum)>)},
           stream, job);
  });
}

/// A warp per column of `q`, which becomes that of the identity, times the sign of R's diagonal.
template <class R>
__global__ void signs_kernel(Batch<R> factors, Batch<R> q) {
  const Index column = thread_in_grid() / warp_size;
  const Index matrix = column / q.cols;
  if (matrix >= q.count) return;
  const Index col = column - matrix * q.cols;
  const R sign = factors[matrix](col, col) < 0 ? -1 : 1;
  for (Index row = lane_index(); row < q.rows; row += warp_size) q[matrix](row, col) = row == col ? sign : 0;
}

}  // namespace

template <class R>
void run_trailing_update(const QrJob<R>& job, QrPanel panel, Stream stream) {
  reflect_columns<R>({job, panel, job.a, panel.first + panel.width, false}, stream);
}

template <class R>
void run_times_q(const QrJob<R>& job, const Batch<R>& q, Stream stream) {
  const int steps = narrow(job.a.cols);
  // The columns left of a panel are still 0 in its rows.
  for (int first = narrow(ceil_div(steps, strip_width) - 1) * strip_width; first >= 0; first -= strip_width)
    reflect_columns<R>({job, {first, std::min(strip_width, steps - first)}, q, first, true}, stream);
}

template <class R>
void run_form_q(const QrJob<R>& job, const Batch<R>& q, Stream stream) {
  constexpr int threads = tuning::elementwise_threads;
  launch(signs_kernel<R>, {ceil_div(q.count * q.cols * warp_size, threads), threads}, stream, job.a, q);
  run_times_q(job, q, stream);
}

#define ASSAY_INSTANTIATE(R)                                           \
  template void run_trailing_update(const QrJob<R>&, QrPanel, Stream); \
  template void run_times_q(const QrJob<R>&, const Batch<R>&, Stream); \
  template void run_form_q(const QrJob<R>&, const Batch<R>&, Stream);
ASSAY_FOR_REAL_PRECISIONS(ASSAY_INSTANTIATE)

}  // namespace assay::native
