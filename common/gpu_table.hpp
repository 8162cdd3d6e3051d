// What assay knows of NVIDIA's GPUs beyond what CUDA and the driver tell: a row for each architecture, and a
// row for each common model. The checks, the silicon scan and the reports all read it.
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
inline constexpr unsigned fp8_mma = 8;
inline constexpr unsigned since_ampere = basic | ampere_mma;
inline constexpr unsigned since_ada = since_ampere | fp8_mma;
}  // namespace isa

/// Which model in reference/tensor_model.hpp predicts every bit that an architecture's tensor cores give.
enum class TensorCores : std::uint8_t { unmodelled, hopper };

/// The rates of assay's own kernels in the check `floors`, over those of cuBLAS in the same formats. Hopper's
/// were measured on an H100. The others are 80% of what the peaks suggest: `fma64` does not use the tensor
/// cores, and `mma16` not their newest instructions.
struct OwnGains {
  double fma32 = 0.8;
  double fma64 = 0.8;
  double mma16 = 0.8;
};

namespace own_gains {
inline constexpr OwnGains usual{};
inline constexpr OwnGains a100{.fma64 = 0.4};
inline constexpr OwnGains h100{1.15, 0.43, 0.79};
inline constexpr OwnGains b200{.mma16 = 0.2};  ///< if `mma` has an A100's rate per cycle
inline constexpr OwnGains unknown{.fma64 = 0.4, .mma16 = 0.2};
}  // namespace own_gains

struct Architecture {
  int capability;  ///< 90 is compute capability 9.0
  int fp32_lanes;  ///< in a multiprocessor; each does one fused multiply-add per cycle

  /// The dense FP16 peak of the tensor cores over the FP32 peak; 0 if unknown. Some GeForce cards reach only
  /// half of it with sums in FP32.
  double fp16_tensor_gain;
  double fp64_tensor_gain;  ///< the FP64 peak with the tensor cores over that without them
  OwnGains gains;
  unsigned instruction_groups;
  std::string_view unscanned;  ///< its compute units that the silicon scan lacks
  TensorCores tensor_cores = TensorCores::unmodelled;

  [[nodiscard]] constexpr bool has(unsigned group) const { return (instruction_groups & group) != 0; }
};

// clang-format off
/// From the oldest, which is the oldest that assay runs on.
inline constexpr std::array architectures{
    Architecture{75,  64,  8,  1, own_gains::usual, isa::basic,        "INT4 mma"},              // T4
    Architecture{80,  64,  16, 2, own_gains::a100,  isa::since_ampere, "INT4 mma, sparse mma"},  // A100
    Architecture{86,  128, 4,  1, own_gains::usual, isa::since_ampere, "INT4 mma, sparse mma"},  // A10, A40
    Architecture{89,  128, 4,  1, own_gains::usual, isa::since_ada,    "INT4 mma, sparse mma"},  // L4, L40S
    Architecture{90,  128, 16, 2, own_gains::h100,  isa::since_ada | isa::wgmma, "sparse mma, TMA", TensorCores::hopper},  // H100
    Architecture{100, 128, 32, 1, own_gains::b200,  isa::since_ada, "tcgen05, tensor memory, FP6, FP4, sparse mma, TMA"},  // B200
    Architecture{103, 128, 32, 1, own_gains::b200,  isa::since_ada, "tcgen05, tensor memory, FP6, FP4, sparse mma, TMA"},  // B300
    Architecture{120, 128, 4,  1, own_gains::usual, isa::since_ada, "FP6, FP4, sparse mma, TMA"},                          // RTX 5090
};
// clang-format on

/// A capability without a row gets the instructions that it has inherited. One that is too old for assay gets
/// none.
constexpr Architecture architecture_of(int capability) {
  constexpr int ada = 89;
  for (const Architecture& row : architectures) {
    if (row.capability == capability) return row;
  }
  if (capability < architectures.front().capability) return {capability, 64, 0, 1, own_gains::unknown, 0, ""};
  return {capability,
          128,
          0,
          1,
          own_gains::unknown,
          capability < ada ? isa::since_ampere : isa::since_ada,
          "sparse mma, and any that is new in this architecture"};
}

/// Where the rates of a model come from.
enum class RateSource : std::uint8_t {
  none,
  measured,  ///< by the check `floors`, on healthy cards

  /// The FP32 and memory rates that NVIDIA measured with dcgmproftester. They stand in the comments of
  /// nvvs/diag-skus.yaml.in, in github.com/NVIDIA/DCGM at 72fa3fe, by PCI id.
  published,
};

/// The NVLinks of a kind of board.
struct NvLinks {
  enum class Board : std::uint8_t {
    any,      ///< their count is not known
    sxm,      ///< four cards join each other, or eight join NVSwitches
    bridged,  ///< a PCIe card, with all of its bridges or with none
  };

  Board board = Board::any;
  int count = 0;
  double gbytes_per_s = 0;  ///< of a copy over one link; 0 if it is not known
};

namespace nvlinks {
/// Links of 25 GB/s carry 371 GB/s in 18 (github.com/NVIDIA/nccl/issues/1264). Blackwell's have twice the
/// rate.
inline constexpr double copy_rate = 20.6;
inline constexpr NvLinks a100{NvLinks::Board::sxm, 12, copy_rate};
inline constexpr NvLinks h100{NvLinks::Board::sxm, 18, copy_rate};
inline constexpr NvLinks h800{NvLinks::Board::sxm, 8};
inline constexpr NvLinks b200{NvLinks::Board::sxm, 18, 2 * copy_rate};
inline constexpr NvLinks three_bridges{NvLinks::Board::bridged, 12, copy_rate};
inline constexpr NvLinks one_bridge{NvLinks::Board::bridged, 4};
inline constexpr NvLinks varied{NvLinks::Board::any, 0, copy_rate};
}  // namespace nvlinks

/// Where a family of cards is slower than its architecture, which CUDA's attributes may not show.
struct Cuts {
  double fp16_tensor_gain = 0;  ///< in place of the architecture's; 0 for that
  bool fp64 = false;            ///< FP64 may run at 1/64 of FP32
};

/// The rates of a healthy card, in GFLOP/s and GB/s; 0 for one that is not known.
struct GpuModel {
  std::string_view name;  ///< as CUDA gives it
  RateSource source = RateSource::none;
  double fp32 = 0;
  double fp64 = 0;
  double bf16 = 0;
  double copy = 0;
  NvLinks nvlinks{};
  Cuts cuts{};
};

// clang-format off
inline constexpr std::array gpu_models{
    //       name                       source                 fp32   fp64   bf16    copy
    GpuModel{"NVIDIA H100 80GB HBM3",   RateSource::measured,  51260, 64160, 785300, 3016, nvlinks::h100},
    GpuModel{"NVIDIA H200",             RateSource::measured,  50870, 64110, 749500, 4248, nvlinks::h100},
    GpuModel{"Tesla T4",                RateSource::published, 4200,  0,     0,      244},
    GpuModel{"NVIDIA A10",              RateSource::published, 10800, 0,     0,      485},
    GpuModel{"NVIDIA A10G",             RateSource::published, 17000, 0,     0,      484,  {}, {.fp16_tensor_gain = 2}},
    GpuModel{"NVIDIA A30",              RateSource::published, 9400,  0,     0,      780,  nvlinks::one_bridge},
    GpuModel{"NVIDIA A40",              RateSource::published, 19000, 0,     0,      565,  nvlinks::one_bridge},
    // The table lacks some rates of the 40 GB A100s. These are those of the A800s of that size.
    GpuModel{"NVIDIA A100-PCIE-40GB",   RateSource::published, 16500, 0,     0,      1293, nvlinks::three_bridges},
    GpuModel{"NVIDIA A100-SXM4-40GB",   RateSource::published, 18800, 0,     0,      1300, nvlinks::a100},
    GpuModel{"NVIDIA A100 80GB PCIe",   RateSource::published, 17950, 0,     0,      1495, nvlinks::three_bridges},
    GpuModel{"NVIDIA A100-SXM4-80GB",   RateSource::published, 17500, 0,     0,      1694, nvlinks::a100},
    GpuModel{"NVIDIA L4",               RateSource::published, 11600, 0,     0,      265},
    GpuModel{"NVIDIA L40",              RateSource::published, 35600, 0,     0,      736,  {}, {.fp16_tensor_gain = 2}},
    GpuModel{"NVIDIA L40S",             RateSource::published, 40000, 0,     0,      700},
    GpuModel{"NVIDIA H100 PCIe",        RateSource::published, 20500, 0,     0,      1639, nvlinks::three_bridges},
    GpuModel{"NVIDIA H100 NVL",         RateSource::published, 34100, 0,     0,      2725, nvlinks::three_bridges},
    GpuModel{"NVIDIA H200 NVL",         RateSource::published, 42958, 0,     0,      2950, nvlinks::varied},
    GpuModel{"NVIDIA GH200 120GB",      RateSource::published, 50000, 0,     0,      2840},
    GpuModel{"NVIDIA GH200 480GB",      RateSource::published, 50000, 0,     0,      2840},
    GpuModel{"NVIDIA GH200 144G HBM3e", RateSource::published, 50108, 0,     0,      3120},
    GpuModel{"NVIDIA H800",             RateSource::published, 52200, 0,     0,      2560, nvlinks::h800, {.fp64 = true}},
    GpuModel{"NVIDIA H20",              RateSource::published, 23600, 0,     0,      2010, nvlinks::h100, {3.7, true}},
    GpuModel{"NVIDIA H20-3e",           RateSource::published, 27416, 0,     0,      2180, nvlinks::h100, {3.7, true}},
    GpuModel{"NVIDIA B200",             RateSource::published, 49266, 0,     0,      5430, nvlinks::b200},
    // The table's own rates for it are far below those of the same chip in the row above.
    GpuModel{"NVIDIA GB200",            RateSource::published, 49266, 0,     0,      5430, nvlinks::b200},
};
// clang-format on

/// A model without a row has no rates.
constexpr GpuModel gpu_model_named(std::string_view name) {
  for (const GpuModel& row : gpu_models) {
    if (row.name == name) return row;
  }
  return {};
}

/// A row's cuts also hold for longer names of its family, such as "NVIDIA H800 PCIe" or a MIG instance's.
constexpr Cuts cuts_of(std::string_view name) {
  for (const GpuModel& row : gpu_models) {
    if (name.starts_with(row.name) && (name == row.name || name[row.name.size()] == ' ')) return row.cuts;
  }
  return {};
}

}  // namespace assay
