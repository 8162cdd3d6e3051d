// syev of small matrices in one launch: Householder reflections to tridiagonal form, their product, and the
// QL iteration on that product's columns.
//
// A group of lanes shares a matrix in shared memory, a row each, and every lane derives each rotation for
// itself. In the smallest real matrices that is most of the work, so there a thread has a matrix in
// registers.
#include <algorithm>
#include <bit>

#include "kernels/native/device/hermitian.cuh"
#include "kernels/native/eigen_job.cuh"
#include "kernels/native/jobs.cuh"

namespace assay::native {
namespace {

/// The first run of coupled rows, from a mask whose bit i couples the rows i and i + 1.
struct CoupledRows {
  int first;
  int last;

  __device__ static CoupledRows of(unsigned mask) {
    const int first = __ffs(static_cast<int>(mask)) - 1;
    return {first, __ffs(static_cast<int>(~mask & (~0U << first))) - 1};
  }
};

template <class E>
class LaneSolver {
  using R = Real<E>;
  using Row = TridiagonalRow<R>;

 public:
  /// The padding starts the matrices of a warp in different banks.
  ASSAY_HOST_DEVICE static std::size_t bytes(int lanes) {
    return static_cast<std::size_t>(lanes) * ((lanes + 3) * sizeof(E) + 2 * sizeof(Row));
  }

  __device__ LaneSolver(int order, int lanes)
      : team_({lanes, lanes}),
        order_(order),
        own_(team_.lane),
        pitch_(lanes + 1),
        rows_(shared_array<Row>(threadIdx.x / lanes * bytes(lanes)) + lanes),
        w_(reinterpret_cast<E*>(rows_ + lanes)),
        a_(w_ + 2 * lanes) {}

  __device__ __forceinline__ Scaling<R> load(const View<E>& a) {
#pragma unroll 4
    for (int col = 0; col < order_; ++col) start_copy(&at(own_, col), &a(own_, col), own_ <= col);
    finish_copies();
    const View<E> upper{a_, 1, pitch_, order_, order_};
    R size = 0;
#pragma unroll 4
    for (int col = 0; col < order_; ++col) {
      const E x = EigenJob<E>::element(upper, own_, col);
      size = larger_size(size, x);
      if (col <= own_) at(own_, col) = x;
    }
    size = team_.largest(size);
    __syncwarp();
    const Scaling<R> scaled(size);
#pragma unroll 4
    for (int col = 0; col < order_; ++col) at(own_, col) = scaled(at(own_, col));
    size_ = scaled(size);
    return scaled;
  }

  /// Leaves each reflector in the column that it cleared, and its tau in that column's lane.
  __device__ __forceinline__ void reduce() {
#pragma unroll 1
    for (int col = order_ - 1; col > 0; --col) {
      const E x = at(own_, col);
      R squares = own_ < col - 1 ? real_product(x, x) : 0;
      team_.sum(squares);
      const auto reflector = RealReflector<E>::of(from_lane(x, col - 1, team_.lanes), squares);
      const E u = reflector.vector(x, own_, col);
      if (own_ == col) {
        row_.d = real_part(x);
        tau_ = reflector.tau;
      }
      if (own_ == col - 1) row_.e = reflector.beta;
      at(own_, col) = u;
      __syncwarp();
      E y{};
#pragma unroll 4
      for (int j = 0; j < col; ++j) y = multiply_add(at(own_, j), at(j, col), y);
      R form = real_product(u, y);
      team_.sum(form);
      const E w = reflector.partner(u, y, form);
      w_[own_] = w;
      __syncwarp();
      update(
          col, [&](int j) -> E& { return at(own_, j); },
          [&](int j) { return reflected(at(own_, j), u, w, at(j, col), w_[j]); });
    }
    if (own_ == 0) row_.d = real_part(at(0, 0));
  }

  /// Replaces the reflectors with their product. Here a lane has a column.
  __device__ __forceinline__ void multiply_reflectors() {
#pragma unroll 1
    for (int length = 1; length <= order_; ++length) {
      const E tau = from_lane(tau_, length, team_.lanes);
      __syncwarp();
      if (own_ < length)
        at(own_, length - 1) = at(length - 1, own_) = from_real<E>(own_ == length - 1 ? 1 : 0);
      __syncwarp();
      if (own_ >= length || length == order_) continue;
      E sum{};
#pragma unroll 4
      for (int i = 0; i < length; ++i) sum = multiply_add(conjugate(at(i, length)), at(i, own_), sum);
      sum = -tau * sum;
      update(
          length, [&](int i) -> E& { return at(i, own_); },
          [&](int i) { return multiply_add(at(i, length), sum, at(i, own_)); });
    }
  }

  /// Returns whether the iteration converged.
  __device__ __forceinline__ bool iterate(bool want_v) {
    const unsigned group = all_lanes >> (warp_size - team_.lanes);
#pragma unroll 1
    for (int sweeps = 0;; ++sweeps) {
      const bool is_coupled = row_.is_coupled(from_lane(row_.d, own_ + 1, team_.lanes), size_);
      if (!is_coupled) row_.e = 0;
      __syncwarp();
      rows_[own_] = row_;
      __syncwarp();
      const unsigned in_warp = __ballot_sync(all_lanes, is_coupled ? 1 : 0);
      const unsigned coupled = in_warp >> (lane_index() - own_) & group;
      if (in_warp == 0 || sweeps == tuning::most_ql_sweeps_per_value * order_) return coupled == 0;
      if (coupled != 0) sweep(CoupledRows::of(coupled), want_v);
    }
  }

  __device__ __forceinline__ void store(const EigenJob<E>& job, Index matrix, R unit, bool exists) {
    int place = 0;
#pragma unroll 4
    for (int i = 0; i < order_; ++i) place += precedes(rows_[i].d, i, row_.d, own_) ? 1 : 0;
    exists = exists && own_ < order_;
    if (exists) job.w[matrix](place, 0) = row_.d * unit;
    if (!job.want_v) return;
    const View<E> v = job.v[matrix];
#pragma unroll 4
    for (int col = 0; col < order_; ++col) {
      const int target = from_lane(place, col, team_.lanes);
      if (exists) v(own_, target) = at(own_, col);
    }
  }

 private:
  [[nodiscard]] __device__ E& at(int row, int col) const { return a_[row + col * pitch_]; }

  /// `target(i) = value(i)` for i below `count`, with the loads of a few elements ahead of their stores.
  template <class Target, class Value>
  __device__ __forceinline__ static void update(int count, const Target& target, const Value& value) {
    constexpr int ahead = 4;
    int first = 0;
#pragma unroll 1
    for (; first + ahead <= count; first += ahead) {
      E values[ahead];
#pragma unroll
      for (int i = 0; i < ahead; ++i) values[i] = value(first + i);
#pragma unroll
      for (int i = 0; i < ahead; ++i) target(first + i) = values[i];
    }
#pragma unroll 1
    for (; first < count; ++first) target(first) = value(first);
  }

  __device__ __forceinline__ void sweep(CoupledRows block, bool want_v) {
    QlSweep<R> sweep(rows_[block.first], rows_[block.first + 1].d, rows_[block.last].d);
    E right = at(own_, block.last);
    Row next = rows_[block.last - 1];
#pragma unroll 2
    for (int i = block.last; i > block.first; --i) {
      E left = at(own_, i - 1);
      const Row row = next;
      next = rows_[i - 2];
      const Row done = sweep.step(row);
      if (own_ == i) row_ = done;
      sweep.rotate(left, right);
      if (want_v) at(own_, i) = right;
      right = left;
    }
    at(own_, block.first) = right;
    if (own_ == block.first) row_ = sweep.first_row();
  }

  Team team_;
  int order_;
  int own_;
  int pitch_;
  Row* rows_;  ///< as they were before the sweep; the one before the first is read, but not used
  E* w_;
  E* a_;
  Row row_{};
  E tau_{};
  R size_ = 0;
};

template <class E, int Lanes>
__global__ void __launch_bounds__(tuning::independent_warps* warp_size) lanes_kernel(EigenJob<E> job) {
  const bool exists = group_in_grid<Lanes>() < job.a.count;
  const Index matrix = exists ? group_in_grid<Lanes>() : job.a.count - 1;
  LaneSolver<E> solver(job.a.rows, Lanes);
  const Scaling<Real<E>> scaled = solver.load(job.a[matrix]);
  solver.reduce();
  if (job.want_v) solver.multiply_reflectors();
  const bool converged = solver.iterate(job.want_v);
  solver.store(job, matrix, scaled.unit, exists);
  if (exists && threadIdx.x % Lanes == 0) job.info[matrix] = scaled.finite && converged ? 0 : 1;
}

/// The steps of LaneSolver, for one thread. A smaller matrix is padded with zeros, which stay uncoupled.
template <class R>
struct ThreadSolver {
  static constexpr int order = tuning::thread_syev_order;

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

  __device__ __forceinline__ void multiply_reflectors() {
#pragma unroll
    for (int length = 1; length <= order; ++length) {
      below(length, [&](int i) { a[i][length - 1] = a[length - 1][i] = i == length - 1 ? 1 : 0; });
      below(length % order, [&](int j) {
        R sum = 0;
        below(length, [&](int i) { sum += a[i][length % order] * a[i][j]; });
        sum *= taus[length % order];
        below(length, [&](int i) { a[i][j] -= a[i][length % order] * sum; });
      });
    }
  }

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

constexpr int thread_tile_size = tuning::thread_syev_order * tuning::thread_syev_order + 1;

/// A warp moves its 32 matrices through shared memory, so that it reads and writes whole sectors.
template <class R>
__global__ void __launch_bounds__(tuning::independent_warps* warp_size) thread_kernel(EigenJob<R> job) {
  using Solver = ThreadSolver<R>;
  constexpr int most = Solver::order;
  const int order = job.a.rows;
  const Index first = thread_in_grid() - lane_index();
  const auto count = static_cast<int>(min(job.a.count - first, Index{warp_size}));
  R* const tiles = shared_array<R>() + warp_index() * warp_size * thread_tile_size;
  R* const tile = tiles + lane_index() * thread_tile_size;
  // Each group of 8 lanes takes a matrix at a time, and each of its lanes a row.
  const int row = lane_index() % most;
  const auto for_each = [&](const Views<R>& views, const auto& visit) {
#pragma unroll 1
    for (int i = lane_index() / most; i < count && row < order; i += warp_size / most) {
      R* const global = &views[first + i](row, 0);
      Solver::below(order, [&](int col) {
        visit(tiles + i * thread_tile_size + col * most + row, advance(global, col, views.col_stride), col);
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

template <class E>
void run_small_syev(const EigenJob<E>& job, Stream stream) {
  const Index each = ceil_div(job.a.count, multiprocessor_count());
  if constexpr (!is_complex<E>) {
    if (job.a.rows <= tuning::thread_syev_order && each > tuning::most_tiny_matrices_in_lanes)
      return launch(thread_kernel<E>, grid_for<1>(job.a.count, thread_tile_size * sizeof(E)), stream, job);
  }
  const auto run = [&]<int Lanes>(std::integral_constant<int, Lanes>) {
    launch(lanes_kernel<E, Lanes>, grid_for<Lanes>(job.a.count, LaneSolver<E>::bytes(Lanes)), stream, job);
  };
  if (job.a.rows <= warp_size / 2 && each > tuning::most_matrices_in_whole_warps)
    return run(std::integral_constant<int, warp_size / 2>{});
  run(std::integral_constant<int, warp_size>{});
}

#define ASSAY_INSTANTIATE(E) template void run_small_syev(const EigenJob<E>&, Stream);
ASSAY_FOR_ALL_ELEMENTS(ASSAY_INSTANTIATE)

}  // namespace assay::native
