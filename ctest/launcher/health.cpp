#include "ctest/launcher/health.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <map>
#include <thread>

#include "common/exit_status.hpp"
#include "ctest/launcher/child.hpp"
#include "ctest/launcher/device_test.hpp"
#include "ctest/launcher/settings.hpp"

namespace assay::launcher {
namespace {

using Deadline = std::chrono::steady_clock::time_point;

bool has_passed(Deadline deadline) { return std::chrono::steady_clock::now() > deadline; }

struct PlannedTest {
  TestName name;
  std::vector<std::string> command;
};

/// Tests that run side by side.
using Stage = std::vector<PlannedTest>;

std::vector<std::string> command_of(const HealthRun& run, const std::vector<std::string>& more) {
  std::vector<std::string> command{run.program.string(), "--tier", "health"};
  command.insert(command.end(), run.options.begin(), run.options.end());
  command.insert(command.end(), more.begin(), more.end());
  return command;
}

/// `assay` refuses an option that none of the checks which it runs would take.
HealthRun narrowed_to(const ListedTest& own, const std::vector<ListedTest>& checks, HealthRun run) {
  bool is_others = false;
  std::erase_if(run.options, [&](const std::string& word) {
    const auto takes_it = [&](const ListedTest& check) {
      return std::ranges::count(check.options, word.substr(2), &CheckOption::name) > 0;
    };
    if (word.starts_with("--")) is_others = !takes_it(own) && std::ranges::any_of(checks, takes_it);
    return is_others;
  });
  return run;
}

/// First all cards side by side, and then each check that holds them all.
std::vector<Stage> stages_of(const HealthRun& run, const std::vector<std::string>& labels) {
  const std::vector<ListedTest> checks = Program(run.program, run.time_limit).tests({"--tier", "health"});
  std::vector<std::string> gpus = labels;
  std::erase(gpus, "cpu");
  std::vector<Stage> stages(1);
  std::vector<std::string> of_a_card{fmt::format("--host-share={}", labels.size())};
  for (const ListedTest& check : checks) {
    if (check.runs_on != "all_gpus") {
      of_a_card.push_back("--routine=" + check.name);
    } else if (!gpus.empty()) {
      const std::vector<std::string> own{fmt::format("--dev={}", fmt::join(gpus, ",")),
                                         "--routine=" + check.name};
      stages.emplace_back().push_back(
          {{report::no_device, check.name}, command_of(narrowed_to(check, checks, run), own)});
    }
  }
  for (const std::string& label : labels) {
    stages.front().push_back({{label, "health"}, command_of(run, of_a_card)});
    stages.front().back().command.push_back("--dev=" + label);
  }
  return stages;
}

/// Their labels. `assay` checks the options on the way.
std::vector<std::string> list_devices(const HealthRun& run, const std::string& wanted) {
  const std::vector<std::string> command = command_of(run, {});
  std::vector<std::string> labels =
      Program(run.program, run.time_limit).devices({command.begin() + 1, command.end()}, wanted);
  if (wanted.empty()) std::erase(labels, "cpu");
  return labels;
}

/// A launcher of its own for each card, as under CTest. Its output goes to the card's log alone.
pid_t start_test(const ResultsFolder& folder, const TestName& test, const std::vector<std::string>& command) {
  const pid_t launcher = fork();
  if (launcher < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (launcher > 0) return launcher;
  try {
    // A process that hangs in the driver cannot be killed, and must not hold our caller's pipes open.
    if (std::freopen("/dev/null", "w", stdout) != nullptr) dup2(STDOUT_FILENO, STDERR_FILENO);
    _exit(run_device_test(folder, test, command));
  } catch (const std::exception&) {
    _exit(exit_status::failed);  // the folder now says that results were lost
  }
}

void test_side_by_side(const HealthRun& run, const ResultsFolder& folder, const Stage& stage,
                       Deadline deadline) {
  std::map<pid_t, TestName> running;
  for (const auto& [test, command] : stage) running.emplace(start_test(folder, test, command), test);
  while (!running.empty() && !has_passed(deadline)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    std::erase_if(running, [&](const auto& one) {
      if (interrupted()) kill(one.first, SIGTERM);
      int status = 0;
      if (waitpid(one.first, &status, WNOHANG) != one.first) return false;
      if (WIFSIGNALED(status)) folder.salvage({one.second}, "its launcher was killed");
      return true;
    });
  }
  for (const auto& [launcher, test] : running) {
    kill(launcher, SIGKILL);
    waitpid(launcher, nullptr, 0);
    folder.salvage({test},
                   fmt::format("it did not finish within {} s (see --time-limit)", run.time_limit.count()));
  }
}

report::Summary check_into(const HealthRun& run, const std::filesystem::path& results) {
  const Deadline deadline = std::chrono::steady_clock::now() + run.time_limit;
  Plan plan{results, new_run_id()};
  ResultsFolder(plan).claim();
  std::vector<std::string> labels;
  std::vector<Stage> stages;
  std::size_t gpus = 0;
  std::string obstacle = "this machine has no NVIDIA GPU";
  try {
    plan.ignored = check_variable_names(Program(run.program, run.time_limit));
    labels = list_devices(run, run.devices);
    gpus = run.devices.empty() || run.required_gpus == 0 ? labels.size() : list_devices(run, "").size();
    stages = stages_of(run, labels);
  } catch (const UsageError& error) {
    static_cast<void>(ResultsFolder(plan).refuse({error.what()}));
    throw;
  } catch (const CannotTell& cause) {
    obstacle = cause.what();
  }
  for (const Stage& stage : stages)
    std::ranges::transform(stage, std::back_inserter(plan.tests), &PlannedTest::name);
  plan.needs_every_test = true;
  const ResultsFolder folder(plan);
  report::DeviceResults of_node{report::no_device};
  if (gpus < run.required_gpus) {
    const std::string fault = fmt::format("the node has {} of its {} GPUs", gpus, run.required_gpus);
    of_node.cases.push_back({"Assay", "HasAllItsGpus", report::Status::failed, fault});
    of_node.cases.back().properties.add(property::fault, fault);
  }
  if (plan.tests.empty()) {
    of_node.cases.push_back({"Assay", "FoundAGpu", report::Status::failed, obstacle});
    of_node.cases.back().properties.add(property::undecided, "1");
  }
  folder.store(of_node, {{report::no_device, "cards"}});
  for (const Stage& stage : stages) {
    test_side_by_side(run, folder, stage, deadline);
    if (has_passed(deadline) || interrupted()) break;
  }
  return folder.finish();
}

}  // namespace

void refuse_health(const std::filesystem::path& results, const std::string& cause) {
  if (!results.empty()) static_cast<void>(ResultsFolder({results, new_run_id()}).refuse({cause}));
}

report::Summary check_health(const HealthRun& run) {
  catch_interrupts();
  std::signal(SIGCHLD, SIG_DFL);  // a daemon that starts us may have left it ignored, which defeats waitpid
  const auto check_and_show = [&](const std::filesystem::path& results) {
    report::Summary summary = check_into(run, results);
    if (run.read_results) run.read_results(results);
    return summary;
  };
  if (!run.results.empty()) return check_and_show(run.results);
  std::string folder = (std::filesystem::temp_directory_path() / "assay-health-XXXXXX").string();
  if (mkdtemp(folder.data()) == nullptr) throw std::system_error(errno, std::generic_category(), folder);
  const std::unique_ptr<const std::string, void (*)(const std::string*)> remover(
      &folder, [](const std::string* path) {
        std::error_code ignored;
        std::filesystem::remove_all(*path, ignored);
      });
  report::Summary summary = check_and_show(folder);
  summary.footer.clear();
  return summary;
}

}  // namespace assay::launcher
