#include "kernels/cuda/libraries.hpp"

#include <cufftXt.h>

#include <map>

#include "kernels/cuda/owners.hpp"

namespace assay::cuda {
namespace {

template <auto get_property>
std::string version() {
  std::string text;
  for (const libraryPropertyType part : {MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL}) {
    int number = 0;
    ASSAY_CHECK(get_property(part, &number));
    text.append(text.empty() ? "" : ".").append(std::to_string(number));
  }
  return text;
}

const bool cublas_declared = declare_library("cublas", version<cublasGetProperty>);
const bool cusolver_declared = declare_library("cusolver", version<cusolverGetProperty>);
const bool cufft_declared = declare_library("cufft", version<cufftGetProperty>);

}  // namespace

void check(cublasStatus_t status, const CallSite& site) {
  if (status != CUBLAS_STATUS_SUCCESS) fail(cublasGetStatusName(status), site);
}

void check(cusolverStatus_t status, const CallSite& site) {
  if (status != CUSOLVER_STATUS_SUCCESS) fail("cusolverStatus_t " + std::to_string(status), site);
}

void check(cufftResult status, const CallSite& site) {
  if (status != CUFFT_SUCCESS) fail("cufftResult " + std::to_string(status), site);
}

cublasHandle_t cublas(Stream stream) {
  thread_local std::map<Stream, Owner<cublasHandle_t, cublasDestroy>> handles;
  auto& handle = handles[stream];
  if (!handle) handle = ASSAY_CREATE(cublasHandle_t, cublasCreate, cublasDestroy);
  ASSAY_CHECK(cublasSetStream(handle.get(), stream));
  return handle.get();
}

cusolverDnHandle_t cusolver(Stream stream) {
  thread_local std::map<Stream, Owner<cusolverDnHandle_t, cusolverDnDestroy>> handles;
  auto& handle = handles[stream];
  if (!handle) handle = ASSAY_CREATE(cusolverDnHandle_t, cusolverDnCreate, cusolverDnDestroy);
  ASSAY_CHECK(cusolverDnSetStream(handle.get(), stream));
  return handle.get();
}

FftPlan::FftPlan() { ASSAY_CHECK(cufftCreate(&handle_)); }

// It delegates, so that the destructor runs if planning throws.
FftPlan::FftPlan(FftBatch batch, cufftType type, Context& context) : FftPlan() {
  const auto embedding_of = [](FftLayout& x) { return x.embedding.empty() ? nullptr : x.embedding.data(); };
  std::size_t bytes = 0;
  ASSAY_CHECK(cufftSetAutoAllocation(handle_, 0));
  context.compile([&] {
    ASSAY_CHECK(cufftMakePlanMany64(handle_, static_cast<int>(batch.lengths.size()), batch.lengths.data(),
                                    embedding_of(batch.in), batch.in.stride, batch.in.distance,
                                    embedding_of(batch.out), batch.out.stride, batch.out.distance, type,
                                    batch.count, &bytes));
  });
  ASSAY_CHECK(cufftSetWorkArea(handle_, context.workspace<std::byte>(static_cast<Index>(bytes))));
  ASSAY_CHECK(cufftSetStream(handle_, context.stream()));
}

FftPlan::FftPlan(Index rows, Index cols, cufftType type, Context& context, FftAxes axes)
    : FftPlan(axes == FftAxes::both ? FftBatch{{cols, rows}} : FftBatch{{rows}, cols}, type, context) {}

FftPlan::~FftPlan() { cufftDestroy(handle_); }

void FftPlan::run(const void* in, void* out, Direction direction) const {
  ASSAY_CHECK(cufftXtExec(handle_, const_cast<void*>(in), out,
                          direction == Direction::forward ? CUFFT_FORWARD : CUFFT_INVERSE));
}

}  // namespace assay::cuda
