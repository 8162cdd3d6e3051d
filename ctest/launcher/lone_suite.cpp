#include "ctest/launcher/lone_suite.hpp"

#include <fmt/format.h>

#include <iostream>

#include "common/exit_status.hpp"
#include "ctest/launcher/child.hpp"
#include "ctest/launcher/device_test.hpp"
#include "ctest/launcher/settings.hpp"

namespace assay::launcher {
namespace {

int conclude(const report::Summary& summary, int status_if_failed) {
  fmt::print("\n{}", summary.text());
  return summary.passed() ? exit_status::passed : status_if_failed;
}

std::vector<std::string> options_for(const LoneSuite& suite) {
  std::vector<std::string> options = common_options();
  for (std::string& option : options_of({"", "", {{"dev"}, {"require-gpus"}}}))
    options.push_back(std::move(option));
  options.insert(options.end(), suite.options.begin(), suite.options.end());
  return options;
}

}  // namespace

int run_lone_suite(const LoneSuite& suite) {
  fix_start_of_paths();
  const Program program = Program::started_by(suite.command);
  Plan plan = plan_from_settings(std::filesystem::absolute(suite.results), program);
  plan.needs_every_test = true;
  try {
    ResultsFolder(plan).claim();  // whatever happens from here on, the last run's reports are gone
  } catch (const std::runtime_error& error) {
    return conclude(not_stored(error), exit_status::failed);
  }

  std::vector<std::string> command = suite.command;
  int status_if_refused = exit_status::usage;
  try {
    plan.ignored = check_variable_names(program);
    const std::vector<std::string> options = options_for(suite);
    for (const std::string& device : program.devices(options, "")) plan.tests.push_back({device, "suite"});
    command.insert(command.end(), options.begin(), options.end());
  } catch (const UsageError& error) {
    plan.problems.emplace_back(error.what());
  } catch (const CannotTell& cause) {
    plan.problems.emplace_back(cause.what());
    status_if_refused = exit_status::failed;
  }

  const ResultsFolder folder(plan);
  if (const std::optional<report::Summary> refused = folder.begin())
    return conclude(*refused, status_if_refused);
  if (suite.quiet) std::cout.setstate(std::ios::badbit);  // a test echoes its log there
  for (const TestName& test : plan.tests) {
    if (interrupted()) break;
    command.push_back("--dev=" + test.device);
    run_device_test(folder, test, command);
    command.pop_back();
  }
  return conclude(folder.finish(), exit_status::failed);
}

}  // namespace assay::launcher
