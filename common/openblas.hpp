// The process-wide state of OpenBLAS, which `host` and the references both call.
#pragma once

#include <string>

namespace assay {

/// Makes each BLAS call run on its caller's thread. assay spreads matrices and tiles over the cores itself,
/// which behaves the same in OpenBLAS's pthread and OpenMP builds. If OpenBLAS has not recognised the
/// processor, it also chooses the kernels. Call it once, first.
void confine_openblas_to_caller();

/// While one of these lives, the references on all threads do without OpenBLAS.
class WithoutOpenblas {
 public:
  WithoutOpenblas();
  WithoutOpenblas(const WithoutOpenblas&) = delete;
  WithoutOpenblas& operator=(const WithoutOpenblas&) = delete;
  ~WithoutOpenblas();
};
bool references_may_use_openblas();

std::string openblas_version();
std::string openblas_core();

/// True if OpenBLAS did not recognise a processor with AVX and fell back to its SSE kernels.
bool openblas_misses_avx();

}  // namespace assay
