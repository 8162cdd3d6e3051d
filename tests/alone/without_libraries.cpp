// What the card checks would take from OpenBLAS and cuBLAS. The linker then leaves out the files that need
// those.
#include "common/openblas.hpp"
#include "fixtures/device/gpu_product.hpp"

namespace assay {

void confine_openblas_to_caller() {}
WithoutOpenblas::WithoutOpenblas() = default;
WithoutOpenblas::~WithoutOpenblas() {}  // NOLINT(modernize-use-equals-default): its header must declare it
bool references_may_use_openblas() { return false; }
std::string openblas_version() { return "none"; }
std::string openblas_core() { return "none"; }
bool openblas_misses_avx() { return false; }

Product make_cublas_product(Device& /*gpu*/, const ProductShape& /*shape*/) {
  throw Unsupported("this program has no cuBLAS");
}

}  // namespace assay
