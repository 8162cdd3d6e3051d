// Householder QR of large matrices, a panel at a time. A block factors a panel in its registers, and
// reflectors.cu applies it to the rest of the matrix on the whole card.
//
// The panel's columns are dealt out to the warps in turn, and the rows to the lanes. In a step, one warp
// shows its column to the others through shared memory. Each derives the reflector for itself, in the
// reduction that gives its own columns' products with it. So a step has one barrier.
#include <algorithm>

#include "kernels/native/device/householder.cuh"
#include "kernels/native/qr_job.cuh"

namespace assay::native {
namespace {

constexpr int panel_warps = 8;

/// A lane holds at most 64 elements, so a panel of more than 512 rows is narrower.
template <int Rows>
constexpr int columns_per_warp = std::min(QrPanel::widest / panel_warps, 64 / Rows);

/// A lane's share of a panel: Rows elements, 32 apart, of each of its warp's columns.
template <class R, int Rows>
class PanelShare {
 public:
  __device__ __forceinline__ PanelShare(const Matrix<R>& panel, bool keeps_tau)
      : panel_(panel), keeps_tau_(keeps_tau) {
    for_each([&](int slot, int i, R* element) { a_[slot][i] = *element; });
#pragma unroll
    for (int slot = 0; slot < slots; ++slot) {
      R size = 0;
#pragma unroll
      for (int i = 0; i < Rows; ++i) size = fmax(size, fabs(a_[slot][i]));
      columns_[slot].unit = binade(warp_.largest(size));
      const R inverse = 1 / columns_[slot].unit;
#pragma unroll
      for (int i = 0; i < Rows; ++i) a_[slot][i] *= inverse;
    }
  }

  /// Steps take turns with the two columns of `shown`, so that one is written while the last is still read.
  __device__ __forceinline__ void factor(R* shown) {
#pragma unroll
    for (int slot = 0; slot < slots; ++slot) {
#pragma unroll 1
      for (int k = column_of(slot, 0); k < min(steps(), column_of(slot + 1, 0)); ++k)
        step(slot, k, shown + k % 2 * Rows * warp_size);
    }
  }

  /// Writes the panel back. `tau` points to the element for its first column.
  __device__ __forceinline__ void store(R* tau) {
    for_each([&](int slot, int i, R* element) {
      *element = finished(a_[slot][i], columns_[slot], warp_.lane + i * warp_size, column_of(slot));
    });
#pragma unroll
    for (int slot = 0; slot < slots; ++slot) {
      if (keeps_tau_ && warp_.lane == 0 && column_of(slot) < steps())
        tau[column_of(slot)] = columns_[slot].reflector.tau;
    }
  }

 private:
  static constexpr int slots = columns_per_warp<Rows>;

  __device__ static int column_of(int slot, int warp = warp_index()) { return slot * panel_warps + warp; }
  [[nodiscard]] __device__ int steps() const { return static_cast<int>(min(panel_.rows, panel_.cols)); }

  template <class Visit>
  __device__ __forceinline__ void for_each(const Visit& visit) {
#pragma unroll
    for (int slot = 0; slot < slots; ++slot) {
      const int rows = column_of(slot) < panel_.cols ? static_cast<int>(panel_.rows) - warp_.lane : 0;
      R* const column = &panel_(warp_.lane, column_of(slot));
#pragma unroll
      for (int i = 0; i < Rows; ++i) {
        if (i * warp_size < rows) visit(slot, i, column + i * warp_size);
      }
    }
  }

  /// Column k lies in `first_slot`, and the slots before it are finished.
  __device__ __forceinline__ void step(int first_slot, int k, R* shown) {
    const int lane = warp_.lane;
    const bool shows = column_of(first_slot) == k;
    if (shows) {
#pragma unroll
      for (int i = 0; i < Rows; ++i) shown[lane + i * warp_size] = a_[first_slot][i];
    }
    __syncthreads();
    const auto below = [&](int i) { return i > 0 || lane > k ? shown[lane + i * warp_size] : 0; };

    R squares = 0;
    R products[slots] = {};
#pragma unroll
    for (int i = 0; i < Rows; ++i) {
      const R x = below(i);
      squares += x * x;
#pragma unroll
      for (int slot = first_slot; slot < slots; ++slot) products[slot] += x * a_[slot][i];
    }
#pragma unroll  // Team::sum for each value in turn would not overlap the shuffles
    for (int distance = warp_size / 2; distance > 0; distance /= 2) {
      squares += __shfl_xor_sync(all_lanes, squares, distance);
#pragma unroll
      for (int slot = first_slot; slot < slots; ++slot)
        products[slot] += __shfl_xor_sync(all_lanes, products[slot], distance);
    }
    auto reflector = Reflector<R>::of(shown[k], squares);
    // Where tau is not kept, the update derives it from the vector, which cannot say that there is no
    // reflection.
    if (!keeps_tau_ && reflector.tau == 0) reflector = {-reflector.beta, 2, 0};
    if (shows) columns_[first_slot].reflector = reflector;

    R factors[slots] = {};
#pragma unroll
    for (int slot = first_slot; slot < slots; ++slot) {
      const R top = from_lane(a_[slot][0], k);
      const R weight = column_of(slot) > k ? reflector.tau * (top + reflector.scale * products[slot]) : 0;
      if (lane == k) a_[slot][0] = top - weight;
      factors[slot] = weight * reflector.scale;
    }
    if (slots == 1) __syncwarp();  // makes the compiler read the column again: it has no registers to keep it
#pragma unroll
    for (int i = 0; i < Rows; ++i) {
      const R x = below(i);
#pragma unroll
      for (int slot = first_slot; slot < slots; ++slot) a_[slot][i] -= factors[slot] * x;
    }
  }

  Team warp_{{warp_size, warp_size}};
  Matrix<R> panel_;
  bool keeps_tau_;
  R a_[slots][Rows]{};
  Column<R> columns_[slots]{};
};

template <class R, int Rows>
__global__ void __launch_bounds__(panel_warps* warp_size) panel_kernel(QrJob<R> job, QrPanel panel) {
  const int rows = job.rows_of(blockIdx.x) - panel.first;
  const int cols = min(panel.width, job.cols_of(blockIdx.x) - panel.first);
  if (rows <= 0 || cols <= 0) return;
  const Matrix<R> a = job.a[blockIdx.x];
  PanelShare<R, Rows> share({&a(panel.first, panel.first), rows, cols, a.ld}, !job.tau.empty());
  share.factor(shared_array<R>());
  share.store(job.tau.empty() ? nullptr : &job.tau[blockIdx.x](panel.first, 0));
}

/// Factors as wide a panel as the fewest rows per lane allow.
template <class R, int Rows = 2>
QrPanel factor_panel(const QrJob<R>& job, int first, Stream stream) {
  if constexpr (Rows * warp_size < tuning::largest_qr) {
    if (job.a.rows - first > Rows * warp_size) return factor_panel<R, 2 * Rows>(job, first, stream);
  }
  const QrPanel panel{first, std::min(panel_warps * columns_per_warp<Rows>, narrow(job.a.cols) - first)};
  launch(panel_kernel<R, Rows>,
         {job.a.count, std::min(panel_warps, panel.width) * warp_size, sizeof(R) * 2 * Rows * warp_size},
         stream, job, panel);
  return panel;
}

}  // namespace

template <class R>
void run_blocked_qr(const QrJob<R>& job, Stream stream) {
  for (int first = 0; first < std::min(job.a.rows, job.a.cols);) {
    const QrPanel panel = factor_panel(job, first, stream);
    run_trailing_update(job, panel, stream);
    first += panel.width;
  }
}

#define ASSAY_INSTANTIATE(R) template void run_blocked_qr(const QrJob<R>&, Stream);
ASSAY_FOR_REAL_PRECISIONS(ASSAY_INSTANTIATE)

}  // namespace assay::native
