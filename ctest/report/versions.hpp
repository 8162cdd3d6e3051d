// The versions of software that a run must have, so that an upgrade which never took effect does not pass.
#pragma once

#include <string>
#include <vector>

#include "ctest/report/fleet.hpp"

namespace assay::report {

struct RequiredVersion {
  std::string software;  ///< the property's name without "_version"
  bool or_later = false;
  std::string version;
};

/// Reads a list such as "driver=580.65, cublas>=13.1". Throws UsageError, whose message starts with `origin`.
std::vector<RequiredVersion> parse_versions(const std::string& origin, const std::string& text);

/// Each GPU that lacks one of the versions; in a fleet without GPUs, each such CPU.
std::vector<Suspect> lacking_versions(const Fleet& fleet, const std::vector<RequiredVersion>& required);

}  // namespace assay::report
