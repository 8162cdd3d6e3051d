// Stands behind device/gpu.hpp in the library that needs none of NVIDIA's. Python says why there is no GPU.
#include "fixtures/device/data_maker.hpp"
#include "fixtures/device/gpu.hpp"
#include "python/native/interface.hpp"

namespace {

std::string why_no_gpu;

}  // namespace

void assay_set_obstacle(const char* obstacle) { why_no_gpu = obstacle; }

namespace assay {

Inventory ask_cuda() { return {.gpus = {}, .obstacle = why_no_gpu}; }

bool gpu_is_installed() { return has_nvidia_hardware("/"); }

std::unique_ptr<Device> open_gpu(int /*index*/) { throw std::runtime_error(why_no_gpu); }

std::unique_ptr<DataMaker> make_gpu_data_maker(Device& /*gpu*/) { throw std::runtime_error(why_no_gpu); }

Index python::current_gpu() { throw std::runtime_error(why_no_gpu); }

}  // namespace assay
