// The tiles of matmul on Hopper.
//
// Each of two warpgroups holds 128 x 128 sums. It has the tensor cores make one stage's share of 64 rows,
// straight from shared memory, and adds that to its sums while they serve the other group. One thread brings
// each stage with two bulk copies, so the others spend no instruction on loads.
#include "kernels/native/device/hopper.cuh"
#include "kernels/native/matmul.cuh"

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#define ASSAY_WARPGROUPS 1
#else
#define ASSAY_WARPGROUPS 0
#endif

// Offsets within a tile are 32-bit on purpose: the main kernels have no register to spare.
// NOLINTBEGIN(bugprone-implicit-widening-of-multiplication-result)
namespace assay::native::halves {
namespace {

constexpr int slots = tuning::matmul_stages;
constexpr int group_warps = 4;
constexpr int product_rows = 64;
constexpr int products = tile_rows / product_rows / 2;  ///< of each group, in a stage

// In packs; see Arrangement::core_matrices.
constexpr unsigned to_next_steps = 8;
constexpr unsigned to_low_halves = 32;
constexpr unsigned to_next_lines = 64;

/// The stages in shared memory.
struct Pipeline {
  uint4 packs[slots][packs_per_stage];
  hopper::Barrier filled[slots];
  hopper::Barrier emptied[slots];
};

[[maybe_unused]] __device__ __forceinline__ void add_stage(hopper::Sums& sums, hopper::Sums& partial,
                                                           std::uint64_t a, std::uint64_t b) {
  hopper::begin_products(partial);
#pragma unroll
  for (int i = 0; i < 6; ++i) {  // low x high, high x low and high x high, each in two steps of 16
    const unsigned step = i % 2 * 2 * to_next_steps;
    hopper::multiply(partial, a + step + (i / 2 == 0 ? to_low_halves : 0),
                     b + step + (i / 2 == 1 ? to_low_halves : 0), i > 0);
  }
  hopper::finish_products(partial);
#pragma unroll
  for (int i = 0; i < 64; ++i) sums[i] += partial[i];
}

[[maybe_unused]] __device__ __forceinline__ void multiply_tile(const Operand& a, const Operand& b,
                                                               const Matrix<float>& c) {
  const Tile tile(a, b);
  Pipeline& pipeline = *shared_array<Pipeline>();
  if (threadIdx.x < slots) {
    pipeline.filled[threadIdx.x].start(2);
    pipeline.emptied[threadIdx.x].start(threads / warp_size);
  }
  if (!tile.suits_halves(a, b)) return;  // also the block's barrier

  const auto stages = static_cast<int>(a.stages());
  const uint4* next_a = a.strip(tile.row, 0);
  const uint4* next_b = b.strip(tile.col, 0);
  const auto fetch = [&](int stage) {
    if (threadIdx.x == 0 && stage < stages) {
      const int slot = stage % slots;
      if (stage >= slots) pipeline.emptied[slot].wait_for_end_of(stage / slots - 1);
      pipeline.filled[slot].arrive_with_copy(pipeline.packs[slot], next_a, packs_of_a * sizeof(uint4));
      pipeline.filled[slot].arrive_with_copy(pipeline.packs[slot] + packs_of_a, next_b,
                                             packs_of_b * sizeof(uint4));
    }
    next_a += packs_of_a;
    next_b += packs_of_b;
    __syncwarp();
  };

  const int group_row = from_lane(warp_index() / group_warps, 0) * products * product_rows;
  hopper::Sums sums[products] = {};
  hopper::Sums partial = {};
  for (int stage = 0; stage < slots - 1; ++stage) fetch(stage);
  for (int stage = 0; stage < stages; ++stage) {
    const int slot = stage % slots;
    const auto operand = [&](int line) {
      return hopper::describe(pipeline.packs[slot] + line / 8 * to_next_lines, to_next_steps, to_next_lines);
    };
    pipeline.filled[slot].wait_for_end_of(stage / slots);
    __syncwarp();
#pragma unroll
    for (int i = 0; i < products; ++i)
      add_stage(sums[i], partial, operand(group_row + i * product_rows), operand(tile_rows));
    if (lane_index() == 0) pipeline.emptied[slot].arrive();
    fetch(stage + slots - 1);  // into the slot before this one, which the other group has left by now
  }
  store_sums<2 * products, tile_cols / 4>(
      a, b, c, tile.row + group_row + warp_index() % group_warps * strip_lines, tile.col,
      [](int i) { return i / 2 * product_rows + i % 2 * 8; },
      [&](int i, int j) { return sums[i / 2][j / 2 * 4 + i % 2 * 2 + j % 2]; });
}

/// The launch bound tells has_warpgroups() whether this kernel was built with a body.
__global__ void __launch_bounds__(ASSAY_WARPGROUPS ? threads : warp_size, 1)
    multiply_in_groups([[maybe_unused]] Operand a, [[maybe_unused]] Operand b,
                       [[maybe_unused]] Matrix<float> c) {
#if ASSAY_WARPGROUPS
  multiply_tile(a, b, c);
#endif
}

}  // namespace

bool has_warpgroups() {
  cudaFuncAttributes attributes{};
  ASSAY_CHECK(cudaFuncGetAttributes(&attributes, multiply_in_groups));
  return attributes.maxThreadsPerBlock == threads;
}

void run_warpgroups(const Operand& a, const Operand& b, const Matrix<float>& c, Stream stream) {
  launch(multiply_in_groups, {a.tiles() * b.tiles(), threads, sizeof(Pipeline)}, stream, a, b, c);
}

}  // namespace assay::native::halves
// NOLINTEND(bugprone-implicit-widening-of-multiplication-result)
