// The files that `assay-report peers` replaces. It tells its own from a user's by what they hold.
#pragma once

#include <filesystem>
#include <map>
#include <vector>

namespace assay::report {

struct FleetOutputs {
  std::filesystem::path folder{};      ///< of the reports; empty for none
  std::filesystem::path drain_list{};  ///< the same

  std::map<std::filesystem::path, std::filesystem::perms> earlier_modes{};

  /// Removes those that an earlier command wrote, so that none outlives a command that fails. Returns the
  /// other files that are in their places. From then on this process makes no file more open than they were.
  [[nodiscard]] std::vector<std::filesystem::path> remove_earlier();

  /// Gives the new files the modes of the earlier ones.
  void restore_modes() const;
};

}  // namespace assay::report
