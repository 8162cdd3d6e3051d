// LU of a panel in the registers of a block.
//
// The columns are dealt out to the warps in turn, and the rows to the lanes. In a step, one warp finds the
// pivot and shows the multipliers to the others through shared memory, so a step has one barrier. Rows are
// not exchanged: a table notes their places, and they are stored there at the end.
#include "kernels/native/device/pivot.cuh"
#include "kernels/native/lu.cuh"

namespace assay::native {
namespace {

struct alignas(8) Choice {
  int row;
  bool is_zero;
};

template <class E, int Height>
struct LuShared {
  /// Steps take turns with two of each, so that one is written while the last is still read.
  E multipliers[2][Height];
  Choice chosen[2];
  int first_zero;  ///< 1-based, or 0
  int exchanged_with[Height];
  int place_of[Height];
  int row_at[Height];

  __device__ void note(int k, Choice choice) {
    if (choice.is_zero && first_zero == 0) first_zero = k + 1;
    const int place = place_of[choice.row];
    const int displaced = row_at[k];
    exchanged_with[k] = place;
    row_at[place] = displaced;
    place_of[displaced] = place;
    place_of[choice.row] = k;
  }
};

template <class E>
struct Candidate {
  Claim<E> claim;
  int row;
  E value;
};

/// A lane's share of a panel: Shape::rows elements, 32 apart, of each of its warp's columns.
template <class E, class Shape>
class LuShare {
 public:
  using Shared = LuShared<E, Shape::height>;

  __device__ __forceinline__ LuShare(const View<E>& panel, Shared& shared) : panel_(panel), shared_(shared) {
#pragma unroll
    for (int i = 0; i < rows; ++i) {
      if (row_of(i) < panel.rows) open_rows_ |= 1U << i;
      for_each_in_row(i, row_of(i), [](E& own, const E* global) { own = *global; });
    }
    for (auto row = static_cast<int>(threadIdx.x); row < Shape::height; row += Shape::threads)
      shared.place_of[row] = shared.row_at[row] = row;
    if (threadIdx.x == 0) shared.first_zero = 0;
  }

  __device__ __forceinline__ void factor() {
#pragma unroll
    for (int slot = 0; slot < slots; ++slot) {
      const int own = column_of(slot) + warp_;
#pragma unroll 1
      for (int k = column_of(slot); k < min(panel_.cols, column_of(slot + 1)); ++k) {
        if (own == k) show_multipliers(slot, k);
        __syncthreads();
        const Choice choice = shared_.chosen[k % 2];
        eliminate(slot, k, choice.row);
        if (own == k && lane_index() == 0) shared_.note(k, choice);
      }
    }
    __syncthreads();
  }

  __device__ __forceinline__ void store() {
#pragma unroll
    for (int i = 0; i < rows; ++i)
      for_each_in_row(i, shared_.place_of[row_of(i)], [](E own, E* global) { *global = own; });
  }

 private:
  static constexpr int rows = Shape::rows;
  static constexpr int slots = Shape::slots;

  __device__ static int row_of(int i) { return i * warp_size + lane_index(); }
  __device__ static unsigned bit_of(int row) { return 1U << static_cast<unsigned>(row) / warp_size; }
  __device__ static int column_of(int slot) { return slot * Shape::warps; }  ///< in the first warp

  /// Pairs the lane's row i with `row` of the panel.
  template <class Visit>
  __device__ __forceinline__ void for_each_in_row(int i, int row, const Visit& visit) {
    E* const first = panel_.data + row + Index{warp_} * panel_.col_stride;
    const int cols = row < panel_.rows ? panel_.cols - warp_ : 0;
#pragma unroll
    for (int slot = 0; slot < slots; ++slot) {
      if (column_of(slot) < cols) visit(a_[slot][i], advance(first, column_of(slot), panel_.col_stride));
    }
  }

  template <int First, int Count>
  [[nodiscard]] __device__ __forceinline__ Candidate<E> best_candidate(const E (&column)[rows]) const {
    if constexpr (Count == 1) {
      return {(open_rows_ >> First & 1) != 0 ? claim_of(column[First]) : 0, row_of(First), column[First]};
    } else {
      const Candidate<E> upper = best_candidate<First, Count / 2>(column);
      const Candidate<E> lower = best_candidate<First + Count / 2, Count / 2>(column);
      return lower.claim > upper.claim ? lower : upper;
    }
  }

  __device__ __forceinline__ void show_multipliers(int slot, int k) {
    const Candidate<E> own = best_candidate<0, rows>(a_[slot]);
    const auto if_chosen = Divisor<E>::of_largest(own.value);  // overlaps the search
    const int lane = first_vote<warp_size>(is_largest<warp_size>(own.claim)) - 1;
    const Divisor<E> divisor{from_lane(if_chosen.inverse, lane), from_lane(if_chosen.scale, lane)};
    const unsigned below = open_rows_ & ~(lane_index() == lane ? bit_of(own.row) : 0);
    if (lane_index() == lane) shared_.chosen[k % 2] = {own.row, is_zero(own.value)};
#pragma unroll
    for (int i = 0; i < rows; ++i) {
      const bool is_below = (below >> i & 1) != 0;
      if (is_below) a_[slot][i] = divisor.divide(a_[slot][i]);
      shared_.multipliers[k % 2][row_of(i)] = is_below ? a_[slot][i] : E{};
    }
  }

  /// Gives every lane the warp's elements of `row`. Registers have no index, so a tree of branches finds
  /// them.
  template <int First, int Count>
  __device__ __forceinline__ void broadcast(int first_slot, int row, E (&u)[slots]) const {
    if constexpr (Count == 1) {
#pragma unroll
      for (int slot = first_slot; slot < slots; ++slot) u[slot] = from_lane(a_[slot][First], row);
    } else if (row < (First + Count / 2) * warp_size) {
      broadcast<First, Count / 2>(first_slot, row, u);
    } else {
      broadcast<First + Count / 2, Count / 2>(first_slot, row, u);
    }
  }

  /// Column k lies in `first_slot`, and the slots before it are finished.
  __device__ __forceinline__ void eliminate(int first_slot, int k, int row) {
    E u[slots];
    broadcast<0, rows>(first_slot, row, u);
    if (column_of(first_slot) + warp_ <= k) u[first_slot] = E{};
    open_rows_ &= ~(lane_index() == (row & (warp_size - 1)) ? bit_of(row) : 0);
#pragma unroll
    for (int i = 0; i < rows; ++i) {
      const E multiplier = shared_.multipliers[k % 2][row_of(i)];
#pragma unroll
      for (int slot = first_slot; slot < slots; ++slot)
        a_[slot][i] = multiply_add(-multiplier, u[slot], a_[slot][i]);
    }
  }

  int warp_ = from_lane(warp_index(), 0);  ///< the shuffle shows the compiler that branches on it are uniform
  View<E> panel_;
  Shared& shared_;
  unsigned open_rows_ = 0;  ///< bit i says that the lane's row i is in the panel, and was no pivot yet
  E a_[slots][rows]{};
};

template <class E, class Shape>
__global__ void __launch_bounds__(Shape::threads, Shape::least_blocks)
    lu_panel_kernel(LuJob<E> job, Range cols) {
  auto& shared = *shared_array<typename LuShare<E, Shape>::Shared>();
  View<E> panel = job.a[blockIdx.x].from(cols.first, cols.first);
  panel.cols = cols.count;
  LuShare<E, Shape> share(panel, shared);
  share.factor();
  share.store();
  if (const auto k = static_cast<int>(threadIdx.x); k < cols.count)
    job.pivots[blockIdx.x].data[cols.first + k] = cols.first + shared.exchanged_with[k] + 1;
  report_pivot(job.info, cols.first, shared.first_zero);
}

/// Calls `use(shape)` with the fewest rows per lane that hold `rows`. Complex code is long, and has only
/// every other height.
template <class E, int Rows = 2, class Use>
auto with_lu_shape(int rows, const Use& use) {
  if constexpr (Rows * warp_size < tuning::largest_lu) {
    if (rows > Rows * warp_size) return with_lu_shape<E, (is_complex<E> ? 4 : 2) * Rows>(rows, use);
  }
  return use(tuning::LuShape<E, Rows>{});
}

}  // namespace

template <class E>
int widest_lu_panel(int rows) {
  return with_lu_shape<E>(rows, [](auto shape) { return shape.warps * shape.slots; });
}

template <class E>
void run_lu_panel(const LuJob<E>& job, Range cols, Stream stream) {
  with_lu_shape<E>(job.a.rows - cols.first, [&](auto shape) {
    using Shape = decltype(shape);
    const Grid grid{job.a.count, Shape::threads, sizeof(LuShared<E, Shape::height>)};
    launch(lu_panel_kernel<E, Shape>, grid, stream, job, cols);
  });
}

#define ASSAY_INSTANTIATE(E)            \
  template int widest_lu_panel<E>(int); \
  template void run_lu_panel(const LuJob<E>&, Range, Stream);
ASSAY_FOR_ALL_ELEMENTS(ASSAY_INSTANTIATE)

}  // namespace assay::native
