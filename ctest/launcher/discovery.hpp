// The tests of a CTest run, from the settings and this machine's devices.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace assay::launcher {

struct Suite {
  std::string name;            ///< of an outside project's suite, whose tests' names start with it; or empty
  std::filesystem::path root;  ///< the folder that CTest runs in
  std::filesystem::path launcher;
  std::filesystem::path program;
};

/// In this variable assay-validate hands its plan to the CTest that it starts.
inline constexpr const char* handed_plan_variable = "ASSAY_CTEST_HANDED_PLAN";

/// Plain CTest's process gets a variable of such a name for each suite, with its plan.
inline constexpr std::string_view plan_variable = "ASSAY_CTEST_PLAN_";

/// The CMake code that adds the tests. The caller's parent is CTest. It writes nothing, since CTest may only
/// be listing. A problem fails the test `begin`, and so no device's test runs.
std::string discover(const Suite& suite);

}  // namespace assay::launcher
