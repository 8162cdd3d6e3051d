// The rounds of the tensor cores on a GPU. tensor.hpp has the layout of the operands.
#pragma once

#include "kernels/scan/gpu_ops.cuh"
#include "kernels/scan/tensor.hpp"

// NOLINTBEGIN(misc-const-correctness): the assembly writes the results
namespace assay::scan::gpu {

#define ASSAY_MMA(kind)                                                                                  \
  asm volatile("mma.sync.aligned." kind                                                                  \
               " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%10, %11, %12, %13};"                    \
               : "=r"(d[0]), "=r"(d[1]), "=r"(d[2]), "=r"(d[3])                                          \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]), "r"(c[0]), "r"(c[1]), \
                 "r"(c[2]), "r"(c[3]))

/// Turing has only the smaller shapes, of which the same product is put together.
template <TensorInput input>
__device__ __forceinline__ void mma_on_turing(const U32 (&a)[4], const U32 (&b)[2], U32 (&d)[4]) {
#pragma unroll
  for (int k = 0; k < 2; ++k) {
    if constexpr (input == TensorInput::fp16) {
      asm volatile(
          "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, "
          "%3};"
          : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])
          : "r"(a[Index{2} * k]), "r"(a[2 * k + 1]), "r"(b[k]));
    } else {
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
                     : "+r"(d[Index{2} * half]), "+r"(d[2 * half + 1])
                     : "r"(a[2 * k + half]), "r"(b[k]));
      }
    }
  }
}

template <TensorInput input>
__device__ __forceinline__ void mma(const U32 (&a)[4], const U32 (&b)[2], const U32 (&c)[4], U32 (&d)[4]) {
#if __CUDA_ARCH__ < 800
#pragma unroll
  for (int i = 0; i < 4; ++i) d[i] = c[i];
  mma_on_turing<input>(a, b, d);
#else
  if constexpr (input == TensorInput::fp16) ASSAY_MMA("m16n8k16.row.col.f32.f16.f16.f32");
  if constexpr (input == TensorInput::bf16) ASSAY_MMA("m16n8k16.row.col.f32.bf16.bf16.f32");
  if constexpr (input == TensorInput::tf32) ASSAY_MMA("m16n8k8.row.col.f32.tf32.tf32.f32");
  if constexpr (input == TensorInput::int8) ASSAY_MMA("m16n8k32.row.col.s32.s8.s8.s32");
  if constexpr (input == TensorInput::e4m3) ASSAY_MMA("m16n8k32.row.col.f32.e4m3.e4m3.f32");
  if constexpr (input == TensorInput::e5m2) ASSAY_MMA("m16n8k32.row.col.f32.e5m2.e5m2.f32");
  if constexpr (input == TensorInput::fp64) {
    U64 first = 0;
    U64 second = 0;
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%4, %5};"
                 : "=l"(first), "=l"(second)
                 : "l"(joined(a[0], a[1])), "l"(joined(b[0], b[1])), "l"(joined(c[0], c[1])),
                   "l"(joined(c[2], c[3])));
    d[0] = low_word(first);
    d[1] = high_word(first);
    d[2] = low_word(second);
    d[3] = high_word(second);
  }
#endif
}

#undef ASSAY_MMA

template <TensorInput input>
__device__ __forceinline__ void mma_round(Lane& lane) {
  MmaOperands<input> operands(lane);
#pragma unroll 1
  for (int pair = 0; pair < lane.round.steps; pair += 2) {
#pragma unroll
    for (int odd = 0; odd < 2; ++odd) {
      operands.refresh(lane, odd);
      operands.fold_step(lane, pair + odd, [&](int i, int j, U32(&d)[4]) {
        mma<input>(operands.a[i], operands.b[j], operands.c, d);
      });
    }
  }
}

inline constexpr int warpgroup_threads = 4 * lanes;

__device__ inline void sync_warpgroup() {
  asm volatile("bar.sync %0, %1;" ::"r"(1 + threadIdx.x / warpgroup_threads), "n"(warpgroup_threads)
               : "memory");
}

#define ASSAY_FOUR(i) "+r"(d[i]), "+r"(d[(i) + 1]), "+r"(d[(i) + 2]), "+r"(d[(i) + 3])
#define ASSAY_SIXTEEN(i) ASSAY_FOUR(i), ASSAY_FOUR((i) + 4), ASSAY_FOUR((i) + 8), ASSAY_FOUR((i) + 12)
#define ASSAY_WGMMA(kind, modifiers)                                                      \
  asm volatile(                                                                           \
      "{ .reg .pred p; setp.ne.b32 p, %69, 0; wgmma.fence.sync.aligned; "                 \
      "wgmma.mma_async.sync.aligned.m64n128" kind                                         \
      " {%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "          \
      "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, "  \
      "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, "  \
      "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63}, " \
      "{%64, %65, %66, %67}, %68, p" modifiers                                            \
      "; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; }"             \
      : ASSAY_SIXTEEN(0), ASSAY_SIXTEEN(16), ASSAY_SIXTEEN(32), ASSAY_SIXTEEN(48)         \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), "r"(accumulates ? 1 : 0)      \
      : "memory")

/// Waits for its result. The block's other warpgroups keep the tensor cores busy meanwhile.
template <TensorInput input>
__device__ __forceinline__ void wgmma(const U32 (&a)[4], U64 b, bool accumulates, U32 (&d)[64]) {
  if constexpr (input == TensorInput::fp16) ASSAY_WGMMA("k16.f32.f16.f16", ", 1, 1, 0");
  if constexpr (input == TensorInput::bf16) ASSAY_WGMMA("k16.f32.bf16.bf16", ", 1, 1, 0");
  if constexpr (input == TensorInput::tf32) ASSAY_WGMMA("k8.f32.tf32.tf32", ", 1, 1");
  if constexpr (input == TensorInput::e4m3) ASSAY_WGMMA("k32.f32.e4m3.e4m3", ", 1, 1");
  if constexpr (input == TensorInput::e5m2) ASSAY_WGMMA("k32.f32.e5m2.e5m2", ", 1, 1");
  if constexpr (input == TensorInput::int8) ASSAY_WGMMA("k32.s32.s8.s8", "");
}

#undef ASSAY_WGMMA
#undef ASSAY_SIXTEEN
#undef ASSAY_FOUR

/// `shared` is the warpgroup's own, and aligned to 128 bytes. B lies there in blocks of 8 columns by 16 bytes
/// of k, the two blocks of each 8 columns side by side.
template <TensorInput input>
__device__ __forceinline__ void wgmma_round(Lane& lane, U32* shared) {
  WgmmaOperands<input> operands(lane);
  const int column = static_cast<int>(threadIdx.x) % warpgroup_threads;
#pragma unroll
  for (int word = 0; word < operands.words_per_column; ++word)
    shared[column / 8 * 64 + word / 4 * 32 + column % 8 * 4 + word % 4] = operands.b(column, word);
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  sync_warpgroup();

  constexpr U64 to_next_k = 8;  // in units of 16 bytes
  constexpr U64 to_next_columns = 16;
  const U64 b = (__cvta_generic_to_shared(shared) >> 4 & 0x3fff) | to_next_k << 16 | to_next_columns << 32;
#pragma unroll 1
  for (int step = 0; step < lane.round.steps; ++step) {
    operands.refresh(lane);
    wgmma<input>(operands.a, b, operands.accumulates(step), operands.d);
    operands.fold_step(lane, step);
  }
}

}  // namespace assay::scan::gpu
// NOLINTEND(misc-const-correctness)
