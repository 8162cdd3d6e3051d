// What assay knows of NVIDIA's GPUs beyond what CUDA and the driver tell: a row for each architecture, and a
// row for each model that was measured. The checks, the silicon scan and the reports all read it.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace assay {

/// Groups of instructions that an architecture may have, as bits of a mask.
namespace isa {
inline constexpr unsigned basic = 1;       ///< all that the scan runs on Turing, with `mma` on FP16 and INT8
inline constexpr unsigned ampere_mma = 2;  ///< `mma` on BF16, TF32 and FP64
inline constexpr unsigned wgmma = 4;
inline constexpr unsigned since_ampere = basic | ampere_mma;
}  // namespace isa

/// Which model in reference/tensor_model.hpp predicts every bit that an architecture's tensor cores give.
enum class TensorCores : std::uint8_t { unmodelled, hopper };

struct Architecture {
  int capability;  ///< 90 is compute capability 9.0
  int fp32_lanes;  ///< in a multiprocessor; each does one fused multiply-add per cycle

  /// The dense FP16 peak of the tensor cores over the FP32 peak; 0 if unknown. Some GeForce cards reach only
  /// half of it with sums in FP32.
  double fp16_tensor_gain;
  double fp64_tensor_gain;  ///< the FP64 peak with the tensor cores over that without them
  unsigned instruction_groups;
  TensorCores tensor_cores = TensorCores::unmodelled;

  [[nodiscard]] constexpr bool has(unsigned group) const { return (instruction_groups & group) != 0; }
};

// clang-format off
/// From the oldest, which is the oldest that assay runs on.
inline constexpr std::array architectures{
    Architecture{75,  64,  8,  1, isa::basic},         // T4
    Architecture{80,  64,  16, 2, isa::since_ampere},  // A100
    Architecture{86,  128, 4,  1, isa::since_ampere},  // A10, A40
    Architecture{89,  128, 4,  1, isa::since_ampere},  // L4, L40S
    Architecture{90,  128, 16, 2, isa::since_ampere | isa::wgmma, TensorCores::hopper},  // H100
    Architecture{100, 128, 32, 1, isa::since_ampere},  // B200
    Architecture{103, 128, 32, 1, isa::since_ampere},  // B300
    Architecture{120, 128, 4,  1, isa::since_ampere},  // RTX 5090
};
// clang-format on

/// A capability without a row gets what all architectures after the A100's have in common. One that is too
/// old for assay gets no instructions.
constexpr Architecture architecture_of(int capability) {
  for (const Architecture& row : architectures) {
    if (row.capability == capability) return row;
  }
  if (capability < architectures.front().capability) return {capability, 64, 0, 1, 0};
  return {capability, 128, 0, 1, isa::since_ampere};
}

/// The rates of a healthy card, in GFLOP/s and GB/s; 0 for one that is not known. `assay-report floors`
/// prints those of a fleet.
struct GpuModel {
  std::string_view name;  ///< as CUDA gives it
  double fp32 = 0;
  double fp64 = 0;
  double bf16 = 0;
  double copy = 0;
  double upload = 0;
  double download = 0;
  double nvlink = 0;  ///< of one link, in one direction
};

inline constexpr std::array gpu_models{
    GpuModel{"NVIDIA H100 80GB HBM3", 51260, 64160, 785300, 3016, 47.36, 54.79},
};

/// A model without a row has no rates.
constexpr GpuModel gpu_model_named(std::string_view name) {
  for (const GpuModel& row : gpu_models) {
    if (row.name == name) return row;
  }
  return {};
}

}  // namespace assay
