// getrf, getrs and getri. Above the small kernels' orders they are made of panels, exchanges of rows, and the
// triangular solves and products that the other routines use.
#include <algorithm>
#include <bit>

#include "kernels/native/device/pivot.cuh"
#include "kernels/native/device/team.cuh"
#include "kernels/native/lu.cuh"
#include "kernels/native/native.hpp"

namespace assay::native {
namespace {

/// Step k exchanges row k with its `other`. The steps that have the same other row form a list, in any order.
struct ExchangedRow {
  int other;
  int first_step = -1;  ///< in the list of this row
  int next_step = -1;   ///< in the list of its other row
};

/// Applies some of the exchanges that `pivots` lists to all columns of `target`. A block takes
/// `cols_per_block` of them, with a thread for each row from the first step's on.
template <class E>
struct ExchangeJob {
  Views<E> target;
  Views<int> pivots;
  Range steps;
  bool undoes = false;
  int cols_per_block = 0;
  int blocks_per_matrix = 0;

  [[nodiscard]] __device__ Index matrix() const { return blockIdx.x / blocks_per_matrix; }
  [[nodiscard]] __device__ int row() const { return steps.first + static_cast<int>(threadIdx.x); }

  [[nodiscard]] __device__ Range cols() const {
    const int first = static_cast<int>(blockIdx.x % blocks_per_matrix) * cols_per_block;
    return {first, min(cols_per_block, target.cols - first)};
  }

  /// The row that the exchanges bring to this thread's. It is followed backwards through only the steps that
  /// move it, which are mostly two or three.
  [[nodiscard]] __device__ int source() const {
    auto* const rows = shared_array<ExchangedRow>();
    const auto own = static_cast<int>(threadIdx.x);
    const int other =
        own < steps.count ? max(0, pivot_row(pivots[matrix()].data[row()], target.rows) - steps.first) : own;
    rows[own] = {.other = other};
    __syncthreads();
    if (other != own) rows[own].next_step = atomicExch(&rows[other].first_step, own);
    __syncthreads();
    for (int found = own, end = steps.count;;) {
      int last = found < end ? found : -1;
      for (int k = rows[found].first_step; k >= 0; k = rows[k].next_step)
        last = k < end ? max(last, k) : last;
      if (last < 0) return steps.first + found;
      found = after_exchange(found, last, rows[last].other);
      end = last;
    }
  }
};

template <class E>
__global__ void __launch_bounds__(tuning::largest_lu) exchange_kernel(ExchangeJob<E> job) {
  constexpr int at_a_time = tuning::exchanged_bytes_per_thread / sizeof(E);
  const int source = job.source();
  const Range cols = job.cols();
  const int moved_cols = source == job.row() ? 0 : cols.count;
  const View<E> target = job.target[job.matrix()];
  for (int first = 0; first < cols.count; first += at_a_time) {
    const E* const from = &target(job.undoes ? job.row() : source, cols.first + first);
    E* const to = &target(job.undoes ? source : job.row(), cols.first + first);
    E moved[at_a_time]{};
#pragma unroll
    for (int i = 0; i < at_a_time; ++i) {
      if (first + i < moved_cols) moved[i] = *advance(from, i, target.col_stride);
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < at_a_time; ++i) {
      if (first + i < moved_cols) *advance(to, i, target.col_stride) = moved[i];
    }
  }
}

/// Writes the identity with its rows exchanged, and notes the first zero on the diagonal of the factors.
template <class E>
__global__ void __launch_bounds__(tuning::largest_lu)
    permutation_kernel(ExchangeJob<E> job, Views<E> factors, int* info) {
  const int source = job.source();
  const int row = job.row();
  const Range cols = job.cols();
  const View<E> target = job.target[job.matrix()];
  for (int col = cols.first; col < cols.first + cols.count && row < target.rows; ++col)
    target(row, col) = from_real<E>(col == source ? 1 : 0);
  if (cols.first > 0) return;
  const bool singular = row < target.rows && is_zero(factors[job.matrix()](row, row));
  int first_zero[1] = {singular ? row : target.rows};
  across_team<true>(first_zero, 0, tuning::largest_lu, shared_array<int>(),
                    [](int a, int b) { return min(a, b); });
  if (row == 0) info[job.matrix()] = first_zero[0] < target.rows ? first_zero[0] + 1 : 0;
}

/// Each block follows the exchanges for itself, so there are only as many blocks as fill the card a few
/// times.
template <class E, class... More>
void launch_exchanges(void (*kernel)(ExchangeJob<E>, More...), ExchangeJob<E> job, Stream stream,
                      More... more) {
  if (job.target.empty()) return;
  constexpr Index at_a_time = tuning::exchanged_bytes_per_thread / sizeof(E);
  const Index warps = ceil_div(job.target.rows - job.steps.first, warp_size);
  const Index wanted = ceil_div(tuning::exchange_rounds * warps_to_fill_card(), job.target.count * warps);
  job.cols_per_block = narrow(ceil_div(job.target.cols, wanted * at_a_time) * at_a_time);
  job.blocks_per_matrix = narrow(ceil_div(job.target.cols, job.cols_per_block));
  const int threads = narrow(warps * warp_size);
  launch(kernel, {job.target.count * job.blocks_per_matrix, threads, threads * sizeof(ExchangedRow)}, stream,
         job, more...);
}

/// Factors `cols` from the diagonal down, and exchanges rows only within them.
template <class E>
// NOLINTNEXTLINE(misc-no-recursion): at most 12 deep, at tuning::largest_lu
void factor_columns(const LuJob<E>& job, Range cols, Stream stream) {
  const int order = job.a.rows;
  if (cols.count <= most_lu_panel_cols(job, cols.first)) return run_lu_panels(job, cols, stream);
  const auto half = static_cast<int>(std::bit_ceil(static_cast<unsigned>(cols.count)) / 2);
  const Range left{cols.first, std::min(half, tuning::widest_lu_step)};
  const Range right{left.first + left.count, cols.count - left.count};
  const Range below{right.first, order - right.first};
  const Views<E> u = part(job.a, left, right).transposed_if(true);
  const auto exchange = [&](Range target, Range steps) {
    launch_exchanges(exchange_kernel<E>, ExchangeJob<E>{part(job.a, {0, order}, target), job.pivots, steps},
                     stream);
  };

  factor_columns(job, left, stream);
  exchange(right, left);
  run_solve_in_steps(Triangles<E>{part(job.a, left, left), true}, one<E>, u, tuning::widest_lu_solve, stream);
  run_product(ProductJob<E>{.a = {part(job.a, below, left)},
                            .b = {u},
                            .c = part(job.a, below, right),
                            .alpha = minus_one<E>,
                            .beta = one<E>},
              stream);
  factor_columns(job, right, stream);
  exchange(left, right);
}

template <class E>
void solve_with_factors(const LuSolveJob<E>& job, Stream stream) {
  const int order = job.factors.rows;
  if (order <= small_order<E>) return run_small_lu_solve(job, stream);
  const ExchangeJob<E> exchanges{job.vectors, job.pivots, {0, order}, job.transposed};
  if (job.info != nullptr) {
    launch_exchanges(permutation_kernel<E>, exchanges, stream, job.factors, job.info);
  } else if (!job.transposed) {
    launch_exchanges(exchange_kernel<E>, exchanges, stream);
  }
  for (const bool upper : {false, true}) {
    run_solve(Triangles<E>{job.factors.reversed_if(upper), upper == job.transposed, job.conjugated}, one<E>,
              job.vectors.rows_reversed_if(upper).transposed_if(true), stream);
  }
  if (job.transposed) launch_exchanges(exchange_kernel<E>, exchanges, stream);
}

}  // namespace

template <class T>
void getrf(const GetrfArgs<T>& args, Stream stream) {
  validate(args);
  require_at_most(args.a, tuning::largest_lu);
  const LuJob<Element<T>> job{views_of(args.a), views_of(args.pivots), args.info};
  if (job.a.rows <= small_order<Element<T>>) return run_small_lu(job, stream);
  if (job.a.count > 0) factor_columns(job, {0, job.a.rows}, stream);
}

template <class T>
void getrs(const GetrsArgs<T>& args, Stream stream) {
  validate(args);
  require_at_most(args.a, tuning::largest_lu);
  if (args.b.empty()) return;
  const bool transposed = args.op != Op::none;
  solve_with_factors(LuSolveJob<Element<T>>{views_of(args.a).transposed_if(transposed), views_of(args.pivots),
                                            views_of(args.b), transposed, args.op == Op::adjoint},
                     stream);
}

template <class T>
void getri(const GetriArgs<T>& args, Stream stream) {
  validate(args);
  require_at_most(args.a, tuning::largest_lu);
  if (args.a.count == 0) return;
  solve_with_factors(LuSolveJob<Element<T>>{.factors = views_of(args.a),
                                            .pivots = views_of(args.pivots),
                                            .vectors = views_of(args.inverse),
                                            .info = args.info},
                     stream);
}

#define ASSAY_INSTANTIATE(T)                        \
  template void getrf(const GetrfArgs<T>&, Stream); \
  template void getrs(const GetrsArgs<T>&, Stream); \
  template void getri(const GetriArgs<T>&, Stream);
ASSAY_FOR_ALL_PRECISIONS(ASSAY_INSTANTIATE)

}  // namespace assay::native
