// Householder QR of nearly square matrices up to 128 x 128, in registers.
//
// The rows are dealt out in turn to a few neighbouring lanes, and the columns to such groups of lanes. So
// every thread keeps about the same share of what is left, and an element of the reflector serves several
// columns. A smaller matrix lies at the bottom right, and skips the first steps. Zeros beyond it change
// nothing.
#include <algorithm>
#include <tuple>

#include "kernels/native/device/householder.cuh"
#include "kernels/native/qr_job.cuh"

namespace assay::native {
namespace {

template <class R, class Shape>
struct SquareShared {
  /// Steps take turns with two columns, so that one is written while the last is still read. The spare pack
  /// puts the lanes in different banks.
  Pack<R> shown[2][Shape::lanes]
               [Shape::threads > warp_size ? Shape::order / Shape::lanes / Pack<R>::size + 1 : 1];
  Column<R> columns[Shape::order];
};

template <class R, class Shape>
class SquareShare {
 public:
  /// `a` starts at row and column `skipped` of the square.
  __device__ __forceinline__ SquareShare(const View<R>& a, int skipped, SquareShared<R, Shape>& shared)
      : matrix_(a), skipped_(skipped), shared_(shared) {
    for_each([](R& own, const R* global) { own = *global; });
#pragma unroll
    for (int slot = 0; slot < slots; ++slot) {
      R size = 0;
#pragma unroll
      for (const R element : a_[slot]) size = fmax(size, fabs(element));
      const R unit = binade(across_lanes(size, [](R x, R y) { return fmax(x, y); }));
      if (lane_ == 0) shared.columns[column_of(slot)] = {{}, unit};
      const R inverse = reciprocal_power(unit);
#pragma unroll
      for (R& element : a_[slot]) element *= inverse;
    }
  }

  __device__ __forceinline__ void factor(int steps) {
#pragma unroll
    for (int first = 0; first < Shape::order; first += Shape::phase) {
#pragma unroll 1
      for (int k = max(first, skipped_); k < min(first + Shape::phase, skipped_ + steps); ++k) step(first, k);
    }
    __syncwarp();
  }

  __device__ __forceinline__ void store(R* tau) {
#pragma unroll
    for (int slot = 0; slot < slots; ++slot) {
      const Column<R> column = shared_.columns[column_of(slot)];
#pragma unroll
      for (int i = 0; i < rows; ++i) {
        if ((i + 1) * Shape::lanes <= slot * Shape::groups) {
          a_[slot][i] *= column.unit;
        } else if (i * Shape::lanes >= (slot + 1) * Shape::groups) {
          a_[slot][i] *= column.reflector.scale;
        } else {
          a_[slot][i] = finished(a_[slot][i], column, row_of(i), column_of(slot));
        }
      }
      const int k = column_of(slot) - skipped_;
      if (tau != nullptr && lane_ == 0 && k >= 0 && k < min(matrix_.rows, matrix_.cols))
        tau[k] = column.reflector.tau;
    }
    for_each([](R own, R* global) { *global = own; });
  }

 private:
  static constexpr int rows = Shape::order / Shape::lanes;
  static constexpr int slots = Shape::order / Shape::groups;

  [[nodiscard]] __device__ int row_of(int i) const { return i * Shape::lanes + lane_; }
  [[nodiscard]] __device__ int column_of(int slot) const { return slot * Shape::groups + group_; }

  template <class Combine>
  __device__ __forceinline__ static R across_lanes(R value, const Combine& combine) {
#pragma unroll
    for (int distance = Shape::lanes / 2; distance > 0; distance /= 2)
      value = combine(value, __shfl_xor_sync(all_lanes, value, distance));
    return value;
  }
  __device__ __forceinline__ static R sum(R value) {
    return across_lanes(value, [](R a, R b) { return a + b; });
  }

  template <class Visit>
  __device__ __forceinline__ void for_each(const Visit& visit) {
#pragma unroll
    for (int slot = 0; slot < slots; ++slot) {
      const int col = column_of(slot) - skipped_;
      const auto height = static_cast<unsigned>(col >= 0 && col < matrix_.cols ? matrix_.rows : 0);
      R* const column = advance(&matrix_(lane_ - skipped_, col), 0, 0);
#pragma unroll
      for (int i = 0; i < rows; ++i) {
        if (static_cast<unsigned>(row_of(i) - skipped_) < height)
          visit(a_[slot][i], column + i * Shape::lanes);
      }
    }
  }

  /// Gives every group column k, from the lanes' rows `top` on.
  __device__ __forceinline__ void broadcast(const R (&own)[rows], int top, int k, R (&x)[rows]) {
    if constexpr (Shape::threads <= warp_size) {
#pragma unroll
      for (int i = top; i < rows; ++i) x[i] = from_lane(own[i], k * Shape::lanes + lane_, Shape::threads);
    } else {
      constexpr int size = Pack<R>::size;
      Pack<R>* const packs = shared_.shown[k % 2][lane_];
#pragma unroll
      for (int first = top - top % size; first < rows; first += size) {
        Pack<R> pack;
#pragma unroll
        for (int i = 0; i < size; ++i) pack.element[i] = own[first + i];
        if (group_ == k % Shape::groups) packs[first / size] = pack;
      }
      __syncthreads();
#pragma unroll
      for (int first = top - top % size; first < rows; first += size) {
        const Pack<R> pack = packs[first / size];
#pragma unroll
        for (int i = 0; i < size; ++i) x[first + i] = pack.element[i];
      }
    }
  }

  /// Step k of the phase that starts at `first`. The rows and slots before that are finished.
  __device__ __forceinline__ void step(int first, int k) {
    const int first_slot = first / Shape::groups;
    const int top = first / Shape::lanes;
    const int below = (first + Shape::phase - 1) / Shape::lanes + 1;  // the rows from here on lie below row k
    R x[rows];
    broadcast(a_[first_slot], top, k, x);
    R alpha = x[top];
    R squares[2] = {};
#pragma unroll
    for (int i = top; i < rows; ++i) {
      if (i < below && row_of(i) == k) alpha = x[i];
      if (i < below && row_of(i) <= k) x[i] = 0;
      squares[i % 2] += x[i] * x[i];
    }
    alpha = from_lane(alpha, k, Shape::lanes);
    const auto reflector = Reflector<R>::of(alpha, sum(squares[0] + squares[1]));
    if (lane_ == 0 && column_of(first_slot) == k) shared_.columns[k].reflector = reflector;

    // With this on its diagonal, x is the reflector's vector divided by its scale.
#pragma unroll
    for (int i = top; i < below; ++i) x[i] = row_of(i) == k ? alpha - reflector.beta : x[i];
    const R weight = reflector.tau * reflector.scale * reflector.scale;
    R products[slots] = {};
#pragma unroll
    for (int slot = first_slot; slot < slots; ++slot) {
#pragma unroll
      for (int i = rows - 1; i >= top; --i) products[slot] += x[i] * a_[slot][i];
      products[slot] = sum(products[slot]);
    }
#pragma unroll
    for (int slot = first_slot; slot < slots; ++slot) {
      const R factor = slot > first_slot || column_of(slot) > k ? weight * products[slot] : 0;
#pragma unroll
      for (int i = top; i < rows; ++i) a_[slot][i] -= factor * x[i];
    }
  }

  int lane_ = static_cast<int>(threadIdx.x % Shape::lanes);
  int group_ = static_cast<int>(threadIdx.x / Shape::lanes % Shape::groups);
  View<R> matrix_;
  int skipped_;
  SquareShared<R, Shape>& shared_;
  R a_[slots][rows]{};
};

template <class R, class Shape>
__global__ void __launch_bounds__(Shape::block) square_qr_kernel(QrJob<R> job) {
  const int matrix = group_in_grid<Shape::threads>();
  const bool exists = matrix < job.a.count;  // a team without a matrix still takes part in the shuffles
  const auto skipped =
      static_cast<int>(Shape::order - max(job.a.rows, job.a.cols)) / Shape::lanes * Shape::lanes;
  SquareShare<R, Shape> share(job.view_of(matrix), skipped,
                              shared_array<SquareShared<R, Shape>>()[threadIdx.x / Shape::threads]);
  share.factor(static_cast<int>(min(job.a.rows, job.a.cols)));
  share.store(exists && !job.tau.empty() ? job.tau[matrix].data : nullptr);
}

/// Takes the smallest square that holds the matrices.
template <class R, class Shape, class... Larger>
void launch_square_qr(const QrJob<R>& job, std::tuple<Shape, Larger...> /*shapes*/, Stream stream) {
  if constexpr (sizeof...(Larger) > 0) {
    if (std::max(job.a.rows, job.a.cols) > Shape::order)
      return launch_square_qr(job, std::tuple<Larger...>{}, stream);
  }
  constexpr int teams = Shape::block / Shape::threads;
  launch(square_qr_kernel<R, Shape>,
         {ceil_div(narrow(job.a.count), teams), Shape::block, teams * sizeof(SquareShared<R, Shape>)}, stream,
         job);
}

}  // namespace

template <class R>
void run_square_qr(const QrJob<R>& job, Stream stream) {
  launch_square_qr(job, tuning::SquareShapes<R>{}, stream);
}

#define ASSAY_INSTANTIATE(R) template void run_square_qr(const QrJob<R>&, Stream);
ASSAY_FOR_REAL_PRECISIONS(ASSAY_INSTANTIATE)

}  // namespace assay::native
