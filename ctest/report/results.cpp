#include "ctest/report/results.hpp"

#include <charconv>
#include <cstring>
#include <iterator>

namespace assay::report {
namespace {

bool same_device(const DeviceResults& a, const DeviceResults& b) {
  const auto agree = [&](const char* name) {
    const auto one = a.properties.text(name);
    const auto other = b.properties.text(name);
    return !one || !other || one == other;
  };
  return a.device == b.device && agree("host_name") && agree("gpu_uuid");
}

}  // namespace

void Properties::add(std::string name, std::string value) {
  if (!text(name)) entries_.emplace_back(std::move(name), std::move(value));
}

std::optional<std::string> Properties::text(std::string_view name) const {
  const auto found = std::ranges::find(entries_, name, &Entry::first);
  return found == entries_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<double> Properties::number(std::string_view name) const {
  const std::string digits = text(name).value_or("");
  double value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return error == std::errc{} && end == digits.data() + digits.size() ? std::optional(value) : std::nullopt;
}

std::vector<DeviceResults> merge(std::vector<DeviceResults> parts) {
  std::vector<DeviceResults> merged;
  for (DeviceResults& part : parts) {
    const auto found =
        std::ranges::find_if(merged, [&](const DeviceResults& other) { return same_device(part, other); });
    if (found == merged.end()) {
      merged.push_back(std::move(part));
      continue;
    }
    for (const auto& [name, value] : part.properties.entries()) found->properties.add(name, value);
    std::ranges::move(part.cases, std::back_inserter(found->cases));
  }
  std::ranges::stable_sort(merged, [](const DeviceResults& a, const DeviceResults& b) {
    return strverscmp(a.device.c_str(), b.device.c_str()) < 0;
  });
  return merged;
}

}  // namespace assay::report
