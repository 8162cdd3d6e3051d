// Adaptive randomised approximation, with a block per matrix.
//
// The block draws 32 Gaussian vectors, multiplies M by them on the tensor cores, and orthogonalises the
// samples against Q one at a time, twice. Q is read back through L1. Nothing depends on timing, so a seed
// fixes every bit.
#include <curand_kernel.h>

#include "kernels/api/validate.hpp"
#include "kernels/native/device/product.cuh"
#include "kernels/native/device/team.cuh"
#include "kernels/native/native.hpp"

namespace assay::native {
namespace {

constexpr int samples = AraArgs<float>::block_size;

template <class R>
__device__ View<R> view_of(Matrix<const R> matrix, int rows, int cols) {
  return {const_cast<R*>(matrix.data), 1, static_cast<int>(matrix.ld), rows, cols};
}

/// c = a b^T, with the tiles dealt to the block's warps.
template <class Sum, class R>
__device__ __forceinline__ void multiply(const View<R>& a, const View<R>& b, const Matrix<R>& c) {
  constexpr int tile = 16;
  using Product = WarpProduct<R, Sum, tile, tile, tile>;
  const int row_tiles = (a.rows + tile - 1) / tile;
  for (int index = warp_index(); index < row_tiles * ((b.rows + tile - 1) / tile);
       index += warps_in_block()) {
    const int top = index % row_tiles * tile;
    const int left = index / row_tiles * tile;
    Product product;
    product.accumulate(Factor<R>{a.from(top, 0)}, Factor<R>{b.from(left, 0)}, 0, a.cols);
#pragma unroll
    for (int i = 0; i < Product::per_lane; ++i) {
      const int row = top + Product::lane_row() + Product::row(i);
      const int col = left + Product::lane_col() + Product::col(i);
      if (row < a.rows && col < b.rows) c(row, col) = product[i];
    }
  }
  __syncthreads();
}

/// Four numbers per counter of the Philox generator, so that they do not depend on the block's size.
template <class R>
__device__ void draw_gaussians(R* omega, int count, std::uint64_t seed, unsigned round) {
  for (unsigned i = threadIdx.x; 4 * i < static_cast<unsigned>(count); i += blockDim.x) {
    curandStatePhilox4_32_10_t state;
    curand_init(seed, std::uint64_t{blockIdx.x} << 32 | i, std::uint64_t{4} * round, &state);
    const float4 normal = curand_normal4(&state);
    R* const four = omega + std::size_t{4} * i;
    four[0] = normal.x;
    four[1] = normal.y;
    four[2] = normal.z;
    four[3] = normal.w;
  }
  __syncthreads();
}

/// y -= Q Q^T y. A warp takes a column for the products, and a group of lanes a row for the update.
template <class R>
__device__ __forceinline__ void project_out(const Team& team, const View<R>& q, R* y, R* weights) {
  const Team warps({team.threads, warp_size});
  for (int col = warps.group; col < q.cols; col += warps.groups) {
    R product = 0;
#pragma unroll 4
    for (int row = warps.lane; row < q.rows; row += warp_size) product += q(row, col) * y[row];
    warps.sum(product);
    if (warps.lane == 0) weights[col] = product;
  }
  __syncthreads();
  for (int row = team.group; row - team.group < q.rows; row += team.groups) {
    R sum = 0;
#pragma unroll 4
    for (int col = team.lane; col < (row < q.rows ? q.cols : 0); col += team.lanes)
      sum += q(row, col) * weights[col];
    team.sum(sum);
    if (row < q.rows && team.lane == 0) y[row] -= sum;
  }
  __syncthreads();
}

/// Q, and the shared memory with which the block extends it.
template <class R>
class Basis {
 public:
  __device__ Basis(const Team& team, const View<R>& q) : team_(team), q_(q) {}

  [[nodiscard]] __device__ const View<R>& q() const { return q_; }
  __device__ void clear() { q_.cols = 0; }

  /// The factor that brings the elements of `vectors` to about 1, for extend().
  [[nodiscard]] __device__ R scale_for(const View<R>& vectors) const {
    R size = 0;
    team_.for_each(vectors.rows, vectors.cols,
                   [&](int row, int col) { size = fmax(size, fabs(vectors(row, col))); });
    return 1 / binade(largest_in_block(size, scratch_));
  }

  /// Adds the part of `vector` that Q lacks, if it is longer than `threshold`. Projecting twice is enough,
  /// unless the second pass still takes much away: then what was left was rounding error.
  __device__ __forceinline__ bool extend(const R* vector, R scale, R threshold) {
    for (int row = team_.thread; row < q_.rows; row += team_.threads) y_[row] = vector[row] * scale;
    __syncthreads();
    R norm = 0;
#pragma unroll 1
    for (int pass = 0; pass < 2; ++pass) {
      project_out(team_, q_, y_, y_ + q_.rows);
      R squares = 0;
      for (int row = team_.thread; row < q_.rows; row += team_.threads) squares += y_[row] * y_[row];
      const R before = norm;
      norm = sqrt(sum_in_block(squares, scratch_));
      if (!(norm > fmax(threshold * scale, unit_roundoff<R> * unit_roundoff<R>) && 2 * norm > before))
        return false;
    }
    for (int row = team_.thread; row < q_.rows; row += team_.threads) q_(row, q_.cols) = y_[row] / norm;
    ++q_.cols;
    return true;
  }

 private:
  Team team_;
  View<R> q_;
  R* scratch_ = shared_array<R>();
  R* y_ = scratch_ + warp_size;
};

/// Whether any element is a NaN or infinite. All threads get the same answer.
template <class R>
__device__ bool any_not_finite(const R* values, int count) {
  bool found = false;
  for (int i = static_cast<int>(threadIdx.x); i < count; i += static_cast<int>(blockDim.x))
    found = found || values[i] - values[i] != 0;
  return __syncthreads_or(found ? 1 : 0) != 0;
}

/// See AraArgs.
template <class R>
__device__ void report_not_finite(const AraArgs<R>& args, int rows, int cols) {
  for (int i = static_cast<int>(threadIdx.x); i < max(rows, cols); i += static_cast<int>(blockDim.x)) {
    if (i < rows) args.q[blockIdx.x](i, 0) = NAN;
    if (i < cols) args.b[blockIdx.x](i, 0) = NAN;
  }
  if (threadIdx.x == 0) args.ranks[blockIdx.x] = 1;
}

template <class R, class Sum>
__global__ void __launch_bounds__(tuning::ara_threads) ara_kernel(AraArgs<R> args, R* workspace) {
  const int rows = args.rows[blockIdx.x];
  const int cols = args.cols[blockIdx.x];
  const View<R> m = view_of(args.m[blockIdx.x], rows, cols);
  Basis<R> basis(Team({static_cast<int>(blockDim.x), tuning::ara_lanes_per_row}),
                 view_of<R>(args.q[blockIdx.x], rows, 0));
  const int most = min(static_cast<int>(args.q.cols), min(rows, cols));
  R* const omega = workspace + blockIdx.x * (args.m.rows + args.m.cols) * samples;
  const Matrix<R> sampled{omega + args.m.cols * samples, rows, samples, rows};

  int negligible = 0;
  const auto done = [&] { return basis.q().cols == most || negligible == AraArgs<R>::negligible_to_stop; };
  for (unsigned round = 0; !done(); ++round) {
    draw_gaussians(omega, cols * samples, args.seed, round);
    multiply<Sum>(m, View<R>{omega, cols, 1, samples, cols}, sampled);
    if (round == 0 && any_not_finite(sampled.data, rows)) return report_not_finite(args, rows, cols);
    const R scale = basis.scale_for(view_of<R>(sampled, rows, samples));
    for (int sample = 0; sample < samples && !done(); ++sample) {
      negligible = basis.extend(&sampled(0, sample), scale, args.tolerance) ? 0 : negligible + 1;
    }
  }
  if (basis.q().cols == cols && cols < rows) {  // see AraArgs
    basis.clear();
    const R scale = basis.scale_for(m);
    for (int col = 0; col < cols; ++col) basis.extend(&m(0, col), scale, 0);
  }
  __syncthreads();
  multiply<Sum>(m.transposed(), basis.q().transposed(), args.b[blockIdx.x]);
  if (threadIdx.x == 0) args.ranks[blockIdx.x] = basis.q().cols;
}

}  // namespace

template <class T>
Index ara_workspace(const AraArgs<T>& args) {
  validate(args);
  require_at_most(args.m, tuning::largest_ara);
  return args.m.count * (args.m.rows + args.m.cols) * samples;
}

template <class T>
void ara(const AraArgs<T>& args, T* workspace, Stream stream) {
  detail::require_array(workspace, ara_workspace(args), "the workspace");
  narrow(std::max(args.m.ld, args.q.ld));
  const auto shared_bytes = static_cast<std::size_t>(warp_size + 2 * args.m.rows) * sizeof(T);
  with_sums<T>([&](auto sum) {
    launch(ara_kernel<T, decltype(sum)>, {args.m.count, tuning::ara_threads, shared_bytes}, stream, args,
           workspace);
  });
}

#define ASSAY_INSTANTIATE(T)                       \
  template Index ara_workspace(const AraArgs<T>&); \
  template void ara(const AraArgs<T>&, T*, Stream);
ASSAY_FOR_REAL_PRECISIONS(ASSAY_INSTANTIATE)

}  // namespace assay::native
