// Owners and error checks for cuBLAS, cuSOLVER and cuFFT, shared by `vendor` and `native`.
#pragma once

#include <cublas_v2.h>
#include <cufft.h>
#include <cusolverDn.h>

#include <bit>
#include <vector>

#include "kernels/api/batch.hpp"
#include "kernels/api/registry.hpp"
#include "kernels/cuda/error.hpp"

namespace assay::cuda {

void check(cublasStatus_t status, const CallSite& site);
void check(cusolverStatus_t status, const CallSite& site);
void check(cufftResult status, const CallSite& site);

/// The thread's handle for this stream, in its default math mode. Making one takes too long to do per
/// case. A handle belongs to one device, so a thread must keep to one.
cublasHandle_t cublas(Stream stream);
cusolverDnHandle_t cusolver(Stream stream);

/// The libraries' name for T.
template <class T>
using Element = decltype(by_precision<T>(float{}, double{}, cuComplex{}, cuDoubleComplex{}));

template <class T>
auto* cast(T* pointer) {
  using Plain = Element<std::remove_const_t<T>>;
  return reinterpret_cast<std::conditional_t<std::is_const_v<T>, const Plain, Plain>*>(pointer);
}

/// A scalar that the libraries may read through a pointer: their complex types are more strictly aligned.
template <class T>
Element<T> scalar(T value) {
  return std::bit_cast<Element<T>>(value);
}

template <class T>
inline constexpr cudaDataType data_type = by_precision<T>(CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F);

constexpr cublasOperation_t to_cublas(Op op) {
  if (op == Op::none) return CUBLAS_OP_N;
  return op == Op::transpose ? CUBLAS_OP_T : CUBLAS_OP_C;
}
constexpr cublasFillMode_t to_cublas(Uplo uplo) {
  return uplo == Uplo::lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
}
constexpr cublasSideMode_t to_cublas(Side side) {
  return side == Side::left ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT;
}
constexpr cublasDiagType_t to_cublas(Diag diag) {
  return diag == Diag::unit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
}

/// Each matrix's address, for calls that the host makes one by one.
template <class T>
std::vector<T*> addresses(const Batch<T>& batch) {
  std::vector<T*> found(static_cast<std::size_t>(batch.count));
  if (batch.strided()) {
    for (Index i = 0; i < batch.count; ++i) found[i] = batch[i].data;
  } else {
    ASSAY_CHECK(cudaMemcpy(static_cast<void*>(found.data()), static_cast<const void*>(batch.pointers),
                           found.size() * sizeof(T*), cudaMemcpyDeviceToHost));
  }
  return found;
}

/// The batch as an array of pointers. For a strided batch it is built here, outside the timed launch.
template <class T>
auto pointer_array(const Batch<T>& batch, Context& context) {
  using Pointer = decltype(cast(batch.base));
  if (!batch.strided()) return reinterpret_cast<const Pointer*>(batch.pointers);
  std::vector<Pointer> pointers(static_cast<std::size_t>(batch.count));
  for (Index i = 0; i < batch.count; ++i) pointers[i] = cast(batch[i].data);
  return context.constant(pointers);
}

/// Which way a plan transforms its array.
enum class FftAxes : std::uint8_t { both, columns };

/// How one operand of a plan lies, in the terms of cufftPlanMany.
struct FftLayout {
  std::vector<long long> embedding{};  ///< empty for contiguous arrays
  Index stride = 1;
  Index distance = 0;
};

/// `count` transforms. The lengths end with that of the innermost axis.
struct FftBatch {
  std::vector<long long> lengths;
  Index count = 1;
  FftLayout in{};
  FftLayout out{};
};

/// A plan on the context's stream and in its workspace.
class FftPlan {
 public:
  FftPlan(FftBatch batch, cufftType type, Context& context);
  /// For one contiguous column-major array.
  FftPlan(Index rows, Index cols, cufftType type, Context& context, FftAxes axes = FftAxes::both);
  FftPlan(const FftPlan&) = delete;
  FftPlan& operator=(const FftPlan&) = delete;
  ~FftPlan();

  /// A real transform has the direction of its type, and a spectrum with only the first rows / 2 + 1 rows. A
  /// complex-to-real one overwrites its input.
  void run(const void* in, void* out, Direction direction) const;

 private:
  FftPlan();
  cufftHandle handle_{};
};

}  // namespace assay::cuda
