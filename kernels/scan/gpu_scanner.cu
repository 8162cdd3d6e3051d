// A block takes all the shared memory that it can, so each multiprocessor holds one, with four warps on each
// quadrant. A warp asks the hardware where it is, and takes that quadrant's next round until none is left.
#include <algorithm>
#include <array>
#include <utility>

#include "kernels/cuda/multiprocessor.cuh"
#include "kernels/cuda/owners.hpp"
#include "kernels/scan/arithmetic.hpp"
#include "kernels/scan/gpu_tensor.cuh"
#include "kernels/scan/scanner.hpp"

namespace assay::scan {
namespace {

using namespace gpu;

constexpr int block_threads = 512;
constexpr int block_warps = block_threads / lanes;
constexpr U32 rounds_per_pass = 512;
constexpr int passes = 10;

struct Job {
  Round first;
  InjectedFault fault;
  U32 rounds;
  Digest* digests;
  U32* claimed;  ///< by quadrant
  U32* done;
  unsigned long long* cycles;  ///< the type of CUDA's atomicAdd
  U32* atomic_cells;
};

/// What the device code of this build can tell of itself.
struct Build {
  U32 multiprocessor_ids;
  int capability;  ///< that it was compiled for, which may be below the card's
  bool has_wgmma;
};

#ifdef __CUDA_ARCH__
constexpr int compiled_for = __CUDA_ARCH__ / 10;
#else
constexpr int compiled_for = 0;
#endif
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
constexpr bool compiled_with_wgmma = true;
#else
constexpr bool compiled_with_wgmma = false;
#endif

constexpr bool toolkit_knows(const UnitFacts& facts) {
  constexpr int first_with_fp8_mma = 12040;
  return facts.needs != isa::fp8_mma || CUDART_VERSION >= first_with_fp8_mma;
}

constexpr bool is_compiled(const UnitFacts& facts, int capability, bool has_wgmma) {
  return facts.is_wgmma() ? has_wgmma : facts.exists_on(capability) && toolkit_knows(facts);
}

template <Unit unit>
constexpr bool is_wgmma = facts_of(unit).is_wgmma();
template <Unit unit>
// NOLINTNEXTLINE(modernize-avoid-c-style-cast): there is none, but clang sees one in the template's argument
constexpr bool is_compiled_here = is_compiled(facts_of(unit), compiled_for, compiled_with_wgmma);

__global__ void describe_build(Build* build) {
  U32 ids = 0;  // NOLINT(misc-const-correctness): the assembly writes it
  asm("mov.u32 %0, %%nsmid;" : "=r"(ids));
  *build = {ids, compiled_for, compiled_with_wgmma};
}

/// It can change when a warp is pre-empted, so it is read for each round.
__device__ int this_quadrant() {
  U32 slot = 0;  // NOLINT(misc-const-correctness): the assembly writes it
  asm volatile("mov.u32 %0, %%warpid;" : "=r"(slot));
  return cuda::this_multiprocessor() * quadrants_per_multiprocessor +
         static_cast<int>(slot % quadrants_per_multiprocessor);
}

__device__ U32 claim_for_warp(U32* counter) {
  return __shfl_sync(whole_warp, threadIdx.x % lanes == 0 ? atomicAdd(counter, 1) : 0, 0);
}

[[maybe_unused]] __device__ U32 claim_for_warpgroup(U32* counter, U32* shared) {
  sync_warpgroup();  // all have left the last round
  if (threadIdx.x % warpgroup_threads == 0) *shared = atomicAdd(counter, 1);
  sync_warpgroup();
  return *shared;
}

template <Unit unit>
__device__ __forceinline__ void run_round(Lane& lane, WarpOps& ops, U32* of_warpgroup) {
  if constexpr (unit == Unit::fp32) floating_round<Fp32>(lane, binary32());
  if constexpr (unit == Unit::fp64) floating_round<Fp64>(lane, binary64());
  if constexpr (unit == Unit::fp16x2) floating_round<Fp16x2>(lane, binary16());
  if constexpr (unit == Unit::integer) integer_round<ScalarOps>(lane);
  if constexpr (unit == Unit::convert) convert_round<ScalarOps>(lane);
  if constexpr (unit == Unit::special) special_round<ScalarOps>(lane);
  if constexpr (unit == Unit::shuffle) shuffle_round(lane, ops);
  if constexpr (unit == Unit::atomics) atomics_round(lane, ops);
  if constexpr (unit == Unit::shared_memory) shared_memory_round(lane, ops);
  if constexpr (unit == Unit::registers) registers_round(lane);
  if constexpr (unit >= Unit::fp16 && !is_wgmma<unit>) mma_round<input_of(unit)>(lane);
  if constexpr (is_wgmma<unit>) wgmma_round<input_of(unit)>(lane, of_warpgroup + lanes);
}

__device__ Digest digest_of_warp(Digest digest) {
#pragma unroll
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    const auto other = [=](U32 word) { return __shfl_xor_sync(whole_warp, word, distance); };
    digest.add({other(digest.parity_low), other(digest.parity_high), other(digest.hash)});
  }
  return digest;
}

template <Unit unit>
__device__ __forceinline__ void take_rounds(const Job& job) {
  extern __shared__ __align__(128) U32 block_memory[];
  const Index warp = static_cast<int>(threadIdx.x) / lanes;
  const int warp_words = job.first.shared_rows * lanes;
  WarpOps ops{static_cast<int>(threadIdx.x) % lanes, block_memory + warp * warp_words,
              job.atomic_cells + (Index{blockIdx.x} * block_warps + warp) * WarpOps::global_words};
  U32* const of_warpgroup = block_memory + warp / 4 * 4 * warp_words;
  while (true) {
    const int quadrant = this_quadrant();
    U32 place = 0;
    if constexpr (is_wgmma<unit>) {  // the group's warps lie on the four quadrants
      place = claim_for_warpgroup(job.claimed + (quadrant - quadrant % 4), of_warpgroup);
    } else {
      place = claim_for_warp(job.claimed + quadrant);
    }
    if (place >= job.rounds) return;
    Round round = job.first;
    round.number += place;
    Lane lane(round, ops.lane, job.fault.mask_for(quadrant, round.number, ops.lane));
    run_round<unit>(lane, ops, of_warpgroup);
    const Digest digest = digest_of_warp(lane.digest());
    if (ops.lane == 0) {
      job.digests[quadrant * job.rounds + place] = digest;
      atomicAdd(job.done + quadrant, 1);
    }
  }
}

template <Unit unit>
__global__ void __launch_bounds__(block_threads, 1) scan_kernel(const __grid_constant__ Job job) {
  const long long start = clock64();
  if constexpr (is_compiled_here<unit>) take_rounds<unit>(job);
  __syncthreads();
  if (threadIdx.x == 0)
    atomicAdd(job.cycles + cuda::this_multiprocessor(), static_cast<unsigned long long>(clock64() - start));
}

using Kernel = void (*)(Job);

template <std::size_t... index>
Kernel kernel_of(Unit unit, std::index_sequence<index...> /*all*/) {
  return std::array<Kernel, sizeof...(index)>{scan_kernel<static_cast<Unit>(index)>...}.at(
      static_cast<std::size_t>(unit));
}

Kernel kernel_of(Unit unit) { return kernel_of(unit, std::make_index_sequence<all_units.size()>()); }

/// An array on the card, and its copy in pinned host memory.
template <class T>
class Mirrored {
 public:
  explicit Mirrored(std::size_t count) : count_(count) {
    void* memory = nullptr;
    ASSAY_CHECK(cudaMalloc(&memory, count * sizeof(T)));
    on_card_.reset(memory);
    ASSAY_CHECK(cudaMallocHost(&memory, count * sizeof(T)));
    on_host_.reset(memory);
  }

  [[nodiscard]] T* on_card() const { return static_cast<T*>(on_card_.get()); }
  void clear(Stream stream) const { ASSAY_CHECK(cudaMemsetAsync(on_card(), 0, count_ * sizeof(T), stream)); }

  void queue_download(Stream stream) const {
    ASSAY_CHECK(
        cudaMemcpyAsync(on_host_.get(), on_card(), count_ * sizeof(T), cudaMemcpyDeviceToHost, stream));
  }
  [[nodiscard]] std::span<const T> on_host() const { return {static_cast<const T*>(on_host_.get()), count_}; }

 private:
  std::size_t count_;
  cuda::Owner<void*, cudaFree> on_card_;
  cuda::Owner<void*, cudaFreeHost> on_host_;
};

int attribute(cudaDeviceAttr which) {
  int device = 0;
  int value = 0;
  ASSAY_CHECK(cudaGetDevice(&device));
  ASSAY_CHECK(cudaDeviceGetAttribute(&value, which, device));
  return value;
}

Build ask_build(Stream stream) {
  const Mirrored<Build> build(1);
  describe_build<<<1, 1, 0, stream>>>(build.on_card());
  ASSAY_CHECK(cudaGetLastError());
  build.queue_download(stream);
  ASSAY_CHECK(cudaStreamSynchronize(stream));
  return build.on_host().front();
}

class GpuScanner final : public Scanner {
 public:
  explicit GpuScanner(Stream stream) : stream_(stream), build_(ask_build(stream)) {}

  [[nodiscard]] int multiprocessors() const override { return multiprocessors_; }

  [[nodiscard]] bool needs_newer_toolkit(Unit unit) const override { return !toolkit_knows(facts_of(unit)); }

  std::optional<Schedule> schedule(Unit unit) override {
    const UnitFacts& facts = facts_of(unit);
    if (!is_compiled(facts, build_.capability, build_.has_wgmma)) return std::nullopt;
    // This also loads the kernel, which must not count as its time.
    ASSAY_CHECK(
        cudaFuncSetAttribute(kernel_of(unit), cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes_));
    return Schedule{facts.steps, shared_bytes_ / (block_threads * static_cast<int>(sizeof(U32))),
                    rounds_per_pass, passes};
  }

  void queue_pass(const Round& first, const InjectedFault& fault) override {
    digests_.clear(stream_);
    claimed_.clear(stream_);
    done_.clear(stream_);
    cycles_.clear(stream_);
    queue_launch(first, fault);
    is_queued_ = true;
  }

  Readout run_pass(const Round& first, const InjectedFault& fault) override {
    if (!is_queued_) queue_pass(first, fault);
    is_queued_ = false;
    Readout readout{digests_.on_host(), done_.on_host(), {}, wait_for_launch_us()};
    // If a multiprocessor is busy with another's work, its block goes elsewhere. The next launch takes up the
    // rest.
    constexpr int most_launches = 5;
    int launches = 1;
    for (; launches < most_launches && !is_whole(readout.rounds_done); ++launches) {
      queue_launch(first, fault);
      readout.time_us += wait_for_launch_us();
    }
    // An atomic in global memory takes as long as the way to L2, which differs between multiprocessors.
    if (first.unit != Unit::atomics && launches == 1) readout.cycles = cycles_.on_host();
    return readout;
  }

 private:
  [[nodiscard]] bool is_whole(std::span<const U32> rounds_done) const {
    return std::ranges::count(rounds_done, rounds_per_pass) ==
           Index{multiprocessors_} * quadrants_per_multiprocessor;
  }

  void queue_launch(const Round& first, const InjectedFault& fault) const {
    const Job job{first,
                  fault,
                  rounds_per_pass,
                  digests_.on_card(),
                  claimed_.on_card(),
                  done_.on_card(),
                  reinterpret_cast<unsigned long long*>(cycles_.on_card()),
                  atomic_cells_.on_card()};
    ASSAY_CHECK(cudaEventRecord(start_.get(), stream_));
    kernel_of(first.unit)<<<multiprocessors_, block_threads, shared_bytes_, stream_>>>(job);
    ASSAY_CHECK(cudaGetLastError());
    ASSAY_CHECK(cudaEventRecord(stop_.get(), stream_));
    done_.queue_download(stream_);
    digests_.queue_download(stream_);
    cycles_.queue_download(stream_);
    ASSAY_CHECK(cudaEventRecord(downloaded_.get(), stream_));
  }

  /// Returns the kernel's time.
  [[nodiscard]] double wait_for_launch_us() const {
    ASSAY_CHECK(cudaEventSynchronize(downloaded_.get()));
    float milliseconds = 0;
    ASSAY_CHECK(cudaEventElapsedTime(&milliseconds, start_.get(), stop_.get()));
    return static_cast<double>(milliseconds) * 1000;
  }

  Stream stream_;
  Build build_;
  int multiprocessors_ = attribute(cudaDevAttrMultiProcessorCount);
  int shared_bytes_ = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  std::size_t quadrant_ids_ = std::size_t{build_.multiprocessor_ids} * quadrants_per_multiprocessor;
  Mirrored<Digest> digests_{quadrant_ids_ * rounds_per_pass};
  Mirrored<U32> claimed_{quadrant_ids_};
  Mirrored<U32> done_{quadrant_ids_};
  Mirrored<U64> cycles_{build_.multiprocessor_ids};
  Mirrored<U32> atomic_cells_{static_cast<std::size_t>(multiprocessors_) * block_warps *
                              WarpOps::global_words};
  cuda::OwnedEvent start_ = cuda::make_event();
  cuda::OwnedEvent stop_ = cuda::make_event();
  cuda::OwnedEvent downloaded_ = cuda::make_event();
  bool is_queued_ = false;
};

}  // namespace

std::unique_ptr<Scanner> make_gpu_scanner(Stream stream) { return std::make_unique<GpuScanner>(stream); }

}  // namespace assay::scan
