// Calls the native kernels on a card that ld's --wrap makes up, and prints the mangled name of each kernel
// that is launched. The arguments are cards, each given as the ratio of its FP32 rate to its FP64 rate.
#include <cuda_runtime_api.h>

#include <array>
#include <cstdio>
#include <map>
#include <span>
#include <string>

#include "kernels/native/native.hpp"

int get_device(int* device) asm("__wrap_cudaGetDevice");
int get_attribute(int* value, cudaDeviceAttr attribute, int device) asm("__wrap_cudaDeviceGetAttribute");
int launch_kernel(const void* config, const void* kernel) asm("__wrap_cudaLaunchKernelExC");
void register_kernel(void* module, const void* kernel, const char* name) asm("__wrap___cudaRegisterFunction");

namespace {

int current_card = 0;

std::map<const void*, std::string>& kernel_names() {
  static std::map<const void*, std::string> names;
  return names;
}

template <class T>
void call_kernels() {
  using namespace assay;
  constexpr Index largest = 128;
  static std::array<T, 3 * largest * largest> memory;
  const auto matrix = [](Index which, Index rows, Index cols) {
    return Batch<T>{rows, cols, rows, 1, &memory.at(which * largest * largest)};
  };
  int info = 0;
  // Enough work for tiles, and too short a sum to split.
  native::gemm<T>(
      {.a = matrix(0, largest, 32), .b = matrix(1, 32, largest), .c = matrix(2, largest, largest)}, nullptr);
  native::potrf<T>({Uplo::lower, matrix(0, 96, 96), &info}, nullptr);
  native::poti<T>({Uplo::lower, matrix(0, 32, 32), &info}, nullptr);
}

}  // namespace

int get_device(int* device) {
  *device = current_card;
  return 0;
}

int get_attribute(int* value, cudaDeviceAttr attribute, int device) {
  *value = attribute == cudaDevAttrSingleToDoublePrecisionPerfRatio ? device : 100;
  return 0;
}

int launch_kernel(const void* /*config*/, const void* kernel) {
  std::printf("%d %s\n", current_card, kernel_names().at(kernel).c_str());
  return 0;
}

void register_kernel(void* /*module*/, const void* kernel, const char* name) {
  kernel_names()[kernel] = name;
}

int main(int argc, char** argv) try {
  for (const char* ratio : std::span(argv, static_cast<std::size_t>(argc)).subspan(1)) {
    current_card = std::stoi(ratio);
    call_kernels<float>();
    call_kernels<double>();
  }
  return 0;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
