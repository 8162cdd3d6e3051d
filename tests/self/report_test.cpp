// Result files, the verdict and the speed table.
#include <gmock/gmock.h>

#include "common/text.hpp"
#include "ctest/report/junit.hpp"
#include "ctest/report/speed.hpp"
#include "ctest/report/summary.hpp"
#include "tests/self/shell.hpp"

namespace assay::report {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// All have one name, so only their properties tell them apart.
CaseResult timed(const std::string& implementation, int n, int batch, double time) {
  CaseResult result{"Potrf", "x", Status::passed};
  result.properties.add("n", std::to_string(n));
  result.properties.add("sizes", "n=" + std::to_string(n));
  result.properties.add("routine", "potrf");
  result.properties.add("implementation", implementation);
  result.properties.add("batch", std::to_string(batch));
  result.properties.add("time_us", std::to_string(time));
  return result;
}

TEST(Report, ResultsSurviveAFile) {
  const self::Scratch scratch;
  DeviceResults written{"gpu3",
                        {},
                        {timed("native", 8, 100, 1.75),
                         {"Add", "x", Status::failed, "a <b> & \"c\"\nsecond\x01"},
                         {"Add", "y", Status::skipped, "why"}}};
  written.properties.add("gpu_name", "A & B");
  write_results(written, scratch / "gpu3.xml");
  EXPECT_THAT(scratch.read("gpu3.xml"), AllOf(HasSubstr(R"(tests="3" failures="1" errors="0" skipped="1")"),
                                              HasSubstr(R"(classname="gpu3.Potrf")")));

  const DeviceResults read = read_results(scratch / "gpu3.xml");
  EXPECT_EQ(read.device, "gpu3");
  EXPECT_EQ(read.properties.text("gpu_name"), "A & B");
  ASSERT_EQ(read.cases.size(), 3U);
  EXPECT_EQ(read.cases[0].suite, "Potrf");
  EXPECT_EQ(read.cases[0].properties.number("time_us"), 1.75);
  EXPECT_EQ(read.cases[1].message, "a <b> & \"c\"\nsecond?");
  EXPECT_EQ(std::pair(read.cases[2].status, read.cases[2].message),
            std::pair(Status::skipped, std::string("why")));
}

TEST(Report, AFileHasOneElementALineAndNoIndentation) {
  const self::Scratch scratch;
  write_results({"gpu0", {}, {timed("native", 8, 100, 1), {"Add", "y", Status::skipped}}},
                scratch / "gpu0.xml");
  EXPECT_THAT(split(scratch.read("gpu0.xml"), "\n"),
              AllOf(testing::Each(testing::MatchesRegex("<[^<>]*[^ ]>")),
                    testing::Contains(R"(<property name="n" value="8"/>)")));
}

TEST(Report, ACaseGoesToTheDeviceThatItsPropertyNames) {
  DeviceResults run{no_device, {}, {{"gpu1/Links", "a"}, {"gpu2/Links", "b"}, {"Links", "c"}}};
  run.cases[0].properties.add(property::on_device, "gpu1");
  run.cases[2].properties.add(property::on_device, "../gpu1");
  run.properties.add("gpu1.gpu_name", "X100");
  const std::vector<DeviceResults> parts = split_by_device(run);
  ASSERT_EQ(parts.size(), 2U);
  EXPECT_EQ(parts[0].cases.size(), 2U);
  EXPECT_EQ(parts[1].device + " " + parts[1].cases.at(0).full_name(), "gpu1 Links.a");
  EXPECT_EQ(parts[1].properties.text(property::gpu_name), "X100");
}

TEST(Report, JoiningPartsGivesTheFileThatMergingWould) {
  const self::Scratch scratch;
  std::vector<DeviceResults> parts{
      {"gpu0", {}, {{"Add", "x", Status::failed, "<testcase />\n</testsuite>", 2}}},
      {"gpu0"},
      {"gpu0", {}, {timed("native", 8, 100, 1), {"Add", "y", Status::skipped}}},
      {"gpu0", {}, {{"Assay", "z", Status::failed, "last", 0.5}}}};
  parts[1].properties.add("gpu_uuid", "<testcase ");
  const std::vector<std::filesystem::path> files{scratch / "a", scratch / "b", scratch / "c"};
  for (std::size_t i = 0; i < files.size(); ++i) write_results(parts[i], files[i]);
  join_results(files, parts.back(), scratch / "joined");
  write_results(merge({read_all(files).at(0), parts.back()}).at(0), scratch / "merged");
  EXPECT_EQ(scratch.read("joined"), scratch.read("merged"));
  EXPECT_EQ(read_results(scratch / "joined").cases.size(), 4U);

  const auto join = [&] { join_results(files, parts.back(), scratch / "joined"); };
  parts.back().properties.add("gpu_uuid", "another");
  EXPECT_THAT(join, ThrowsMessage<std::runtime_error>(HasSubstr("not the same card")));
  scratch.write("a", scratch.read("a").substr(0, 300));
  EXPECT_THAT(join, ThrowsMessage<std::runtime_error>(HasSubstr("/a: it is damaged")));
}

TEST(Report, ABadFileIsNamed) {
  const self::Scratch scratch;
  for (const char* text :
       {"", "<testsuites format_version='1' device='cpu'><testsuite>", "<testsuites/>",
        "<testsuites format_version='1' device='../x'/>", "<testsuites format_version='2' device='cpu'/>"}) {
    scratch.write("bad.xml", text);
    EXPECT_THAT([&] { read_results(scratch / "bad.xml"); },
                ThrowsMessage<std::runtime_error>(HasSubstr("bad.xml: ")))
        << text;
  }
}

TEST(Report, MergingKeepsDifferentCardsApart) {
  std::vector<DeviceResults> parts{{"gpu10"}, {"gpu2"}, {"gpu2"}, {"gpu2"}};
  for (DeviceResults& part : parts) part.cases.push_back({"Add", "x", Status::passed});
  parts[1].properties.add("gpu_uuid", "one");
  parts[3].properties.add("gpu_uuid", "another");
  const std::vector<DeviceResults> merged = merge(parts);
  ASSERT_EQ(merged.size(), 3U);
  EXPECT_EQ(merged[0].cases.size(), 2U);
  EXPECT_EQ(merged[2].device, "gpu10");
}

TEST(Report, OnlyAJudgedRunWithoutFailuresPasses) {
  const CaseResult passed{"Add", "x", Status::passed};
  const CaseResult skipped{"Add", "y", Status::skipped, "why"};
  EXPECT_FALSE(summarise({}).passed());
  EXPECT_FALSE(summarise({{"gpu0", {}, {skipped}}}).passed());
  EXPECT_FALSE(summarise({{"gpu0", {}, {passed}}, {"gpu1", {}, {{"Add", "x", Status::failed}}}}).passed());
  const Summary summary = summarise({{"gpu0", {}, {passed, skipped, skipped}}});
  EXPECT_TRUE(summary.passed());
  EXPECT_THAT(summary.text(), HasSubstr("2 skipped: why"));
}

TEST(Report, AnyFaultInTheEvidenceFailsTheVerdict) {
  using enum Verdict::Outcome;
  const auto expect = [](const Evidence& evidence, Verdict::Outcome outcome, const char* sentence) {
    const Verdict verdict = decide_verdict(evidence);
    EXPECT_EQ(verdict.sentence, sentence);
    EXPECT_EQ(verdict.outcome, outcome) << sentence;
  };
  const auto fleet_of = [](const char* device, Status status) {
    return Fleet(std::vector<DeviceResults>{{device, {}, {{"Add", "x", status}}}});
  };
  const Fleet gpu = fleet_of("gpu0", Status::passed);
  const Fleet cpu = fleet_of("cpu", Status::passed);
  const Fleet wrong = fleet_of("gpu0", Status::failed);
  const std::vector<Suspect> absent{{"a", "", "a", Suspect::Kind::missing, "why"}};
  const Comparison same{.counts = {0, 0, 0, 0, 1}};
  const Comparison slower{.counts = {1, 0, 0, 0, 1}};

  expect({&gpu, {}, &same}, passed, "PASSED on 1 GPU.");
  expect({&cpu}, passed_without_gpu, "PASSED on the CPU alone; no GPU was validated.");
  expect({.comparison = &same}, passed, "PASSED against the baseline.");
  expect({}, undecided, "FAILED, because nothing was judged.");
  expect({&wrong, absent, &same}, failed, "FAILED on 1 GPU.");
  expect({&gpu, absent, &same}, failed, "FAILED, because 1 of the cards and nodes is missing or slow.");
  expect({.suspects = absent}, failed, "FAILED, because 1 of the cards and nodes is missing or slow.");
  expect({&gpu, {}, &slower}, failed, "FAILED against the baseline.");
  expect({.fleet = &gpu, .results_lost = true}, undecided, "FAILED, because the results were not stored.");
}

TEST(Report, SpeedIsAGeometricMeanPerKindOfBatch) {
  const DeviceResults device{
      "gpu0",
      {},
      {timed("vendor", 1, 100, 8), timed("native", 1, 100, 1), timed("vendor", 2, 100, 1),
       timed("native", 2, 100, 2), timed("native", 3, 100, 1), timed("vendor", 2, 512, 3),
       timed("native", 2, 512, 1)}};
  const std::vector<SpeedGroup> groups = compare_speed(device, "native", "vendor");
  ASSERT_EQ(groups.size(), 2U);
  EXPECT_EQ(groups[0].cases, 2);
  EXPECT_DOUBLE_EQ(groups[0].geometric_mean, 2);
  EXPECT_EQ(std::pair(groups[0].lowest, groups[0].lowest_case), std::pair(0.5, std::string("n2_b100")));
  EXPECT_DOUBLE_EQ(groups[1].geometric_mean, 3);
}

TEST(Report, SpeedTakesTheCpusTimeAndSaysWhenItTookAnExcusedOne) {
  CaseResult excused = timed("vendor", 1, 100, 0);
  excused.status = Status::skipped;
  excused.properties.add("excused_time_us", "6");
  DeviceResults device{"gpu0", {}, {excused, timed("native", 1, 100, 2)}};
  device.cases[1].properties.add("cpu_time_us", "50");
  EXPECT_THAT(speed_table(device, "native", "vendor", false),
              AllOf(HasSubstr("| 3.00 |"), HasSubstr("In 1 of these cases vendor fails a check")));
  EXPECT_THAT(speed_table(device, "native", "host", false), HasSubstr("| 25.00 |"));
  EXPECT_EQ(speed_table(device, "vendor", "native", false), "");
}

TEST(Report, TheToolMergesAndSummarisesWhatAssayWrites) {
  const self::Scratch scratch;
  const self::Ran ran = scratch.run(R"(for routine in add pow; do
      "$BUILD/assay" --dev cpu --routine $routine -N 4 --gtest_output=xml:$routine.xml >/dev/null || exit; done
      "$BUILD/assay-report" merge add.xml pow.xml -o merged && "$BUILD/assay-report" summary merged)");
  EXPECT_EQ(ran.status, 0);
  EXPECT_THAT(ran.output, HasSubstr("4 passed, 0 failed, 0 skipped"));
  EXPECT_EQ(scratch.run(R"("$BUILD/assay-report" speed merged)").status, 1);
  EXPECT_EQ(scratch.run(R"("$BUILD/assay-report" summary missing)").status, 1);
  EXPECT_EQ(scratch.run(R"("$BUILD/assay-report" summary)").status, 2);
}

}  // namespace
}  // namespace assay::report
