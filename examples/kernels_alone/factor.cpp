// Factors one matrix with assay's kernels, and prints its factor: 2, 1 and 3.
#include <cuda_runtime_api.h>

#include <array>
#include <cstdio>
#include <memory>
#include <stdexcept>

#include "kernels/native/native.hpp"

namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

struct Operands {
  std::array<double, 4> a{4, 2, 2, 10};
  int info = -1;
};

}  // namespace

int main() try {
  Operands here;
  void* memory = nullptr;
  check(cudaMalloc(&memory, sizeof(here)));
  const std::unique_ptr<Operands, cudaError_t (*)(void*)> there(static_cast<Operands*>(memory), cudaFree);
  check(cudaMemcpy(there.get(), &here, sizeof(here), cudaMemcpyHostToDevice));

  const assay::Batch<double> a{.rows = 2, .cols = 2, .ld = 2, .count = 1, .base = there->a.data()};
  assay::native::potrf<double>({assay::Uplo::lower, a, &there->info}, nullptr);

  check(cudaMemcpy(&here, there.get(), sizeof(here), cudaMemcpyDeviceToHost));
  std::printf("%g %g %g\n", here.a[0], here.a[1], here.a[3]);
  return here.info;
} catch (const std::exception& error) {
  std::fprintf(stderr, "factor: %s\n", error.what());
  return 1;
}
