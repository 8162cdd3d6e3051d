// The command line of assay-validate. Each word is obeyed or refused.
#pragma once

#include <string>
#include <vector>

#include "ctest/launcher/program.hpp"

namespace assay::launcher {

struct ValidateLine {
  std::vector<std::string> passed_on{};  ///< to CTest or, in the stress tier, to `assay`
  std::vector<std::string>
      check_options{};  ///< given as settings; the tier must have a check that takes each
  std::vector<std::string> problems{};
  bool is_burn_in = false;
  bool lists = false;  ///< it runs nothing
};

/// The tier, and each option that stands for a setting, go into the environment.
ValidateLine take_validate_line(const std::vector<std::string>& arguments, const Program& program);

}  // namespace assay::launcher
