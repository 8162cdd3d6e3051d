// From the paths that a user gives to the result files in them.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "common/files.hpp"
#include "ctest/report/results.hpp"

namespace assay::report {

/// What `assay-report peers` writes. It is a report on results, so a search of a folder leaves it out.
inline constexpr const char* fleet_device = "fleet";
inline constexpr const char* fleet_file = "fleet.xml";

/// A result file, or a place that should hold some and does not.
struct Source {
  std::filesystem::path file;
  std::string node{};                    ///< if empty, the file's own `host_name`
  bool in_folder = false;                ///< its folder was given, and so must hold the whole run
  bool nested = false;                   ///< a folder above its own has results too
  std::optional<std::string> problem{};  ///< why there is nothing to read
};

/// Whether it is named like a result file that was compressed, such as gpu0.xml.gz.
bool is_compressed(const std::filesystem::path& file);

/// A path is a file, or a folder that is searched at every depth, except for what is hidden, `logs` and
/// `lost+found`. Below the path, each folder is a node and gives it its name.
std::vector<Source> find_sources(const std::vector<std::filesystem::path>& paths);

}  // namespace assay::report
