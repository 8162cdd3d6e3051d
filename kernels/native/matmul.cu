// One large product in single precision, on the half-precision tensor cores.
//
// Two passes over each operand find its scales and split it (device/halves.cuh). A block then makes a 256 x
// 128 tile of C from three products, high x high and the two cross terms; each of its 8 warps holds 64 x 64
// sums. The operands are stored as the registers that will hold them, so a stage is one straight copy and
// every load is free of conflicts.
//
// Tensor cores truncate as they add. So they only ever sum 32 steps of k, the small terms first, and that sum
// is added to the result with the usual rounding.
//
// A tile with a line that the halves cannot hold, or that is not finite, is left to a plain kernel.
#include <algorithm>

#include "kernels/api/validate.hpp"
#include "kernels/native/device/halves.cuh"
#include "kernels/native/launch.cuh"
#include "kernels/native/native.hpp"

// Offsets within a tile are 32-bit on purpose: the main kernel has no register to spare.
// NOLINTBEGIN(bugprone-implicit-widening-of-multiplication-result)
namespace assay::native {
namespace {

using halves::Line;
using halves::packs_per_strip;
using halves::steps_per_lane;
using halves::strip_depth;
using halves::strip_lines;

constexpr int threads = 256;
constexpr int tile_rows = 256;
constexpr int tile_cols = 128;
constexpr int warp_strips = 4;  ///< a warp's strips of A, and of B
constexpr int packs_of_a = tile_rows / strip_lines * packs_per_strip;
constexpr int packs_of_b = tile_cols / strip_lines * packs_per_strip;
constexpr int packs_per_stage = packs_of_a + packs_of_b;
constexpr int plain_depth = 8;
constexpr std::size_t plain_shared_bytes = sizeof(float) * plain_depth * (tile_rows + tile_cols);

/// A or B, and its place in the workspace. Its lines and steps are padded with zeros to whole tiles and
/// strips.
struct Operand {
  const float* data;
  Index count;  ///< of lines
  Index depth;
  Index line_stride;
  Index step_stride;
  int lines_per_tile;
  Line* lines = nullptr;
  uint4* packs = nullptr;

  [[nodiscard]] __host__ __device__ Index tiles() const { return ceil_div(count, lines_per_tile); }
  [[nodiscard]] __host__ __device__ Index padded() const { return tiles() * lines_per_tile; }
  [[nodiscard]] __host__ __device__ Index stages() const { return ceil_div(depth, strip_depth); }
  [[nodiscard]] __host__ __device__ Index pack_count() const {
    return padded() / strip_lines * stages() * packs_per_strip;
  }

  [[nodiscard]] __device__ float at(Index line, Index step) const {
    return line < count && step < depth ? data[line * line_stride + step * step_stride] : 0;
  }

  /// The strips of one tile and stage lie together.
  [[nodiscard]] __device__ uint4* strip(Index line, Index stage) const {
    const Index place = (line / lines_per_tile * stages() + stage) * lines_per_tile + line % lines_per_tile;
    return packs + place / strip_lines * packs_per_strip;
  }
};

/// What a warp takes in the passes over an operand: 16 lines, through a few stages.
struct Share {
  Index line;  ///< the lane's first; its second is 8 further
  Index first_stage;
  Index last_stage;

  __device__ explicit Share(const Operand& x) {
    const Index warp = thread_in_grid() / warp_size;
    const Index strips = x.padded() / strip_lines;
    line = warp % strips * strip_lines + lane_index() / 4;
    first_stage = warp / strips * tuning::matmul_stages_per_warp;
    last_stage = min(x.stages(), first_stage + tuning::matmul_stages_per_warp);
  }

  __device__ static Index step(Index stage, int i) {
    return stage * strip_depth + lane_index() % 4 * steps_per_lane + i;
  }

  static Grid grid(const Operand& x) {
    const Index warps = x.padded() / strip_lines * ceil_div(x.stages(), tuning::matmul_stages_per_warp);
    return {warps / (threads / warp_size), threads};
  }
};

/// Over the four lanes that share a line.
template <class Combine>
__device__ unsigned across_line(unsigned value, Combine combine) {
  value = combine(value, __shfl_xor_sync(all_lanes, value, 1));
  return combine(value, __shfl_xor_sync(all_lanes, value, 2));
}

__global__ void find_largest(Operand x) {
  const Share share(x);
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    const Index line = share.line + 8 * half;
    unsigned largest = 0;
    for (Index stage = share.first_stage; stage < share.last_stage; ++stage) {
#pragma unroll
      for (int i = 0; i < steps_per_lane; ++i)
        largest = max(largest, __float_as_uint(x.at(line, Share::step(stage, i))) & 0x7fffffffU);
    }
    largest = across_line(largest, [](unsigned a, unsigned b) { return max(a, b); });
    if (lane_index() % 4 == 0) atomicMax(&x.lines[line].largest, largest);
  }
}

/// The high or the low halves of a lane's two lines. `mma` takes A as two blocks of 16 lines by 16 steps, and
/// B as two of 8 lines by 32.
template <bool IsA>
__device__ void store_packs(uint4* packs, const halves::Pair (&pairs)[2][4], unsigned halves::Pair::* part) {
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    packs[i * warp_size + lane_index()] =
        IsA ? uint4{pairs[0][2 * i].*part, pairs[1][2 * i].*part, pairs[0][2 * i + 1].*part,
                    pairs[1][2 * i + 1].*part}
            : uint4{pairs[i][0].*part, pairs[i][1].*part, pairs[i][2].*part, pairs[i][3].*part};
  }
}

template <bool IsA>
__global__ void split_operand(Operand x) {
  const Share share(x);
  const int shifts[2] = {Line{x.lines[share.line].largest, 0, 0}.shift(),
                         Line{x.lines[share.line + 8].largest, 0, 0}.shift()};
  unsigned substantial[2] = {};
  bool inexact[2] = {};
  for (Index stage = share.first_stage; stage < share.last_stage; ++stage) {
    halves::Pair pairs[2][4];
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      float scaled[steps_per_lane];
#pragma unroll
      for (int i = 0; i < steps_per_lane; ++i) {
        const float value = x.at(share.line + 8 * half, Share::step(stage, i));
        scaled[i] = scalbnf(value, shifts[half]);
        substantial[half] += fabsf(scaled[i]) >= halves::substantial_from ? 1 : 0;
        inexact[half] = inexact[half] || (value != 0 && fabsf(scaled[i]) < halves::exact_from);
        if (i % 2 == 1) pairs[half][i / 2] = halves::split(scaled[i - 1], scaled[i]);
      }
    }
    uint4* const packs = x.strip(share.line, stage);
    store_packs<IsA>(packs, pairs, &halves::Pair::high);
    store_packs<IsA>(packs + 2 * warp_size, pairs, &halves::Pair::low);
  }
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    Line& line = x.lines[share.line + 8 * half];
    const unsigned count = across_line(substantial[half], [](unsigned a, unsigned b) { return a + b; });
    if (lane_index() % 4 == 0) atomicAdd(&line.substantial, count);
    if (inexact[half]) atomicMax(&line.inexact, 1U);
  }
}

/// The block's first row and column. Blocks that run together cover a patch of C, and so share operands in
/// L2.
struct Tile {
  Index row;
  Index col;

  __device__ Tile(const Operand& a, const Operand& b) {
    const Index band = blockIdx.x / (tuning::matmul_band_tiles * b.tiles()) * tuning::matmul_band_tiles;
    const Index height = min(Index{tuning::matmul_band_tiles}, a.tiles() - band);
    const Index place = blockIdx.x - band * b.tiles();
    row = (band + place % height) * tile_rows;
    col = place / height * tile_cols;
  }

  /// The whole block calls it.
  [[nodiscard]] __device__ bool suits_halves(const Operand& a, const Operand& b) const {
    if (a.lines == nullptr) return false;
    const Line left = a.lines[row + threadIdx.x];
    const Line right = b.lines[col + threadIdx.x % tile_cols];
    const bool narrow = __syncthreads_and(static_cast<int>(left.narrow() && right.narrow())) != 0;
    return __syncthreads_and(static_cast<int>(left.dense(a.depth) && right.dense(a.depth))) != 0 || narrow;
  }
};

/// The sums of one stage, for a warp whose strips start at `a` and `b`.
__device__ __forceinline__ void multiply_stage(float (&sums)[warp_strips][2 * warp_strips][4], const uint4* a,
                                               const uint4* b) {
  uint4 left[warp_strips][4];
#pragma unroll
  for (int i = 0; i < 4 * warp_strips; ++i) left[i / 4][i % 4] = a[i * warp_size];
#pragma unroll
  for (int j = 0; j < 2 * warp_strips; ++j) {
    const uint4 high = b[j / 2 * packs_per_strip + j % 2 * warp_size];
    const uint4 low = b[j / 2 * packs_per_strip + (2 + j % 2) * warp_size];
    float partial[warp_strips][4] = {};
    const auto add_product = [&](int first_pack, const uint4& right) {
#pragma unroll
      for (int i = 0; i < warp_strips; ++i) halves::mma(partial[i], left[i][first_pack], right.x, right.y);
#pragma unroll
      for (int i = 0; i < warp_strips; ++i)
        halves::mma(partial[i], left[i][first_pack + 1], right.z, right.w);
    };
    add_product(2, high);
    add_product(0, low);
    add_product(0, high);
#pragma unroll
    for (int i = 0; i < 4 * warp_strips; ++i) sums[i / 4][j][i % 4] += partial[i / 4][i % 4];
  }
}

template <int Stages>
__global__ void __launch_bounds__(threads, 1) multiply_halves(Operand a, Operand b, Matrix<float> c) {
  const Tile tile(a, b);
  if (!tile.suits_halves(a, b)) return;
  auto* const shared = shared_array<uint4>();
  const auto stages = static_cast<int>(a.stages());
  const uint4* next_a = a.strip(tile.row, 0) + threadIdx.x;
  const uint4* next_b = b.strip(tile.col, 0) + threadIdx.x;
  const auto fetch = [&](int stage) {
    if (stage < stages) {
      uint4* const to = shared + stage % Stages * packs_per_stage + threadIdx.x;
#pragma unroll
      for (int i = 0; i < packs_of_a; i += threads) start_streaming(to + i, next_a + i);
#pragma unroll
      for (int i = 0; i < packs_of_b; i += threads) start_streaming(to + packs_of_a + i, next_b + i);
      next_a += packs_of_a;
      next_b += packs_of_b;
    }
    end_group();
  };

  const int strip_of_a = warp_index() % 4 * warp_strips;
  const int strip_of_b = warp_index() / 4 * warp_strips;
  float sums[warp_strips][2 * warp_strips][4] = {};
  for (int stage = 0; stage < Stages - 1; ++stage) fetch(stage);
  for (int stage = 0; stage < stages; ++stage) {
    wait_for_groups<Stages - 2>();
    __syncthreads();  // this stage has come, and all have left the one that the next fetch replaces
    fetch(stage + Stages - 1);
    const uint4* const from = shared + stage % Stages * packs_per_stage + lane_index();
    multiply_stage(sums, from + strip_of_a * packs_per_strip,
                   from + packs_of_a + strip_of_b * packs_per_strip);
  }

  const Index first_row = tile.row + strip_of_a * strip_lines + lane_index() / 4;
  const Index first_col = tile.col + strip_of_b * strip_lines + lane_index() % 4 * 2;
  int row_shifts[2 * warp_strips];
#pragma unroll
  for (int i = 0; i < 2 * warp_strips; ++i) row_shifts[i] = a.lines[first_row + 8 * i].shift();
#pragma unroll
  for (int j = 0; j < 4 * warp_strips; ++j) {
    const Index col = first_col + j / 2 * 8 + j % 2;
    const int col_shift = b.lines[col].shift();
#pragma unroll
    for (int i = 0; i < 2 * warp_strips; ++i) {
      const Index row = first_row + 8 * i;
      if (row < c.rows && col < c.cols)
        c(row, col) = scalbnf(sums[i / 2][j / 2][i % 2 * 2 + j % 2], -row_shifts[i] - col_shift);
    }
  }
}

/// The same tiles in single precision. A thread holds 8 x 16 sums, 32 rows and 8 columns apart.
__global__ void __launch_bounds__(threads, 1) multiply_plainly(Operand a, Operand b, Matrix<float> c) {
  constexpr int depth = plain_depth;
  constexpr int rows = tile_rows / warp_size;
  constexpr int warps = threads / warp_size;
  constexpr int cols = tile_cols / warps;
  const Tile tile(a, b);
  if (tile.suits_halves(a, b)) return;
  auto* const left = shared_array<float>();
  float* const right = left + depth * tile_rows;
  const auto thread = static_cast<int>(threadIdx.x);

  float sums[rows][cols] = {};
  for (Index first = 0; first < a.depth; first += depth) {
    __syncthreads();
    for (int i = thread; i < depth * tile_rows; i += threads)
      left[i] = a.at(tile.row + i % tile_rows, first + i / tile_rows);
    for (int i = thread; i < depth * tile_cols; i += threads)
      right[i] = b.at(tile.col + i / depth, first + i % depth);
    __syncthreads();
#pragma unroll 2
    for (int k = 0; k < depth; ++k) {
#pragma unroll
      for (int i = 0; i < rows * cols; ++i) {
        sums[i % rows][i / rows] += left[k * tile_rows + i % rows * warp_size + lane_index()] *
                                    right[(i / rows * warps + warp_index()) * depth + k];
      }
    }
  }
#pragma unroll
  for (int i = 0; i < rows * cols; ++i) {
    const Index row = tile.row + i % rows * warp_size + lane_index();
    const Index col = tile.col + i / rows * warps + warp_index();
    if (row < c.rows && col < c.cols) c(row, col) = sums[i % rows][i / rows];
  }
}

Operand left_of(const MatmulArgs<float>& args) {
  return {args.a.data, args.a.rows, args.a.cols, 1, args.a.ld, tile_rows};
}
Operand right_of(const MatmulArgs<float>& args) {
  return {args.b.data, args.b.cols, args.b.rows, args.b.ld, 1, tile_cols};
}

constexpr std::size_t stage_bytes = sizeof(uint4) * packs_per_stage;

/// It asks what the kernel was compiled for: PTX for an older card has no `mma`, on whatever card it runs.
bool takes_halves(const MatmulArgs<float>& args) {
  if (std::min({args.c.rows, args.c.cols, args.a.cols}) < tuning::least_matmul_in_halves) return false;
  cudaFuncAttributes attributes{};
  ASSAY_CHECK(cudaFuncGetAttributes(&attributes, multiply_halves<2>));
  return attributes.ptxVersion >= 80 && most_shared_bytes() >= 2 * stage_bytes;
}

}  // namespace

Index matmul_workspace(const MatmulArgs<float>& args) {
  validate(args);
  if (!takes_halves(args)) return 0;
  const Operand a = left_of(args);
  const Operand b = right_of(args);
  constexpr Index per_pack = sizeof(uint4) / sizeof(float);
  constexpr Index per_line = sizeof(Line) / sizeof(float);
  return (1 + a.pack_count() + b.pack_count()) * per_pack +
         (a.padded() + b.padded()) * per_line;  // one pack to align
}

void matmul(const MatmulArgs<float>& args, float* workspace, Stream stream) {
  validate(args);
  Operand a = left_of(args);
  Operand b = right_of(args);
  const Index tiles = a.tiles() * b.tiles();
  if (takes_halves(args)) {
    detail::require_array(workspace, 1, "the workspace");
    const std::size_t gap = -reinterpret_cast<std::uintptr_t>(workspace) % alignof(uint4);
    a.packs = reinterpret_cast<uint4*>(reinterpret_cast<std::byte*>(workspace) + gap);
    b.packs = a.packs + a.pack_count();
    a.lines = reinterpret_cast<Line*>(b.packs + b.pack_count());
    b.lines = a.lines + a.padded();
    ASSAY_CHECK(cudaMemsetAsync(a.lines, 0, sizeof(Line) * static_cast<std::size_t>(a.padded() + b.padded()),
                                stream));
    launch(find_largest, Share::grid(a), stream, a);
    launch(split_operand<true>, Share::grid(a), stream, a);
    launch(find_largest, Share::grid(b), stream, b);
    launch(split_operand<false>, Share::grid(b), stream, b);
    constexpr int deep = tuning::matmul_stages;
    if (most_shared_bytes() >= deep * stage_bytes) {
      launch(multiply_halves<deep>, {tiles, threads, deep * stage_bytes}, stream, a, b, args.c);
    } else {
      launch(multiply_halves<2>, {tiles, threads, 2 * stage_bytes}, stream, a, b, args.c);
    }
  }
  launch(multiply_plainly, {tiles, threads, plain_shared_bytes}, stream, a, b, args.c);
}

}  // namespace assay::native
// NOLINTEND(bugprone-implicit-widening-of-multiplication-result)
