// Each word and variable of a run is obeyed, or refused before any work and with nothing left green.
#include <fmt/format.h>

#include "tests/self/runs.hpp"

namespace assay::self {
namespace {

using report::Status;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class RunSettings : public Runs {};

TEST_F(RunSettings, TheTierAndEachSettingAreObeyedWhereverTheyStand) {
  for (const char* line :
       {"-L '^add$' full", "--tier full -L '^add$'", "-j --tier=full --label-regex='^add$'"}) {
    const Ran ran = shell(std::string("V ") + line);
    EXPECT_EQ(ran.status, 0) << ran.output;
    EXPECT_EQ(results("gpu1").properties.text("tier"), "full") << line;
    EXPECT_EQ(results("gpu1").count(Status::passed), 6) << line;
  }
  EXPECT_EQ(shell("FAKE_FAULTS='gpu1/*=wrong' V -L add -LE '^gpu1$'").status, 0);
  EXPECT_EQ(shell("V --seed 9 --dev 1 --require-gpus 1 --results other -L add").status, 0);
  EXPECT_THAT(report::files_in(scratch / "other", ".xml"), testing::ElementsAre(scratch / "other/gpu1.xml"));
  EXPECT_THAT(scratch.read("other/logs/gpu1-add.txt"), HasSubstr("seed 9"));
  EXPECT_EQ(shell(R"(ASSAY_TIER=$'full\r' ASSAY_REQUIRE_GPUS=' 2' V -L add)").status, 0);
}

TEST_F(RunSettings, AFailureIsSavedExcusedOrTimedOutAsTheyAsk) {
  const std::string fault = "FAKE_FAULTS='gpu1/Add*_s_m3*=wrong' ";
  EXPECT_NE(shell(fault + "ASSAY_SAVE=saved V -L add").status, 0);
  EXPECT_TRUE(exists(scratch / "saved/gpu1/Add.vendor_s_m3_n3/A.input.npy"));
  const std::string table = R"("$SOURCE/tests/self/format_1/known_issues/utf8.txt")";
  EXPECT_EQ(shell(fault + "ASSAY_KNOWN_ISSUES=" + table + " V -L add").status, 0);
  EXPECT_NE(shell("FAKE_FAULTS='gpu1/Add*_s_m3*=hang' ASSAY_TIMEOUT=1s V -L add").status, 0);
  EXPECT_EQ(results("gpu1").count(Status::failed), 1);
}

TEST_F(RunSettings, AWordThatCannotBeObeyedIsRefused) {
  expect_refused("V quick --require-gpus 8", "ASSAY_REQUIRE_GPUS is 8, but the run has 2");
  expect_refused("V quick --require-gpu 8", "--require-gpu is neither");
  expect_refused("V quick --tier full", "these stand as tiers: full, quick");
  expect_refused("V -L add potrf", "unknown tier");
  expect_refused("V --duration 8h", "--duration needs --tier stress");
  expect_refused("V quick -N 64", "these stand as tiers");
  expect_refused("V -T Start", "the only action");
  expect_refused("V -M Experimental", "-M is neither");
  expect_refused("V --baseline .", "holds this run's own results");
  expect_refused("V -L", "-L needs a value");
  expect_refused("V stress --tier quick", "these stand as tiers");
  expect_refused("V stress --duration soon", "--duration soon");
}

TEST_F(RunSettings, AMisspeltVariableIsRefusedAndAnUnrelatedOneIsNamed) {
  expect_refused("ASSAY_REQUIRE_GPU=8 V", "Write ASSAY_REQUIRE_GPUS");
  expect_refused(R"(ASSAY_TEIR=full "$CTEST")", "Write ASSAY_TIER");
  expect_refused("ASSAY_DURATON=8h V stress", "Write ASSAY_DURATION");
  expect_refused(R"(ASSAY_REQUIRE_GPU=8 "$BUILD/assay-health")", "Write ASSAY_REQUIRE_GPUS");
  const Ran ran = shell("ASSAY_HOME=/opt ASSAY_RESULTS_DIR=x ASSAY_DURATION=1s V -L add");
  EXPECT_EQ(ran.status, 0);
  EXPECT_THAT(ran.output,
              AllOf(testing::ContainsRegex("no such setting: .*ASSAY_HOME"), Not(HasSubstr("DURATION"))));
}

TEST_F(RunSettings, ARefusedRunLeavesNothingGreen) {
  for (const std::string runner : {"V", R"("$CTEST")"}) {
    expect_refused("ASSAY_TIER=Quick " + runner, "unknown tier");
    expect_refused(runner + " -L '^ad$'", "select no test");
    expect_refused("ASSAY_TIER=Quick " + runner + " -R potrf", "unknown tier");
    expect_refused("FAKE_GPUS=0 ASSAY_REQUIRE_GPUS=8 " + runner + " -E verdict", "is 8, but the run has 0");
    EXPECT_FALSE(exists(scratch / "results/cpu.xml"));
    expect_refused(runner + " -L add -FS assay_results", "left out the test `begin`");
  }
  expect_refused(R"("$BUILD/assay-health" --nonsense)", "--nonsense");
}

TEST_F(RunSettings, TheBaselineAndItsThresholdAreCheckedBeforeAnyWork) {
  for (const std::string tier : {"quick", "stress"}) {
    expect_refused("ASSAY_BASELINE=absent V " + tier, "absent");
    expect_refused("ASSAY_THRESHOLD=much V " + tier, "ASSAY_THRESHOLD must be");
  }
  ASSERT_EQ(shell("V -L add --results old").status, 0);
  const std::string slower = "FAKE_FAULTS='*/Add*=time110' ASSAY_BASELINE=old ";
  EXPECT_EQ(shell(slower + "ASSAY_THRESHOLD=20% V -L add").status, 0);
  EXPECT_NE(shell(slower + "ASSAY_THRESHOLD=5% V -L add").status, 0);
  EXPECT_NE(shell(slower + "V -L add -E verdict").status, 0);
  EXPECT_NE(shell(slower + R"("$CTEST" -L add -FC assay_results)").status, 0);
  EXPECT_FALSE(looks_green());
}

TEST_F(RunSettings, ABaselineTellsACardThatWasLeftOutFromOneThatIsGone) {
  ASSERT_EQ(shell("V -L add --results old").status, 0);
  EXPECT_EQ(shell("V -L add --baseline old --dev 1").status, 0);
  EXPECT_EQ(shell("V -L add --baseline old -L '^gpu0$'").status, 0);
  EXPECT_NE(shell("FAKE_GPUS=1 V -L add --baseline old").status, 0);
}

TEST_F(RunSettings, HelpAndListingsTouchNothing) {
  ASSERT_EQ(shell("V -L add").status, 0);
  const std::string before = scratch.read("results/gpu0.xml");
  for (const char* command :
       {"V full --help", "V -N", R"("$CTEST" -N -L '^ad$')", R"("$CTEST" --print-labels)",
        "V stress --list-routines", R"("$BUILD/assay-health" --help)",
        "bin/assay --help --gtest_output=xml:results/gpu0.xml"}) {
    EXPECT_EQ(shell(command).status, 0) << command;
    EXPECT_EQ(scratch.read("results/gpu0.xml"), before) << command;
  }
  // Nor does a run of other tests.
  EXPECT_EQ(shell(R"(echo 'add_test(other /bin/true)' >>CTestTestfile.cmake && "$CTEST" -R other)").status,
            0);
  EXPECT_EQ(scratch.read("results/gpu0.xml"), before);
}

TEST_F(RunSettings, TheProgramAloneSetsItsLastReportAsideBeforeItRefuses) {
  for (const std::string bad : {"--dev 77", "--nonsense"}) {
    ASSERT_EQ(shell("bin/fake --dev 0 --routine add --gtest_output=xml:out.xml").status, 0);
    const std::string green = scratch.read("out.xml");
    EXPECT_EQ(shell("bin/fake " + bad + " --gtest_output=xml:out.xml").status, 2);
    EXPECT_EQ(scratch.read("out.xml"), "");
    EXPECT_EQ(scratch.read("out.xml.kept"), green);
  }
}

TEST_F(RunSettings, ACiJobsShardsDoNotDropCases) {
  const std::string shards = "GTEST_TOTAL_SHARDS=8 GTEST_SHARD_INDEX=0 ";
  EXPECT_EQ(shell(shards + "TESTBRIDGE_TEST_ONLY=none V").status, 0);
  EXPECT_EQ(results("gpu0").count(Status::passed), 18);
  EXPECT_THAT(shell(shards + "bin/fake --dev 0 --gtest_output=xml:out.xml").output,
              HasSubstr("only shard 0"));
  EXPECT_THAT(shell("bin/assay-report summary out.xml").output, HasSubstr("only shard 0"));
}

TEST_F(RunSettings, AnyPathWorksAsTheResultsFolderAndTheBaseline) {
  ASSERT_EQ(shell("V -L add --results run").status, 0);
  const std::string other = scratch.read("run/gpu0.xml");
  for (const std::string name : {"run;2", "r[1", R"(a]==]b "${x}" @y@)", "[a,b]", "-r\xff\n2"}) {
    SCOPED_TRACE(name);
    for (const std::string runner : {"V", R"("$CTEST")"}) {
      EXPECT_EQ(shell(fmt::format("ASSAY_RESULTS='{}' {} -L add", name, runner)).status, 0);
      EXPECT_TRUE(looks_green(name));
    }
    EXPECT_NE(
        shell(fmt::format("FAKE_FAULTS='*=time200' ASSAY_RESULTS='{0}x' ASSAY_BASELINE='{0}' V -L add", name))
            .status,
        0);
    EXPECT_THAT(scratch.read(name + "x/gpu0.xml"), HasSubstr("Keeps/"));
  }
  EXPECT_EQ(scratch.read("run/gpu0.xml"), other);
  EXPECT_EQ(shell(R"(ASSAY_RESULTS='a\b' "$CTEST" -L add)").status, 0);
  EXPECT_THAT(shell(R"(V --results 'a\b')").output, HasSubstr("has a backslash"));
  EXPECT_FALSE(looks_green(R"(a\b)"));
}

}  // namespace
}  // namespace assay::self
