// `assay` from the outside, on the CPU.
#include <gmock/gmock.h>

#include <algorithm>

#include "ctest/report/junit.hpp"
#include "tests/self/shell.hpp"

namespace assay::self {
namespace {

using testing::HasSubstr;

class Program : public testing::Test {
 protected:
  [[nodiscard]] Ran assay(const std::string& arguments, const std::string& environment = "") const {
    return scratch.run(environment + R"( "$BUILD/assay" )" + arguments);
  }

  [[nodiscard]] report::DeviceResults results(const std::string& arguments,
                                              const std::string& environment = "") const {
    const Ran ran = assay("--dev cpu --gtest_output=xml:out.xml " + arguments, environment);
    EXPECT_EQ(ran.status, 0) << ran.output;
    return report::read_results(scratch / "out.xml");
  }

  Scratch scratch;
};

TEST_F(Program, ABadOptionGetsOneLineAndStatus2) {
  for (const auto& [arguments, cause] : std::vector<std::pair<std::string, std::string>>{
           {"--range 9:1", "ends before it starts"},
           {"--range 1:9:0", "the step is 0"},
           {"--dev 99", "--dev 99: no such device"},
           {"--tier quik", "unknown tier"},
           {"--routine potr", "unknown routine"},
           {"--frobnicate", "--frobnicate"},
           {"--seed", "--seed"},
           {"--dev cpu --routine potrf -N 17179869184", "above the limit of 2^40 elements"},
           {"--dev cpu --routine syrk -N 2000000:1", "above the limit of 2^40 elements"},
           {"--dev cpu --routine trsm -SR -N 1:2000000", "above the limit of 2^40 elements"},
           {"--dev cpu --gtest_filtre=x", "--gtest_filtre=x: not a GoogleTest flag"},
           {"--dev cpu --range 1:9000:1 --batchCount 1:9000:1", "more than 100000 shapes"},
           {"--dev cpu --range 1:2000:1", "more than 500000 cases"},
           {"--timeout soon", "not a time"},
           {"--known-issues absent.txt", "absent.txt: cannot be read"},
           {"--known-issues .", ".: cannot be read"},
           {"--known-issues /dev/zero", "above the limit"}}) {
    const Ran ran = assay(arguments);
    EXPECT_EQ(ran.status, 2) << arguments;
    EXPECT_THAT(ran.output, HasSubstr(cause));
    EXPECT_EQ(std::ranges::count(ran.output, '\n'), 1) << ran.output;
  }
}

TEST_F(Program, OneLongSizeIsWithinTheLimitOfElements) {
  for (const char* arguments : {"gemm -N 1:1:2000000", "syrk -N 1:2000000", "trsm -SL -N 1:2000000"}) {
    const Ran ran = assay(std::string("--dev cpu --gtest_list_tests --routine ") + arguments);
    EXPECT_EQ(ran.status, 0) << ran.output;
    EXPECT_THAT(ran.output, HasSubstr("2000000_b100"));
  }
}

TEST_F(Program, HelpNamesTheOptions) {
  const Ran ran = assay("--help");
  EXPECT_EQ(ran.status, 0);
  for (const char* option :
       {"--dev", "--tier", "--range", "--batchCount", "--nruns", "-SL", "--gtest_filter"}) {
    EXPECT_THAT(ran.output, HasSubstr(option));
  }
}

TEST_F(Program, PrintsItsVersion) {
  EXPECT_THAT(assay("--version").output, testing::MatchesRegex("assay [0-9]+\\.[0-9]+\\.[0-9]+\n"));
}

TEST_F(Program, TimingCanBeLeftOut) {
  const auto properties = [&](const std::string& options) {
    return results("--tier perf --routine add -N 3 " + options).cases.at(0).properties;
  };
  EXPECT_FALSE(properties("--no-timing").text("time_us"));
  const report::Properties without_cpu = properties("--nruns 1 --no-cpu-time");
  EXPECT_TRUE(without_cpu.text("time_us"));
  EXPECT_FALSE(without_cpu.text("cpu_time_us"));
}

TEST_F(Program, ARunThatJudgedNothingFails) {
  for (const char* arguments : {"--gtest_filter=Nothing", "--routine add --gtest_repeat=0"}) {
    const Ran ran = assay(std::string("--dev cpu ") + arguments);
    EXPECT_EQ(ran.status, 3);
    EXPECT_THAT(ran.output, HasSubstr("nothing was judged"));
  }
}

TEST_F(Program, RecordsEveryProperty) {
  const auto run = results(
      "--tier perf --routine potrf -N 24 --batchCount 3 -s -U --nruns 4 --seed 9 --gtest_filter='*_d_*'");
  for (const char* name :
       {"assay_version", "host_name", "openblas_version", "openblas_core", "openblas_threads"}) {
    EXPECT_TRUE(run.properties.text(name)) << name;
  }
  ASSERT_EQ(run.cases.size(), 1U);
  EXPECT_EQ(run.cases[0].suite + "." + run.cases[0].name, "Potrf.Matches/host_d_U_n24_b3");
  const report::Properties& properties = run.cases[0].properties;
  EXPECT_EQ(properties.text("routine"), "potrf");
  EXPECT_EQ(properties.text("implementation"), "host");
  EXPECT_EQ(properties.text("precision"), "d");
  EXPECT_EQ(properties.number("seed"), 9);
  EXPECT_EQ(properties.number("samples"), 4);
  for (const char* name :
       {"error_ratio", "error_limit", "time_us", "time_mean_us", "time_stddev_us", "time_min_us",
        "first_call_us", "setup_us", "upload_us", "download_us", "cpu_time_us", "speedup"}) {
    EXPECT_GT(properties.number(name).value_or(0), 0) << name;
  }
  // n^3/3 + n^2/2 + n/6 = 4,900 operations a matrix; 300 doubles in and out, and an int.
  const double time = properties.number("time_us").value_or(0);
  EXPECT_NEAR(properties.number("gflops").value_or(0) * time * 1000, 3 * 4900, 1);
  EXPECT_NEAR(properties.number("gbytes_per_s").value_or(0) * time * 1000, 3 * (2 * 300 * 8 + 4), 1);
}

TEST_F(Program, InputsDependOnTheSeedAndTheNameAlone) {
  const auto error = [&](const std::string& arguments, const std::string& environment) {
    const auto run = results(arguments + " --gtest_filter='Potrf*_z_L_n33_b100'", environment);
    return run.cases.at(0).properties.text("error_ratio");
  };
  const auto first = error("--tier full", "OMP_NUM_THREADS=1");
  EXPECT_EQ(error("--range 30:40:3", "OMP_NUM_THREADS=5"), first);
  EXPECT_NE(error("--tier full --seed 2", ""), first);
}

TEST_F(Program, AHeadlineWorkloadGetsTheWholeAccount) {
  const Ran ran = assay("--dev cpu --tier full --routine add");
  EXPECT_EQ(ran.status, 0);
  for (const char* line : {"Add.Matches/host_s_m4096_n4096", "making the inputs", "upload", "cold call",
                           " ± ", "TFLOP/s", "download", "CPU time", "speed-up"}) {
    EXPECT_THAT(ran.output, HasSubstr(line));
  }
}

TEST_F(Program, AFailureEndsWithACommandThatReplaysIt) {
  const std::string machine = "export FAKE_GPUS=1 FAKE_FAULTS='*_d_m4_*=wrong'; ";
  const Ran ran = scratch.run(machine + R"("$BUILD/assay-fake" --routine add --range '2:4*2')");
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(ran.output, HasSubstr("3 passed, 1 failed"));
  const std::size_t command = ran.output.find("replay: ") + 8;
  const Ran again =
      scratch.run(machine + ran.output.substr(command, ran.output.find('\n', command) - command));
  EXPECT_THAT(again.output, HasSubstr("FAILED  Add.Matches/vendor_d_m4_n4"));
  EXPECT_THAT(again.output, HasSubstr("0 passed, 1 failed"));
}

}  // namespace
}  // namespace assay::self
