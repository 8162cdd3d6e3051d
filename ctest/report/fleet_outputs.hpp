// The files that `assay-report peers` replaces. It tells its own from a user's by what they hold.
#pragma once

#include <filesystem>
#include <vector>

namespace assay::report {

struct FleetOutputs {
  std::filesystem::path folder{};      ///< of the reports; empty for none
  std::filesystem::path drain_list{};  ///< the same

  /// Removes those that an earlier command wrote, so that none outlives a command that fails. Returns the
  /// other files that are in their places.
  [[nodiscard]] std::vector<std::filesystem::path> remove_earlier() const;
};

}  // namespace assay::report
