#include "ctest/launcher/discovery.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <map>
#include <set>

#include "common/text.hpp"
#include "ctest/launcher/device_test.hpp"
#include "ctest/launcher/planner.hpp"

namespace assay::launcher {
namespace {

/// CMake takes a quoted argument as one, whatever semicolons and brackets it has.
std::string cmake_call(std::string_view command, const Strings& arguments) {
  std::string text = fmt::format("{}(", command);
  for (std::string word : arguments) {
    for (const char* special : {"\\", "\"", "$"})
      word = replace_all(word, special, std::string("\\") + special);
    text += fmt::format("\"{}\" ", replace_all(word, "\r", "\\r"));
  }
  return text + ")\n";
}

std::string cmake_list(const Strings& items) { return fmt::format("{}", fmt::join(items, ";")); }

RunPlan plan_of_plain_ctest(const Suite& suite) {
  // CTest has changed directory, but PWD is still where the user was.
  const char* const start = std::getenv("PWD");
  Strings no_words;
  RunPlanner planner(Program({suite.program}), no_words,
                     std::filesystem::current_path() / (start != nullptr ? start : ""));
  planner.set_default("results", suite.root / "results");
  planner.outline();
  planner.add_tests();
  RunPlan plan = std::move(planner.plan);
  plan.rerun = Rerun::maybe;
  plan.ctest_process = getppid();
  if (suite.name.empty()) return plan;
  plan.prefix = suite.name + ".";
  plan.results /= suite.name;
  std::error_code absent;
  if (std::filesystem::path& baseline = plan.baseline.results;
      !baseline.empty() && is_directory(baseline / suite.name, absent))
    baseline /= suite.name;
  return plan;
}

class TestScript {
 public:
  TestScript(Suite suite, RunPlan plan) : suite_(std::move(suite)), plan_(std::move(plan)) {
    // Several nodes may share the tree.
    std::array<char, HOST_NAME_MAX + 1> host{};
    gethostname(host.data(), HOST_NAME_MAX);
    plan_.failure_note =
        suite_.root / "Testing" / fmt::format("assay-{}failed-on-{}", plan_.prefix, host.data());
  }

  std::string text() && {
    // Whatever label is selected, a problem must show.
    const std::string labels = plan_.problems.empty() ? "" : cmake_list({"gpu", "gpu0", "cpu", suite_.name});
    assign_lanes();
    add_new_run();
    add("begin", {"begin", encode(plan_)},
        {"FIXTURES_SETUP", fixture(), "DEPENDS", plan_.prefix + "new_run", "LABELS", labels});
    add("verdict", {"finish", encode(plan_)},
        {"FIXTURES_CLEANUP", cmake_list({fixture(), verdict_fixture()}), "LABELS", labels, "RESOURCE_LOCK",
         cmake_list(plan_.baseline.results.empty() ? Strings{} : plan_.devices)});  // it may measure again
    if (std::ranges::any_of(plan_.tests, [](const PlannedTest& test) { return !test.on_cpu; })) {
      for (const std::string& gpu : plan_.gpus()) add_probe(gpu);
    }
    for (const PlannedTest& test : plan_.tests) add_test(test);
    return std::move(text_);
  }

 private:
  [[nodiscard]] std::string fixture() const { return plan_.prefix + "assay_results"; }
  [[nodiscard]] std::string verdict_fixture() const { return fixture() + "_end"; }

  void add(const std::string& name, const Strings& launcher_arguments, const Strings& properties) {
    text_ += cmake_call("add_test", Strings{plan_.prefix + name, suite_.launcher} + launcher_arguments);
    text_ += cmake_call("set_tests_properties", Strings{plan_.prefix + name, "PROPERTIES"} + properties);
  }

  [[nodiscard]] Strings launch(const char* step, const TestName& test, const Strings& command) const {
    RunPlan outline{plan_.results, plan_.id, plan_.baseline};
    outline.card_locks = plan_.card_locks;
    return Strings{step, encode(outline), test.device, test.routine} + command + plan_.side_by_side_options();
  }

  /// A lane is one of CTest's resources, and so has one test at a time. A GPU that is shared has several for
  /// its routines. A check gets its own, since it waits without a context until the routines have left.
  void assign_lanes() {
    std::map<std::string, std::size_t> routines;
    for (const PlannedTest& test : plan_.tests) {
      const TestName& name = test.name;
      if (name.device == report::no_device) continue;
      std::string& lane = lanes_[name.stem()] = name.device;
      if (plan_.is_shared(name.device))
        lane += "." + (test.is_check ? name.routine : std::to_string(routines[name.device]++ % plan_.lanes));
    }
  }

  [[nodiscard]] Strings all_lanes() const {
    std::set<std::string> lanes{"cpu"};
    lanes.insert(plan_.devices.begin(), plan_.devices.end());
    for (const auto& [test, lane] : lanes_) lanes.insert(lane);
    return {lanes.begin(), lanes.end()};
  }

  /// A test of all devices holds them all. Unless it includes the CPU, the label of one card of many does not
  /// start it on the others.
  [[nodiscard]] Strings labels_of(const PlannedTest& test) const {
    const auto& [device, routine] = test.name;
    if (device != report::no_device) return {device == "cpu" ? "cpu" : "gpu", device, routine, suite_.name};
    const Strings gpus = plan_.gpus();
    const Strings devices = test.on_cpu ? gpus + Strings{"cpu"} : gpus.size() == 1 ? gpus : Strings{};
    return devices + Strings{routine, suite_.name, gpus.empty() ? "" : "gpu"};
  }

  /// CTest does not tell its tests of --rerun-failed. But that option leaves out a test that never fails and
  /// that no fixture brings in. `new_run` is such a test, and has every label so that -L keeps it. It brings
  /// in `verdict`, so that it cannot pass as the only test of a selection.
  void add_new_run() {
    std::set<std::string> labels;
    for (const PlannedTest& test : plan_.tests) {
      for (const std::string& label : labels_of(test)) labels.insert(label);
    }
    RunPlan fresh = plan_;
    fresh.rerun = Rerun::no;
    add("new_run", {"new-run", encode(fresh)},
        {"LABELS", cmake_list({labels.begin(), labels.end()}), "FIXTURES_REQUIRED", verdict_fixture()});
  }

  /// A GPU that cannot run this build gets one message, and none of its other tests start.
  void add_probe(const std::string& gpu) {
    const PlannedTest probe{{gpu, "open"}};
    add(gpu + ".open", launch("probe", probe.name, plan_.command_of(probe) + Strings{"--probe"}),
        {"RUN_SERIAL", "ON", "FIXTURES_REQUIRED", fixture(), "FIXTURES_SETUP", plan_.prefix + gpu});
  }

  void add_test(const PlannedTest& test) {
    const auto& [device, routine] = test.name;
    const bool of_node = device == report::no_device;
    const Strings held = of_node ? plan_.gpus() + Strings{"cpu"} : Strings{device};
    Strings fixtures{fixture()};
    for (const std::string& probed : test.on_cpu ? Strings{} : held)
      fixtures.push_back(plan_.prefix + probed);
    Strings properties{"LABELS",
                       cmake_list(labels_of(test)),
                       "RESOURCE_LOCK",
                       of_node ? cmake_list(all_lanes()) : lanes_.at(test.name.stem()),
                       "SKIP_RETURN_CODE",
                       std::to_string(skipped_status),
                       "FIXTURES_REQUIRED",
                       cmake_list(fixtures)};
    // CTest would start first what took longest last time, but that was mostly waiting for the card.
    if (plan_.is_shared(device)) properties = properties + Strings{"COST", std::to_string(next_cost_--)};
    // Idle OpenMP threads spin, and would take the cores from the other processes' judges.
    const bool has_company = !of_node && (plan_.devices.size() > 1 || plan_.is_shared(device));
    if (has_company && std::getenv("OMP_WAIT_POLICY") == nullptr)
      properties = properties + Strings{"ENVIRONMENT", "OMP_WAIT_POLICY=passive"};
    add(of_node ? routine : device + "." + routine, launch("run", test.name, plan_.command_of(test)),
        properties);
  }

  Suite suite_;
  RunPlan plan_;
  std::map<std::string, std::string> lanes_;  ///< by the test's stem
  std::size_t next_cost_ = plan_.tests.size();
  std::string text_;
};

}  // namespace

std::string discover(const Suite& suite) {
  if (const char* const handed = std::getenv(handed_plan_variable); handed != nullptr && suite.name.empty())
    return TestScript(suite, decode_plan(handed)).text();
  const RunPlan plan = plan_of_plain_ctest(suite);
  return TestScript(suite, plan).text() +
         cmake_call("set", {fmt::format("ENV{{{}{}}}", plan_variable, suite.name), encode(plan)});
}

}  // namespace assay::launcher
