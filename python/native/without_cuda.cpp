// The library that needs none of NVIDIA's. Python says why there is no GPU.
#include <stdexcept>

#include "fixtures/device/no_gpu.hpp"
#include "python/native/interface.hpp"

void assay_set_obstacle(const char* obstacle) { assay::why_no_gpu() = obstacle; }

assay::Index assay::python::current_gpu() { throw std::runtime_error(why_no_gpu()); }
