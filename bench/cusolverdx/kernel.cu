// A kernel around one device function of cuSOLVERDx: it loads the operands, calls it, and stores the results.
// generate.cpp compiles this file with NVRTC, and defines these:
//
//   ROUTINE     one of the aliases below
//   REAL        float or double
//   ORDER       of the square matrices
//   THREADS     per block
//   MATRICES    per block
//   PER_THREAD  whether each thread makes a call for its own matrix, and not the block one call for all
//   WORKSPACE   the elements that each matrix needs, rounded down
#include "interface.hpp"

namespace assay::cusolverdx {

enum class Flow { none, in, out, both };
enum class Part { all, lower };

/// Starts `to = exists ? *from : 0`. From Ampere on, a copy to shared memory does not wait for the one
/// before.
template <class Pack>
__device__ __forceinline__ void start_load(Pack& to, const Pack* from, bool exists) {
  if constexpr (__CUDA_ARCH__ < 800) {
    to = exists ? *from : Pack{};
  } else {
    const auto address = static_cast<unsigned>(__cvta_generic_to_shared(&to));
    const unsigned bytes = exists ? sizeof(Pack) : 0;
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(address), "l"(from), "n"(sizeof(Pack)),
                 "r"(bytes)
                 : "memory");
  }
}

__device__ __forceinline__ void finish_loads() {
  if constexpr (__CUDA_ARCH__ >= 800) asm volatile("cp.async.wait_all;" ::: "memory");
  __syncthreads();
}

/// One parameter of the function in shared memory, with Size elements for each matrix.
template <class E, int Size, Flow Direction, Part Used = Part::all>
struct alignas(16) Operand {
  using Element = E;
  static constexpr int width =
      !PER_THREAD && Size % ORDER == 0 && ORDER * sizeof(E) % 16 == 0 ? 16 / sizeof(E) : 1;
  struct alignas(width * sizeof(E)) Pack {
    E elements[width];
  };
  static constexpr int packs = Size / width;  ///< of a matrix
  static constexpr int pitch =
      PER_THREAD ? packs | 1 : packs;  ///< threads that work alone meet different banks

  Pack data[MATRICES][pitch];

  __device__ E* argument() { return data[PER_THREAD ? threadIdx.x : 0][0].elements; }

  /// Visits this thread's share of the packs, but for those that lie wholly outside the used part.
  template <class Visit>
  __device__ __forceinline__ void for_each(const Visit& visit) {
#pragma unroll 16
    for (unsigned first = 0; first < MATRICES * packs; first += THREADS) {
      const unsigned i = first + threadIdx.x;
      const unsigned element = i % packs * width;
      if (i < MATRICES * packs && (Used == Part::all || element % ORDER + width > element / ORDER))
        visit(data[i / packs][i % packs], i);
    }
  }

  /// Matrices beyond the batch's end become zeros.
  __device__ __forceinline__ void load(const void* array, long long first, int matrices) {
    if constexpr (Direction == Flow::in || Direction == Flow::both) {
      const Pack* const from = static_cast<const Pack*>(array) + first * packs;
      for_each([&](Pack& pack, int i) { start_load(pack, from + i, i < matrices * packs); });
    }
  }

  __device__ __forceinline__ void store(void* array, long long first, int matrices) {
    if constexpr (Direction == Flow::out || Direction == Flow::both) {
      Pack* const to = static_cast<Pack*>(array) + first * packs;
      for_each([&](Pack pack, int i) {
        if (i < matrices * packs) to[i] = pack;
      });
    }
  }
};

template <class... Operands>
struct Call {
  using Function = void(typename Operands::Element*...);
  static constexpr int shared_bytes = (sizeof(Operands) + ...);

  __device__ __forceinline__ static void run(Function& function, const Arrays& arrays) {
    const long long first = 1LL * blockIdx.x * MATRICES;
    const int matrices = MATRICES == 1 ? 1 : min(arrays.count - first, 1LL * MATRICES);
    const auto run_on = [&](Operands&... operands) {
      int loaded = 0;
      (operands.load(arrays.from[loaded++], first, matrices), ...);
      finish_loads();
      function(operands.argument()...);
      __syncthreads();
      int stored = 0;
      (operands.store(arrays.to[stored++], first, matrices), ...);
    };
    extern __shared__ __align__(16) char shared[];
    char* end = shared;
    const auto take = [&](int bytes) { return (end += bytes) - bytes; };
    run_on(*reinterpret_cast<Operands*>(take(sizeof(Operands)))...);
  }
};

template <Flow Direction, Part Used = Part::all>
using Square = Operand<REAL, ORDER * ORDER, Direction, Used>;
using Values = Operand<REAL, ORDER, Flow::out>;
using Pivots = Operand<int, ORDER, Flow::out>;
using Info = Operand<int, 1, Flow::out>;
using Workspace = Operand<REAL, WORKSPACE + 1, Flow::none>;

using potrf = Call<Square<Flow::both, Part::lower>, Info>;
using posv = Call<Square<Flow::both, Part::lower>, Square<Flow::both>, Info>;
using getrf = Call<Square<Flow::both>, Pivots, Info>;
using geqrf = Call<Square<Flow::both>, Values>;
using syev = Call<Square<Flow::both>, Values, Workspace, Info>;
using gesvj = Call<Square<Flow::in>, Values, Square<Flow::out>, Square<Flow::out>, Workspace, Info>;

extern "C" {

__device__ ROUTINE::Function library_function;

__device__ Geometry geometry{THREADS, MATRICES, ROUTINE::shared_bytes};

__global__ void __launch_bounds__(THREADS) solve(Arrays arrays) { ROUTINE::run(library_function, arrays); }

}  // extern "C"

}  // namespace assay::cusolverdx
