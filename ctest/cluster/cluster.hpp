// The two commands of assay-cluster, and what they share. The scripts ci/drain and ci/slurm describe the
// options.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <string>

#include "common/settings.hpp"

namespace assay::cluster {

/// Each returns the exit status.
int drain_if_faulty(const Strings& arguments);
int submit_fleet(const Strings& arguments);

/// It reads on after a bad word, so that assay-drain still learns in which folder to log the mistake.
struct CommandLine : Settings {
  CommandLine(const Strings& words, std::initializer_list<const char*> with_value,
              std::initializer_list<const char*> flags);

  /// Throws UsageError unless the option, or else `otherwise`, is a whole number.
  [[nodiscard]] int number(const std::string& name, const std::string& otherwise = "") const;

  Strings passed_on;    ///< the words after "--"
  Strings unknown;      ///< those before it that are none of the options
  std::string problem;  ///< what is wrong with the options, if anything
};

/// Whether the text matches one of bash's extended patterns, such as "@(drain|down)*".
bool matches(const std::string& text, const char* pattern);

/// The value of an environment variable, or `otherwise` if it is empty or not set.
std::string variable(const char* name, const std::string& otherwise = "");

}  // namespace assay::cluster
