#include "kernels/native/device/view.cuh"
#include "kernels/native/missed_pivots.hpp"

namespace assay::native {
namespace {

/// A block per matrix. As unsigned numbers less 1, an `info` of 0 is above all others.
template <class E>
__global__ void missed_pivot_kernel(Views<E> factors, int* info) {
  unsigned& first = *shared_array<unsigned>();
  if (threadIdx.x == 0) first = static_cast<unsigned>(info[blockIdx.x]) - 1;
  __syncthreads();
  const View<E> l = factors[blockIdx.x];
  for (auto k = static_cast<int>(threadIdx.x); k < l.rows; k += static_cast<int>(blockDim.x)) {
    if (!(real_part(l(k, k)) > 0)) atomicMin(&first, static_cast<unsigned>(k));
  }
  __syncthreads();
  if (threadIdx.x == 0) info[blockIdx.x] = static_cast<int>(first + 1);
}

}  // namespace

template <class T>
void report_missed_pivots(const PotrfArgs<T>& args, Stream stream) {
  launch(missed_pivot_kernel<Element<T>>, {args.a.count, tuning::elementwise_threads, sizeof(unsigned)},
         stream, views_of(args.a), args.info);
}

#define ASSAY_INSTANTIATE(T) template void report_missed_pivots(const PotrfArgs<T>&, Stream);
ASSAY_FOR_ALL_PRECISIONS(ASSAY_INSTANTIATE)

}  // namespace assay::native
