// What a run set out to do. Its verdict compares this with what its tests recorded.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "ctest/launcher/closing.hpp"

namespace assay::launcher {

struct TestName {
  std::string device;  ///< report::no_device for a test of all devices
  std::string routine;

  [[nodiscard]] std::string stem() const { return device + "-" + routine; }
};

struct Plan {
  std::filesystem::path results;
  std::string id;  ///< no other run has it, and a later run's sorts after it
  Baseline baseline{};
  std::vector<TestName> tests{};        ///< all that the tier has on the run's devices
  bool needs_every_test = false;        ///< nothing has asked CTest for only some of them
  std::vector<std::string> narrowed{};  ///< by the settings
  std::size_t gpus_left_out = 0;        ///< likewise
  std::vector<std::string> problems{};  ///< with any, the run is refused
  std::vector<std::string> ignored{};   ///< variables that look like settings

  // A rerun continues the folder's last run, unless the program has been built again since.
  bool is_rerun = false;
  std::string selection{};  ///< the settings that decide which tests there are
  std::string build{};      ///< changes with the program

  // For the command that follows CTest's last test.
  int ctest_process = 0;
  std::string prefix{};  ///< of its tests' names
};

std::string new_run_id();

/// As one word, for a command line, a variable or a file. It is no public format.
std::string encode(const Plan& plan);
Plan decode_plan(const std::string& text);

}  // namespace assay::launcher
