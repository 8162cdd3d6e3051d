#include "ctest/report/figures.hpp"

#include <cmath>

#include "common/floor_measures.hpp"

namespace assay::report {
namespace {

/// Null if the case's rates are not compared.
const Scale* scale_of_rates(const Properties& properties) {
  const FloorMeasure* const measure = find_floor_measure(properties.text(property::measure).value_or(""));
  const bool is_to_host = (measure != nullptr && measure->is_link()) ||
                          properties.text(property::load) == "links" ||
                          (properties.has(property::topology) && !properties.has(property::peer));
  if (is_to_host || properties.has(property::link_fault)) return nullptr;
  if (properties.text(property::routine) == "links") return &scale::between_cards;
  return properties.has(property::quadrants) ? &scale::brief_rate : &scale::rate;
}

}  // namespace

double Scale::place_of(double value) const {
  switch (kind) {
    case Kind::rate: return -std::log(value);
    case Kind::time: return std::log(value);
    case Kind::counter: return std::log1p(value);
    default: return value;
  }
}

std::vector<Figure> figures_of(std::size_t id, const CaseResult& result) {
  std::vector<Figure> figures;
  if (result.status == Status::failed) return figures;
  const Properties& properties = result.properties;
  const auto add = [&](const Property& key, const Scale* scale) {
    const std::optional<double> value = properties.number(key);
    if (scale != nullptr && value && std::isfinite(scale->place_of(*value)))
      figures.push_back({id, &key, scale, *value, properties.text(property::topology).value_or("")});
  };
  const Scale* const of_rates = scale_of_rates(properties);
  add(properties.has(property::gflops) ? property::gflops : property::gbytes_per_s, of_rates);
  add(property::together_gbytes_per_s, of_rates);
  for (const Property* key : {&property::temperature_max_c, &property::memory_temperature_c})
    add(*key, properties.has(property::load) ? &scale::heat_under_load : &scale::heat);
  for (const Property* key :
       {&property::ecc_corrected, &property::nvlink_errors, &property::lifetime_corrected,
        &property::lifetime_uncorrected, &property::lifetime_sram_errors, &property::remapped_rows,
        &property::retired_pages, &property::pcie_replays})
    add(*key, &scale::counter);
  return figures;
}

}  // namespace assay::report
