// The docs, the exports and the files of real runs, against the table of properties.
#include <fstream>
#include <set>

#include "common/text.hpp"
#include "tests/self/machine.hpp"
#include "tests/self/made_up.hpp"

namespace assay::report {
namespace {

using PropertyNames = std::set<std::string>;

/// By heading: the names in the first column of the tables under each heading that starts with "Properties".
std::map<std::string, PropertyNames> documented_in(const std::string& page) {
  std::map<std::string, PropertyNames> sections;
  std::ifstream file(std::string(ASSAY_SOURCE_DIR "/docs/") + page);
  std::string heading;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("## ")) heading = line.substr(3);
    if (!heading.starts_with("Properties") || !line.starts_with("| ")) continue;
    const std::vector<std::string> pieces = split(line.substr(0, line.find('|', 1)), "`");
    for (std::size_t i = 1; i < pieces.size(); i += 2) sections[heading].insert(pieces[i]);
  }
  return sections;
}

bool is_of_type(const std::string& value, Property::Type type) {
  const auto is_point = [](const std::string& point) {
    const std::vector<std::string> halves = split(point, ":");
    return halves.size() == 2 && parse_number(halves[0]) && parse_number(halves[1]);
  };
  if (type == Property::Type::series) return std::ranges::all_of(split(value, " "), is_point);
  if (type == Property::Type::integer && value.find_first_not_of("-0123456789") != std::string::npos)
    return false;
  return type == Property::Type::text || parse_number(value);
}

void expect_declared(const Properties& properties, bool (Property::*owns)() const, PropertyNames& seen) {
  for (const auto& [name, value] : properties.entries()) {
    seen.insert(name);
    const Property* const declared = property::find(name);
    EXPECT_TRUE(declared != nullptr && (declared->*owns)() && is_of_type(value, declared->type))
        << name << "=" << value;
  }
}

using ReportProperties = self::Machine;

TEST_F(ReportProperties, TheDocsListExactlyTheTable) {
  std::map<std::string, PropertyNames> sections = documented_in("results.md");
  PropertyNames documented;
  for (const auto& [heading, names] : sections) documented.insert(names.begin(), names.end());
  for (const Property* one : property::all) {
    const std::string name(one->name);
    EXPECT_EQ(documented.erase(name), 1U) << name << " is not documented";
    EXPECT_TRUE(one->of_case() || !sections.at("Properties of a case").contains(name)) << name;
    EXPECT_TRUE(one->of_file() || !sections.at("Properties of a file").contains(name)) << name;
  }
  EXPECT_THAT(documented, testing::IsEmpty()) << "these are documented, and not declared";
}

TEST_F(ReportProperties, RunsWriteOnlyWhatIsDeclared) {
  ASSERT_EQ(ctest("FAKE_GPUS=1").status, 0);
  const self::Ran ran = scratch.run(R"(export FAKE_GPUS=1 OMP_NUM_THREADS=1
      "$BUILD/assay" --dev cpu --tier perf --routine gemm -N 4 --batchCount 2 --gtest_output=xml:perf.xml &&
      "$BUILD/assay-fake" --tier stress -N 8 --workers 1 --duration 1s --gtest_output=xml:stress.xml </dev/null)");
  ASSERT_EQ(ran.status, 0) << ran.output;
  PropertyNames seen;
  for_each_device(find_sources({scratch / "results", scratch / "perf.xml", scratch / "stress.xml"}),
                  [&](const std::string& /*node*/, const DeviceResults& device) {
                    if (device.device != no_device)
                      expect_declared(device.properties, &Property::of_file, seen);
                    for (const CaseResult& result : device.cases)
                      expect_declared(result.properties, &Property::of_case, seen);
                  });
  EXPECT_THAT(seen, testing::IsSupersetOf({"time_us", "speedup", "layout", "upload_gbytes_per_s",
                                           "iterations", "series_power_w"}));
}

TEST_F(ReportProperties, TheExportsFollowTheTable) {
  CaseResult result{"Outside", "x", Status::passed};
  std::string heads;
  std::string fields;
  for (const Property* one : property::all) {
    if (!one->of_case()) continue;
    const std::string value = std::to_string(result.properties.entries().size());
    result.properties.add(*one, value);
    heads.append(",").append(one->name);
    fields += "," + value;
  }
  for (const auto& [name, value] : Settings{{"tile", "1.5"}, {"tile_name", "16"}, {"mode", "fast"}})
    result.properties.add(name, value);
  write_results(made_up_card("a", 0, {result}, {{"mine_version", "2.10"}, {"filter", "1"}}),
                scratch / "in.xml");

  const std::string csv = scratch.run("bin/assay-report csv in.xml").output;
  EXPECT_THAT(csv, testing::HasSubstr(",message" + heads + "\r\n"));
  EXPECT_THAT(csv, testing::EndsWith(",passed," + fields + "\r\n"));
  const std::string json = scratch.run("bin/assay-report json in.xml").output;
  for (const char* member :
       {R"("routine":"0")", R"("seed":"3")", R"("batch":4,)", R"("time_us":7,)", R"("filter":"1")",
        R"("mine_version":"2.10")", R"("tile":1.5)", R"("tile_name":"16")", R"("mode":"fast")"})
    EXPECT_THAT(json, testing::HasSubstr(member));
}

}  // namespace
}  // namespace assay::report
