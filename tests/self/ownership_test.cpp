// A run owns its results: no retry, rerun, second run or full disk turns a failure green.
#include <fmt/format.h>

#include <set>

#include "fixtures/inputs/random.hpp"
#include "tests/self/runs.hpp"

namespace assay::self {
namespace {

using report::Status;
using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;

class Ownership : public Runs {
 protected:
  static constexpr const char* wrong_once = "echo '*_s_*_m2_*=wrong' >once/1-gemm; ";
  static constexpr const char* its_failure = "Gemm.Matches/vendor_s_NN_m2_n2_k2_b2: check";

  /// Runs the line of shell, in the scratch folder, whenever the launcher starts.
  void before_launcher(const std::string& line) const {
    scratch.write("launch", fmt::format("#!/bin/bash\n(cd '{}' && {}; exit 1) && exit\n"
                                        "exec \"$BUILD/assay-launch\" \"$@\"\n",
                                        (scratch / "").string(), "{ " + line + "; }"));
    ASSERT_EQ(scratch.run("chmod +x launch && mv launch bin/assay-launch").status, 0);
  }

  /// How many of the files that are set aside hold the text.
  [[nodiscard]] int kept_with(const std::string& text) const {
    return std::stoi(shell("grep -rlF --include='*.kept' '" + text + "' results/.runs | wc -l").output);
  }
};

TEST_F(Ownership, ARetryAddsToTheRecord) {
  for (const std::string runner : {"V", R"("$CTEST")"}) {
    const Ran ran = shell(wrong_once + runner + " --repeat until-pass:2");
    EXPECT_NE(ran.status, 0);
    EXPECT_THAT(ran.output, HasSubstr("Verdict: FAILED"));
    EXPECT_THAT(failures("gpu1"), testing::ElementsAre(HasSubstr(its_failure)));
    EXPECT_EQ(results("gpu1").count(Status::passed), 23);
    EXPECT_THAT(scratch.read("results/gpu1.xml"), HasSubstr(R"(name="attempt" value="2")"));
    EXPECT_THAT(scratch.read("results/logs/gpu1-gemm.txt"),
                AllOf(HasSubstr("FAILED"), HasSubstr("Attempt 2")));
  }
  EXPECT_EQ(shell("V -L add --repeat until-fail:2").status, 0);
}

TEST_F(Ownership, ARerunContinuesTheRunUnlessTheProgramWasBuiltAgain) {
  for (const std::string runner : {"V", R"("$CTEST")"}) {
    ASSERT_NE(shell(wrong_once + runner).status, 0);
    for (int rerun = 0; rerun < 2; ++rerun) {
      EXPECT_THAT(shell(runner + " --rerun-failed").output, HasSubstr("Verdict: FAILED"));
      EXPECT_THAT(failures("gpu1"), Contains(HasSubstr(its_failure)));
      EXPECT_EQ(results("gpu0").count(Status::passed), 18);
      EXPECT_THAT(scratch.read("results/logs/gpu1-gemm.txt"), HasSubstr("FAILED"));
    }
    const Ran mended = shell("echo >>bin/assay; " + runner + " --rerun-failed");
    EXPECT_EQ(mended.status, 0) << mended.output;
    EXPECT_THAT(mended.output, AllOf(HasSubstr("CTest ran 1 of 6 tests, and none on gpu0"),
                                     HasSubstr("The run before this one may have found a fault")));
  }
}

TEST_F(Ownership, ARerunOfAnotherTierOrOfNoRunIsRefused) {
  ASSERT_NE(shell(wrong_once + std::string(R"(ASSAY_TIER=full "$CTEST")")).status, 0);
  EXPECT_THAT(shell(R"("$CTEST" --rerun-failed)").output,
              HasSubstr("had the tier full, and this one has the tier quick"));
  EXPECT_FALSE(looks_green());
  EXPECT_THAT(shell(R"(ASSAY_RESULTS=new "$CTEST" --rerun-failed)").output,
              HasSubstr("holds no run to continue"));
}

TEST_F(Ownership, ARerunDoesNotUndoARegression) {
  ASSERT_EQ(shell("V --results old").status, 0);
  ASSERT_NE(shell("echo '*=time200' >once/1-gemm; V --baseline old").status, 0);
  EXPECT_NE(shell("V --rerun-failed").status, 0);
  EXPECT_FALSE(looks_green());
}

TEST_F(Ownership, TheLastRunsEvidenceIsSetAsideAndAFaultIsKeptLonger) {
  ASSERT_NE(shell(wrong_once + std::string("V")).status, 0);
  for (int run = 0; run < 6; ++run) EXPECT_EQ(shell("V -L '^gpu0$' -L add").status, 0);
  EXPECT_EQ(kept_with("<failure message=\"check"), 1);
  EXPECT_EQ(
      shell("grep -l FAILED results/.runs/*/logs/gpu1-gemm.txt results/.runs/*/summary.md | wc -l").output,
      "2\n");
  EXPECT_EQ(shell("ls -d results/.runs/*/ | wc -l").output, "5\n");
  EXPECT_EQ(shell("V -L '^gpu0$' -L add --baseline $(ls results/.runs/*/gpu0.xml.kept | sed -n 2p)").status,
            0);
  EXPECT_EQ(shell("find results -name '*.xml'").output, "results/gpu0.xml\n");
}

TEST_F(Ownership, NeitherOfTwoRunsInOneFolderWritesTheOthersResults) {
  for (const auto& [first, second] : {std::pair("", "*=wrong"), {"*=wrong", ""}}) {
    // The first run waits in its test until the second has ended.
    const Ran ran = shell(fmt::format(R"(rm -f waiting go
        sed 's|^exec|[[ $1 != --dev \|\| $3 != --routine \|\| -z $WAIT ]] \|\| {{ touch "$here/../waiting"; until [[ -e $here/../go ]]; do sleep 0.05; done; }}\n&|' -i bin/assay
        export FAKE_GPUS=1
        WAIT=1 FAKE_FAULTS='{}' V -L add >first.txt 2>&1 & first=$!
        until [[ -e waiting ]]; do sleep 0.05; done
        FAKE_FAULTS='{}' V -L add >second.txt 2>&1
        cp results/gpu0.xml second.xml; cp results/summary.md second.md; touch go; wait $first)",
                                      first, second));
    EXPECT_NE(ran.status, 0);
    EXPECT_THAT(scratch.read("first.txt"),
                AllOf(HasSubstr("another run has taken"), Not(HasSubstr("PASSED"))));
    EXPECT_EQ(scratch.read("results/gpu0.xml"), scratch.read("second.xml"));
    EXPECT_EQ(scratch.read("results/summary.md"), scratch.read("second.md"));
    EXPECT_EQ(looks_green(), *second == '\0');
    if (*first != '\0') {
      EXPECT_THAT(scratch.read("first.txt"), HasSubstr("check 'exact' failed"));
    }
  }
}

TEST_F(Ownership, TheVerdictHoldsTheRecordToThePlan) {
  EXPECT_THAT(shell("V").output, AllOf(HasSubstr("PASSED on 2 GPUs"), Not(HasSubstr("CTest ran"))));
  EXPECT_EQ(results("gpu0").properties.text("run_devices"), "gpu0 gpu1");
  EXPECT_THAT(shell("V -L '^gpu1$'").output, HasSubstr("CTest ran 3 of 6 tests, and none on gpu0"));
  EXPECT_THAT(shell("ASSAY_SPREAD=1 V").output, HasSubstr("each routine ran on only one GPU"));

  // A launcher that dies before it has written anything.
  before_launcher("[[ $3$4 != gpu1gemm ]] || exit 0");
  const Ran ran = shell("V");
  expect_failure(ran, "run", "these tests left no results: gpu1.gemm");
}

// A folder in the way of one report stands in for a disk that has room for only the others.
TEST_F(Ownership, TheReportsAgreeIfTheDiskFillsAtTheEnd) {
  before_launcher("[[ $1 != finish ]] || mkdir results/.runs/$(<results/.runs/owner)/gpu1.xml.kept");
  const Ran ran = shell("V");
  EXPECT_NE(ran.status, 0);
  EXPECT_THAT(ran.output, AllOf(HasSubstr("the results were not stored"), Not(HasSubstr("PASSED"))));
  EXPECT_THAT(scratch.read("results/summary.md"), HasSubstr("FAILED"));
  EXPECT_THAT(scratch.read("results/report.html"), Not(HasSubstr("PASSED on")));
  for (const char* device : {"gpu0", "gpu1"})
    EXPECT_THAT(failures(device), Contains(HasSubstr("incomplete")));
}

TEST_F(Ownership, AFailureIsOnDiskWithinSecondsThoughAllProcessesAreKilled) {
  for (const char* run : {"FAKE_FAULTS='*_s_*_m1_*=wrong *_s_*_m2_*=hang' V -L gemm",
                          "V stress -N 8 --duration 1h --workers 0 --flip 1:3:20"}) {
    const Ran ran = shell(fmt::format(R"(rm -rf results; set -m; FAKE_GPUS=1 {} >/dev/null & run=$!
        for _ in {{1..300}}; do grep -qs '<failure message="check' results/gpu0.xml && break; sleep 0.1; done
        pkill -KILL -f "$PWD/bin/"; kill -KILL -- -$run; bin/assay-report summary results)",
                                      run));
    EXPECT_THAT(ran.output, AllOf(HasSubstr("the run is incomplete"), HasSubstr("check '"))) << run;
  }
}

/// Seeded histories of one folder. --gtest_random_seed=N takes another seed.
class RunHistory : public Runs {
 protected:
  template <class T>
  T one_of(const std::vector<T>& values) {
    return values[random.bits() % values.size()];
  }

  /// Its output goes to NAME.txt, and its status to NAME.status.
  std::string some_run(const std::string& name, bool reruns) {
    const std::string command = fmt::format(
        R"(NAME={} {} {} {})", name, one_of<std::string>({"bin/assay-validate", R"("$CTEST" -j 4)"}),
        reruns ? "--rerun-failed"
               : one_of<std::string>({"", "", "-L gemm", "-E verdict", "--stop-on-failure"}),
        one_of<std::string>({"", "--repeat until-pass:2", "--repeat until-pass:3"}));
    const auto ending = one_of<std::string>({"", "", "", "INT", "TERM", "KILL"});
    const std::string kill =
        ending.empty() ? "" : fmt::format("sleep 0.{:02}; kill -{} -- -$run;", random.bits() % 100, ending);
    return fmt::format(
        "(set -m; env {0} >{1}.txt 2>&1 & run=$!; {2} wait $run; echo $? >{1}.status) 2>/dev/null", command,
        name, kill);
  }

  Random random{static_cast<std::uint64_t>(GTEST_FLAG_GET(random_seed))};
};

TEST_F(RunHistory, NoVerdictIsGreenAfterAFailure) {
  // Each process that has a fault notes its run before it starts; the fault is in its first case.
  ASSERT_EQ(
      shell(R"sh(sed -i 's|then export|then touch "$here/../$NAME.faulty"; export|' bin/assay)sh").status, 0);
  ASSERT_EQ(shell("V").status, 0);
  std::set<std::string> outcomes;
  for (int step = 0; step < 24; ++step) {
    const auto kind = one_of<std::string>({"alone", "overlapped", "rerun"});
    const bool was_green = looks_green();
    const std::string owner_before = scratch.read("results/.runs/owner");
    std::string script = "rm -f once/* [ab].*; ";
    if (random.bits() % 3 != 0) {
      script += fmt::format("echo '*={}' >once/{}-gemm; ",
                            one_of<std::string>({"wrong", "abort", "_exit", "poison"}), random.bits() % 2);
    }
    script += some_run("a", kind == "rerun") + " & ";
    if (kind == "overlapped")
      script += fmt::format("sleep 0.{:02}; {} & ", random.bits() % 60, some_run("b", false));
    script += R"(wait; while pgrep -f "^$PWD/bin/" >/dev/null; do sleep 0.05; done)";
    SCOPED_TRACE(script);
    ASSERT_EQ(shell(script).status, 0);

    bool one_may_pass = scratch.read("results/.runs/owner") == owner_before && was_green;
    for (const std::string name : {"a", "b"}) {
      if (!exists(scratch / (name + ".status"))) continue;
      const bool failed = exists(scratch / (name + ".faulty")) || (kind == "rerun" && !was_green);
      const bool passed = scratch.read(name + ".status") == "0\n";
      outcomes.insert(failed ? "failed" : "clean");
      one_may_pass |= !failed;
      if (!failed) continue;
      EXPECT_FALSE(passed) << scratch.read(name + ".txt");
      EXPECT_THAT(scratch.read(name + ".txt"), Not(HasSubstr("PASSED")));
    }
    if (one_may_pass) continue;
    EXPECT_FALSE(looks_green());
    EXPECT_NE(shell("bin/assay-report summary results").status, 0);
  }
  EXPECT_THAT(outcomes, Contains("failed"));
}

}  // namespace
}  // namespace assay::self
