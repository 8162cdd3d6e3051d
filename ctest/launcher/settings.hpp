// The ASSAY_* variables. A setting's name is that of an option, such as "require-gpus".
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "ctest/launcher/plan.hpp"
#include "ctest/launcher/program.hpp"

namespace assay::launcher {

/// Such as ASSAY_REQUIRE_GPUS.
std::string variable_of(std::string_view name);

/// Without the white space around it. Empty if it is not set.
std::string setting(std::string_view name);

/// A relative one starts where the user was: CTest has changed directory, but PWD has not changed.
std::filesystem::path path_setting(std::string_view name);

/// Has relative paths start at the current directory, in this process and all that it starts.
void fix_start_of_paths();

/// False for an option of a check.
bool is_run_setting(std::string_view name);

bool is_setting(std::string_view name, const Program& program);

/// Throws UsageError for a variable that must be a misspelt setting. Returns the other ASSAY_* variables that
/// are no setting, which may be the user's own.
std::vector<std::string> check_variable_names(const Program& program);

/// The options of `assay` that the settings give to every test, and to one check. Throws UsageError.
std::vector<std::string> common_options();
std::vector<std::string> options_of(const ListedTest& test);

/// Removes the variables by which a CI job's own use of GoogleTest would drop cases or write a report.
void drop_gtest_settings();

/// Notes in the plan which of the machine's devices ASSAY_DEV has chosen, if it is set.
void note_choice_of_devices(const std::vector<std::string>& chosen, const Program& program, Plan& plan);

/// A plan with all that the settings give it, and no tests. A bad threshold is among its problems.
Plan plan_from_settings(const std::filesystem::path& results, const Program& program);

}  // namespace assay::launcher
