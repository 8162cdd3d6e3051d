// The real CTest, discovery script and launcher: on made-up machines, and on an installed tree.
#include <gmock/gmock.h>

#include <map>
#include <set>

#include "ctest/launcher/progress.hpp"
#include "tests/self/machine.hpp"

namespace assay::self {
namespace {

using report::Status;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using Schedule = std::map<std::string, std::set<std::string>>;

std::set<std::string> every_routine() { return {"Add", "Gemm", "Potrf"}; }

class Ctest : public Machine {
 protected:
  /// Device to the routines that passed on it.
  [[nodiscard]] Schedule schedule() const {
    Schedule found;
    for (const auto& device : report::read_all({scratch / "results"})) {
      for (const auto& result : device.cases) {
        if (result.status == Status::passed) found[device.device].insert(result.suite);
      }
    }
    return found;
  }
};

TEST_F(Ctest, WithoutAGpuTheCpuRunsAndSaysSo) {
  const Ran ran = ctest("FAKE_GPUS=0");
  EXPECT_EQ(ran.status, 0) << ran.output;
  EXPECT_THAT(ran.output, HasSubstr("Verdict: PASSED on the CPU alone; no GPU was validated"));
  EXPECT_EQ(schedule(), (Schedule{{"cpu", every_routine()}}));
  EXPECT_THAT(scratch.read("results/cpu.xml"), HasSubstr(R"(<skipped message="no GPU was validated")"));
}

TEST_F(Ctest, OneGpuRunsEverythingAndTheCpuNothing) {
  const Ran ran = ctest("FAKE_GPUS=1 ASSAY_TIER=full ASSAY_SEED=7");
  EXPECT_EQ(ran.status, 0) << ran.output;
  EXPECT_THAT(ran.output, HasSubstr("Verdict: PASSED on 1 GPU."));
  EXPECT_EQ(schedule(), (Schedule{{"gpu0", every_routine()}}));
  EXPECT_THAT(scratch.read("results/gpu0.xml"), HasSubstr(R"(classname="gpu0.Potrf")"));
  EXPECT_THAT(scratch.read("results/logs/gpu0-potrf.txt"), HasSubstr("tier full, seed 7"));
}

TEST_F(Ctest, TwoGpusRunSideBySideAndEachOneTestAtATime) {
  const Ran ran = ctest("FAKE_GPUS=2 FAKE_MEET=1");
  EXPECT_EQ(ran.status, 0) << ran.output;
  EXPECT_EQ(schedule(), (Schedule{{"gpu0", every_routine()}, {"gpu1", every_routine()}}));
  EXPECT_FALSE(exists(scratch / "bin/overlapped"));
}

TEST_F(Ctest, TwelveGpusEachRunEverything) {
  EXPECT_THAT(ctest("FAKE_GPUS=12").output, HasSubstr("PASSED on 12 GPUs"));
  Schedule wanted;
  for (int i = 0; i < 12; ++i) wanted["gpu" + std::to_string(i)] = every_routine();
  EXPECT_EQ(schedule(), wanted);
  EXPECT_FALSE(exists(scratch / "bin/overlapped"));
}

TEST_F(Ctest, LabelsSelectOneGpuAndOneRoutine) {
  EXPECT_THAT(ctest("FAKE_GPUS=12", "-L '^gpu1$' -L '^potrf$'").output, HasSubstr("PASSED on 1 GPU."));
  EXPECT_EQ(schedule(), (Schedule{{"gpu1", {"Potrf"}}}));
  EXPECT_EQ(ctest("FAKE_GPUS=2 ASSAY_DEV=1,cpu", "-L '^gpu$'").status, 0);
  EXPECT_EQ(schedule(), (Schedule{{"gpu1", every_routine()}}));
}

TEST_F(Ctest, SpreadDealsTheRoutinesRoundRobin) {
  EXPECT_EQ(ctest("FAKE_GPUS=2 ASSAY_SPREAD=1").status, 0);
  EXPECT_EQ(schedule(), (Schedule{{"gpu0", {"Add", "Potrf"}}, {"gpu1", {"Gemm"}}}));
  EXPECT_EQ(ctest("FAKE_GPUS=12 ASSAY_SPREAD=1 ASSAY_DEV=11,cpu,3").status, 0);
  EXPECT_EQ(schedule(),
            (Schedule{{"gpu11", {"Add", "Potrf"}}, {"gpu3", {"Gemm"}}, {"cpu", every_routine()}}));
}

TEST_F(Ctest, ARunReplacesTheLastOnesFilesAndNoOthers) {
  scratch.write("out/notes.txt", "mine");
  scratch.write("out/logs/mine.txt", "mine");
  EXPECT_EQ(ctest("FAKE_GPUS=2 ASSAY_RESULTS=out").status, 0);
  EXPECT_EQ(ctest("FAKE_GPUS=1 ASSAY_RESULTS=out").status, 0);
  EXPECT_THAT(report::files_in(scratch / "out", ".xml"), ElementsAre(scratch / "out/gpu0.xml"));
  EXPECT_FALSE(exists(scratch / "out/logs/gpu1-add.txt"));
  EXPECT_EQ(scratch.read("out/notes.txt") + scratch.read("out/logs/mine.txt"), "minemine");
  EXPECT_THAT(ctest("FAKE_GPUS=1 ASSAY_RESULTS=out", "-N").output, Not(HasSubstr("Verdict")));
}

TEST_F(Ctest, AFaultOnOneCardFailsTheRunAndKeepsTheRest) {
  EXPECT_NE(ctest("FAKE_GPUS=2 FAKE_FAULTS='gpu1/Gemm*=wrong'").status, 0);
  EXPECT_EQ(failures("gpu1").size(), 6U);
  EXPECT_EQ(schedule(), (Schedule{{"gpu0", every_routine()}, {"gpu1", {"Add", "Potrf"}}}));
}

TEST_F(Ctest, DiscoveryProblemsFailWithTheirCause) {
  expect_failure(ctest("FAKE_GPUS=broken", "-L '^potrf$'"), "run", "cannot be used: no made-up driver");
  EXPECT_FALSE(exists(scratch / "results/cpu.xml"));
  expect_failure(ctest("FAKE_GPUS=2 ASSAY_REQUIRE_GPUS=3"), "run",
                 "ASSAY_REQUIRE_GPUS is 3, but the run has 2");
  expect_failure(ctest("FAKE_GPUS=0 ASSAY_REQUIRE_GPUS=1"), "run",
                 "ASSAY_REQUIRE_GPUS is 1, but the run has 0");
  expect_failure(ctest("FAKE_GPUS=2 ASSAY_REQUIRE_GPUS=all"), "run", "is not a whole number");
  expect_failure(ctest("FAKE_GPUS=2 ASSAY_SPREAD=2"), "run", "must be 0 or 1");
  expect_failure(ctest("FAKE_GPUS=2 ASSAY_DEV=0,99"), "run", "--dev 99: no such device");
  EXPECT_EQ(ctest("FAKE_GPUS=2 ASSAY_REQUIRE_GPUS=2").status, 0);
}

TEST(CtestInstalled, AMovedTreeRunsAndTheFilterNarrowsIt) {
  const Scratch scratch;
  ASSERT_EQ(scratch.run(R"("$CMAKE" --install "$BUILD" --prefix "$PWD/first" && mv first moved)").status, 0);
  const std::string ctest = R"( ASSAY_DEV=cpu "$CTEST" --test-dir moved --no-tests=error)";

  const Ran narrow = scratch.run("GTEST_FILTER='Add.*host_s_m3_n1'" + ctest);
  EXPECT_EQ(narrow.status, 0) << narrow.output;
  EXPECT_THAT(narrow.output, HasSubstr("cpu.potrf (Skipped)"));
  EXPECT_EQ(report::read_results(scratch / "moved/results/cpu.xml").count(Status::passed), 1);

  const Ran empty = scratch.run("GTEST_FILTER=Nothing" + ctest);
  EXPECT_NE(empty.status, 0);
  EXPECT_THAT(empty.output, HasSubstr("nothing was judged"));

  const Ran bad_tier = scratch.run("ASSAY_TIER=quik" + ctest);
  EXPECT_NE(bad_tier.status, 0);
  EXPECT_THAT(bad_tier.output, HasSubstr("unknown tier"));
}

TEST(CtestProgress, ShowsTheLatestCaseEveryTenSeconds) {
  using Seconds = launcher::Progress::Seconds;
  launcher::Progress progress("gpu0.gemm");
  launcher::ParsedJournal journal{.results = {"gpu0"}, .planned = 120};
  EXPECT_FALSE(progress.is_due(Seconds(9)));
  EXPECT_TRUE(progress.is_due(Seconds(10)));
  EXPECT_EQ(progress.next_line(journal, Seconds(10)), "        gpu0.gemm: no case has ended, 10 s\n");
  EXPECT_FALSE(progress.is_due(Seconds(19)));
  journal.results.cases.resize(2);
  EXPECT_EQ(progress.next_line(journal, Seconds(21)), "        gpu0.gemm: 2/120 cases, 21 s\n");
}

}  // namespace
}  // namespace assay::self
