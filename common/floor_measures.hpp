// The rates that the check `floors` measures, and that `assay-report floors` writes a table of.
#pragma once

#include "common/gpu_table.hpp"
#include "common/property_table.hpp"

namespace assay {

struct FloorMeasure {
  enum class Kind : std::uint8_t { fp32, fp64, bf16, fma32, fma64, mma16, copy, upload, download, nvlink };

  Kind kind;
  std::string_view name;
  const Property* rate;
  double GpuModel::* column;  ///< null for a link, and for a kernel of our own

  // A product by assay's own kernel has these two. Its floor follows from that of cuBLAS's in the same
  // format.
  std::string_view counterpart{};
  double OwnGains::* gain = nullptr;

  [[nodiscard]] constexpr bool is_product() const { return kind <= Kind::mma16; }
  [[nodiscard]] constexpr bool is_own() const { return !counterpart.empty(); }
  [[nodiscard]] constexpr bool is_link() const { return kind >= Kind::upload; }

  /// The share of a healthy card's rate that is its floor. A link's rate also depends on the host.
  [[nodiscard]] constexpr double floor_share() const { return is_link() ? 0.6 : 0.8; }

  /// The floor that assay's own table gives for this model; 0 if it has none. A published rate comes from
  /// another program, and so has a wider margin.
  [[nodiscard]] constexpr double shipped_floor(const GpuModel& model) const {
    constexpr double share_of_published = 0.7;
    if (column == nullptr) return 0;
    return model.*column * (model.source == RateSource::published ? share_of_published : floor_share());
  }
};

/// Our own kernels go first, since a card needs a moment to regain its clock after cuBLAS's products.
inline constexpr std::array<FloorMeasure, 10> floor_measures{{
    {FloorMeasure::Kind::fma32, "fma32", &property::gflops, nullptr, "fp32", &OwnGains::fma32},
    {FloorMeasure::Kind::fma64, "fma64", &property::gflops, nullptr, "fp64", &OwnGains::fma64},
    {FloorMeasure::Kind::mma16, "mma16", &property::gflops, nullptr, "bf16", &OwnGains::mma16},
    {FloorMeasure::Kind::fp32, "fp32", &property::gflops, &GpuModel::fp32},
    {FloorMeasure::Kind::fp64, "fp64", &property::gflops, &GpuModel::fp64},
    {FloorMeasure::Kind::bf16, "bf16", &property::gflops, &GpuModel::bf16},
    {FloorMeasure::Kind::copy, "copy", &property::gbytes_per_s, &GpuModel::copy},
    {FloorMeasure::Kind::upload, "upload", &property::gbytes_per_s, nullptr},
    {FloorMeasure::Kind::download, "download", &property::gbytes_per_s, nullptr},
    {FloorMeasure::Kind::nvlink, "nvlink", &property::gbytes_per_s, nullptr},  // measured by `links`
}};

/// Null if there is none.
constexpr const FloorMeasure* find_floor_measure(std::string_view name) {
  const auto* const found = std::ranges::find(floor_measures, name, &FloorMeasure::name);
  return found == floor_measures.end() ? nullptr : found;
}

}  // namespace assay
