// LU up to order 32, and solves with its factors, in the registers of a group of N lanes.
#include "kernels/native/device/pivot.cuh"
#include "kernels/native/device/triangle.cuh"
#include "kernels/native/lu.cuh"

namespace assay::native {
namespace {

constexpr int small_lu_threads = tuning::independent_warps * warp_size;

/// A lane holds a row. Rows are not exchanged: each notes its place, and is stored there at the end.
template <class E, int N>
__global__ void __launch_bounds__(small_lu_threads) small_lu_kernel(LuJob<E> job) {
  const int matrix = group_in_grid<N>();
  const int lane = lane_index() % N;
  const int order = job.a.rows;
  const bool exists = matrix < job.a.count;  // a group without a matrix still takes part in the shuffles
  const int own_cols = exists && lane < order ? order : 0;
  E* const first_col = exists ? job.a[matrix].data : nullptr;
  E row[N];
#pragma unroll
  for (int col = 0; col < N; ++col)
    row[col] = col < own_cols ? *advance(first_col + lane, col, job.a.col_stride) : E{};

  int place = lane < order ? lane : -1;
  int exchanged_with = 0;
  bool singular = false;
#pragma unroll
  for (int k = 0; k < N; ++k) {
    if (k == order) break;
    const Claim<E> claim = place >= k ? claim_of(row[k]) : 0;
    const int chosen = first_vote<N>(k == N - 1 ? claim != 0 : is_largest<N>(claim)) - 1;
    const E pivot = from_lane(row[k], chosen, N);
    const int other = from_lane(place, chosen, N);
    place = after_exchange(place, k, other);
    if (lane == k) {
      exchanged_with = other;
      singular = is_zero(pivot);
    }
    const auto divisor = Divisor<E>::of_largest(pivot);
    if (place > k) row[k] = divisor.divide(row[k]);
    const E multiplier = place > k ? -row[k] : E{};
#pragma unroll
    for (int col = k + 1; col < N; ++col)
      row[col] = multiply_add(multiplier, from_lane(row[col], chosen, N), row[col]);
  }

#pragma unroll
  for (int col = 0; col < N; ++col) {
    if (col < own_cols) *advance(first_col + place, col, job.a.col_stride) = row[col];
  }
  const int status = first_vote<N>(singular);
  if (own_cols > 0) job.pivots[matrix].data[lane] = exchanged_with + 1;
  if (exists && lane == 0) job.info[matrix] = status;
}

/// Row `lane` of P A is this row of A.
template <int N>
__device__ __forceinline__ int source_row(const Views<int>& pivots, int matrix, bool has_row) {
  const int lane = lane_index() % N;
  const int other = has_row ? pivot_row(pivots[matrix].data[lane], pivots.rows) : lane;
  int source = lane;
#pragma unroll
  for (int k = N - 1; k >= 0; --k) source = after_exchange(source, k, from_lane(other, k, N));
  return source;
}

/// A group takes one vector, and a lane one element of it and that row of the factors.
template <class E, int N>
__global__ void __launch_bounds__(small_lu_threads) small_lu_vector_kernel(LuSolveJob<E> job) {
  const int group = group_in_grid<N>();
  const int matrix = group / job.vectors.cols;
  const int lane = lane_index() % N;
  const bool has_row = matrix < job.factors.count && lane < job.factors.rows;
  const int own_cols = has_row ? job.factors.rows : 0;
  E* const first = has_row ? &job.factors[matrix](lane, 0) : nullptr;
  E* const vector = has_row ? &job.vectors[matrix](0, group % job.vectors.cols) : nullptr;
  E row[N];
#pragma unroll
  for (int col = 0; col < N; ++col)
    row[col] = col < own_cols ? *advance(first, col, job.factors.col_stride) : E{};
  const E diagonal = has_row ? first[Index{lane} * job.factors.col_stride] : from_real<E>(1);
  E x = has_row ? conjugate_if(job.conjugated, vector[lane]) : E{};
  const int source = source_row<N>(job.pivots, matrix, has_row);
  if (!job.transposed) x = from_lane(x, source, N);

  const auto divisor = Divisor<E>::of(diagonal);
#pragma unroll
  for (const bool upper : {false, true}) {
    const auto own = upper == job.transposed ? Divisor<E>{from_real<E>(1), 1} : divisor;
#pragma unroll
    for (int step = 0; step < N - 1; ++step) {
      const int k = upper ? N - 1 - step : step;
      const E finished = from_lane(own.divide(x), k, N);
      if (upper ? lane < k : lane > k) x = multiply_add(-row[k], finished, x);
    }
    x = own.divide(x);
  }
  if (has_row) vector[job.transposed ? source : lane] = conjugate_if(job.conjugated, x);
}

template <class E, int N>
struct SmallFactors {
  TriangleTile<E, N> tile;
  Divisor<E> diagonal[N];
  alignas(16) int sources[N];  ///< row k of P A is this row of A

  /// x = T^-1 x, for the lower or the upper triangle T.
  template <bool Upper>
  __device__ __forceinline__ void substitute(bool unit, E (&x)[N]) const {
    constexpr int size = Pack<E>::size;
#pragma unroll
    for (int step = 0; step < N; ++step) {
      const int k = Upper ? N - 1 - step : step;
      if (!unit) x[k] = diagonal[k].divide(x[k]);
#pragma unroll
      for (int first = 0; first < N; first += size) {
        if (Upper ? first >= k : first + size <= k + 1) continue;
        const Pack<E> pack = *reinterpret_cast<const Pack<E>*>(&tile(first, k));
#pragma unroll
        for (int i = first; i < first + size; ++i) {
          if (Upper ? i < k : i > k) x[i] = multiply_add(-x[k], pack.element[i - first], x[i]);
        }
      }
    }
  }
};

/// A group takes up to N vectors of one matrix, and a lane one of them.
template <class E, int N>
__global__ void __launch_bounds__(small_lu_threads)
    small_lu_solve_kernel(LuSolveJob<E> job, int groups_per_matrix) {
  const int group = group_in_grid<N>();
  const int matrix = groups_per_matrix == 1 ? group : group / groups_per_matrix;
  const int lane = lane_index() % N;
  const int order = job.factors.rows;
  const bool exists = matrix < job.factors.count;
  const bool inverts = job.info != nullptr;
  auto& factors = shared_array<SmallFactors<E, N>>()[threadIdx.x / N];
  auto& tile = shared_array<VectorTile<E, N, N>>(small_lu_threads / N * sizeof(factors))[threadIdx.x / N];
  const View<E> vectors =
      exists ? job.vectors[matrix].from(0, (group - matrix * groups_per_matrix) * N).transposed() : View<E>{};

  start_load<N>(factors.tile, exists ? job.factors[matrix] : View<E>{}, Part::all(), lane);
  if (!inverts) start_load<N>(tile, vectors, Part::all(), lane);
  const bool has_row = exists && lane < order;
  factors.sources[lane] = source_row<N>(job.pivots, matrix, has_row);
  finish_copies();
  const E diagonal = has_row ? factors.tile(lane, lane) : from_real<E>(1);
  factors.diagonal[lane] = Divisor<E>::of(diagonal);
  const int status = first_vote<N>(is_zero(diagonal));
  if (inverts && exists && lane == 0) job.info[matrix] = status;
  __syncwarp();

  E x[N];
#pragma unroll
  for (int k = 0; k < N; ++k) {
    const int row = job.transposed ? k : factors.sources[k];
    x[k] = inverts ? from_real<E>(row == lane ? 1 : 0) : conjugate_if(job.conjugated, tile(lane, row));
  }
  factors.template substitute<false>(!job.transposed, x);
  factors.template substitute<true>(job.transposed, x);
#pragma unroll
  for (int k = 0; k < N; ++k)
    tile(lane, job.transposed ? factors.sources[k] : k) = conjugate_if(job.conjugated, x[k]);
  store<N>(tile, vectors, Part::all(), lane);
}

}  // namespace

template <class E>
void run_small_lu(const LuJob<E>& job, Stream stream) {
  with_lanes<small_order<E>>(job.a.rows, [&](auto lanes) {
    constexpr int n = decltype(lanes)::value;
    launch(small_lu_kernel<E, n>, grid_for<n>(job.a.count), stream, job);
  });
}

template <class E>
void run_small_lu_solve(const LuSolveJob<E>& job, Stream stream) {
  with_lanes<small_order<E>>(job.factors.rows, [&](auto lanes) {
    constexpr int n = decltype(lanes)::value;
    if (job.info == nullptr && job.vectors.cols <= tuning::most_vectors_by_vector)
      return launch(small_lu_vector_kernel<E, n>, grid_for<n>(job.factors.count * job.vectors.cols), stream,
                    job);
    const Index groups = std::max<Index>(1, ceil_div(job.vectors.cols, n));
    const Grid grid =
        grid_for<n>(job.factors.count * groups, sizeof(SmallFactors<E, n>) + sizeof(VectorTile<E, n, n>));
    launch(small_lu_solve_kernel<E, n>, grid, stream, job, narrow(groups));
  });
}

#define ASSAY_INSTANTIATE(E)                           \
  template void run_small_lu(const LuJob<E>&, Stream); \
  template void run_small_lu_solve(const LuSolveJob<E>&, Stream);
ASSAY_FOR_ALL_ELEMENTS(ASSAY_INSTANTIATE)

}  // namespace assay::native
