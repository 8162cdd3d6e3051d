// Block one-sided Jacobi. A block takes two bands of 16 columns and forms their Gram matrix on the tensor
// cores. One two-sided sweep over that gives 32 x 32 rotations, which it applies as a second product.
//
// The pairs of bands in a round are disjoint. Blocks draw them as tickets, round by round and matrix by
// matrix, and wait until that matrix's last round is over. A ticket waits only for earlier ones, which
// running blocks hold. So one launch does all sweeps, however few blocks the card runs at once.
#include "kernels/native/block_jacobi.cuh"

#include <algorithm>

#include "kernels/native/device/jacobi.cuh"
#include "kernels/native/device/mma.cuh"
#include "kernels/native/device/square.cuh"

namespace assay::native {
namespace {

constexpr int band_width = BlockJacobiJob<float>::band;
constexpr int pair_order = 2 * band_width;
constexpr int pair_blocks = pair_order / 8;
constexpr int jacobi_threads = tuning::jacobi_warps * warp_size;
constexpr int jacobi_rows_at_a_time = 16;

template <class R>
struct alignas(2 * sizeof(R)) TwoRows {
  R row[2];
};

template <class R>
struct Bands {
  R* first;
  R* second;
  int rows;

  /// The rows `row` and `row + 1` of column `base + offset`. `base` is a constant, and selects the band.
  __device__ __forceinline__ TwoRows<R>& operator()(int row, int base, int offset) const {
    return *reinterpret_cast<TwoRows<R>*>((base < band_width ? first : second) +
                                          (base % band_width + offset) * rows + row);
  }
};

struct Ticket {
  Index matrix;
  int round;  ///< negative when no work is left
  int pair;
};

template <class A>
struct JacobiShared {
  Square<A> gram;
  Square<A> turn;  ///< the product of the rotations
  Rotation<A> rotations[band_width];
  int source[pair_order];  ///< the columns, longest first
  Ticket ticket;
};

template <class A>
__device__ bool exceeds(const Tolerance<A>& tolerance, const Square<A>& gram, int p, int q) {
  return tolerance.is_exceeded(gram(p, p), gram(q, q), gram(p, q));
}

template <class R, class A>
__device__ __forceinline__ void form_gram(const Bands<R>& w, Square<A>& gram) {
  A sums[pair_blocks][pair_blocks][2] = {};
  for (int top = warp_index() * jacobi_rows_at_a_time; top < w.rows;
       top += tuning::jacobi_warps * jacobi_rows_at_a_time) {
    TwoRows<R> loaded[2][pair_blocks];
#pragma unroll
    for (int i = 0; i < 2 * pair_blocks; ++i)
      loaded[i % 2][i / 2] = w(top + 8 * (i % 2) + 2 * (lane_index() % 4), 8 * (i / 2), lane_index() / 4);
#pragma unroll
    for (int step = 0; step < 4; ++step) {
      A a[pair_blocks];
#pragma unroll
      for (int i = 0; i < pair_blocks; ++i) a[i] = loaded[step / 2][i].row[step % 2];
      mma(sums, a, a, pair_order, pair_order);
    }
  }
  gram.set_to_sum(sums);
}

/// The pairs of a step of the inner sweep. The two columns that would rest make a pair too.
__device__ ColumnPair inner_pair(int sum, int i) {
  const ColumnPair pair = ColumnPair::with_sum(sum, i, pair_order);
  return pair.exists ? pair : ColumnPair{sum / 2, (sum / 2 + band_width) % pair_order, true};
}

template <class A>
__device__ __forceinline__ void rotate(const Rotation<A>& rotation, A& x, A& y) {
  const A old_x = x;
  x = rotation(old_x, y);
  y = rotation.reversed()(y, old_x);
}

/// A thread turns the 2 x 2 blocks where its pair of rows meets some pairs of columns.
template <class A>
__device__ __forceinline__ void inner_sweep(JacobiShared<A>& shared, const Tolerance<A>& tolerance) {
  Square<A>& gram = shared.gram;
  const int own = lane_index() % band_width;
#pragma unroll 1
  for (int sum = 1; sum <= pair_order; ++sum) {
    const ColumnPair rows = inner_pair(sum, own);
    if (threadIdx.x < band_width) {
      shared.rotations[own] =
          exceeds(tolerance, gram, rows.p, rows.q)
              ? Rotation<A>::of(gram(rows.p, rows.p), gram(rows.q, rows.q), gram(rows.p, rows.q))
              : Rotation<A>{};
    }
    __syncthreads();
    const Rotation<A> left = shared.rotations[own];
#pragma unroll
    for (int first = 0; first < band_width; first += jacobi_threads / band_width) {
      const int other = first + static_cast<int>(threadIdx.x) / band_width;
      const ColumnPair cols = inner_pair(sum, other);
      const Rotation<A> right = shared.rotations[other];
      A* const places[4][2] = {
          {&gram(rows.p, cols.p), &gram(rows.p, cols.q)},
          {&gram(rows.q, cols.p), &gram(rows.q, cols.q)},
          {&shared.turn(own, cols.p), &shared.turn(own, cols.q)},
          {&shared.turn(own + band_width, cols.p), &shared.turn(own + band_width, cols.q)}};
      A values[4][2];
#pragma unroll
      for (int i = 0; i < 8; ++i) values[i / 2][i % 2] = *places[i / 2][i % 2];
#pragma unroll
      for (auto& row : values) rotate(right, row[0], row[1]);
      rotate(left, values[0][0], values[1][0]);
      rotate(left, values[0][1], values[1][1]);
#pragma unroll
      for (int i = 0; i < 8; ++i) *places[i / 2][i % 2] = values[i / 2][i % 2];
    }
    __syncthreads();
  }
}

/// The longer columns go first, which saves sweeps on a graded spectrum.
template <class A>
__device__ __forceinline__ void sort_columns(JacobiShared<A>& shared) {
  if (const int col = lane_index(); warp_index() == 0) {
    const A own = fmax(shared.gram(col, col), A{0});  // a NaN would share its place with another column
    int place = 0;
    for (int other = 0; other < pair_order; ++other)
      place += goes_before(from_lane(own, other), other, own, col) ? 1 : 0;
    shared.source[place] = col;
  }
  __syncthreads();
}

template <class R, class A>
__device__ __forceinline__ void turn_columns(const Bands<R>& w, const JacobiShared<A>& shared) {
  const int inner = lane_index() % 4;
  const A* turn[pair_blocks];
#pragma unroll
  for (int j = 0; j < pair_blocks; ++j)
    turn[j] = &shared.turn(inner, shared.source[8 * j + lane_index() / 4]);
  for (int top = warp_index() * jacobi_rows_at_a_time; top < w.rows;
       top += tuning::jacobi_warps * jacobi_rows_at_a_time) {
    const int row = top + 2 * (lane_index() / 4);
    TwoRows<R> loaded[pair_order / 4];
#pragma unroll
    for (int step = 0; step < pair_order / 4; ++step) loaded[step] = w(row, 4 * step, inner);
    __syncwarp();
    A sums[2][pair_blocks][2] = {};
#pragma unroll
    for (int step = 0; step < pair_order / 4; ++step) {
      const A a[2] = {loaded[step].row[0], loaded[step].row[1]};
      A b[pair_blocks];
#pragma unroll
      for (int j = 0; j < pair_blocks; ++j) b[j] = turn[j][Index{4} * step];
      mma(sums, a, b, pair_order, pair_order);
    }
#pragma unroll
    for (int j = 0; j < 2 * pair_blocks; ++j) {
      w(row, 8 * (j / 2),
        2 * inner + j % 2) = {{static_cast<R>(sums[0][j / 2][j % 2]), static_cast<R>(sums[1][j / 2][j % 2])}};
    }
  }
}

/// Returns whether the columns needed a rotation.
template <class R, class A>
__device__ __forceinline__ bool orthogonalise(const Bands<R>& w, const Tolerance<A>& tolerance,
                                              JacobiShared<A>& shared) {
  form_gram(w, shared.gram);
  bool needed = false;
  for (int col = warp_index(); col < pair_order; col += tuning::jacobi_warps) {
    needed |= lane_index() != col && exceeds(tolerance, shared.gram, lane_index(), col);
    shared.turn(lane_index(), col) = lane_index() == col ? 1 : 0;
  }
  if (__syncthreads_or(needed ? 1 : 0) == 0) return false;
  // The Gram matrix's triangles round differently. A pair that is just over the tolerance in one of them must
  // still be rotated, or it would be found again in every sweep.
  inner_sweep(shared, tolerance.halved());
  sort_columns(shared);
  turn_columns(w, shared);
  return true;
}

/// Reads a value that another block may be changing.
template <class T>
__device__ T current(const T& value) {
  return *static_cast<const volatile T*>(&value);
}

/// The next ticket of a matrix that has not converged, once its columns are ready. A matrix has converged
/// after a sweep's worth of rounds without a rotation. The ticket with pair 0 of the next round notes that.
template <class R>
__device__ Ticket draw_ticket(const BlockJacobiJob<R>& job, int bands) {
  const int pairs = bands / 2;
  const auto matrices = static_cast<unsigned long long>(job.w.count);
  while (current(job.queue->converged_matrices) < matrices) {
    const auto number = static_cast<Index>(atomicAdd(&job.queue->next_ticket, 1ULL));
    const Ticket ticket{number / pairs % job.w.count, static_cast<int>(number / pairs / job.w.count),
                        static_cast<int>(number % pairs)};
    if (ticket.round >= tuning::most_jacobi_sweeps * bands) break;
    JacobiProgress& progress = job.progress[ticket.matrix];
    while (current(progress.finished_pairs) < ticket.round * pairs && current(progress.converged) == 0)
      __nanosleep(tuning::jacobi_poll_nanoseconds);
    __threadfence();
    const int quiet_rounds = ticket.round - current(progress.rotating_rounds);
    if (quiet_rounds < bands) return ticket;
    if (quiet_rounds == bands && ticket.pair == 0) {
      atomicOr(&progress.converged, 1);
      atomicAdd(&job.queue->converged_matrices, 1ULL);
    }
  }
  return {0, -1, 0};
}

template <class R, class Sum>
__global__ void __launch_bounds__(jacobi_threads, tuning::jacobi_blocks_per_multiprocessor)
    block_jacobi_kernel(BlockJacobiJob<R> job) {
  using A = Accumulator<R, Sum>;
  auto& shared = *shared_array<JacobiShared<A>>();
  const auto rows = static_cast<int>(job.w.rows);
  const int bands = rows / band_width;
  while (true) {
    if (threadIdx.x == 0) shared.ticket = draw_ticket(job, bands);
    __syncthreads();
    const Ticket ticket = shared.ticket;
    if (ticket.round < 0) return;
    const ColumnPair pair = ColumnPair::with_sum(ticket.round % bands + 1, ticket.pair, bands);
    const Matrix<R> w = job.w[ticket.matrix];
    const bool rotated =
        pair.exists && orthogonalise(Bands<R>{&w(0, min(pair.p, pair.q) * band_width),
                                              &w(0, max(pair.p, pair.q) * band_width), rows},
                                     Tolerance<A>(rows, job.mean_squares[ticket.matrix]), shared);
    __syncthreads();
    if (threadIdx.x == 0) {
      JacobiProgress& progress = job.progress[ticket.matrix];
      if (rotated) atomicMax(&progress.rotating_rounds, ticket.round + 1);
      __threadfence();
      atomicAdd(&progress.finished_pairs, 1);
    }
  }
}

}  // namespace

template <class R>
void run_block_jacobi(const BlockJacobiJob<R>& job, Stream stream) {
  const Index resident = multiprocessor_count() * tuning::jacobi_blocks_per_multiprocessor;
  const Index useful = job.w.count * (job.w.cols / pair_order);
  with_sums<R>([&](auto sum) {
    launch(block_jacobi_kernel<R, decltype(sum)>,
           {std::min(resident, useful), jacobi_threads, sizeof(JacobiShared<decltype(sum)>)}, stream, job);
  });
}

#define ASSAY_INSTANTIATE(R) template void run_block_jacobi(const BlockJacobiJob<R>&, Stream);
ASSAY_FOR_REAL_PRECISIONS(ASSAY_INSTANTIATE)

}  // namespace assay::native
