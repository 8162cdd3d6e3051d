// Running an outside suite without CTest, with the same recovery from crashes and the same reports.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace assay::launcher {

struct LoneSuite {
  std::filesystem::path results;
  std::vector<std::string> command;  ///< starts the suite
  std::vector<std::string> options;  ///< they follow those of the settings
  bool quiet = false;                ///< the cases' lines go to the logs alone
};

/// Runs its devices one after the other. Returns the exit status, and has printed the verdict.
int run_lone_suite(const LoneSuite& suite);

}  // namespace assay::launcher
