// The tests of a CTest run, from the settings and this machine's devices.
#pragma once

#include <filesystem>
#include <string>

#include "ctest/launcher/program.hpp"

namespace assay::launcher {

struct Suite {
  std::filesystem::path root;  ///< the folder that CTest runs in
  std::filesystem::path launcher;
  std::filesystem::path program;
  std::string name{};  ///< of an outside project's suite; its tests' names start with it
};

/// By it assay-validate, which has claimed the folder and then becomes CTest, hands its plan to discovery.
inline constexpr const char* claim_variable = "ASSAY_CTEST_CLAIM";

/// CTest's process gets a variable of such a name for each suite, with its plan.
inline constexpr std::string_view plan_variable = "ASSAY_CTEST_PLAN_";

/// The CMake code that adds the tests. The caller's parent is CTest. It writes nothing, since CTest may only
/// be listing; a problem goes to the test `begin`, and then no device has a test.
std::string discover(const Suite& suite);

}  // namespace assay::launcher
