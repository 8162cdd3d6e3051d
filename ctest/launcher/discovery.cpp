#include "ctest/launcher/discovery.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <charconv>

#include "common/exit_status.hpp"
#include "common/text.hpp"
#include "ctest/launcher/ctest_options.hpp"
#include "ctest/launcher/device_test.hpp"
#include "ctest/launcher/settings.hpp"

namespace assay::launcher {
namespace {

using Words = std::vector<std::string>;

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string joined(const Words& words, const char* between) {
  return fmt::format("{}", fmt::join(words, between));
}

/// CMake takes a quoted argument as one, whatever semicolons and brackets it has.
std::string cmake_call(std::string_view command, const Words& arguments) {
  std::string text = fmt::format("{}(", command);
  for (std::string word : arguments) {
    for (const char* special : {"\\", "\"", "$"})
      word = replace_all(word, special, std::string("\\") + special);
    text += fmt::format("\"{}\" ", replace_all(word, "\r", "\\r"));
  }
  return text + ")\n";
}

class Discovery {
 public:
  explicit Discovery(const Suite& suite)
      : suite_(suite),
        program_(suite.program),
        plan_(first_plan()),
        fixture_(plan_.prefix + "assay_results") {}

  std::string script() && {
    attempt([&] { plan_.ignored = check_variable_names(program_); });
    attempt([&] { find_tests(); });
    attempt([&] { find_devices(); });
    if (!setting("spread").empty() && setting("spread") != "0" && !spreads())
      plan_.problems.emplace_back("ASSAY_SPREAD must be 0 or 1");
    if (plan_.problems.empty()) add_device_tests();

    // Whatever label is selected, a problem must show.
    Words labels;
    if (!plan_.problems.empty()) {
      labels = Words{"gpu", "gpu0", "cpu", suite_.name} + devices_;
      for (const ListedTest& test : tests_) labels.push_back(test.name);
    }
    const std::string device_tests = std::exchange(script_, "");
    add("begin", {"begin", encode(plan_)}, {"FIXTURES_SETUP", fixture_, "LABELS", joined(labels, ";")});
    script_ += device_tests;
    add("verdict", {"finish", encode(plan_)}, {"FIXTURES_CLEANUP", fixture_, "LABELS", joined(labels, ";")});
    return script_ +
           cmake_call("set", {fmt::format("ENV{{{}{}}}", plan_variable, suite_.name), encode(plan_)});
  }

 private:
  [[nodiscard]] static bool spreads() { return setting("spread") == "1"; }

  [[nodiscard]] Plan first_plan() const {
    const std::filesystem::path results = path_setting("results");
    Plan plan = plan_from_settings(results.empty() ? suite_.root / "results" : results, program_);
    plan.ctest_process = getppid();
    const CtestRequest request = request_of(plan.ctest_process);
    plan.is_rerun = request.reruns;
    if (suite_.name.empty()) {
      plan.needs_every_test = !request.selects;
      if (const char* const claim = std::getenv(claim_variable)) {
        if (const Plan claimed = decode_plan(claim); claimed.ctest_process == plan.ctest_process)
          plan.id = claimed.id;
      }
      return plan;
    }
    plan.prefix = suite_.name + ".";
    plan.results /= suite_.name;
    std::error_code absent;
    if (std::filesystem::path& baseline = plan.baseline.results;
        !baseline.empty() && is_directory(baseline / suite_.name, absent))
      baseline /= suite_.name;
    return plan;
  }

  void attempt(const std::function<void()>& step) {
    try {
      step();
    } catch (const std::runtime_error& problem) {
      if (std::ranges::count(plan_.problems, std::string_view(problem.what())) == 0)
        plan_.problems.emplace_back(problem.what());
    }
  }

  void find_tests() {
    options_ = common_options();
    tests_ = program_.tests(options_);
    for (const ListedTest& test : tests_) {
      if (const Words own = options_of(test); !own.empty() && program_.tests(options_ + own).empty())
        throw UsageError(fmt::format("{} leaves no test", joined(own, " ")));
    }
  }

  void find_devices() {
    devices_ = program_.devices({}, setting("dev"));
    std::ranges::copy_if(devices_, std::back_inserter(gpus_),
                         [](const std::string& one) { return one != "cpu"; });
    note_choice_of_devices(devices_, program_, plan_);
    if (spreads() && gpus_.size() > 1) plan_.narrowed.emplace_back("each routine ran on only one GPU");

    const std::string required = setting("require-gpus");
    if (required.empty()) return;
    std::size_t count = 0;
    const auto [end, error] = std::from_chars(required.data(), required.data() + required.size(), count);
    if (error != std::errc{} || end != required.data() + required.size())
      throw UsageError("ASSAY_REQUIRE_GPUS must be a number");
    if (count > gpus_.size())
      throw CannotTell(fmt::format("ASSAY_REQUIRE_GPUS is {}, but the run has {}", count, gpus_.size()));
  }

  void add(const std::string& name, const Words& launcher_arguments, const Words& properties) {
    script_ += cmake_call("add_test", Words{plan_.prefix + name, suite_.launcher} + launcher_arguments);
    script_ += cmake_call("set_tests_properties", Words{plan_.prefix + name, "PROPERTIES"} + properties);
  }

  [[nodiscard]] Words run_arguments(const TestName& test, const Words& own) const {
    Words words{"run",       encode({plan_.results, plan_.id, plan_.baseline}),
                test.device, test.routine,
                "--",        suite_.program};
    words = words + own + options_;
    if (devices_.size() > 1) words.push_back(fmt::format("--host-share={}", devices_.size()));
    return words;
  }

  /// A GPU that cannot run this build gets one message, and none of its other tests start.
  void add_probe(const std::string& gpu) {
    Words arguments = run_arguments({gpu, "open"}, {"--dev", gpu, "--probe"});
    arguments.insert(arguments.begin() + 1, "--probe");
    add(gpu + ".open", arguments,
        {"RUN_SERIAL", "ON", "FIXTURES_REQUIRED", fixture_, "FIXTURES_SETUP", plan_.prefix + gpu});
  }

  void add_test_on(const std::string& device, const ListedTest& test) {
    const bool is_gpu = device != "cpu";
    plan_.tests.push_back({device, test.name});
    Words properties{"LABELS",
                     joined({is_gpu ? "gpu" : "cpu", device, test.name, suite_.name}, ";"),
                     "RESOURCE_LOCK",
                     device,
                     "SKIP_RETURN_CODE",
                     std::to_string(skipped_status),
                     "FIXTURES_REQUIRED",
                     fixture_ + ";" + plan_.prefix + device};
    // Idle OpenMP threads spin, and would take the cores from the other devices' judges.
    if (devices_.size() > 1 && std::getenv("OMP_WAIT_POLICY") == nullptr)
      properties = properties + Words{"ENVIRONMENT", "OMP_WAIT_POLICY=passive"};
    add(device + "." + test.name,
        run_arguments(
            plan_.tests.back(),
            Words{"--dev", replace_all(device, "gpu", ""), "--routine", test.name} + options_of(test)),
        properties);
  }

  /// One test that holds every device. Without `on_cpu` it waits for the cards' probes, and the label of one
  /// card does not start it on the others.
  void add_node_test(const ListedTest& test, bool on_cpu) {
    const Words held = gpus_ + Words{"cpu"};
    const Words labels = on_cpu ? held : gpus_.size() == 1 ? gpus_ : Words{};
    Words fixtures{fixture_};
    for (const std::string& gpu : on_cpu ? Words{} : gpus_) fixtures.push_back(plan_.prefix + gpu);
    plan_.tests.push_back({report::no_device, test.name});
    add(test.name,
        run_arguments(plan_.tests.back(),
                      Words{"--dev", joined(on_cpu ? devices_ : gpus_, ","), "--routine", test.name} +
                          options_of(test)),
        {"LABELS", joined(labels + Words{test.name, suite_.name, gpus_.empty() ? "" : "gpu"}, ";"),
         "RESOURCE_LOCK", joined(held, ";"), "SKIP_RETURN_CODE", std::to_string(skipped_status),
         "FIXTURES_REQUIRED", joined(fixtures, ";")});
  }

  void add_device_tests() {
    bool probed = false;
    std::size_t turn = 0;
    for (const ListedTest& test : tests_) {
      if (test.runs_on == "node") {
        add_node_test(test, true);
        continue;
      }
      Words takers = test.runs_on == "each_gpu" || test.runs_on == "all_gpus" ? gpus_ : devices_;
      if (test.runs_on == "routine" && spreads() && !gpus_.empty()) {
        const std::string& chosen = gpus_[turn++ % gpus_.size()];
        std::erase_if(takers, [&](const std::string& device) { return device != "cpu" && device != chosen; });
      }
      if (!takers.empty() && !std::exchange(probed, true)) {
        for (const std::string& gpu : gpus_) add_probe(gpu);
      }
      if (test.runs_on != "all_gpus") {
        for (const std::string& device : takers) add_test_on(device, test);
      } else if (!takers.empty()) {
        add_node_test(test, false);
      }
    }
  }

  Suite suite_;
  Program program_;
  Plan plan_;
  std::string fixture_;
  Words options_;
  std::vector<ListedTest> tests_;
  Words devices_;
  Words gpus_;
  std::string script_;
};

}  // namespace

std::string discover(const Suite& suite) { return Discovery(suite).script(); }

}  // namespace assay::launcher
