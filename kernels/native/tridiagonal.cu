// Reduces Hermitian matrices to real tridiagonal form with Householder reflections, a block for each matrix.
//
// The steps go from the last column to the first. Each makes one pass over the triangle that is left, in
// which it applies the last reflector and multiplies by the next. The first columns take part in most steps,
// so as many of them as fit stay in shared memory.
#include <algorithm>

#include "kernels/native/device/hermitian.cuh"
#include "kernels/native/eigen_job.cuh"
#include "kernels/native/jobs.cuh"

namespace assay::native {
namespace {

/// The upper triangle in bands of columns, each down to the end of its whole diagonal block. A band is a few
/// strips, in which each row is one Pack.
template <class E>
struct UpperBands {
  static constexpr int width = tuning::band_columns<E>;
  static constexpr int strips = width / Pack<E>::size;

  Pack<E>* shared;
  Pack<E>* global;
  int in_shared;

  ASSAY_HOST_DEVICE static int covering(int cols) { return (cols + width - 1) / width; }
  ASSAY_HOST_DEVICE static int height(int band) { return (band + 1) * width; }
  ASSAY_HOST_DEVICE static int packs_before(int band) { return band * height(band) / 2 * strips; }

  __device__ Pack<E>* operator[](int band) const {
    return (band < in_shared ? shared : global) + packs_before(band);
  }
  __device__ E& operator()(int row, int col) const {
    const int band = col / width;
    return (*this)[band][col % width / Pack<E>::size * height(band) + row].element[col % Pack<E>::size];
  }
};

/// How the reduction uses its block.
struct ReductionShape {
  int rows;     ///< of the vectors in shared memory
  int workers;  ///< the warps that take bands
  int bands_in_shared;
};

/// Returns the warp's sum of element lane / (32 / Count).
template <class E, int Count>
__device__ __forceinline__ E sum_each(E (&values)[Count]) {
#pragma unroll
  for (int distance = warp_size / 2; distance > 0; distance /= 2) {
    const int half = Count * distance / warp_size;
    const bool upper = (lane_index() & distance) != 0;
#pragma unroll
    for (int i = 0; i < Count / 2; ++i) {
      if (i >= half) continue;
      const E kept = upper ? values[i + half] : values[i];
      values[i] = kept + from_other_lane(upper ? values[i] : values[i + half], distance);
    }
    if (half == 0) values[0] = values[0] + from_other_lane(values[0], distance);
  }
  return values[0];
}

/// A block's reduction of a matrix. Thread i looks after element i of each vector.
template <class E>
class Reduction {
  using R = Real<E>;
  static constexpr int width = UpperBands<E>::width;
  static constexpr int most_warps = tuning::largest_syev / warp_size;

 public:
  ASSAY_HOST_DEVICE static int bytes_beside_bands(int rows, int workers) {
    return (4 + workers) * rows * static_cast<int>(sizeof(E)) + 4 * most_warps * static_cast<int>(sizeof(R));
  }

  __device__ Reduction(ReductionShape shape, Pack<E>* global)
      : own_(static_cast<int>(threadIdx.x)),
        shape_(shape),
        bands_{shared_array<Pack<E>>(bytes_beside_bands(shape.rows, shape.workers)), global,
               shape.bands_in_shared},
        scratch_(shared_array<R>()),
        u_(shared_array<E>(bytes_beside_bands(0, 0))),
        w_(u_ + shape.rows),
        next_u_(w_ + shape.rows),
        column_sums_(next_u_ + shape.rows),
        row_sums_(column_sums_ + shape.rows) {}

  __device__ __forceinline__ Scaling<R> load(const View<E>& a) const {
    R size = 0;
    for_each_pack(a.rows, [&](Pack<E>& stored, int row, int col) {
      Pack<E> pack;
#pragma unroll
      for (int i = 0; i < Pack<E>::size; ++i) pack.element[i] = EigenJob<E>::element(a, row, col + i);
      for (const E x : pack.element) size = larger_size(size, x);
      stored = pack;
    });
    const Scaling<R> scaled(largest_in_block(size, scratch_ + 2 * most_warps));
    for_each_pack(a.rows, [&](Pack<E>& stored, int, int) {
      Pack<E> pack = stored;
      for (E& x : pack.element) x = scaled(x);
      stored = pack;
    });
    for (int i = own_; i < (4 + shape_.workers) * shape_.rows; i += static_cast<int>(blockDim.x)) u_[i] = {};
    __syncthreads();
    return scaled;
  }

  /// Clears column `col` above the element next to its diagonal.
  __device__ __forceinline__ void step(int col, R* diagonal, R* off_diagonal, E* kept) const {
    E x{};
    if (own_ <= col) x = reflected(bands_(own_, col), u_[own_], w_[own_], u_[col], w_[col]);
    if (own_ == col) diagonal[col] = real_part(x);
    if (col == 0) return;
    E* const last = reinterpret_cast<E*>(scratch_ + 3 * most_warps);
    if (own_ == col - 1) *last = x;
    const R squares = sum_of_rows(own_ < col - 1 ? real_product(x, x) : 0, col, scratch_);
    RealReflector<E> reflector{};
    if (has_rows(col + 1)) reflector = RealReflector<E>::of(*last, squares);
    const E u = reflector.vector(x, own_, col);
    if (own_ <= col) {
      next_u_[own_] = u;
      kept[own_] = own_ < col ? u : reflector.tau;
    }
    if (own_ == col) off_diagonal[col] = reflector.beta;
    __syncthreads();

    if (warp_index() < shape_.workers) {
#pragma unroll 1
      for (int band = UpperBands<E>::covering(col) - 1 - warp_index(); band >= 0; band -= shape_.workers)
        pass(band);
    }
    __syncthreads();

    E y{};
    if (own_ < col) {
      y = column_sums_[own_];
      const int workers = min(shape_.workers, UpperBands<E>::covering(col) - own_ / width);
#pragma unroll 4
      for (int worker = 0; worker < workers; ++worker) {
        E& share = row_sums_[worker * shape_.rows + own_];
        y = y + share;
        share = {};
      }
    }
    const R form = sum_of_rows(real_product(u, y), col, scratch_ + most_warps);
    if (own_ <= col) {
      u_[own_] = u;
      w_[own_] = reflector.partner(u, y, form);
    }
    __syncthreads();
  }

 private:
  template <class Visit>
  __device__ __forceinline__ void for_each_pack(int order, const Visit& visit) const {
#pragma unroll 1
    for (int band = warp_index(); band < UpperBands<E>::covering(order); band += warps_in_block()) {
      const int height = UpperBands<E>::height(band);
#pragma unroll 1
      for (int row = lane_index(); row < height; row += warp_size) {
#pragma unroll
        for (int strip = 0; strip < UpperBands<E>::strips; ++strip)
          visit(bands_[band][strip * height + row], row, band * width + strip * Pack<E>::size);
      }
    }
  }

  /// Whether this warp looks after any of the first `rows` rows.
  __device__ static bool has_rows(int rows) { return warp_index() * warp_size < rows; }

  /// The sum over the first `rows` threads, with one barrier. Nobody may still be reading `shares`.
  __device__ __forceinline__ static R sum_of_rows(R value, int rows, R* shares) {
    if (has_rows(rows)) {
      Team({warp_size, warp_size}).sum(value);
      if (lane_index() == 0) shares[warp_index()] = value;
    }
    __syncthreads();
    R sum = 0;
#pragma unroll 2
    for (int warp = 0; warp * warp_size < rows; ++warp) sum += shares[warp];
    return sum;
  }

  /// A warp applies the last reflector to a band. It multiplies the band by the next reflector, and also the
  /// band's mirror image below the diagonal.
  __device__ __forceinline__ void pass(int band) const {
    constexpr int size = Pack<E>::size;
    constexpr int strips = UpperBands<E>::strips;
    const int first = band * width;
    const int height = UpperBands<E>::height(band);
    const auto in_band = [&](const E* vector, Pack<E>(&packs)[strips]) {
#pragma unroll
      for (int i = 0; i < strips; ++i) packs[i] = reinterpret_cast<const Pack<E>*>(vector + first)[i];
    };
    Pack<E> u[strips];
    Pack<E> w[strips];
    Pack<E> next_u[strips];
    in_band(u_, u);
    in_band(w_, w);
    in_band(next_u_, next_u);
    E sums[width] = {};
    Pack<E>* const stored = bands_[band];
    E* const row_sums = row_sums_ + warp_index() * shape_.rows;
#pragma unroll 1
    for (int row = lane_index(); row < height; row += warp_size) {
      Pack<E> packs[strips];
#pragma unroll
      for (int i = 0; i < strips; ++i) packs[i] = stored[i * height + row];
      const E row_u = u_[row];
      const E row_w = w_[row];
      const E mirrored = row < first ? next_u_[row] : E{};
      E sum = row_sums[row];
#pragma unroll
      for (int j = 0; j < width; ++j) {
        E& a = packs[j / size].element[j % size];
        a = reflected(a, row_u, row_w, u[j / size].element[j % size], w[j / size].element[j % size]);
        sum = multiply_add(a, next_u[j / size].element[j % size], sum);
        sums[j] = multiply_add(conjugate(a), mirrored, sums[j]);
      }
      row_sums[row] = sum;
#pragma unroll
      for (int i = 0; i < strips; ++i) stored[i * height + row] = packs[i];
    }
    const E sum = sum_each(sums);
    constexpr int lanes = warp_size / width;
    if (lane_index() % lanes == 0) column_sums_[first + lane_index() / lanes] = sum;
  }

  int own_;
  ReductionShape shape_;
  UpperBands<E> bands_;
  R* scratch_;
  E* u_;  ///< the bands still lack the update by u_ and w_
  E* w_;
  E* next_u_;
  E* column_sums_;
  E* row_sums_;  ///< a vector for each worker
};

template <class E>
__global__ void __launch_bounds__(tuning::largest_syev)
    tridiagonal_kernel(EigenJob<E> job, EigenWorkspace<E> workspace, ReductionShape shape) {
  const Index matrix = blockIdx.x;
  const Tridiagonals<Real<E>>& out = workspace.tridiagonals;
  const Reduction<E> reduction(shape, reinterpret_cast<Pack<E>*>(out.square(matrix, 0).data));
  const Scaling<Real<E>> scaled = reduction.load(job.a[matrix]);
  if (threadIdx.x == 0) {
    out.off_diagonal(matrix)[0] = scaled.unit;
    job.info[matrix] = scaled.finite ? 0 : 1;
  }
#pragma unroll 1
  for (int col = out.order - 1; col >= 0; --col)
    reduction.step(col, out.diagonal(matrix), out.off_diagonal(matrix), workspace.reflector(matrix, col));
}

}  // namespace

template <class E>
void run_reduction(const EigenJob<E>& job, const EigenWorkspace<E>& workspace, Stream stream) {
  const int bands = UpperBands<E>::covering(job.a.rows);
  const int rows = bands * UpperBands<E>::width;
  const auto room = static_cast<int>(most_shared_bytes());
  const auto bytes = [&](int workers, int in_shared) {
    return Reduction<E>::bytes_beside_bands(rows, workers) + UpperBands<E>::packs_before(in_shared) * 16;
  };
  // A block has more warps than its rows need if the multiprocessor has few other blocks.
  const int least_warps = narrow(ceil_div(rows, warp_size));
  const int neighbours = narrow(
      std::clamp<Index>(room / bytes(least_warps, bands), 1, ceil_div(job.a.count, multiprocessor_count())));
  const int warps = std::clamp(tuning::reduction_warps_per_multiprocessor / neighbours, least_warps,
                               std::min(bands, tuning::largest_syev / warp_size));
  ReductionShape shape{rows, warps, bands};
  while (shape.workers > 1 && bytes(shape.workers, 0) > room) --shape.workers;
  while (shape.bands_in_shared > 0 && bytes(shape.workers, shape.bands_in_shared) > room)
    --shape.bands_in_shared;
  launch(
      tridiagonal_kernel<E>,
      {job.a.count, warps * warp_size, static_cast<std::size_t>(bytes(shape.workers, shape.bands_in_shared))},
      stream, job, workspace, shape);
}

#define ASSAY_INSTANTIATE(E) \
  template void run_reduction(const EigenJob<E>&, const EigenWorkspace<E>&, Stream);
ASSAY_FOR_ALL_ELEMENTS(ASSAY_INSTANTIATE)

}  // namespace assay::native
