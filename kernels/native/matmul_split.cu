// The two passes over an operand of matmul: one finds each line's scale, and one splits it into halves.
#include "kernels/native/matmul.cuh"

// NOLINTBEGIN(bugprone-implicit-widening-of-multiplication-result): offsets within a strip are small
namespace assay::native::halves {
namespace {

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

/// The high (0) or the low (1) halves of a lane's two lines. `mma` takes A as two blocks of 16 lines by 16
/// steps, and B as two of 8 lines by 32.
template <Arrangement Wanted>
__device__ void store_packs(uint4* strip, const Pair (&pairs)[2][4], int which) {
  const auto part = [&](int line, int pair) {
    return which == 0 ? pairs[line][pair].high : pairs[line][pair].low;
  };
  const int lane = lane_index();
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    const int place = Wanted == Arrangement::core_matrices
                          ? (2 * i + which) * warp_size + lane % 4 * 8 + lane / 4
                          : (2 * which + i) * warp_size + lane;
    strip[place] = Wanted == Arrangement::left_registers
                       ? uint4{part(0, 2 * i), part(1, 2 * i), part(0, 2 * i + 1), part(1, 2 * i + 1)}
                       : uint4{part(i, 0), part(i, 1), part(i, 2), part(i, 3)};
  }
}

template <Arrangement Wanted>
__global__ void split_operand(Operand x) {
  const Share share(x);
  const int shifts[2] = {Line{x.lines[share.line].largest, 0, 0}.shift(),
                         Line{x.lines[share.line + 8].largest, 0, 0}.shift()};
  unsigned substantial[2] = {};
  bool inexact[2] = {};
  for (Index stage = share.first_stage; stage < share.last_stage; ++stage) {
    Pair pairs[2][4];
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      float scaled[steps_per_lane];
#pragma unroll
      for (int i = 0; i < steps_per_lane; ++i) {
        const float value = x.at(share.line + 8 * half, Share::step(stage, i));
        scaled[i] = scalbnf(value, shifts[half]);
        substantial[half] += fabsf(scaled[i]) >= substantial_from ? 1 : 0;
        inexact[half] = inexact[half] || (value != 0 && fabsf(scaled[i]) < exact_from);
        if (i % 2 == 1) pairs[half][i / 2] = split(scaled[i - 1], scaled[i]);
      }
    }
    uint4* const packs = x.strip(share.line, stage);
    store_packs<Wanted>(packs, pairs, 0);
    store_packs<Wanted>(packs, pairs, 1);
  }
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    Line& line = x.lines[share.line + 8 * half];
    const unsigned count = across_line(substantial[half], [](unsigned a, unsigned b) { return a + b; });
    if (lane_index() % 4 == 0) atomicAdd(&line.substantial, count);
    if (inexact[half]) atomicMax(&line.inexact, 1U);
  }
}

}  // namespace

void run_split(const Operand& x, Arrangement arrangement, Stream stream) {
  auto* kernel = split_operand<Arrangement::core_matrices>;
  if (arrangement == Arrangement::left_registers) kernel = split_operand<Arrangement::left_registers>;
  if (arrangement == Arrangement::right_registers) kernel = split_operand<Arrangement::right_registers>;
  launch(find_largest, Share::grid(x), stream, x);
  launch(kernel, Share::grid(x), stream, x);
}

}  // namespace assay::native::halves
// NOLINTEND(bugprone-implicit-widening-of-multiplication-result)
