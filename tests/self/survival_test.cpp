// Crashes, hangs, interruptions, full disks and lack of memory: none may pass, and none may lose a result.
#include <map>

#include "common/journal.hpp"
#include "fixtures/device/host_memory.hpp"
#include "tests/self/machine.hpp"

namespace assay::self {
namespace {

using report::Status;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class Survival : public Machine {
 protected:
  [[nodiscard]] Ran direct(const std::string& environment, const std::string& options = "") const {
    return scratch.run("FAKE_GPUS=1 " + environment + " bin/assay --dev 0 --routine gemm " + options);
  }

  /// Starts CTest, and runs `action` on its process, $ctest, once the second of gemm's cases hangs.
  [[nodiscard]] Ran interrupt(const std::string& action) const {
    return scratch.run(R"(set -m; FAKE_GPUS=1 FAKE_FAULTS='*Gemm*_s_*_m2_*=hang' "$CTEST" -j 1 & ctest=$!
        until grep -qs 'm2_n2.*replay' results/.runs/*/attempts/gpu0-gemm.1.journal; do sleep 0.05; done
        )" + action + R"(; wait $ctest; status=$?
        for _ in {1..100}; do grep -qsaF "$PWD/results" /proc/[0-9]*/cmdline || exit $status; sleep 0.1; done
        echo still running)");
  }
};

TEST_F(Survival, ACaseThatEndsTheProcessFailsUnderItsNameAndTheRestRun) {
  for (const auto& [fault, cause] :
       std::map<std::string, std::string>{{"segfault", "its last output"},
                                          {"abort", "signal 6"},
                                          {"kill", "signal 9"},
                                          {"exit", "the case called exit"},
                                          {"_exit", "exited with status 0"},
                                          {"hang", "did not return within 2 s"},
                                          {"poison", "illegal memory access"},
                                          {"noalloc", "failure to allocate"},
                                          {"noclock", "every timing sample was discarded"}}) {
    SCOPED_TRACE(fault);
    expect_failure(ctest("FAKE_GPUS=1 ASSAY_TIMEOUT=2s FAKE_FAULTS='*Gemm*_s_*_m2_*=" + fault + "'"), "gpu0",
                   cause);
    EXPECT_THAT(failures("gpu0"), ElementsAre(AllOf(StartsWith("Gemm.Matches/vendor_s_NN_m2_n2_k2_b2: "),
                                                    HasSubstr("replay: "), Not(HasSubstr("journal")))));
    EXPECT_EQ(results("gpu0").count(Status::passed), 17);
    EXPECT_FALSE(results("gpu0").properties.text("incomplete"));
  }
}

TEST_F(Survival, EveryCaseMayCrashButOnlyFiveMayHang) {
  EXPECT_NE(ctest("FAKE_GPUS=1 FAKE_FAULTS='*Gemm*=abort'").status, 0);
  EXPECT_EQ(failures("gpu0").size(), 6U);
  EXPECT_THAT(ctest("FAKE_GPUS=1 ASSAY_TIMEOUT=0.2s FAKE_FAULTS='*Gemm*=hang'", "-L gemm").output,
              HasSubstr("the run is incomplete"));
  EXPECT_THAT(failures("gpu0"), Contains("Gemm.RanToTheEnd: 5 cases hung, so the rest were not run"));
}

TEST_F(Survival, AnExitStatusThatContradictsTheResultsFails) {
  EXPECT_NE(ctest("FAKE_GPUS=1 FAKE_FAULTS='*Gemm*_s_*_m2_*=lie'").status, 0);
  EXPECT_THAT(failures("gpu0"), Contains(HasSubstr("status 0, which does not fit its results")));
}

TEST_F(Survival, ACardThatCannotBeOpenedGetsOneMessage) {
  expect_failure(ctest("FAKE_GPUS=2 FAKE_FAULTS=gpu1/open=throw"), "gpu1", "assay: made-up error");
  EXPECT_EQ(results("gpu0").count(Status::passed), 18);
  const Ran alone = ctest("FAKE_GPUS=1 FAKE_FAULTS=gpu0/open=throw", "-FC assay_results");
  EXPECT_THAT(alone.output, AllOf(HasSubstr("assay: made-up error"), HasSubstr("Verdict: FAILED")));
}

TEST_F(Survival, WithoutALauncherTheProgramStillFailsAndNamesTheCase) {
  for (const std::string fault : {"abort", "exit", "hang", "poison"}) {
    scratch.write("old.xml", "an earlier run's");
    const Ran ran =
        direct("FAKE_FAULTS='*_s_*_m2_*=" + fault + "'", "--timeout 1s --gtest_output=xml:old.xml");
    EXPECT_NE(ran.status, 0) << fault;
    EXPECT_THAT(ran.output, testing::ContainsRegex("FAILED +(in )?Gemm.Matches/vendor_s_NN_m2"));
    EXPECT_THAT(ran.output, Not(HasSubstr("ok      Gemm.Matches/vendor_s_NN_m3")));
    EXPECT_THAT(scratch.read("old.xml"), Not(HasSubstr("earlier")));
  }
}

TEST_F(Survival, AnInterruptedRunKeepsWhatEndedAndIsMarkedIncomplete) {
  for (const char* action : {"kill -INT -- -$ctest", "kill -TERM -- -$ctest", "kill -TERM $ctest"}) {
    SCOPED_TRACE(action);
    scratch.write("Testing/Temporary/CTestCostData.txt", "");  // or CTest would start with the last failure
    const Ran ran = interrupt(action);
    EXPECT_NE(ran.status, 0);
    EXPECT_THAT(ran.output, Not(HasSubstr("still running")));
    EXPECT_EQ(results("gpu0").count(Status::passed), 7);
    EXPECT_THAT(
        failures("gpu0"),
        Contains("Gemm.RanToTheEnd: the test was interrupted, in Gemm.Matches/vendor_s_NN_m2_n2_k2_b2"));
    const Ran summary =
        scratch.run("bin/assay-report summary results; status=$?; rm -r results; exit $status");
    EXPECT_EQ(summary.status, 1);
    EXPECT_THAT(summary.output, HasSubstr("the run is incomplete"));
  }
}

TEST_F(Survival, ARunThatStopsBetweenTwoTestsIsIncompleteToo) {
  EXPECT_NE(ctest("FAKE_GPUS=1", "-L add -FC assay_results").status, 0);
  for (const char* device : {"gpu0", "run"})
    EXPECT_THAT(failures(device), ElementsAre(HasSubstr("the run is incomplete")));
}

TEST_F(Survival, CtestsTimeoutKeepsWhatEnded) {
  const Ran ran = ctest("FAKE_GPUS=1 FAKE_FAULTS='*Gemm*_s_*_m2_*=hang'", "--timeout 3");
  EXPECT_THAT(ran.output, HasSubstr("Verdict: FAILED, and the run is incomplete"));
  EXPECT_EQ(results("gpu0").count(Status::passed), 13);
  EXPECT_THAT(failures("gpu0"),
              Contains(StartsWith("Gemm.Matches/vendor_s_NN_m2_n2_k2_b2: the test was interrupted")));
}

TEST_F(Survival, AnEarlierRunsResultsNeverCount) {
  ASSERT_EQ(ctest("FAKE_GPUS=1").status, 0);
  const Ran ran = ctest("FAKE_GPUS=1", "--output-on-failure -L add -FS assay_results");
  EXPECT_NE(ran.status, 0);
  EXPECT_THAT(ran.output, AllOf(HasSubstr("left out the test `begin`"), Not(HasSubstr("PASSED"))));
}

TEST_F(Survival, AFolderThatCannotBeWrittenFailsTheRun) {
  scratch.write("file", "");
  for (const char* folder : {"file/results", "/proc/results"}) {
    const Ran ran = ctest(std::string("FAKE_GPUS=1 ASSAY_RESULTS=") + folder);
    EXPECT_NE(ran.status, 0);
    EXPECT_THAT(ran.output, AllOf(HasSubstr(folder), HasSubstr("Verdict: FAILED")));
  }
}

// A limit on file size stands in for a full disk: the write fails in the same way, and it needs no root.
TEST_F(Survival, AFullDiskFailsTheRun) {
  for (const char* kibibytes : {"1", "4", "12"}) {
    const Ran ran = ctest(std::string("trap '' XFSZ; ulimit -f ") + kibibytes + "; FAKE_GPUS=1");
    EXPECT_NE(ran.status, 0) << kibibytes;
    EXPECT_THAT(ran.output, AllOf(HasSubstr("Verdict: FAILED"), Not(HasSubstr("PASSED"))));
    EXPECT_EQ(scratch.run("bin/assay-report summary results").status, 1);
  }
  const Ran ran = scratch.run("trap '' XFSZ; ulimit -f 4; FAKE_GPUS=1 bin/assay --gtest_output=xml:out.xml");
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(ran.output, HasSubstr("out.xml was not written whole"));
}

TEST_F(Survival, ACaseThatCannotFitIsSkippedBeforeItAllocates) {
  for (const auto& [card, reason] :
       {std::pair("1e9", "not enough memory on the card: "), {"1e18", "not enough host memory: "}}) {
    const Ran ran = direct(std::string("FAKE_GPU_BYTES=") + card, "-N 500000 --gtest_output=xml:out.xml");
    EXPECT_EQ(ran.status, 0) << ran.output;
    EXPECT_THAT(ran.output,
                testing::ContainsRegex(std::string(reason) + "[0-9]{13,} bytes needed, [0-9]+ free"));
    EXPECT_THAT(scratch.run("bin/assay-report summary out.xml").output, HasSubstr("2 skipped: not enough"));
  }
}

TEST_F(Survival, ACardWithOnlySkipsFailsEvenIfAnotherPasses) {
  scratch.write("issues", "openblas 0 99 */vendor_* element made up\n");
  const std::string wrong = "ASSAY_KNOWN_ISSUES=issues FAKE_FAULTS='gpu0/*=wrong' FAKE_GPUS=";
  expect_failure(ctest(wrong + "2", "-L gemm"), "gpu0", "nothing was judged on gpu0");
  expect_failure(ctest(wrong + "1", "-L gemm"), "run", "nothing was judged");
}

TEST_F(Survival, ARunOfOnlySkipsSaysSo) {
  const Ran ran = scratch.run("FAKE_GPUS=1 FAKE_GPU_BYTES=1e6 \"$BUILD/assay-fake\" --routine add -N 9000");
  EXPECT_EQ(ran.status, 3);
  EXPECT_THAT(ran.output, HasSubstr("only cases that were skipped"));
}

TEST_F(Survival, OnARealGpuAnIllegalAddressFailsItsCaseAlone) {
  if (scratch.run(R"("$BUILD/assay-illegal" --list-devices --dev 0)").status != 0)
    GTEST_SKIP() << "it needs a GPU";
  EXPECT_NE(ctest(R"(ln -sf "$BUILD/assay-illegal" bin/assay; ASSAY_DEV=0 ASSAY_SHAPES='--range 1:3:1' )"
                  "GTEST_FILTER='*/illegal_*'",
                  "-L add")
                .status,
            0);
  EXPECT_THAT(failures("gpu0"),
              ElementsAre(AllOf(HasSubstr("illegal_s_m2_n2"), HasSubstr("cudaErrorIllegalAddress")),
                          HasSubstr("illegal_d_m2_n2")));
  EXPECT_EQ(results("gpu0").count(Status::passed), 4);
}

TEST(SurvivalMemory, AControlGroupLimitsWhatIsFree) {
  const Scratch root;
  root.write("proc/meminfo", "MemTotal: 1000 kB\nMemFree: 1 kB\nMemAvailable: 800 kB\n");
  EXPECT_EQ(host_memory(root / "").free, 800 * 1024);

  root.write("proc/self/cgroup", "0::/job/step\n");
  root.write("sys/fs/cgroup/job/step/memory.max", "max\n");
  root.write("sys/fs/cgroup/job/memory.max", "500000\n");
  root.write("sys/fs/cgroup/job/memory.current", "300000\n");
  root.write("sys/fs/cgroup/job/memory.stat", "anon 5\ninactive_file 100000\n");
  EXPECT_EQ(host_memory(root / "").free, 300000);
  EXPECT_EQ(host_memory(root / "").total, 500000);

  root.write("proc/self/cgroup", "4:memory:/hidden/by/the/container\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "7000\n");
  EXPECT_EQ(host_memory(root / "").free, 7000);
}

TEST(SurvivalJournal, AHalfWrittenRecordIsLeftOut) {
  const Scratch scratch;
  const std::string awkward = "a\tb\nc\\n\"}]";
  journal::append(scratch / "whole", journal::Quit{journal::Quit::Cause::hang, awkward});
  const std::string bytes = scratch.read("whole");
  for (std::size_t length = 0; length + 1 < bytes.size(); ++length) {
    scratch.write("cut", bytes + bytes.substr(0, length));
    journal::append(scratch / "cut", journal::Finished{});
    EXPECT_THAT(journal::read(scratch / "cut"),
                ElementsAre(testing::VariantWith<journal::Quit>(
                                testing::FieldsAre(journal::Quit::Cause::hang, awkward)),
                            testing::VariantWith<journal::Finished>(testing::_)))
        << length;
  }
}

}  // namespace
}  // namespace assay::self
