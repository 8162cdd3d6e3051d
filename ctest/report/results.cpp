#include "ctest/report/results.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <iterator>

#include "common/text.hpp"

namespace assay::report {
namespace {

Properties properties_of(const std::string& device, const Properties& all) {
  Properties own;
  own.add("device", device);
  for (const auto& [name, value] : all.entries()) {
    if (name.starts_with(device + ".")) own.add(name.substr(device.size() + 1), value);
    if (name.find('.') == std::string::npos) own.add(name, value);
  }
  return own;
}

}  // namespace

bool is_device_name(std::string_view name) {
  return !name.empty() &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789") == std::string_view::npos;
}

void Properties::add(std::string name, std::string value) {
  if (!text(name)) entries_.emplace_back(std::move(name), std::move(value));
}

void Properties::absorb(const Properties& other) {
  for (const auto& [name, value] : other.entries()) {
    const auto mine = std::ranges::find(entries_, name, &Entry::first);
    if (mine == entries_.end()) {
      entries_.emplace_back(name, value);
    } else if (name == "routines_left_out") {  // only those that both left out
      const std::vector<std::string> theirs = split(value, " ");
      for (const std::string& routine : split(std::exchange(mine->second, ""), " ")) {
        if (std::ranges::count(theirs, routine) > 0)
          mine->second += (mine->second.empty() ? "" : " ") + routine;
      }
    }
  }
}

std::optional<std::string> Properties::text(std::string_view name) const {
  const auto found = std::ranges::find(entries_, name, &Entry::first);
  return found == entries_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<double> parse_number(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size() && std::isfinite(value)
             ? std::optional(value)
             : std::nullopt;
}

std::optional<double> Properties::number(std::string_view name) const {
  const auto found = std::ranges::find(entries_, name, &Entry::first);
  return found == entries_.end() ? std::nullopt : parse_number(found->second);
}

std::vector<DeviceResults> split_by_device(DeviceResults results) {
  std::vector<DeviceResults> parts(1);
  if (results.device != no_device) {
    parts.front() = std::move(results);
    return parts;
  }
  parts.front() = {no_device, results.properties};
  for (CaseResult& result : results.cases) {
    const std::size_t slash = result.suite.find('/');
    const std::string prefix = result.suite.substr(0, slash);
    const std::string device = slash != std::string::npos && is_device_name(prefix) ? prefix : no_device;
    auto part = std::ranges::find(parts, device, &DeviceResults::device);
    if (part == parts.end()) part = parts.insert(part, {device, properties_of(device, results.properties)});
    if (device != no_device) result.suite.erase(0, slash + 1);
    part->cases.push_back(std::move(result));
  }
  return parts;
}

bool may_be_one_card(const Properties& a, const Properties& b) {
  return std::ranges::all_of(std::array{"host_name", "gpu_uuid"}, [&](const char* name) {
    const auto one = a.text(name);
    const auto other = b.text(name);
    return !one || !other || one == other;
  });
}

std::vector<DeviceResults> merge(std::vector<DeviceResults> parts) {
  std::vector<DeviceResults> merged;
  for (DeviceResults& part : parts) {
    const auto found = std::ranges::find_if(merged, [&](const DeviceResults& other) {
      return part.device == other.device && may_be_one_card(part.properties, other.properties);
    });
    if (found == merged.end()) {
      merged.push_back(std::move(part));
      continue;
    }
    found->properties.absorb(part.properties);
    std::ranges::move(part.cases, std::back_inserter(found->cases));
  }
  std::ranges::stable_sort(merged, [](const DeviceResults& a, const DeviceResults& b) {
    return strverscmp(a.device.c_str(), b.device.c_str()) < 0;
  });
  return merged;
}

}  // namespace assay::report
