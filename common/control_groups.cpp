#include "common/control_groups.hpp"

#include <algorithm>
#include <fstream>

#include "common/text.hpp"
#include "kernels/api/types.hpp"

namespace assay {

std::vector<ControlGroup> control_groups(const std::string& controller, const std::filesystem::path& root) {
  std::vector<ControlGroup> groups;
  std::ifstream lines(root / "proc/self/cgroup");
  // Such as "4:cpu,cpuacct:/job", or in version 2 "0::/job".
  for (std::string number, controllers, path; std::getline(lines, number, ':') &&
                                              std::getline(lines, controllers, ':') &&
                                              std::getline(lines, path);) {
    const int version = controllers.empty() ? 2 : 1;
    if (version == 1 && std::ranges::count(split(controllers, ","), controller) == 0) continue;
    const std::filesystem::path mount = root / "sys/fs/cgroup" / (version == 1 ? controller : "");
    for (auto group = std::filesystem::path(path).relative_path();; group = group.parent_path()) {
      groups.push_back({mount / group, version});
      if (group.empty()) break;
    }
  }
  return groups;
}

std::optional<int> cores_in_quota(const std::filesystem::path& root) {
  std::optional<int> cores;
  for (const ControlGroup& group : control_groups("cpu", root)) {
    Index quota_us = 0;  // "max" or -1 if there is none
    Index period_us = 0;
    if (group.version == 2) {
      std::ifstream(group.folder / "cpu.max") >> quota_us >> period_us;
    } else {
      std::ifstream(group.folder / "cpu.cfs_quota_us") >> quota_us;
      std::ifstream(group.folder / "cpu.cfs_period_us") >> period_us;
    }
    if (quota_us <= 0 || period_us <= 0) continue;
    const auto allowed = static_cast<int>(ceil_div(quota_us, period_us));
    cores = std::min(allowed, cores.value_or(allowed));
  }
  return cores;
}

}  // namespace assay
