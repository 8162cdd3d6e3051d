// syev of small matrices in one launch: Householder reflections to tridiagonal form, and the QL iteration on
// the columns of their product. A group of lanes shares a matrix, and each lane derives every rotation.
#include "kernels/native/device/hermitian.cuh"
#include "kernels/native/device/tile.cuh"
#include "kernels/native/eigen_job.cuh"
#include "kernels/native/jobs.cuh"

namespace assay::native {
namespace {

/// What a group of lanes keeps in shared memory.
template <class E, int Lanes>
struct LaneShared {
  Pack<E> u[Lanes / Pack<E>::size];
  Pack<E> w[Lanes / Pack<E>::size];
  Tile<E, Lanes, Lanes, Lanes> vectors;
  TridiagonalRow<Real<E>> rows[Lanes];  ///< as they were before the sweep
};

/// Lane i has row i of the matrix and of its vectors.
template <class E, int Lanes>
class LaneSolver {
  using R = Real<E>;
  using Row = TridiagonalRow<R>;

 public:
  __device__ explicit LaneSolver(int order)
      : order_(order), own_(team_.lane), shared_(shared_array<LaneShared<E, Lanes>>()[threadIdx.x / Lanes]) {}

  /// Makes the matrix tridiagonal, and the vectors the product of the reflectors that did so.
  __device__ __forceinline__ Scaling<R> reduce(const View<E>& upper) {
    Window window;
#pragma unroll
    for (int j = 0; j < Lanes; ++j) {
      const int col = order_ - Lanes + j;
      window.a[j] = col >= 0 ? EigenJob<E>::element(upper, own_, col) : E{};
      window.q[j] = from_real<E>(col == own_ ? 1 : 0);
    }
    for (const E x : window.a) size_ = larger_size(size_, x);
    size_ = team_.largest(size_);
    const Scaling<R> scaled(size_);
    size_ = scaled(size_);
    for (E& x : window.a) x = scaled(x);
#pragma unroll 1
    for (int col = order_ - 1;; --col) {
      if (own_ == col) row_.d = real_part(window.a[Lanes - 1]);
      shared_.vectors(own_, col) = window.q[Lanes - 1];
      if (col == 0) return scaled;
      clear_column(col, window);
    }
  }

  /// Returns whether the iteration converged.
  __device__ __forceinline__ bool iterate() {
#pragma unroll 1
    for (int sweeps = 0;; ++sweeps) {
      __syncwarp();
      shared_.rows[own_] = row_;
      __syncwarp();
      const bool is_coupled = row_.is_coupled(from_lane(row_.d, own_ + 1, Lanes), size_);
      if (!is_coupled) row_.e = 0;
      const unsigned in_warp = __ballot_sync(all_lanes, is_coupled ? 1 : 0);
      const unsigned coupled = in_warp >> (lane_index() - own_) & all_lanes >> (warp_size - Lanes);
      if (in_warp == 0 || sweeps == tuning::most_ql_sweeps_per_value * order_) return coupled == 0;
      if (coupled != 0) sweep(CoupledRows::of(coupled));
    }
  }

  __device__ __forceinline__ void store(const EigenJob<E>& job, Index matrix, R unit, bool wanted) const {
    int place = 0;
#pragma unroll 4
    for (int i = 0; i < order_; ++i) place += precedes(shared_.rows[i].d, i, row_.d, own_) ? 1 : 0;
    const bool writes = wanted && own_ < order_;
    if (writes) job.w[matrix](place, 0) = row_.d * unit;
    if (!job.want_v) return;
    const View<E> v = job.v[matrix];
#pragma unroll 4
    for (int col = 0; col < order_; ++col) {
      const int target = from_lane(place, col, Lanes);
      if (writes) v(own_, target) = shared_.vectors(own_, col);
    }
  }

 private:
  /// A row of the matrix and of the product of reflectors. Each step moves both a place to the right, so the
  /// column that is cleared next always comes last, and every index is a constant.
  struct Window {
    E a[Lanes];
    E q[Lanes];
  };

  __device__ __forceinline__ void clear_column(int col, Window& window) {
    const E x = window.a[Lanes - 1];
    R squares = own_ < col - 1 ? real_product(x, x) : 0;
    team_.sum(squares);
    const auto reflector = RealReflector<E>::of(from_lane(x, col - 1, Lanes), squares);
    if (own_ == col - 1) row_.e = reflector.beta;
    const E u = reflector.vector(x, own_, col);
    show(shared_.u, col, u);
    E y{};
    E weight{};
    for_each_place(col, [&](int j, E u_j, E) {
      y = multiply_add(window.a[j - 1], u_j, y);
      weight = multiply_add(window.q[j - 1], u_j, weight);
    });
    R form = real_product(u, y);
    team_.sum(form);
    const E w = own_ < col ? reflector.partner(u, y, form) : E{};
    show(shared_.w, col, w);
    weight = -reflector.tau * weight;
    for_each_place(col, [&](int j, E u_j, E w_j) {
      window.a[j] = reflected(window.a[j - 1], u, w, u_j, w_j);
      window.q[j] = multiply_add(weight, conjugate(u_j), window.q[j - 1]);
    });
  }

  /// Shows the group a vector of `length` elements, so that it ends where the window does.
  __device__ __forceinline__ void show(Pack<E>* vector, int length, E element) const {
    __syncwarp();
    reinterpret_cast<E*>(vector)[(own_ - length) & (Lanes - 1)] = element;
    __syncwarp();
  }

  /// Calls `visit(j, u_j, w_j)` from the last place down, for `length` places or a few more.
  template <class Visit>
  __device__ __forceinline__ void for_each_place(int length, const Visit& visit) const {
    constexpr int size = Pack<E>::size;
#pragma unroll
    for (int pack = Lanes / size - 1; pack >= 0; --pack) {
      const int done = Lanes - (pack + 1) * size;
      if (done > 0 && done % tuning::unbranched_columns == 0 && done >= length) return;
      const Pack<E> u = shared_.u[pack];
      const Pack<E> w = shared_.w[pack];
#pragma unroll
      for (int i = size - 1; i >= 0; --i) {
        if (pack * size + i > 0) visit(pack * size + i, u.element[i], w.element[i]);
      }
    }
  }

  /// Each step's operands are loaded a step ahead.
  __device__ __forceinline__ void sweep(CoupledRows block) {
    const Row* const rows = shared_.rows;
    QlSweep<R> sweep(rows[block.first], rows[block.first + 1].d, rows[block.last].d);
    E right = shared_.vectors(own_, block.last);
    E left = shared_.vectors(own_, block.last - 1);
    Row row = rows[block.last - 1];
    const auto step = [&](int i) {
      const Row done = sweep.step(row);
      if (own_ == i) row_ = done;
      sweep.rotate(left, right);
      shared_.vectors(own_, i) = right;
      right = left;
    };
#pragma unroll 1
    for (int i = block.last; i > block.first + 1; --i) {
      const Row next_row = rows[i - 2];
      const E next_left = shared_.vectors(own_, i - 2);
      step(i);
      row = next_row;
      left = next_left;
    }
    step(block.first + 1);
    shared_.vectors(own_, block.first) = right;
    if (own_ == block.first) row_ = sweep.first_row();
  }

  Team team_{{Lanes, Lanes}};
  int order_;
  int own_;
  LaneShared<E, Lanes>& shared_;
  Row row_{};
  R size_ = 0;
};

/// A group past the end of the batch repeats the last matrix, and writes nothing.
template <class E, int Lanes>
__global__ void __launch_bounds__(tuning::independent_warps* warp_size) small_syev_kernel(EigenJob<E> job) {
  const Index matrix = min(Index{group_in_grid<Lanes>()}, job.a.count - 1);
  const bool writes = matrix == group_in_grid<Lanes>();
  LaneSolver<E, Lanes> solver(job.a.rows);
  const Scaling<Real<E>> scaled = solver.reduce(job.a[matrix]);
  const bool converged = solver.iterate();
  solver.store(job, matrix, scaled.unit, writes);
  if (writes && threadIdx.x % Lanes == 0) job.info[matrix] = scaled.finite && converged ? 0 : 1;
}

}  // namespace

template <class E>
void run_small_syev(const EigenJob<E>& job, Stream stream) {
  if constexpr (!is_complex<E>) {
    const bool is_many = job.a.count > tuning::most_tiny_matrices_in_lanes * multiprocessor_count();
    if (job.a.rows <= tuning::tiny_syev_order && is_many) return run_tiny_syev(job, stream);
  }
  with_lanes<small_order<E>>(job.a.rows, [&](auto lanes) {
    launch(small_syev_kernel<E, lanes.value>,
           grid_for<lanes.value>(job.a.count, sizeof(LaneShared<E, lanes.value>)), stream, job);
  });
}

#define ASSAY_INSTANTIATE(E) template void run_small_syev(const EigenJob<E>&, Stream);
ASSAY_FOR_ALL_ELEMENTS(ASSAY_INSTANTIATE)

}  // namespace assay::native
