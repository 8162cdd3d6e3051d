// From the paths that a user gives to the results in them. Errors throw std::runtime_error, naming the file.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "ctest/report/files.hpp"
#include "ctest/report/results.hpp"

namespace assay::report {

struct Source {
  std::filesystem::path file;
  std::string node{};  ///< if empty, the file's own `host_name`
};

/// Sorted, without the hidden ones.
std::vector<std::filesystem::path> folders_in(const std::filesystem::path& folder);

/// A path is a file, a folder of *.xml files, or else a folder of such folders, each named after its node.
std::vector<Source> sources_in(const std::filesystem::path& path);

/// The same for several, each of which must hold some.
std::vector<Source> find_sources(const std::vector<std::filesystem::path>& paths);

/// Calls `visit(node, results)` for each device of each file, in order. It holds only a few files at a time.
void for_each_device(const std::vector<Source>& sources,
                     const std::function<void(const std::string&, DeviceResults)>& visit);

/// All at once, merged: for one node.
std::vector<DeviceResults> read_all(const std::vector<std::filesystem::path>& paths);

}  // namespace assay::report
