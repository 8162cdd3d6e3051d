// assay-health --prometheus, and the rule of node-problem-detector that reads its file.
#include "ctest/launcher/metrics.hpp"
#include "tests/self/healthy_node.hpp"

namespace assay::self {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Metrics : public HealthyNode {
 protected:
  void store(int status, const std::string& verdict) const {
    scratch.write("a.prom", launcher::format_metrics({status, verdict}));
  }

  void expect_status(int status, const std::string& verdict) const {
    EXPECT_THAT(scratch.read("a.prom"),
                AllOf(HasSubstr("\nassay_health_status " + std::to_string(status) + "\n"),
                      HasSubstr("{verdict=\"" + verdict)));
  }

  void expect_plugin(int status, const std::string& output,
                     const std::string& arguments = "a.prom 48") const {
    const Ran ran = scratch.run(R"(env -i "$SOURCE/ci/templates/node-problem-plugin" )" + arguments);
    EXPECT_EQ(ran.status, status);
    EXPECT_THAT(ran.output, testing::StartsWith(output));
  }
};

/// A card that has every property, a hostile model name, and a case that ran twice.
report::DeviceResults card_with_every_property() {
  report::DeviceResults card{"gpu0"};
  card.properties.add(property::gpu_name, "a\"} 1\nb\\ \xff");
  card.cases.push_back({"Some", "Case", report::Status::failed});
  for (const Property* key : property::all) {
    if (key->of_file()) card.properties.add(*key, "2");
    if (key->of_case()) card.cases.back().properties.add(*key, "3");
  }
  card.cases.push_back({"Some", "Case", report::Status::passed});
  card.cases.push_back({"Some", "Skip", report::Status::skipped});
  return card;
}

TEST_F(Metrics, NumbersAreInBaseUnitsAndTextStaysText) {
  const std::string text = launcher::format_metrics({1, "FAILED", {card_with_every_property()}});
  const std::string labels = R"({gpu="gpu0",gpu_uuid="2",case="Some.Case"} )";
  for (const auto& [metric, value] : {std::pair("time_seconds", "3e-06"),
                                      {"flops", "3000000000"},
                                      {"bytes_per_second", "3000000000"},
                                      {"sm_clock_min_hertz", "3000000"},
                                      {"temperature_max_celsius", "3"},
                                      {"failed", "1"}})
    EXPECT_THAT(text, HasSubstr(std::string("\nassay_case_") + metric + labels + value + "\n"));
  EXPECT_THAT(text,
              AllOf(HasSubstr(R"(gpu_name="a\"} 1\nb\\ ?")"), Not(HasSubstr("Some.Skip")),
                    HasSubstr(R"(assay_card_upload_bytes_per_second{gpu="gpu0",gpu_uuid="2"} 2000000000)")));
}

TEST_F(Metrics, PromtoolAcceptsThemAndTheAlerts) {
  if (scratch.run("type promtool").status != 0) GTEST_SKIP() << "it needs promtool";
  scratch.write("all.prom", launcher::format_metrics({1, "\"\\", {card_with_every_property()}}));
  ASSERT_EQ(health("FAKE_GPUS=2", "--require-gpus 3 --prometheus a.prom").status, 1);
  const Ran ran = scratch.run(R"(promtool check metrics <all.prom && promtool check metrics <a.prom &&
      promtool test rules "$SOURCE/tests/self/alert_cases.yml")");
  EXPECT_EQ(ran.status, 0) << ran.output;
}

TEST_F(Metrics, EachRunReplacesTheVerdict) {
  ASSERT_EQ(health("", "--node n7 --prometheus a.prom").status, 0);
  expect_status(0, "PASSED: gpu0 is healthy");
  EXPECT_THAT(scratch.read("a.prom"),
              AllOf(HasSubstr(R"(host_name="n7")"), HasSubstr(R"(gpu_serial="01650000")")));
  expect_plugin(0, "PASSED: gpu0 is healthy");

  ASSERT_EQ(health("", "--fault fp32:2:0 --prometheus a.prom").status, 1);
  EXPECT_THAT(
      scratch.read("a.prom"),
      HasSubstr(R"(assay_case_failed{gpu="gpu0",gpu_uuid="GPU-10000000",case="Silicon.Holds/fp32"} 1)"));
  expect_plugin(1, "FAILED: gpu0 (GPU-10000000) multiprocessor 2 computes fp32 wrongly\n");
}

TEST_F(Metrics, NoPassOutlivesARunThatWasRefusedOrKilled) {
  for (const char* options : {"--fast --prometheus a.prom", "--time-limit 0 --prometheus=a.prom",
                              "--prometheus a.prom --seed", "--prometheus a.prom --dev 4"}) {
    store(0, "PASSED");
    EXPECT_EQ(health("", options).status, 2) << options;
    expect_status(2, "assay");
  }
  store(0, "PASSED");
  EXPECT_EQ(health("", "--prometheus a.prom --help").status, 0);
  expect_status(0, "PASSED");
  EXPECT_EQ(health("FAKE_GPUS=0", "--prometheus a.prom").status, 3);
  expect_status(3, "UNKNOWN: this machine has no NVIDIA GPU");

  store(0, "PASSED");
  ASSERT_EQ(
      scratch
          .run(
              node_with("FAKE_FAULTS='*/open=hang' ASSAY_RESULTS=results") +
              "set -m; bin/assay-health --prometheus a.prom & until [[ -s results/logs/gpu0-health.txt ]] || "
              "((SECONDS > 100)); do sleep 0.05; done; kill -KILL -- -$!")
          .status,
      0);
  expect_status(3, "UNKNOWN: the check has not ended");
}

TEST_F(Metrics, AFullDiskRemovesTheLastPass) {
  store(0, "PASSED");
  EXPECT_EQ(scratch.run(node_with("") + "ulimit -f 0; bin/assay-health --prometheus a.prom").status, 3);
  EXPECT_EQ(scratch.run("ls a.prom*").status, 2);
}

TEST_F(Metrics, AFileThatCannotBeWrittenSpoilsAPassButHidesNoFault) {
  const std::string option =
      "--prometheus " + std::string(250, 'a') + ".prom";  // its draft's name is too long
  const Ran ran = health("", option);
  EXPECT_EQ(ran.status, 3);
  EXPECT_THAT(ran.output, testing::EndsWith("\nUNKNOWN: the metrics were not stored\n"));
  EXPECT_EQ(health("FAKE_NVML=0:inforom=0", option).status, 1);
}

TEST_F(Metrics, AnotherKindOfFileIsRefusedAndKept) {
  scratch.write("rates.txt", "mine");
  scratch.write("folder.prom/file", "mine");
  for (const auto& [file, cause] : {std::pair("rates.txt", "ends in .prom"),
                                    {"absent/a.prom", "no such folder"},
                                    {"folder.prom", "not a plain file"}}) {
    const Ran ran = health("", std::string("--prometheus ") + file);
    EXPECT_EQ(ran.status, 2);
    EXPECT_THAT(ran.output, HasSubstr(cause));
  }
  EXPECT_EQ(scratch.read("rates.txt"), "mine");
}

TEST_F(Metrics, TheDetectorTakesOnlyARecentPassForNoProblem) {
  const std::string age =
      "sed -i 's/^assay_health_timestamp_seconds .*/assay_health_timestamp_seconds 1/' a.prom";
  expect_plugin(2, "UNKNOWN: assay-health has left no a.prom");
  store(0, "PASSED");
  expect_plugin(2, "UNKNOWN: the rule must give", "a.prom 2d");
  ASSERT_EQ(scratch.run(age).status, 0);
  expect_plugin(2, "UNKNOWN: the last pass of assay-health is ");

  store(1, R"(FAILED: "a\b" $(c) *)");
  ASSERT_EQ(scratch.run(age).status, 0);
  expect_plugin(1, "FAILED: \"a\\b\" $(c) *\n");
  for (const int status : {2, 3}) {
    store(status, "no verdict");
    expect_plugin(2, "no verdict");
  }
  scratch.write("a.prom", "assay_health_status 0\n");
  expect_plugin(2, "UNKNOWN: a.prom holds no verdict");
}

// The detector ends at once on a rule without its condition. The plugin must read the file that the Job
// writes.
TEST_F(Metrics, TheRuleAgreesWithItsConditionAndWithTheJob) {
  const Ran ran = scratch.run(R"sh(cp "$SOURCE"/ci/templates/* . && echo '
      file(READ node-problem-detector.json json)
      foreach(path "conditions;0;type" "rules;0;condition" "rules;0;path" "rules;0;args;0")
        string(JSON value GET "${json}" ${path})
        message("${value}")
      endforeach()' >read.cmake && "$CMAKE" -P read.cmake && cat kubernetes-job.yml)sh");
  ASSERT_EQ(ran.status, 0) << ran.output;
  const std::vector<std::string> lines = split(ran.output, "\n");
  EXPECT_EQ(lines.at(0), lines.at(1));
  EXPECT_THAT(lines.at(2), testing::EndsWith("/node-problem-plugin"));
  EXPECT_THAT(ran.output, HasSubstr("--prometheus, " + lines.at(3) + "]"));
}

}  // namespace
}  // namespace assay::self
