// Every triangular routine up to order 32 (16 if complex), as one kernel with switches, and one for poti.
//
// A group of N lanes holds a matrix, and a warp 32 / N of them. The triangle lies in shared memory, and each
// lane keeps one row or vector in registers. Every element crosses memory once in each direction however many
// steps there are, and nothing waits for another warp. More than N vectors are shared out over several
// groups.
#include <algorithm>

#include "kernels/native/device/triangle.cuh"
#include "kernels/native/jobs.cuh"

namespace assay::native {
namespace {

constexpr int small_threads = tuning::independent_warps * warp_size;

/// Each lane's x is a column of a Hermitian result, which replaces L.
template <class E, int N>
__device__ __forceinline__ void write_hermitian(Triangle<E, N>& l, const E (&x)[N], int lane) {
  l.write_column(lane, x);
  if constexpr (is_complex<E>) l.tile(lane, lane).im = 0;
}

template <class E, int N>
__device__ __forceinline__ void apply(const SmallJob<E>& job, bool in_place, Triangle<E, N>& l, E (&x)[N],
                                      int lane) {
  if (job.solve) {
    solve(l, x);
    if (in_place) l.write_column(lane, x);
  }
  if (job.solve_adjoint) solve_adjoint(l, x);
  if (job.multiply_adjoint) {
    multiply_adjoint(l, x);
    if (in_place) write_hermitian(l, x, lane);
  }
}

template <class E, int N>
__global__ void __launch_bounds__(small_threads) small_kernel(SmallJob<E> job, int groups_per_matrix) {
  using Vectors = VectorTile<E, N, N>;
  const int group = group_in_grid<N>();
  const int matrix = groups_per_matrix == 1 ? group : group / groups_per_matrix;
  const int lane = lane_index() % N;
  const bool exists = matrix < job.l.views.count;  // a group without a matrix still joins the shuffles
  const bool in_place = job.vectors.count == 0;
  Triangle<E, N>& l = shared_array<Triangle<E, N>>()[threadIdx.x / N];
  Vectors& tile = shared_array<Vectors>(small_threads / N * sizeof(l))[threadIdx.x / N];

  const View<E> a = exists ? job.l.views[matrix] : View<E>{};
  View<E> vectors{};
  if (exists && !in_place) vectors = job.vectors[matrix].from((group - matrix * groups_per_matrix) * N, 0);
  start_load<N>(l.tile, a, Part::lower(job.l.unit), lane);
  if (!in_place) start_load<N>(tile, vectors, Part::all(), lane);
  finish_copies();

  E x[N];
  int info = 0;
  if (job.factor) {
    read_row(l.tile, lane, x);
    info = factor<N>(x, l, a.rows, lane);
  } else {
    info = l.template prepare<N>(a.rows, job.l.unit, lane);
  }
  if (job.info != nullptr && exists && lane == 0) job.info[matrix] = info;

  if (job.solve || job.multiply_adjoint) {
    if (!in_place) {
      read_row(tile, lane, x);
#pragma unroll
      for (E& element : x) element = conjugate_if(job.l.conjugated, job.alpha * element);
      if (job.solve && !job.solve_adjoint) l.lift_subnormal_rows(lane, x);
    } else if (job.solve) {
      set_unit_vector(x, lane);
    } else {
      l.column(lane, 0, [&](int row, E element) { x[row] = element; });
    }
    apply(job, in_place, l, x, lane);
    if (!in_place) {
      conjugate_if(job.l.conjugated, x);
      write_row(tile, lane, x);
      store<N>(tile, vectors, Part::all(), lane);
    }
  }
  if (in_place || job.factor) store<N>(l.tile, a, Part::lower(job.l.unit), lane);
}

/// poti is bound by its reads of shared memory, of which invert_factor() saves a third, and gram() another.
template <class E, class Sum, int N>
__global__ void __launch_bounds__(small_threads) hermitian_inverse_kernel(Views<E> matrices, int* infos) {
  const int matrix = group_in_grid<N>();
  const int lane = lane_index() % N;
  const bool exists = matrix < matrices.count;
  Triangle<E, N>& l = shared_array<Triangle<E, N>>()[threadIdx.x / N];
  const View<E> a = exists ? matrices[matrix] : View<E>{};
  start_load<N>(l.tile, a, Part::lower(), lane);
  finish_copies();

  E x[N];
  read_row(l.tile, lane, x);
  const int info = invert_factor(x, l, a.rows, lane);
  if (infos != nullptr && exists && lane == 0) infos[matrix] = info;
  l.write_column(lane, x);
  if constexpr (ASSAY_FP64_TENSOR_CORES != 0 && std::is_same_v<Sum, double> && N == warp_size) {
    gram(l, lane);
  } else {
    // The branch keeps the compiler from mixing this with the next step, which takes 80% more registers.
    if (matrices.rows > 0) multiply_adjoint(l, x);
    write_hermitian(l, x, lane);
  }
  store<N>(l.tile, a, Part::lower(), lane);
}

}  // namespace

template <class E>
void run_small(const SmallJob<E>& job, Stream stream) {
  with_lanes<small_order<E>>(job.l.views.rows, [&](auto lanes) {
    constexpr int n = decltype(lanes)::value;
    const Index groups_per_matrix = std::max<Index>(1, ceil_div(job.vectors.rows, n));
    const std::size_t bytes =
        sizeof(Triangle<E, n>) + (job.vectors.count == 0 ? 0 : sizeof(VectorTile<E, n, n>));
    launch(small_kernel<E, n>, grid_for<n>(job.l.views.count * groups_per_matrix, bytes), stream, job,
           narrow(groups_per_matrix));
  });
}

template <class E>
void run_small_hermitian_inverse(const Views<E>& a, int* info, Stream stream) {
  with_lanes<small_order<E>>(a.rows, [&](auto lanes) {
    with_sums<E>([&](auto sum) {
      constexpr int n = decltype(lanes)::value;
      using Sum = std::conditional_t<n == warp_size, decltype(sum), Real<E>>;  // only gram() has a choice
      launch(hermitian_inverse_kernel<E, Sum, n>, grid_for<n>(a.count, sizeof(Triangle<E, n>)), stream, a,
             info);
    });
  });
}

#define ASSAY_INSTANTIATE(E)                           \
  template void run_small(const SmallJob<E>&, Stream); \
  template void run_small_hermitian_inverse(const Views<E>&, int*, Stream);
ASSAY_FOR_ALL_ELEMENTS(ASSAY_INSTANTIATE)

}  // namespace assay::native
