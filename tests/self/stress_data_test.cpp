// What the burn-in's changing data find, and what it says of that which it could not test.
#include "tests/self/stress.hpp"

namespace assay::self {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

constexpr const char* lone_card = "FAKE_GPUS=1 ASSAY_WORKERS=0 ";
constexpr const char* routine_loads = " --gtest_filter='-*state*:*silicon:*links:*memory'";

TEST_F(Stress, ARightCardPassesOnManyDataSetsOfAnySize) {
  for (const std::string size : {"2", "9", "37:21:300"}) {
    const Ran ran = scratch.run(setting(lone_card) + "ASSAY_RESULTS= " +
                                R"("$BUILD/assay-fake" --tier stress --workers 0 --duration 2s )"
                                "--gtest_output=xml:out.xml </dev/null -N " +
                                size + " --gtest_filter='*matmul*:*bf16:*fp8:*fft*'");
    EXPECT_EQ(ran.status, 0) << ran.output;
    const report::DeviceResults out = report::read_results(scratch / "out.xml");
    EXPECT_EQ(out.count(report::Status::passed), 5);
    for (const report::CaseResult& one : out.cases) {
      const double iterations = one.properties.number("iterations").value_or(0);
      EXPECT_GT(one.properties.number("data_sets"), iterations / 128) << one.name;
      EXPECT_GT(one.properties.number("start_seconds"), 0) << one.name;
    }
  }
}

// Iterations 3 and 32 give the results that are kept, and 31 is the last of a data set.
TEST_F(Stress, TheLowestBitIsCaughtInEveryKindOfIteration) {
  for (const std::string iteration : {"3", "4", "31", "32", "33"}) {
    EXPECT_EQ(burn(lone_card, "--flip " + iteration + ":47:0" + routine_loads).status, 1);
    EXPECT_THAT(failures("gpu0"),
                AllOf(SizeIs(6), Each(AllOf(ContainsRegex("element 47 .*bit 0 flipped"),
                                            ContainsRegex("iteration " + iteration + "[, ]")))));
  }
}

TEST_F(Stress, NoMultiprocessorIsBlamedForAKeptResultThatWasWrong) {
  EXPECT_EQ(burn(lone_card, "--flip 3:47:0 --gtest_filter='*matmul_d'").status, 1);
  EXPECT_THAT(failures("gpu0"),
              ElementsAre(AllOf(HasSubstr("or iteration 3 was wrong"), Not(HasSubstr("multiprocessor")))));
}

TEST_F(Stress, AnErrorThatOnePlaceAlwaysMakesShowsInTheOtherOrder) {
  EXPECT_EQ(burn(lone_card + std::string("FAKE_FAULTS=gpu0/stress=local"), routine_loads).status, 1);
  EXPECT_THAT(
      failures("gpu0"),
      AllOf(SizeIs(6), Each(AllOf(HasSubstr("check 'reordered' failed"), Not(HasSubstr("check 'bits'"))))));
}

TEST_F(Stress, AnErrorThatAllPlacesMakeIsFoundByTheHost) {
  EXPECT_EQ(burn(lone_card + std::string("FAKE_FAULTS=gpu0/stress=biased"), routine_loads).status, 1);
  EXPECT_THAT(failures("gpu0"),
              AllOf(SizeIs(6), Each(AllOf(HasSubstr("(data set 1)"), Not(HasSubstr("reordered"))))));
}

// With this seed the first data set has no such results.
TEST_F(Stress, AnErrorOnlyInOneRangeIsFoundOnALaterDataSet) {
  EXPECT_EQ(
      burn(lone_card + std::string("FAKE_FAULTS=gpu0/stress=huge"), "--seed 2 --gtest_filter='*matmul_s'")
          .status,
      1);
  EXPECT_THAT(failures("gpu0"), ElementsAre(AllOf(HasSubstr("(data set "), Not(HasSubstr("(data set 1)")))));
}

// The first sample of 32 x 32 elements does not have the wrong one.
TEST_F(Stress, InALongRunTheHostJudgesTheFirstResultWhole) {
  const auto message_after = [&](const std::string& duration) {
    return scratch
        .run(setting(lone_card + std::string("FAKE_FAULTS=gpu0/stress=local")) +
             "rm -f screen; bin/assay --tier stress --workers 0 --gtest_filter='*matmul_d' </dev/null "
             "--duration " +
             duration +
             " >screen & until grep -qsE 'data set 1\\)|passed' screen || ((SECONDS > 50)); do sleep 0.05; "
             "done; "
             "kill $!; wait; cat screen")
        .output;
  };
  const auto judged_whole = ContainsRegex("element \\(46, 47\\) of C: got [^\n]*\\(data set 1\\)");
  EXPECT_THAT(message_after("1m"), judged_whole);
  EXPECT_THAT(message_after("1s"), Not(judged_whole));
}

TEST_F(Stress, AWriteBehindTheResultFails) {
  EXPECT_EQ(burn(lone_card + std::string("FAKE_FAULTS=gpu0/stress=overrun"), routine_loads).status, 1);
  EXPECT_THAT(failures("gpu0"), AllOf(SizeIs(6), Each(HasSubstr("a write just outside"))));
}

TEST_F(Stress, TheScanIsJudgedByVoteAndByModel) {
  const auto scan = [&](const std::string& fault) {
    return burn(lone_card + ("FAKE_FAULTS=gpu0/stress=" + fault), "--gtest_filter='*silicon'");
  };
  expect_failure(scan("hashwrong"), "gpu0", "computed by quadrant 3 of multiprocessor 1");
  EXPECT_EQ(load("gpu0", "silicon").text("faulty_sms"), "1");
  expect_failure(scan("allwrong"), "gpu0", "unlike the host's model");
  EXPECT_THAT(scan("unbuilt").output,
              AllOf(HasSubstr("Verdict: FAILED"), HasSubstr("Not checked: the load silicon.")));
}

TEST_F(Stress, TheVerdictNamesASkippedLoadAndMemoryThatWasNotTested) {
  const Ran ran = burn(lone_card + std::string("FAKE_GPU_TOTAL=2e6 FAKE_FAULTS=gpu0/stress=lacking"),
                       "--gtest_filter='*fp8:*memory'");
  EXPECT_EQ(ran.status, 0);
  EXPECT_THAT(ran.output,
              AllOf(HasSubstr("Only 45% of a card's memory was tested. Not checked: the load fp8."),
                    HasSubstr("this card lacks the made-up format")));
  EXPECT_EQ(load("gpu0", "memory").number("tested_bytes"), 9e5);
}

TEST_F(Stress, AGoodStateAloneIsNoPass) {
  const Ran ran =
      burn(lone_card + std::string("FAKE_FAULTS=gpu0/stress=lacking"), "--gtest_filter='*fp8:*state*'");
  EXPECT_THAT(ran.output, AllOf(HasSubstr("Verdict: FAILED"), HasSubstr("nothing was judged")));
}

TEST_F(Stress, ACardInUseFailsUnlessThatIsAllowed) {
  const std::string in_use =
      lone_card + std::string("FAKE_NVML=0:processes=2 GTEST_FILTER='*state*:*memory' ");
  const auto in_both =
      ElementsAre(HasSubstr("state_before: check 'sole_use'"), HasSubstr("state_after: check 'sole_use'"));
  EXPECT_THAT(burn(in_use).output, HasSubstr("is in use by another process"));
  EXPECT_THAT(failures("gpu0"), in_both);
  EXPECT_NE(ctest(setting(in_use + "ASSAY_TIER=stress")).status, 0);
  EXPECT_THAT(failures("gpu0"), in_both);

  EXPECT_THAT(burn(in_use, "--shared").output,
              HasSubstr("PASSED on 1 GPU. Another process was using a card."));
  EXPECT_EQ(ctest(setting(in_use + "ASSAY_TIER=stress ASSAY_SHARED=1")).status, 0);
  EXPECT_THAT(failures("gpu0"), IsEmpty());
}

TEST_F(Stress, TheStateAfterwardsShowsWhatTheLoadsLeftBehind) {
  const std::string card = lone_card + std::string("FAKE_NVML=0:uncorrected_later=2");
  EXPECT_EQ(burn(card, "--gtest_filter='*pow_d:*state_after'").status, 1);
  EXPECT_THAT(failures("gpu0"),
              ElementsAre(HasSubstr("pow_d"), HasSubstr("2 uncorrected ECC errors since the driver loaded")));
}

TEST_F(Stress, ACaseOfTheStateCanBeReplayedAlone) {
  expect_failure(burn(lone_card + std::string("FAKE_NVML=0:rows_failed=1"), "--gtest_filter='*state_before'"),
                 "gpu0", "failed to remap");
}

}  // namespace
}  // namespace assay::self
