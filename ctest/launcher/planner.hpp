// From a command's words and variables to the plan of its run. Every command plans its run here.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "ctest/launcher/plan.hpp"
#include "ctest/launcher/program.hpp"

namespace assay::launcher {

/// A bad setting throws nothing here. It becomes one of the plan's problems, since a refused run too must
/// take the place of the folder's last run.
class RunPlanner {
 public:
  /// Moves the settings out of `words`, and reads their variables. Relative paths begin at `start`.
  RunPlanner(Program to_run, Strings& words, std::filesystem::path start = std::filesystem::current_path());

  /// Runs the step. Its error becomes a problem.
  void attempt(const std::function<void()>& step);

  /// Gives a setting this value, as its option would; or only if it has none.
  void set(const std::string& name, const std::string& value);
  void set_default(const std::string& name, const std::string& value);

  /// Fills in all that a claim of the results folder needs, without starting the program. Each test will also
  /// get `passed_on`.
  void outline(const Strings& passed_on = {});

  /// Asks the program for its tests and devices, and adds a test for each routine or check on each device.
  /// With a `group`, each device has one test of that name instead. Too few GPUs are a problem.
  void add_tests(const std::string& group = "");

  /// The same, but too few GPUs are for the caller to judge. Returns the listing, which is empty if there was
  /// none.
  Listing add_tests_on_any_gpus(const std::string& group);

  /// The options of the whole run, for a question to the program.
  [[nodiscard]] Strings options() const;

  Program program;
  Settings settings;
  RunPlan plan;
  std::size_t required_gpus = 0;

 private:
  /// One test per device for all that does not hold every device.
  void add_group(const Listing& listing, const std::string& group);
  void add_own_tests(const Listing& listing);

  std::filesystem::path start_;
  bool spreads_ = false;
};

/// For a run that will start on other machines. Throws the first problem with the variables.
void check_settings(const std::filesystem::path& program_file);

}  // namespace assay::launcher
