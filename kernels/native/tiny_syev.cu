// The steps of small_syev.cu for the smallest real matrices, where deriving a rotation costs as much as
// applying it. A thread has a whole matrix in its registers.
#include "kernels/native/device/hermitian.cuh"
#include "kernels/native/eigen_job.cuh"

namespace assay::native {
namespace {

/// A thread's matrix, which becomes its vectors. A smaller one is padded with zeros, which stay uncoupled.
template <class R>
struct TinySolver {
  static constexpr int order = tuning::tiny_syev_order;

  R a[order][order];
  TridiagonalRow<R> rows[order];
  R taus[order];

  /// Only the upper triangle is read and updated.
  __device__ __forceinline__ void reduce() {
#pragma unroll
    for (int col = order - 1; col > 0; --col) {
      R squares = 0;
      below(col - 1, [&](int i) { squares += a[i][col] * a[i][col]; });
      const auto reflector = RealReflector<R>::of(a[col - 1][col], squares);
      rows[col].d = a[col][col];
      rows[col - 1].e = reflector.beta;
      taus[col] = reflector.tau;
      below(col, [&](int i) { a[i][col] = reflector.vector(a[i][col], i, col); });
      R w[order] = {};
      R form = 0;
      below(col, [&](int i) {
        below(col, [&](int j) { w[i] += a[min(i, j)][max(i, j)] * a[j][col]; });
        form += w[i] * a[i][col];
      });
      below(col, [&](int j) {
        w[j] = reflector.partner(a[j][col], w[j], form);
        below(j + 1, [&](int i) { a[i][j] = reflected(a[i][j], a[i][col], w[i], a[j][col], w[j]); });
      });
    }
    rows[0].d = a[0][0];
    rows[order - 1].e = 0;
  }

  /// Replaces the reflectors with their product, which grows from the top left corner.
  __device__ __forceinline__ void multiply_reflectors() {
#pragma unroll
    for (int length = 1; length <= order; ++length) {
      below(length, [&](int i) { a[i][length - 1] = a[length - 1][i] = i == length - 1 ? 1 : 0; });
      if (length == order) return;
      below(length, [&](int j) {
        R sum = 0;
        below(length, [&](int i) { sum += a[i][length] * a[i][j]; });
        sum *= taus[length];
        below(length, [&](int i) { a[i][j] -= a[i][length] * sum; });
      });
    }
  }

  /// Returns whether the iteration converged. `size` is that of the largest element of the input.
  __device__ __forceinline__ bool iterate(R size) {
#pragma unroll 1
    for (int sweeps = 0; sweeps < tuning::most_ql_sweeps_per_value * order; ++sweeps) {
      unsigned coupled = 0;
      below(order - 1, [&](int i) { coupled |= rows[i].is_coupled(rows[i + 1].d, size) ? 1U << i : 0; });
      if (coupled == 0) return true;
      const auto block = CoupledRows::of(coupled);
      TridiagonalRow<R> first{};
      R second_d = 0;
      R last_d = 0;
      below(order - 1, [&](int i) {
        if (i == block.first) {
          first = rows[i];
          second_d = rows[i + 1].d;
        }
        if (i + 1 == block.last) last_d = rows[i + 1].d;
      });
      QlSweep<R> sweep(first, second_d, last_d);
#pragma unroll
      for (int i = order - 1; i > 0; --i) {
        if (i > block.last || i <= block.first) continue;
        rows[i] = sweep.step(rows[i - 1]);
        below(order, [&](int row) { sweep.rotate(a[row][i - 1], a[row][i]); });
        if (i - 1 == block.first) rows[i - 1] = sweep.first_row();
      }
    }
    return false;
  }

  /// A loop that unrolls once `count` is a constant.
  template <class Visit>
  __device__ __forceinline__ static void below(int count, const Visit& visit) {
#pragma unroll
    for (int i = 0; i < order; ++i) {
      if (i < count) visit(i);
    }
  }
};

constexpr int tiny_tile_size = tuning::tiny_syev_order * tuning::tiny_syev_order + 1;

/// A warp moves its 32 matrices through shared memory, so that it reads and writes whole sectors.
template <class R>
__global__ void __launch_bounds__(tuning::independent_warps* warp_size) tiny_syev_kernel(EigenJob<R> job) {
  using Solver = TinySolver<R>;
  constexpr int most = Solver::order;
  const int order = job.a.rows;
  const Index first = thread_in_grid() - lane_index();
  const auto count = static_cast<int>(min(job.a.count - first, Index{warp_size}));
  R* const tiles = shared_array<R>() + warp_index() * warp_size * tiny_tile_size;
  R* const tile = tiles + lane_index() * tiny_tile_size;
  // Each group of 8 lanes takes a matrix at a time, and each of its lanes a row.
  const int row = lane_index() % most;
  const auto for_each = [&](const Views<R>& views, const auto& visit) {
#pragma unroll 1
    for (int i = lane_index() / most; i < count && row < order; i += warp_size / most) {
      R* const global = &views[first + i](row, 0);
      Solver::below(order, [&](int col) {
        visit(tiles + i * tiny_tile_size + col * most + row, advance(global, col, views.col_stride), col);
      });
    }
  };
  for_each(job.a, [&](R* shared, const R* global, int col) { start_copy(shared, global, row <= col); });
  finish_copies();

  if (lane_index() < count) {
    Solver solver{};
    R size = 0;
    Solver::below(order, [&](int j) {
      Solver::below(j + 1, [&](int i) {
        solver.a[i][j] = tile[j * most + i];
        size = larger_size(size, solver.a[i][j]);
      });
    });
    const Scaling<R> scaled(size);
    Solver::below(
        most, [&](int j) { Solver::below(j + 1, [&](int i) { solver.a[i][j] = scaled(solver.a[i][j]); }); });
    solver.reduce();
    solver.multiply_reflectors();
    const bool converged = solver.iterate(scaled(size));
    job.info[first + lane_index()] = scaled.finite && converged ? 0 : 1;
    const View<R> w = job.w[first + lane_index()];
    Solver::below(order, [&](int j) {
      int place = 0;
      Solver::below(order,
                    [&](int i) { place += precedes(solver.rows[i].d, i, solver.rows[j].d, j) ? 1 : 0; });
      w.data[place] = solver.rows[j].d * scaled.unit;
      Solver::below(most, [&](int i) { tile[place * most + i] = solver.a[i][j]; });
    });
  }
  __syncwarp();
  if (job.want_v) for_each(job.v, [](const R* shared, R* global, int) { *global = *shared; });
}

}  // namespace

template <class R>
void run_tiny_syev(const EigenJob<R>& job, Stream stream) {
  launch(tiny_syev_kernel<R>, grid_for<1>(job.a.count, tiny_tile_size * sizeof(R)), stream, job);
}

#define ASSAY_INSTANTIATE(R) template void run_tiny_syev(const EigenJob<R>&, Stream);
ASSAY_FOR_REAL_PRECISIONS(ASSAY_INSTANTIATE)

}  // namespace assay::native
