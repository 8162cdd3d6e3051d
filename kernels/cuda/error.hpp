#pragma once

#include <cuda_runtime_api.h>

#include <stdexcept>
#include <string>
#include <string_view>

/// Makes a call into CUDA or one of its libraries, and throws with the call and its place if it fails.
#define ASSAY_CHECK(call) ::assay::cuda::check((call), {#call, __FILE__, __LINE__})

namespace assay::cuda {

struct CallSite {
  std::string_view call;
  std::string_view file;
  int line;
};

[[noreturn]] inline void fail(const std::string& reason, const CallSite& site) {
  const std::string_view function = site.call.substr(0, site.call.find('('));
  const std::string_view file = site.file.substr(site.file.rfind('/') + 1);
  throw std::runtime_error(std::string(function) + " failed at " + std::string(file) + ":" +
                           std::to_string(site.line) + ": " + reason);
}

inline void check(cudaError_t status, const CallSite& site) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // it is reported here; the next call must not find it again
  fail(std::string(cudaGetErrorString(status)) + " (" + cudaGetErrorName(status) + ")", site);
}

}  // namespace assay::cuda
