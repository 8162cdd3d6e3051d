#include "kernels/cuda/error.hpp"
#include "python/native/interface.hpp"

namespace assay::python {

Index current_gpu() {
  int index = 0;
  ASSAY_CHECK(cudaGetDevice(&index));
  return index;
}

}  // namespace assay::python
