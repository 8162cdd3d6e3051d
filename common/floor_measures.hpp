// The rates that the check `floors` measures, and that `assay-report floors` writes a table of.
#pragma once

#include "common/property_table.hpp"

namespace assay {

struct FloorMeasure {
  enum class Kind : std::uint8_t { fp32, fp64, bf16, copy, upload, download, nvlink };

  Kind kind;
  std::string_view name;
  const Property* rate;

  [[nodiscard]] constexpr bool is_product() const { return kind <= Kind::bf16; }
  [[nodiscard]] constexpr bool is_link() const { return kind >= Kind::upload; }
};

inline constexpr std::array<FloorMeasure, 7> floor_measures{{
    {FloorMeasure::Kind::fp32, "fp32", &property::gflops},
    {FloorMeasure::Kind::fp64, "fp64", &property::gflops},
    {FloorMeasure::Kind::bf16, "bf16", &property::gflops},
    {FloorMeasure::Kind::copy, "copy", &property::gbytes_per_s},
    {FloorMeasure::Kind::upload, "upload", &property::gbytes_per_s},
    {FloorMeasure::Kind::download, "download", &property::gbytes_per_s},
    {FloorMeasure::Kind::nvlink, "nvlink", &property::gbytes_per_s},  // of one link; the check `links` has it
}};

/// Null if there is none.
constexpr const FloorMeasure* find_floor_measure(std::string_view name) {
  const auto* const found = std::ranges::find(floor_measures, name, &FloorMeasure::name);
  return found == floor_measures.end() ? nullptr : found;
}

}  // namespace assay
