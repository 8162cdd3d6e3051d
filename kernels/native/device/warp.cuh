// Where a thread is, and the instructions that differ between architectures.
#pragma once

#include <cuda_runtime.h>

#include "kernels/api/types.hpp"
#include "kernels/native/device/scalar.cuh"

namespace assay::native {

inline constexpr int warp_size = 32;
inline constexpr unsigned all_lanes = 0xffffffffU;

__device__ inline int lane_index() { return static_cast<int>(threadIdx.x % warp_size); }
__device__ inline int warp_index() { return static_cast<int>(threadIdx.x / warp_size); }
__device__ inline int warps_in_block() { return static_cast<int>(blockDim.x / warp_size); }
__device__ inline Index thread_in_grid() { return static_cast<Index>(blockIdx.x) * blockDim.x + threadIdx.x; }

/// Which group of Lanes threads this is, in a grid that has fewer than 2^31 of them.
template <int Lanes>
__device__ int group_in_grid() {
  return static_cast<int>(blockIdx.x * (blockDim.x / Lanes) + threadIdx.x / Lanes);
}

/// The value that lane number `lane` holds, counted within the caller's aligned group of `lanes` lanes.
template <class E>
__device__ E from_lane(E value, int lane, int lanes = warp_size) {
  if constexpr (is_complex<E>) {
    return {from_lane(value.re, lane, lanes), from_lane(value.im, lane, lanes)};
  } else {
    return __shfl_sync(all_lanes, value, lane, lanes);
  }
}

/// The value of the lane whose index differs in the bits of `distance`.
template <class E>
__device__ E from_other_lane(E value, int distance) {
  return from_lane(value, lane_index() ^ distance);
}

/// The 1-based index of the first lane in the caller's aligned group of Lanes that votes, or 0.
template <int Lanes>
__device__ __forceinline__ int first_vote(bool vote) {
  const unsigned votes = __ballot_sync(all_lanes, static_cast<int>(vote)) >> (lane_index() / Lanes * Lanes);
  return __ffs(static_cast<int>(votes & (all_lanes >> (warp_size - Lanes))));
}

/// The block's dynamic shared memory, as an array of T that starts `offset` bytes in.
template <class T>
__device__ T* shared_array(std::size_t offset = 0) {
  extern __shared__ __align__(16) unsigned char dynamic_shared[];
  return reinterpret_cast<T*>(dynamic_shared + offset);
}

/// What an instruction takes for a pointer to shared memory.
__device__ inline unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

/// Starts `*shared = wanted ? *global : 0`. From Ampere on the copy bypasses the registers, so a lane can
/// have a whole tile in flight. `global` need not be valid where it is not wanted.
template <class E>
__device__ void start_copy(E* shared, const E* global, bool wanted) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(shared_address(shared)), "l"(global),
               "n"(sizeof(E)), "r"(wanted ? static_cast<unsigned>(sizeof(E)) : 0U)
               : "memory");
#else
  *shared = wanted ? *global : E{};
#endif
}

/// Starts a copy of 16 bytes that bypasses L1. end_group() closes a group of them, and wait_for_groups()
/// returns when no more than `Pending` of this thread's groups are still on their way.
__device__ inline void start_streaming(uint4* shared, const uint4* global) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(shared)), "l"(global)
               : "memory");
#else
  *shared = *global;
#endif
}

__device__ inline void end_group() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

template <int Pending>
__device__ void wait_for_groups() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#endif
}

/// Waits until the whole warp can see the copies that its lanes started.
__device__ inline void finish_copies() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
  __syncwarp();
}

}  // namespace assay::native
