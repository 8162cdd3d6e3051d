// Result files of release 0.1.0 get the properties that they lack.
#include <gmock/gmock.h>

#include "common/text.hpp"
#include "ctest/report/compare.hpp"
#include "ctest/report/junit.hpp"
#include "ctest/report/migration.hpp"
#include "tests/self/made_up.hpp"
#include "tests/self/shell.hpp"

namespace assay::report {
namespace {

Settings identity_of(const CaseResult& result) {
  Settings identity;
  for (const Property* key : identifying_properties) {
    if (const auto value = result.properties.text(*key)) identity.emplace(key->name, *value);
  }
  return identity;
}

class ReportMigration : public testing::Test {
 protected:
  [[nodiscard]] DeviceResults stored(const std::string& name) const {
    const self::Ran ran =
        scratch.run("gzip -dc \"$SOURCE\"/tests/self/format_1/results/" + name + ".xml.gz >old.xml");
    EXPECT_EQ(ran.status, 0) << ran.output;
    return read_results(scratch / "old.xml");
  }

  self::Scratch scratch;
};

TEST_F(ReportMigration, ACrashedCaseGetsEverythingFromItsName) {
  DeviceResults results{"gpu0",
                        {},
                        {{"Gemm", "Matches/my2_z_NC_m3_n0_k50_b7_scattered_two_words"},
                         {"Gemm", "RanToTheEnd"},
                         {"Baseline", "Keeps/Add.Matches/host_s_m1_n1"},
                         {"Outside", "Matches/0"}}};
  migrate(results);
  EXPECT_EQ(identity_of(results.cases[0]), (Settings{{"routine", "gemm"},
                                                     {"implementation", "my2"},
                                                     {"precision", "z"},
                                                     {"variant", "NC"},
                                                     {"sizes", "m=3 n=0 k=50"},
                                                     {"batch", "7"},
                                                     {"layout", "scattered"},
                                                     {"inputs", "two_words"}}));
  for (std::size_t i = 1; i < results.cases.size(); ++i)
    EXPECT_THAT(results.cases[i].properties.entries(), testing::IsEmpty()) << results.cases[i].name;
}

TEST_F(ReportMigration, TheFullTiersPropertiesSpellEachName) {
  const DeviceResults results = stored("full-gpu0");
  ASSERT_EQ(results.cases.size(), 11612U);
  for (const CaseResult& result : results.cases) {
    Settings has = identity_of(result);
    std::string name = "Matches/" + has["implementation"] + "_" + has["precision"];
    for (const auto& [key, letter] :
         {std::pair("variant", ""), {"sizes", ""}, {"batch", "b"}, {"inputs", ""}}) {
      if (has.contains(key))
        name += std::string("_") + letter + replace_all(replace_all(has[key], "=", ""), " ", "_");
    }
    ASSERT_EQ(name, result.name);
    ASSERT_GT(result.properties.number(property::n), 0) << result.name;
    if (has.contains("inputs")) {
      ASSERT_THAT(has["inputs"], testing::AnyOf("well", "uniform", "twoexp"));
    }
  }
}

TEST_F(ReportMigration, ItGivesWhatARunRecordsNow) {
  const self::Ran ran = scratch.run(R"sh("$BUILD/assay" --dev cpu --routine gemm \
      --gtest_filter='*_d_*_b7_*' --gtest_output=xml:new.xml >log &&
      sed -E '/<property name="(m|n|k|sizes|variant|layout|inputs)"/d' new.xml >old.xml)sh");
  ASSERT_EQ(ran.status, 0) << scratch.read("log");
  for (const std::string name : {"m", "n", "k", "sizes", "variant", "layout", "inputs"})
    EXPECT_NE(scratch.read("new.xml").find("<property name=\"" + name + '"'), std::string::npos) << name;
  const DeviceResults recorded = read_results(scratch / "new.xml");
  const DeviceResults migrated = read_results(scratch / "old.xml");
  ASSERT_EQ(migrated.cases.size(), recorded.cases.size());
  for (std::size_t i = 0; i < recorded.cases.size(); ++i)
    ASSERT_EQ(identity_of(migrated.cases[i]), identity_of(recorded.cases[i])) << recorded.cases[i].name;
}

TEST_F(ReportMigration, GoogleTestsXmlOfABurnInIsSplitByDevice) {
  std::map<std::string, std::size_t> cases;
  for (const DeviceResults& part : split_by_device(stored("raw-stress"))) {
    cases[part.device] = part.cases.size();
    for (const CaseResult& result : part.cases) {
      EXPECT_EQ(result.suite, "Stress");
      EXPECT_EQ(result.properties.text(property::on_device), part.device);
    }
  }
  EXPECT_EQ(cases, (decltype(cases){{"cpu", 1}, {"gpu0", 5}, {"gpu1", 5}, {"run", 0}}));
}

TEST_F(ReportMigration, AStoredBurnInIsABaselineForAFilteredRun) {
  const Fleet baseline(std::vector{stored("stress-gpu0")});
  const DeviceResults now = made_up_card(
      "a", 1, {timed_check("Stress", "pow_d", 30091)},
      {{"gpu_name", "NVIDIA H100 80GB HBM3"}, {"tier", "stress"}, {"filter", "gpu1/*pow_d:gpu1/*matmul*"}});
  const Comparison comparison = compare(baseline, Fleet(std::vector{now}), 5);
  EXPECT_EQ(comparison.count(Change::same), 1);
  EXPECT_EQ(comparison.count(Change::missing), 2);
}

}  // namespace
}  // namespace assay::report
