#include "ctest/report/export.hpp"

#include <fmt/format.h>

#include <array>

#include "common/format_version.hpp"
#include "ctest/report/json.hpp"
#include "ctest/report/peers.hpp"

namespace assay::report {
namespace {

using Columns = std::vector<const Property*>;

std::string csv_heads(const Columns& columns) {
  std::string text;
  for (const Property* column : columns) text.append(",").append(column->name);
  return text;
}

std::string csv_fields(const Properties& properties, const Columns& columns) {
  std::string text;
  for (const Property* column : columns) {
    const std::string value = properties.text(*column).value_or("");
    text.append(",").append(parse_number(value) ? value : csv_field(value));
  }
  return text;
}

/// Each gap comes last, as a failed case of its node.
std::vector<Suspect> visit_with_gaps(const std::vector<Source>& sources, const DeviceVisitor& visit) {
  std::vector<Suspect> gaps = visit_devices(sources, visit);
  for (const Suspect& gap : gaps) visit(gap.node, {no_device, {}, as_failures({gap})});
  return gaps;
}

}  // namespace

std::vector<Suspect> write_csv(const std::vector<Source>& sources, std::ostream& out) {
  const Columns of_device{&property::gpu_name, &property::gpu_uuid};
  Columns of_case;
  std::ranges::copy_if(property::all, std::back_inserter(of_case), &Property::of_case);
  out << fmt::format("node,device{},case,status,message{}\r\n", csv_heads(of_device), csv_heads(of_case));
  return visit_with_gaps(sources, [&](const std::string& node, const DeviceResults& device) {
    const std::string start =
        fmt::format("{},{}{}", csv_field(node), device.device, csv_fields(device.properties, of_device));
    for (const CaseResult& result : device.cases) {
      out << fmt::format("{},{},{},{}{}\r\n", start, csv_field(result.full_name()), name_of(result.status),
                         csv_field(result.message), csv_fields(result.properties, of_case));
    }
  });
}

std::vector<Suspect> write_json(const std::vector<Source>& sources, std::ostream& out) {
  JsonStream devices(out, {{property::format_version.name, format_version}}, "devices");
  std::vector<Suspect> gaps =
      visit_with_gaps(sources, [&](const std::string& node, const DeviceResults& device) {
        JsonStream cases(devices.next(),
                         {{"node", printable(node)},
                          {"device", device.device},
                          {"properties", json_object(device.properties)}},
                         "cases");
        for (const CaseResult& result : device.cases) {
          cases.add({{"name", printable(result.full_name())},
                     {"status", name_of(result.status)},
                     {"message", printable(result.message)},
                     {"seconds", json_number(result.seconds)},
                     {"properties", json_object(result.properties)}});
        }
        cases.close();
      });
  devices.close();
  out << '\n';
  return gaps;
}

}  // namespace assay::report
