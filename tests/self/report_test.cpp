// The parts of the reports that only a run uses. The scenarios test what assay-report shows.
#include <gmock/gmock.h>

#include "ctest/launcher/gates.hpp"
#include "ctest/report/junit.hpp"
#include "ctest/report/verdict.hpp"
#include "tests/self/scratch.hpp"

namespace assay::report {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

CaseResult passed_with(const std::vector<Properties::Entry>& properties) {
  CaseResult result{"Some", "case", Status::passed};
  for (const auto& [name, value] : properties) result.properties.add(name, value);
  return result;
}

TEST(Report, JoiningPartsGivesTheFileThatMergingWould) {
  const self::Scratch scratch;
  std::vector<DeviceResults> parts{
      {"gpu0", {}, {{"Add", "x", Status::failed, "<testcase />\n</testsuite>", 2}}},
      {"gpu0"},
      {"gpu0", {}, {passed_with({{"time_us", "1"}}), {"Add", "y", Status::skipped}}},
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

TEST(Report, AnyFaultInTheReviewFailsTheVerdict) {
  using enum RunVerdict::Kind;
  const auto expect = [](const Review& review, RunVerdict::Kind kind, const char* sentence) {
    const RunVerdict verdict = decide_verdict(review);
    EXPECT_EQ(verdict.sentence, sentence);
    EXPECT_EQ(verdict.kind, kind) << sentence;
  };
  const auto fleet_of = [](const char* device, Status status) {
    return Fleet(std::vector<DeviceResults>{{device, {}, {{"Add", "x", status}}}});
  };
  const Fleet gpu = fleet_of("gpu0", Status::passed);
  const std::vector<Suspect> absent{{"a", "", "a", Suspect::Kind::missing, "why"}};
  const Comparison same{.counts = {0, 0, 0, 0, 1}};
  const Comparison slower{.counts = {1, 0, 0, 0, 1}};

  expect({gpu, {}, same}, passed, "PASSED on 1 GPU.");
  expect({fleet_of("cpu", Status::passed)}, passed_without_gpu,
         "PASSED on the CPU alone; no GPU was validated.");
  expect({.comparison = same}, undecided, "FAILED, because nothing was judged.");
  expect({}, undecided, "FAILED, because nothing was judged.");
  expect({fleet_of("gpu0", Status::failed), absent, same}, failed, "FAILED on 1 GPU.");
  expect({gpu, absent, same}, failed,
         "FAILED, because 1 of the cards and nodes is missing, slow or out of date.");
  expect({.suspects = absent}, failed,
         "FAILED, because 1 of the cards and nodes is missing, slow or out of date.");
  expect({gpu, {}, slower}, failed, "FAILED against the baseline.");
  expect({.fleet = gpu, .results_lost = true}, undecided, "FAILED, because the results were not stored.");
}

TEST(Report, ARunFailsForEachCardOfItsBaselineThatIsGone) {
  const self::Scratch scratch;
  const CaseResult timed = passed_with({{"time_us", "100"}});
  for (const std::string device : {"gpu0", "gpu1", "gpu2"})
    write_results({device, {}, {timed}}, scratch / (device + ".xml"));
  std::vector<DeviceResults> run{{"gpu0", {}, {timed}}, {no_device}};
  launcher::hold_to_baseline(run, {scratch / "."});
  EXPECT_EQ(run.back().count(Status::failed), 2);
}

TEST(Report, ARunFailsIfAllItsLinksAreFarBelowTheirFloor) {
  for (const auto& [rate, failures] : {std::pair("26", 0), {"12", 1}}) {
    const CaseResult link = passed_with(
        {{"routine", "floors"}, {"measure", "download"}, {"gbytes_per_s", rate}, {"floor", "30.72"}});
    std::vector<DeviceResults> run{{"gpu0", {}, {link}}, {"gpu1", {}, {link}}, {no_device}};
    launcher::apply_gates(run);
    EXPECT_EQ(run[0].count(Status::failed), failures);
  }
}

}  // namespace
}  // namespace assay::report
