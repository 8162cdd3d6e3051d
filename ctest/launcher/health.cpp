#include "ctest/launcher/health.hpp"

#include <fmt/format.h>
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

std::vector<std::string> command_of(const HealthRun& run, const std::vector<std::string>& more) {
  std::vector<std::string> command{run.program.string(), "--tier", "health"};
  command.insert(command.end(), run.options.begin(), run.options.end());
  command.insert(command.end(), more.begin(), more.end());
  return command;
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

void test_side_by_side(const HealthRun& run, const ResultsFolder& folder,
                       const std::vector<std::string>& labels, Deadline deadline) {
  std::map<pid_t, TestName> running;
  for (const std::string& label : labels) {
    const TestName test{label, "health"};
    running.emplace(
        start_test(folder, test,
                   command_of(run, {"--dev", label, fmt::format("--host-share={}", labels.size())})),
        test);
  }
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
  std::size_t gpus = 0;
  std::string obstacle = "this machine has no NVIDIA GPU";
  try {
    plan.ignored = check_variable_names(Program(run.program, run.time_limit));
    labels = list_devices(run, run.devices);
    gpus = run.devices.empty() || run.required_gpus == 0 ? labels.size() : list_devices(run, "").size();
  } catch (const UsageError& error) {
    static_cast<void>(ResultsFolder(plan).refuse({error.what()}));
    throw;
  } catch (const CannotTell& cause) {
    obstacle = cause.what();
  }
  for (const std::string& label : labels) plan.tests.push_back({label, "health"});
  plan.needs_every_test = true;
  const ResultsFolder folder(plan);
  report::DeviceResults of_node{report::no_device};
  if (gpus < run.required_gpus) {
    const std::string fault = fmt::format("the node has {} of its {} GPUs", gpus, run.required_gpus);
    of_node.cases.push_back({"Assay", "HasAllItsGpus", report::Status::failed, fault});
    of_node.cases.back().properties.add(property::fault, fault);
  }
  if (labels.empty()) {
    of_node.cases.push_back({"Assay", "FoundAGpu", report::Status::failed, obstacle});
    of_node.cases.back().properties.add(property::undecided, "1");
  }
  folder.store(of_node, {{report::no_device, "cards"}});
  test_side_by_side(run, folder, labels, deadline);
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
