// ci/slurm against a real slurmctld and two slurmd.
#include <gmock/gmock.h>

#include "ctest/report/junit.hpp"
#include "tests/self/shell.hpp"

namespace assay::self {
namespace {

using report::Status;
using testing::AllOf;
using testing::HasSubstr;

class Slurm : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(scratch.run(R"("$CMAKE" --install "$BUILD" --prefix "$PWD/tree")").status, 0);
  }

  [[nodiscard]] bool has_slurm() const {
    return scratch.run("PATH=$PATH:/usr/sbin; type slurmctld slurmd munged sbatch").status == 0;
  }

  [[nodiscard]] Ran on_cluster(const std::string& command) const {
    return scratch.run(R"(GTEST_FILTER='Add.*' "$SOURCE/tests/self/slurm_cluster" )" + command);
  }

  /// Submits to a stand-in for Slurm, which keeps each job's arguments and script in the folder `jobs`.
  [[nodiscard]] Ran submit(const std::string& environment, const std::string& options = "") const {
    scratch.write("stubs/scontrol", "#!/bin/sh\necho one\n");
    scratch.write("stubs/sbatch", "#!/bin/sh\necho \"$@\" >jobs/$6.arguments; cat >jobs/$6.script; echo 1\n");
    return scratch.run("chmod +x stubs/*; rm -rf r jobs; mkdir jobs; PATH=$PWD/stubs:$PATH " + environment +
                       " tree/bin/assay-slurm --nodes one --gpus 0 --results r --tier stress " + options);
  }

  Scratch scratch;
};

TEST_F(Slurm, EachNodeOfAPartitionRuns) {
  if (!has_slurm()) GTEST_SKIP() << "it needs slurm-wlm and munge";
  const Ran ran =
      on_cluster(R"("$SOURCE/ci/slurm" --tree tree --partition alive --gpus 0 --results good --wait)");
  ASSERT_EQ(ran.status, 0) << ran.output;
  EXPECT_THAT(ran.output, HasSubstr("no GPU was validated."));
  EXPECT_EQ(report::read_results(scratch / "good/fleet.xml").count(Status::passed), 2);
  const report::DeviceResults two = report::read_results(scratch / "good/nodes/two/cpu.xml");
  EXPECT_GT(two.count(Status::passed), 0);
  EXPECT_EQ(two.properties.text(property::host_name), "two");
}

TEST_F(Slurm, ANodeThatNeverAnswersFails) {
  if (!has_slurm()) GTEST_SKIP() << "it needs slurm-wlm and munge";
  const Ran ran = on_cluster(
      "tree/bin/assay-slurm --nodes one,three,nowhere --gpus 0 --results bad --patience 10 --wait");
  ASSERT_EQ(ran.status, 1) << ran.output;
  const report::DeviceResults bad = report::read_results(scratch / "bad/fleet.xml");
  EXPECT_EQ(std::pair(bad.count(Status::passed), bad.count(Status::failed)), std::pair(1L, 2L));
  EXPECT_THAT(ran.output,
              AllOf(HasSubstr("three is missing: the node never answered"), HasSubstr("nowhere is missing")));
  EXPECT_THAT(scratch.read("bad/report.html"), HasSubstr("never answered"));
  EXPECT_EQ(scratch.run("cut -f 1 bad/drain.txt | sort").output, "nowhere\nthree\n");
}

TEST_F(Slurm, TheTimeLimitFollowsTheDuration) {
  for (const auto& [duration, minutes] :
       std::vector<std::pair<std::string, int>>{{"", 60},
                                                {"90", 62},
                                                {"8h", 588},
                                                {"8 Hours", 588},
                                                {"1h 30min", 159},
                                                {"1,5h", 159},
                                                {"2days600seconds", 3239}}) {
    const Ran ran = submit("ASSAY_DURATION='" + duration + "'");
    ASSERT_EQ(ran.status, 0) << ran.output;
    EXPECT_THAT(scratch.read("jobs/assay.arguments"),
                AllOf(HasSubstr("--time " + std::to_string(minutes) + " "),
                      HasSubstr("now+" + std::to_string(3600 + 60 * minutes) + "seconds")))
        << duration;
  }
  EXPECT_EQ(submit("ASSAY_DURATION=forever", "--time 5").status, 0);
  for (const auto& [duration, options, cause] :
       {std::tuple("8h", "--time 60", "before its burn-in of 480"),
        {"forever", "", "needs --time"},
        {"soon", "", "not a time"},
        {"1h ASSAY_THRESHOLD=x", "", "ASSAY_THRESHOLD must be"},
        {"1h ASSAY_BASELINE=tree/bin", "", "cannot be a baseline"}}) {
    const Ran ran = submit(std::string("ASSAY_DURATION=") + duration, options);
    EXPECT_EQ(ran.status, 2) << duration;
    EXPECT_THAT(ran.output, HasSubstr(cause));
    EXPECT_FALSE(std::filesystem::exists(scratch / "jobs/assay.script"));
  }
}

TEST_F(Slurm, AJobHasItsSettingsWithoutTheEnvironment) {
  ASSERT_EQ(
      scratch
          .run("touch floors && tree/bin/assay-validate --dev cpu --shapes '-N 3' --results old -L '^add$'")
          .status,
      0);
  ASSERT_EQ(
      submit(R"(SBATCH_EXPORT=NONE ASSAY_DURATION='1 h' ASSAY_SEED=7 ASSAY_FLOORS=floors ASSAY_BASELINE=old )"
             R"(LD_LIBRARY_PATH='/a b/$c;d' GTEST_FILTER='*pow*' CUDA_VISIBLE_DEVICES=3 PASSWORD=x)")
          .status,
      0);
  scratch.write("tree/bin/assay-validate", "#!/bin/sh\nenv\n");
  EXPECT_THAT(scratch.run("env -i /bin/bash jobs/assay.script").output,
              AllOf(HasSubstr("ASSAY_DURATION=1 h\n"), HasSubstr("ASSAY_SEED=7\n"),
                    HasSubstr("ASSAY_TIER=stress\n"), HasSubstr("ASSAY_FLOORS=/"),
                    HasSubstr("LD_LIBRARY_PATH=/a b/$c;d\n"), HasSubstr("GTEST_FILTER=*pow*\n"),
                    HasSubstr("/stubs:"), testing::Not(testing::ContainsRegex("BASELINE|VISIBLE|PASSWORD"))));
  EXPECT_THAT(scratch.read("jobs/assay-fleet.script"), HasSubstr("LD_LIBRARY_PATH"));
}

TEST_F(Slurm, BadArgumentsAreRefusedBeforeAnythingIsSubmitted) {
  scratch.write("used/notes.txt", "mine");
  for (const auto& [arguments, cause] : std::vector<std::pair<std::string, std::string>>{
           {"--gpus 8 --results r", "--nodes or --partition"},
           {"--nodes a --results r", "--gpus needs a whole number"},
           {"--nodes a --gpus 8 --results used", "used is not empty"},
           {"--nodes a --gpus 8 --results r --tier quik", "unknown tier"},
           {"--nodes a --gpus 8 --results r --tree .", "no installed assay"},
           {"--node a", "unknown option"}}) {
    const Ran ran = scratch.run("tree/bin/assay-slurm " + arguments);
    EXPECT_EQ(ran.status, 2) << arguments;
    EXPECT_THAT(ran.output, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace assay::self
