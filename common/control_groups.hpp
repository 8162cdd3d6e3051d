// The limits that a container or a scheduler's job sets. `root` is "/" but in tests.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace assay {

struct ControlGroup {
  std::filesystem::path folder;
  int version = 2;
};

/// This process's groups for a controller, such as "memory", and all above them, whose limits hold too.
std::vector<ControlGroup> control_groups(const std::string& controller, const std::filesystem::path& root);

/// How many cores this process may keep busy, rounded up, if it has a quota of CPU time.
std::optional<int> cores_in_quota(const std::filesystem::path& root = "/");

}  // namespace assay
