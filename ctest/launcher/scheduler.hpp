// Running a plan's tests without CTest: for assay-health, the burn-in and `python -m assay`.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "ctest/launcher/folder.hpp"
#include "ctest/launcher/planner.hpp"

namespace assay::launcher {

struct Schedule {
  enum class Output : std::uint8_t {
    logged,    ///< it goes to the tests' logs alone
    echoed,    ///< and to this process's output
    terminal,  ///< the test has this process's terminal, which CTest would keep from it
  };

  Output output = Output::logged;

  /// With a limit, the devices run side by side, and one that has not finished by then is given up. Without,
  /// they take turns.
  std::optional<std::chrono::seconds> time_limit{};
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
};

/// With a baseline, runs the tests of a Remeasurement. It comes after the plan's tests, and before the
/// verdict.
void remeasure_suspects(const ResultsFolder& folder, const Schedule& schedule);

/// Runs the tests of a run that has begun, and returns its verdict.
report::Summary run_tests(const ResultsFolder& folder, const Schedule& schedule);

/// A whole run, from its outline to its printed verdict. Returns the exit status.
int run_without_ctest(RunPlanner& planner, const Schedule& schedule);

}  // namespace assay::launcher
