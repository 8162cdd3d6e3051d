#include "ctest/launcher/scheduler.hpp"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <iostream>
#include <map>
#include <span>
#include <thread>
#include <utility>

#include "ctest/launcher/child.hpp"
#include "ctest/launcher/device_test.hpp"
#include "ctest/launcher/parsed_journal.hpp"
#include "ctest/launcher/remeasure.hpp"

namespace assay::launcher {
namespace {

/// Starts a launcher of its own for the test, as CTest would, so that the scheduler can give up on it.
pid_t start_test(const ResultsFolder& folder, const PlannedTest& test) {
  const pid_t launcher = fork();
  if (launcher < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (launcher > 0) return launcher;
  try {
    // A process that hangs in the driver cannot be killed, and must not hold our caller's pipes open.
    if (std::freopen("/dev/null", "w", stdout) != nullptr) dup2(STDOUT_FILENO, STDERR_FILENO);
    const RunPlan& plan = folder.plan();
    _exit(run_device_test(folder, test.name, plan.command_of(test) + plan.side_by_side_options()));
  } catch (const std::exception&) {
    _exit(exit_status::failed);  // the folder now says that results were lost
  }
}

/// Returns false if the time ran out. A slow start is no fault. So a test that has not finished then fails
/// its card only if all tests have stood still for long, and it is inside a case or another card has
/// finished.
bool run_side_by_side(const ResultsFolder& folder, std::span<const PlannedTest> tests,
                      std::chrono::steady_clock::time_point start, std::chrono::seconds limit) {
  using Clock = std::chrono::steady_clock;
  const auto standstill = std::min<Clock::duration>(std::chrono::seconds(15), Clock::duration(limit) / 3);
  const auto has_time = [&] { return Clock::now() < start + limit; };
  std::map<pid_t, TestName> running;
  for (const PlannedTest& test : tests) running.emplace(start_test(folder, test), test.name);
  // Ticks are counted, and not read from a clock, so that a run that was suspended has not stood still.
  constexpr std::chrono::milliseconds tick(10);
  Clock::duration without_progress{};
  for (std::uintmax_t journaled = 0; !running.empty() && has_time();) {
    std::this_thread::sleep_for(tick);
    std::uintmax_t bytes = 0;
    std::error_code absent;
    for (const auto& [launcher, test] : running) bytes += file_size(folder.record().journal({test}), absent);
    without_progress = std::exchange(journaled, bytes) == bytes ? without_progress + tick : Clock::duration{};
    std::erase_if(running, [&](const auto& one) {
      if (interrupted()) kill(one.first, SIGTERM);
      int status = 0;
      if (waitpid(one.first, &status, WNOHANG) != one.first) return false;
      if (WIFSIGNALED(status)) folder.salvage({one.second}, "its launcher was killed");
      return true;
    });
  }
  const bool stand_still = without_progress >= standstill;
  for (const auto& [launcher, test] : running) {
    kill(launcher, SIGKILL);
    waitpid(launcher, nullptr, 0);
    const bool has_hung = stand_still && (running.size() < tests.size() ||
                                          parse_journal(folder.record().journal({test}), test.device).open);
    folder.salvage({test}, fmt::format("it did not finish within {} s (see --time-limit)", limit.count()),
                   has_hung);
  }
  return has_time();
}

/// Returns false if it was interrupted, or the time ran out.
bool run_in_order(const ResultsFolder& folder, std::span<const PlannedTest> tests, const Schedule& schedule) {
  if (schedule.output == Schedule::Output::logged)
    std::cout.setstate(std::ios::badbit);  // a test echoes there
  const auto holds_all_devices = [](const PlannedTest& test) {
    return test.name.device == report::no_device;
  };
  for (auto next = tests.begin(); next != tests.end() && !interrupted();) {
    const auto first = next++;
    if (!schedule.time_limit) {
      run_device_test(folder, first->name, folder.plan().command_of(*first),
                      schedule.output == Schedule::Output::terminal);
      continue;
    }
    if (!holds_all_devices(*first)) next = std::find_if(next, tests.end(), holds_all_devices);
    if (!run_side_by_side(folder, {first, next}, schedule.start, *schedule.time_limit)) return false;
  }
  return !interrupted();
}

}  // namespace

void remeasure_suspects(const ResultsFolder& folder, const Schedule& schedule) {
  if (folder.plan().baseline.results.empty() || folder.was_refused()) return;
  try {
    Remeasurement remeasurement(folder.plan(), folder.record());
    for (auto tests = remeasurement.next_round(); !tests.empty(); tests = remeasurement.next_round()) {
      if (!run_in_order(folder, tests, schedule))
        return folder.fail_run("Remeasured",
                               {"the run was stopped while it measured its slower cases again"});
    }
  } catch (const report::NotComparable&) {
    return;  // finish() meets it again, and says why
  } catch (const std::runtime_error&) {
    folder.record().spoil();
  }
}

report::Summary run_tests(const ResultsFolder& folder, const Schedule& schedule) {
  if (run_in_order(folder, folder.plan().tests, schedule)) remeasure_suspects(folder, schedule);
  return folder.finish();
}

int run_without_ctest(RunPlanner& planner, const Schedule& schedule) {
  planner.plan.needs_every_test = true;
  if (const auto failure = try_to_claim(planner.plan)) return print_verdict(*failure);
  planner.add_tests("suite");
  const ResultsFolder folder(planner.plan);
  if (const auto refusal = folder.begin()) return print_verdict(*refusal, refusal_status(planner.plan));
  return print_verdict(run_tests(folder, schedule));
}

}  // namespace assay::launcher
