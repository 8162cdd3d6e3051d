// The Hermitian eigenvalue problem in three launches: a reduction to real tridiagonal form, divide and
// conquer on that, and the back-transformation of its vectors. small_syev.cu takes the small orders in one.
#include <algorithm>
#include <bit>

#include "kernels/native/device/hermitian.cuh"
#include "kernels/native/eigen_job.cuh"
#include "kernels/native/jobs.cuh"
#include "kernels/native/native.hpp"

namespace assay::native {
namespace {

/// A lane's share of a few eigenvectors, whose rows are dealt out to a group of lanes in turn.
template <class E>
struct VectorShare {
  static constexpr int rows = tuning::reflected_rows;
  static constexpr int cols = tuning::reflected_columns<E>;
  static constexpr int size = Pack<E>::size;

  int lanes;
  E x[rows][cols];

  /// Applies a reflector that is 0 beyond each lane's first Rows rows. `u` points to this lane's first Pack.
  template <int Rows>
  __device__ __forceinline__ void reflect(const Pack<E>* u, E tau) {
    Pack<E> packs[Rows / size];
#pragma unroll
    for (int i = 0; i < Rows / size; ++i) packs[i] = u[i * Index{lanes}];
    E sums[cols] = {};
#pragma unroll
    for (int i = 0; i < Rows * cols; ++i) {
      const E element = packs[i / cols / size].element[i / cols % size];
      sums[i % cols] = multiply_add(conjugate(element), x[i / cols][i % cols], sums[i % cols]);
    }
#pragma unroll 1
    for (int distance = lanes / 2; distance > 0; distance /= 2) {
      for (E& sum : sums) sum = sum + from_other_lane(sum, distance);
    }
    for (E& sum : sums) sum = -tau * sum;
#pragma unroll
    for (int i = 0; i < Rows * cols; ++i) {
      E& target = x[i / cols][i % cols];
      target = multiply_add(packs[i / cols / size].element[i / cols % size], sums[i % cols], target);
    }
  }
};

/// Applies the reflectors to the vectors of the tridiagonal matrix, which stay in registers. They pass
/// through shared memory `staged` at a time.
template <class E>
__global__ void __launch_bounds__(tuning::most_reflecting_threads, 2)
    back_kernel(Views<E> v, EigenWorkspace<E> workspace, int lanes, int staged, int blocks_per_matrix) {
  using Share = VectorShare<E>;
  const Index matrix = blockIdx.x / blocks_per_matrix;
  const int order = v.rows;
  const int shift = __ffs(lanes) - 1;
  const auto thread = static_cast<int>(blockIdx.x % blocks_per_matrix * blockDim.x + threadIdx.x);
  const int lane = thread & (lanes - 1);
  const int first_col = (thread >> shift) * Share::cols;
  Share share{lanes, {}};
  const auto for_each = [&](const auto& view, const auto& visit) {
#pragma unroll
    for (int j = 0; j < Share::cols; ++j) {
      auto* const column = &view(lane, first_col + j);
      const int rows = first_col + j < order ? order - lane : 0;
#pragma unroll
      for (int i = 0; i < Share::rows; ++i) {
        auto* const element = advance(column, i, lanes * view.row_stride);
        if (i * lanes < rows) visit(share.x[i][j], element);
      }
    }
  };
  for_each(workspace.tridiagonals.square(matrix, 0), [](E& x, const Real<E>* z) { x = from_real<E>(*z); });

  const int pitch = Share::rows * lanes;
  E* const vectors = shared_array<E>();
  E* const taus = vectors + staged * pitch;
#pragma unroll 1
  for (int first = 1; first < order; first += staged) {
    const int count = min(staged, order - first);
    __syncthreads();
#pragma unroll 1
    for (int k = warp_index(); k < count; k += warps_in_block()) {
      const E* const reflector = workspace.reflector(matrix, first + k);
#pragma unroll 1
      for (int row = lane_index(); row < pitch; row += warp_size) {
        const int i = row >> shift;
        const int place = (i / Share::size * lanes + (row & (lanes - 1))) * Share::size + i % Share::size;
        start_copy(vectors + k * pitch + place, reflector + row, row < first + k);
      }
      if (lane_index() == 0) start_copy(taus + k, reflector + first + k, true);
    }
    finish_copies();
    __syncthreads();
#pragma unroll 1
    for (int k = 0; k < count; ++k) {
      constexpr int quarter = Share::rows / 4;
      const Pack<E>* const u = reinterpret_cast<const Pack<E>*>(vectors + k * pitch) + lane;
      const int last = (first + k - 1) >> shift;
      if (last < quarter) {
        share.template reflect<quarter>(u, taus[k]);
      } else if (last < 2 * quarter) {
        share.template reflect<2 * quarter>(u, taus[k]);
      } else if (last < 3 * quarter) {
        share.template reflect<3 * quarter>(u, taus[k]);
      } else {
        share.template reflect<4 * quarter>(u, taus[k]);
      }
    }
  }
  for_each(v[matrix], [](E x, E* out) { *out = x; });
}

template <class E>
void run_back_transformation(const Views<E>& v, const EigenWorkspace<E>& workspace, Stream stream) {
  using Share = VectorShare<E>;
  const auto lanes = static_cast<int>(std::bit_ceil(static_cast<unsigned>(ceil_div(v.rows, Share::rows))));
  const Index all_warps = ceil_div(ceil_div(v.cols, Share::cols) * lanes, warp_size);
  const Index blocks = ceil_div(all_warps * warp_size, tuning::most_reflecting_threads);
  const int threads = narrow(ceil_div(all_warps, blocks)) * warp_size;
  const int bytes_each = Share::rows * lanes * static_cast<int>(sizeof(E));
  const int staged =
      std::max(1, tuning::staged_reflector_bytes / tuning::most_reflecting_threads * threads / bytes_each);
  launch(back_kernel<E>,
         {v.count * blocks, threads, static_cast<std::size_t>(staged) * (bytes_each + sizeof(E))}, stream, v,
         workspace, lanes, staged, narrow(blocks));
}

}  // namespace

template <class T>
Index syev_workspace(const SyevArgs<T>& args) {
  validate(args);
  require_at_most(args.a, tuning::largest_syev);
  if (args.a.rows <= tuning::most_syev_in_lanes<T> || args.a.empty()) return 0;
  return EigenWorkspace<Element<T>>(narrow(args.a.rows), nullptr).elements(args.a.count);
}

template <class T>
void syev(const SyevArgs<T>& args, T* workspace, Stream stream) {
  using E = Element<T>;
  E* const memory = checked_workspace(workspace, syev_workspace(args));
  if (args.a.count == 0) return;
  if (args.a.rows == 0) {
    ASSAY_CHECK(cudaMemsetAsync(args.info, 0, static_cast<std::size_t>(args.a.count) * sizeof(int), stream));
    return;
  }
  // With its rows and columns reversed, a lower triangle is an upper one, and the vectors' rows are reversed.
  const bool lower = args.uplo == Uplo::lower;
  const EigenJob<E> job{views_of(args.a).reversed_if(lower), views_of(args.w),
                        args.want_v ? views_of(args.v).rows_reversed_if(lower) : Views<E>{}, args.want_v,
                        args.info};
  if (memory == nullptr) return run_small_syev(job, stream);
  const EigenWorkspace<E> parts(job.a.rows, memory);
  run_reduction(job, parts, stream);
  run_divide_and_conquer(parts.tridiagonals, job.w, job.want_v, job.info, stream);
  if (job.want_v) run_back_transformation(job.v, parts, stream);
}

#define ASSAY_INSTANTIATE(T)                         \
  template Index syev_workspace(const SyevArgs<T>&); \
  template void syev(const SyevArgs<T>&, T*, Stream);
ASSAY_FOR_ALL_PRECISIONS(ASSAY_INSTANTIATE)

}  // namespace assay::native
