#include "ctest/report/export.hpp"

#include <array>

#include "common/format_version.hpp"
#include "ctest/report/json.hpp"

namespace assay::report {
namespace {

const char* name_of(Status status) {
  constexpr std::array names{"passed", "failed", "skipped"};
  return names.at(static_cast<std::size_t>(status));
}

/// New columns go at the end.
constexpr std::array device_columns{"gpu_name", "gpu_uuid"};
constexpr std::array case_columns{
    "routine",         "implementation", "precision",    "seed",           "batch",       "error_ratio",
    "error_limit",     "time_us",        "time_mean_us", "time_stddev_us", "time_min_us", "samples",
    "first_call_us",   "setup_us",       "upload_us",    "download_us",    "gflops",      "gbytes_per_s",
    "memory_limit_us", "cpu_time_us",    "speedup",      "route"};

template <class Columns>
std::string fields(const Properties& properties, const Columns& columns) {
  std::string text;
  for (const char* name : columns) {
    const std::string value = properties.text(name).value_or("");
    text += "," + (parse_number(value) ? value : csv_field(value));
  }
  return text;
}

}  // namespace

void write_csv(const std::vector<Source>& sources, std::ostream& out) {
  out << fmt::format("node,device,{},case,status,message,{}\r\n", fmt::join(device_columns, ","),
                     fmt::join(case_columns, ","));
  for_each_device(sources, [&](const std::string& node, const DeviceResults& device) {
    const std::string start =
        fmt::format("{},{}{}", csv_field(node), device.device, fields(device.properties, device_columns));
    for (const CaseResult& result : device.cases) {
      out << fmt::format("{},{},{},{}{}\r\n", start, csv_field(result.full_name()), name_of(result.status),
                         csv_field(result.message), fields(result.properties, case_columns));
    }
  });
}

void write_json(const std::vector<Source>& sources, std::ostream& out) {
  const char* separator = "";
  out << fmt::format(R"({{"format_version":{},"devices":[)", format_version);
  for_each_device(sources, [&](const std::string& node, const DeviceResults& device) {
    out << fmt::format(R"({}{{"node":{},"device":{},"properties":{},"cases":)",
                       std::exchange(separator, ",\n"), json_string(node), json_string(device.device),
                       json_object(device.properties));
    write_array(out, device.cases, [](const CaseResult& result) {
      return fmt::format(R"({{"name":{},"status":"{}","message":{},"seconds":{},"properties":{}}})",
                         json_string(result.full_name()), name_of(result.status), json_string(result.message),
                         json_number(result.seconds), json_object(result.properties));
    });
    out << '}';
  });
  out << "]}\n";
}

}  // namespace assay::report
