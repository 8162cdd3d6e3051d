#include "ctest/launcher/device_test.hpp"

#include <fmt/format.h>

#include <cctype>
#include <fstream>
#include <iostream>

#include "common/exit_status.hpp"
#include "ctest/launcher/child.hpp"
#include "ctest/launcher/progress.hpp"
#include "ctest/report/junit.hpp"

namespace assay::launcher {
namespace {

using report::DeviceResults;
using report::Status;

/// A failure of the process rather than of a case.
report::CaseResult process_failure(std::string routine, std::string message) {
  routine.at(0) = static_cast<char>(std::toupper(static_cast<unsigned char>(routine.at(0))));
  return {routine, "RanToTheEnd", Status::failed, std::move(message)};
}

/// Whether the exit status is the one that these results call for.
bool agrees(const Ending& ending, const DeviceResults& results) {
  if (results.count(Status::failed) > 0) return ending.status == exit_status::failed;
  return ending.status ==
         (results.count(Status::passed) > 0 ? exit_status::passed : exit_status::nothing_judged);
}

}  // namespace

int run_device_test(const ResultsFolder& folder, const std::string& device, const std::string& routine,
                    std::vector<std::string> command) {
  // If this process is killed, that is what stays.
  folder.store({device, {}, {process_failure(routine, "the test was interrupted before it ended")}}, routine);

  const std::filesystem::path xml = folder.gtest_output(device, routine);
  std::filesystem::remove(xml);
  command.push_back("--gtest_output=xml:" + xml.string());
  std::ofstream log(folder.log(device, routine));
  Progress progress(device + "." + routine);
  const auto start = std::chrono::steady_clock::now();
  const Ending ending = run_child(command, [&](std::string_view output) {
    log << output << std::flush;
    std::cout << output << std::flush;
    if (const auto line = progress.advance(output, std::chrono::steady_clock::now() - start))
      show_progress(*line);
  });

  DeviceResults results{device};
  std::string problem;
  try {
    results = report::read_results(xml);
    if (!agrees(ending, results)) problem = ", which does not fit its results";
    if (results.device != device) problem = ", but ran on " + std::exchange(results.device, device);
  } catch (const std::runtime_error&) {
    problem = " and left no results";
  }
  if (!problem.empty()) {
    const std::string message = fmt::format("{} {}{}", command.front(), ending.description, problem);
    std::cout << message << '\n';
    results.cases.push_back(
        process_failure(routine, fmt::format("{}; its last output:\n{}", message, progress.tail())));
  }
  if (!log)
    results.cases.push_back(process_failure(routine, "cannot write " + folder.log(device, routine).string()));
  folder.store(results, routine);
  std::filesystem::remove(xml);

  if (results.count(Status::failed) > 0) return exit_status::failed;
  return results.count(Status::passed) > 0 ? exit_status::passed : skipped_status;
}

}  // namespace assay::launcher
