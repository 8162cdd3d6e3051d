#include "ctest/report/details.hpp"

#include <cmath>

namespace assay::report {

std::size_t Details::add(std::size_t id, const CaseResult& result) {
  constexpr std::size_t room_of_series = 100;
  constexpr std::size_t most_error_maps = 200;
  CaseDetail& detail = cases.emplace_back(CaseDetail{id, result.status});
  for (std::size_t i = 0; i < detail.figures.size(); ++i)
    detail.figures.at(i) = result.properties.number(*CaseDetail::properties.at(i)).value_or(NAN);
  if (const auto map = result.properties.text(property::error_map);
      map && error_maps.size() < most_error_maps)
    return 1 + error_maps.emplace_back(id, *map).second.size() / sizeof(CaseDetail);
  if (const auto searched = result.properties.text(property::searched))
    return 1 + hunts.emplace_back(id, *searched).second.size() / sizeof(CaseDetail);
  if (std::ranges::none_of(result.properties.entries(), is_series, &Properties::Entry::first)) return 1;
  with_series.push_back(result);
  return room_of_series;
}

std::optional<CheckReading> reading_of(std::size_t id, const CaseResult& result) {
  static constexpr std::array drawn{&property::gflops,
                                    &property::gbytes_per_s,
                                    &property::floor,
                                    &property::temperature_max_c,
                                    &property::power_mean_w,
                                    &property::quadrants,
                                    &property::faulty_sms,
                                    &property::slow_sms,
                                    &property::peer,
                                    &property::topology,
                                    &property::link_fault,
                                    &property::together_gbytes_per_s,
                                    &property::failed_at_seconds,
                                    &property::fabric_nodes,
                                    &property::pair_rates};
  CheckReading reading{id, result.status};
  for (const Property* key : drawn) {
    if (const auto value = result.properties.text(*key)) reading.properties.append(key->name, *value);
  }
  if (reading.properties.entries().empty()) return std::nullopt;
  return reading;
}

}  // namespace assay::report
