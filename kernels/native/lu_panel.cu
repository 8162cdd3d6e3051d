// LU of a few panels side by side, each in turn in the registers of a block.
//
// A panel's columns are dealt out to the warps in turn, and the rows to the lanes. In a step, one warp finds
// the pivot and shows the multipliers to the others through shared memory, so a step has one barrier. A later
// panel first catches up on the steps of those before it, whose multipliers it reads back. Rows are not
// exchanged: a table notes their places, and they are stored there at the end.
#include "kernels/native/device/pivot.cuh"
#include "kernels/native/lu.cuh"

namespace assay::native {
namespace {

struct alignas(8) Choice {
  int row;
  bool is_zero;
};

template <class E, class Shape>
struct LuShared {
  static constexpr int height = Shape::height;
  static constexpr int stages = 3;  ///< of multipliers that are read back, each with Shape::steps_per_stage

  /// A panel's own steps take turns with two of each, so that one is written while the last is still read.
  E multipliers[Shape::most_panels > 1 ? stages* Shape::steps_per_stage : 2][height];
  Choice chosen[2];
  int first_zero;  ///< 1-based, or 0
  int exchanged_with[height];
  int place_of[height];
  int row_at[height];

  __device__ void note(int k, Choice choice) {
    if (choice.is_zero && first_zero == 0) first_zero = k + 1;
    const int place = place_of[choice.row];
    const int displaced = row_at[k];
    exchanged_with[k] = place;
    row_at[place] = displaced;
    place_of[displaced] = place;
    row_at[k] = choice.row;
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
  using Shared = LuShared<E, Shape>;

  __device__ __forceinline__ LuShare(const View<E>& panels, Shared& shared)
      : panels_(panels), shared_(shared) {
#pragma unroll
    for (int i = 0; i < rows; ++i) {
      if (row_of(i) < panels.rows) open_rows_ |= 1U << i;
    }
    for (auto row = static_cast<int>(threadIdx.x); row < Shape::height; row += Shape::threads)
      shared.place_of[row] = shared.row_at[row] = row;
    if (threadIdx.x == 0) shared.first_zero = 0;
  }

  /// Takes the panel that starts at column `first`.
  __device__ __forceinline__ void load(int first) {
    first_ = first;
#pragma unroll
    for (int i = 0; i < rows; ++i)
      for_each_in_row(i, row_of(i), [](E& own, const E* global) { own = *global; });
  }

  /// Applies the steps of the earlier panels, which the block has stored with their rows where they were.
  __device__ __forceinline__ void catch_up() {
    constexpr int steps = Shape::steps_per_stage;
    start_stage(0);
    start_stage(1);
#pragma unroll 1
    for (int stage = 0; stage * steps < first_; ++stage) {
      wait_for_groups<1>();
      __syncthreads();
      start_stage(stage + 2);
#pragma unroll 1
      for (int j = 0; j < steps; ++j)
        eliminate(0, -1, shared_.row_at[stage * steps + j],
                  shared_.multipliers[stage % Shared::stages * steps + j]);
    }
    __syncthreads();
  }

  __device__ __forceinline__ void factor() {
#pragma unroll
    for (int slot = 0; slot < slots; ++slot) {
      const int own = column_of(slot) + warp_;
#pragma unroll 1
      for (int k = column_of(slot); k < min(panels_.cols - first_, column_of(slot + 1)); ++k) {
        if (own == k) show_multipliers(slot, k);
        __syncthreads();
        const Choice choice = shared_.chosen[k % 2];
        eliminate(slot, k, choice.row, shared_.multipliers[k % 2]);
        if (own == k && lane_index() == 0) shared_.note(first_ + k, choice);
      }
    }
    __syncthreads();
  }

  __device__ __forceinline__ void store(bool exchanged) {
    __syncwarp();  // only this warp has read these columns
#pragma unroll
    for (int i = 0; i < rows; ++i) {
      for_each_in_row(i, exchanged ? shared_.place_of[row_of(i)] : row_of(i),
                      [](E own, E* global) { *global = own; });
    }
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
    E* const first = panels_.data + row + Index{first_ + warp_} * panels_.col_stride;
    const int cols = row < panels_.rows ? panels_.cols - first_ - warp_ : 0;
#pragma unroll
    for (int slot = 0; slot < slots; ++slot) {
      if (column_of(slot) < cols) visit(a_[slot][i], advance(first, column_of(slot), panels_.col_stride));
    }
  }

  /// Starts to copy the multipliers of a stage. They are 0 in the rows that were pivots by their step.
  __device__ __forceinline__ void start_stage(int stage) {
    constexpr int steps = Shape::steps_per_stage;
    if (stage * steps < first_) {
#pragma unroll
      for (int round = 0; round < steps * Shape::height; round += Shape::threads) {
        const unsigned element = round + threadIdx.x;
        const auto row = static_cast<int>(element % Shape::height);
        const auto j = static_cast<int>(element / Shape::height);
        const int k = stage * steps + j;
        start_copy(&shared_.multipliers[stage % Shared::stages * steps + j][row],
                   panels_.data + row + Index{k} * panels_.col_stride,
                   row < panels_.rows && shared_.place_of[row] > k);
      }
    }
    end_group();
  }

  template <int First, int Count>
  [[nodiscard]] __device__ __forceinline__ Candidate<E> best_candidate(const E (&column)[rows]) const {
    if constexpr (Count == 1) {
      return {(open_rows_ >> First & 1) != 0 ? claim_of(column[First]) : 0, row_of(First), column[First]};
    } else {
      const Candidate<E> upper = best_candidate<First, Count / 2>(column);
      const Candidate<E> lower = best_candidate<First + Count / 2, Count - Count / 2>(column);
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
      broadcast<First + Count / 2, Count - Count / 2>(first_slot, row, u);
    }
  }

  /// The step's column is the panel's column k, or -1 for one of an earlier panel. The slots before
  /// `first_slot` lie left of it.
  __device__ __forceinline__ void eliminate(int first_slot, int k, int row,
                                            const E (&multipliers)[Shape::height]) {
    E early[Shape::early_rows];  // the compiler moves no load above the branches of broadcast()
#pragma unroll
    for (int i = 0; i < Shape::early_rows; ++i) early[i] = multipliers[row_of(i)];
    E u[slots];
    broadcast<0, rows>(first_slot, row, u);
    if (column_of(first_slot) + warp_ <= k) u[first_slot] = E{};
    open_rows_ &= ~(lane_index() == (row & (warp_size - 1)) ? bit_of(row) : 0);
#pragma unroll
    for (int i = 0; i < rows; ++i) {
      const E multiplier = i < Shape::early_rows ? early[i] : multipliers[row_of(i)];
#pragma unroll
      for (int slot = first_slot; slot < slots; ++slot)
        a_[slot][i] = multiply_add(-multiplier, u[slot], a_[slot][i]);
    }
  }

  int warp_ = from_lane(warp_index(), 0);  ///< the shuffle shows the compiler that branches on it are uniform
  View<E> panels_;
  int first_ = 0;  ///< the first column of the panel in the registers
  Shared& shared_;
  unsigned open_rows_ = 0;  ///< bit i says that the lane's row i is in the panel, and was no pivot yet
  E a_[slots][rows]{};
};

template <class E, class Shape>
__global__ void __launch_bounds__(Shape::threads, Shape::least_blocks)
    lu_panel_kernel(LuJob<E> job, Range cols) {
  auto& shared = *shared_array<typename LuShare<E, Shape>::Shared>();
  View<E> panels = job.a[blockIdx.x].from(cols.first, cols.first);
  panels.cols = cols.count;
  LuShare<E, Shape> share(panels, shared);
  const int last = Shape::most_panels > 1 ? (cols.count - 1) / Shape::width * Shape::width : 0;
#pragma unroll 1
  for (int first = 0; first <= last; first += Shape::width) {
    share.load(first);
    if (first > 0) share.catch_up();
    share.factor();
    share.store(first == last);
    __syncthreads();
  }
#pragma unroll 1
  for (int first = last - Shape::width; first >= 0; first -= Shape::width) {
    share.load(first);
    share.store(true);
  }
  if (const auto k = static_cast<int>(threadIdx.x); k < cols.count)
    job.pivots[blockIdx.x].data[cols.first + k] = cols.first + shared.exchanged_with[k] + 1;
  report_pivot(job.info, cols.first, shared.first_zero);
}

/// Calls `use(shape)` with the fewest rows per lane that hold the job's rows from `first` down.
template <class E, int Rows = 2, class Use>
auto with_lu_shape(const LuJob<E>& job, int first, const Use& use) {
  if constexpr (Rows * warp_size < tuning::largest_lu) {
    if (job.a.rows - first > Rows * warp_size)
      return with_lu_shape<E, tuning::next_lu_rows<E>(Rows)>(job, first, use);
  }
  if (job.a.count > multiprocessor_count())
    return use(tuning::LuShape<E, Rows, tuning::lu_per_lane<E>(Rows, true)>{});
  return use(tuning::LuShape<E, Rows, tuning::lu_per_lane<E>(Rows, false)>{});
}

}  // namespace

// A launch keeps its shape, so it leaves out the panels that a much lower one would hold.
template <class E>
int most_lu_panel_cols(const LuJob<E>& job, int first) {
  return with_lu_shape(job, first, [&](auto shape) {
    int cols = shape.most_panels * shape.width;
    while (cols > shape.width &&
           job.a.rows - first - (cols - shape.width) <= shape.height / tuning::lu_height_ratio<E>)
      cols /= 2;
    return cols;
  });
}

template <class E>
void run_lu_panels(const LuJob<E>& job, Range cols, Stream stream) {
  with_lu_shape(job, cols.first, [&](auto shape) {
    using Shape = decltype(shape);
    static_assert(Shape::most_panels * Shape::width <= Shape::threads, "a thread writes each pivot");
    const Grid grid{job.a.count, Shape::threads, sizeof(LuShared<E, Shape>)};
    launch(lu_panel_kernel<E, Shape>, grid, stream, job, cols);
  });
}

#define ASSAY_INSTANTIATE(E)                             \
  template int most_lu_panel_cols(const LuJob<E>&, int); \
  template void run_lu_panels(const LuJob<E>&, Range, Stream);
ASSAY_FOR_ALL_ELEMENTS(ASSAY_INSTANTIATE)

}  // namespace assay::native
