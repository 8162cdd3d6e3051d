// A run against a baseline.
#include "ctest/report/compare.hpp"
#include "tests/self/machine.hpp"
#include "tests/self/made_up.hpp"

namespace assay::report {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

Comparison compared(const std::vector<DeviceResults>& before, const std::vector<DeviceResults>& now,
                    double threshold = 5) {
  return compare(Fleet(before), Fleet(now), threshold);
}

Change change_of(const CaseResult& before, const CaseResult& now, double threshold = 5) {
  const Comparison comparison =
      compared({made_up_card("a", 0, {before})}, {made_up_card("b", 3, {now})}, threshold);
  return static_cast<Change>(std::ranges::find(comparison.counts, 1) - comparison.counts.begin());
}

TEST(Baseline, AChangeMustPassTheThresholdAndTheSpread) {
  const auto time = [](double microseconds, double spread = 0.002) {
    return timed_case("Add", "x", microseconds, spread);
  };
  EXPECT_EQ(change_of(time(100), time(104)), Change::same);
  EXPECT_EQ(change_of(time(51), time(56.1)), Change::slower);
  EXPECT_EQ(change_of(time(50.96), time(53.76)), Change::too_noisy);  // one build on one H200, twice
  EXPECT_EQ(change_of(time(1000), time(1052)), Change::slower);
  EXPECT_EQ(change_of(time(100), time(90)), Change::faster);
  EXPECT_EQ(change_of(time(100), time(110), 15), Change::same);
  EXPECT_EQ(change_of(time(4), time(5)), Change::same);
  EXPECT_EQ(change_of(time(100, 0.2), time(110)), Change::too_noisy);
  EXPECT_EQ(change_of(time(100), time(101, 0.2)), Change::too_noisy);
  EXPECT_EQ(change_of(time(100, 0.2), time(200, 0.2)), Change::slower);
}

TEST(Baseline, OneStraySampleDoesNotHideARegression) {
  CaseResult stray{"Add", "Matches/x", Status::passed};
  for (const auto& [name, value] :
       Settings{{"time_us", "110"}, {"time_min_us", "109.5"}, {"time_stddev_us", "300"}, {"samples", "15"}})
    stray.properties.add(name, value);
  EXPECT_EQ(change_of(timed_case("Add", "x", 100), stray), Change::slower);
}

TEST(Baseline, ACaseIsMissingOnlyIfItWasSelected) {
  const CaseResult kept = timed_case("Add", "vendor_s", 100);
  const DeviceResults before =
      made_up_card("a", 0, {kept, timed_case("Add", "native_s", 100), timed_case("Potrf", "native_s", 100)});
  const auto missing = [&](const Settings& selection) {
    return compared({before}, {made_up_card("a", 0, {kept}, selection)}).count(Change::missing);
  };
  EXPECT_EQ(missing({{"routines_left_out", ""}}), 2);
  EXPECT_EQ(missing({{"routines_left_out", "gemm potrf"}}), 1);
  EXPECT_EQ(missing({{"routines_left_out", ""}, {"filter", "*vendor*:Potrf.*"}}), 1);
  EXPECT_EQ(missing({{"routines_left_out", ""}, {"filter", "-*native*"}}), 0);
  EXPECT_EQ(missing({{"routines_left_out", ""}, {"shape_options", "-N 4"}}), 0);
  EXPECT_EQ(missing({{"routines_left_out", ""}, {"tier", "quick"}}), 0);
  EXPECT_EQ(missing({}), 1);
  EXPECT_EQ(change_of(kept, {"Add", "Matches/vendor_s", Status::skipped}), Change::missing);
}

TEST(Baseline, AChecksCasesCountAsARoutinesDo) {
  EXPECT_EQ(change_of(timed_check("Scan", "x", 100), timed_check("Scan", "x", 120)), Change::slower);

  const CaseResult kept = timed_case("Add", "x", 100);
  DeviceResults before =
      made_up_card("a", 0, {kept, timed_check("Scan", "x", 100), timed_check("Links", "x", 100)});
  before.cases.back().properties.add(property::on_device, "gpu0");
  const auto missing = [&](const char* left_out, const char* filter) {
    const DeviceResults now =
        made_up_card("a", 1, {kept}, {{"routines_left_out", left_out}, {"filter", filter}});
    std::vector<std::string> names;
    for (const Difference& one : compared({before}, {now}).differences) names.push_back(one.name);
    return names;
  };
  EXPECT_THAT(missing("", "*"), ElementsAre("Scan.Holds/x", "Links.Holds/x"));
  EXPECT_THAT(missing("scan", "*"), ElementsAre("Links.Holds/x"));
  EXPECT_THAT(missing("", "gpu1/*"), ElementsAre("Links.Holds/x"));
  EXPECT_THAT(missing("", "Scan.*:Links.*"), ElementsAre("Scan.Holds/x"));
}

TEST(Baseline, SeveralCardsOfAModelAreOneBaseline) {
  const auto card = [](int index, double time) {
    return made_up_card("a", index, {timed_case("Add", "x", time)});
  };
  const Comparison comparison = compared({card(0, 100), card(1, 101), card(2, 300)},
                                         {made_up_card("b", 1, {timed_case("Add", "x", 120)})});
  ASSERT_EQ(comparison.differences.size(), 1U);
  EXPECT_EQ(comparison.differences[0].device + " " + comparison.differences[0].text(),
            "gpu1 slower: 101 us -> 120 us, +18.8%");
}

TEST(Baseline, ListsWhatChangedAndRefusesAnotherModel) {
  const auto card = [](const Settings& settings) {
    return made_up_card("a", 0, {timed_case("Add", "x", 100)}, settings);
  };
  EXPECT_THAT(compared({card({{"driver_version", "570.1"}, {"cublas_version", "13"}})},
                       {card({{"driver_version", "580.2"}, {"cublas_version", "13"}})})
                  .changes,
              ElementsAre("driver_version: 570.1 -> 580.2"));
  EXPECT_THAT([&] { compared({card({})}, {card({{"gpu_name", "X200"}})}); },
              ThrowsMessage<std::runtime_error>(HasSubstr("is a 'X200' and the baseline has 'X100'")));
  EXPECT_THAT(
      [&] { compared({card({})}, {made_up_card("a", 0, {timed_case("Add", "y", 1)}, {{"tier", "quick"}})}); },
      ThrowsMessage<std::runtime_error>(HasSubstr("no timed case in common")));
}

class BaselineRun : public self::Machine {
 protected:
  void SetUp() override {
    Machine::SetUp();
    ASSERT_EQ(ctest("FAKE_GPUS=1 ASSAY_RESULTS=old").status, 0);
  }
};

TEST_F(BaselineRun, ARegressionIsAJunitFailure) {
  EXPECT_THAT(ctest("FAKE_GPUS=2 ASSAY_BASELINE=old").output,
              AllOf(HasSubstr("36 same"), HasSubstr("Verdict: PASSED")));
  EXPECT_THAT(ctest("FAKE_GPUS=1 ASSAY_BASELINE=old GTEST_FILTER='*_d_*'", "-L 'add|potrf'").output,
              AllOf(HasSubstr("6 same"), HasSubstr("Verdict: PASSED")));
  EXPECT_EQ(scratch.run("bin/assay-report compare old results").status, 0);

  const std::string slow = "FAKE_GPUS=1 ASSAY_BASELINE=old FAKE_FAULTS='*Add*_s_m2_*=time110'";
  EXPECT_EQ(ctest(slow + " ASSAY_THRESHOLD=12").status, 0);
  expect_failure(ctest(slow), "gpu0", "slower: 100 us -> 110 us, +10.0%");
  const self::Ran ran = scratch.run("bin/assay-report compare old results");
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(ran.output, HasSubstr("Add.Matches/vendor_s_m2_n2  slower"));
  EXPECT_EQ(scratch.run("bin/assay-report compare old results --threshold nan").status, 2);
}

TEST_F(BaselineRun, ABaselineThatCannotServeFailsTheRun) {
  expect_failure(ctest("FAKE_GPUS=1 ASSAY_BASELINE=old FAKE_MODEL=Other"), "run",
                 "another model is not compared");
  expect_failure(ctest("FAKE_GPUS=1 ASSAY_BASELINE=absent"), "run", "does not exist");
  const std::string stored = scratch.read("old/gpu0.xml");
  for (const std::string baseline : {"old", "old/", "old/gpu0.xml"})
    EXPECT_THAT(ctest("FAKE_GPUS=1 ASSAY_RESULTS=old ASSAY_BASELINE=" + baseline).output,
                AllOf(HasSubstr("would clear"), HasSubstr("Verdict: FAILED")));
  EXPECT_EQ(scratch.read("old/gpu0.xml"), stored);
}

TEST(Baseline, ResultsOfTheFirstFormatStillServe) {
  const self::Ran ran = self::Scratch().run(
      R"(old=$SOURCE/tests/self/format_1; "$BUILD/assay-report" summary "$old" && "$BUILD/assay-report" compare "$old" "$old")");
  EXPECT_EQ(ran.status, 0);
  EXPECT_THAT(ran.output, AllOf(HasSubstr("2 passed, 0 failed, 1 skipped"), HasSubstr("2 same")));
}

}  // namespace
}  // namespace assay::report
