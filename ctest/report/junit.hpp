// Result files. Every function throws std::runtime_error, naming the file.
#pragma once

#include <filesystem>
#include <vector>

#include "ctest/report/files.hpp"
#include "ctest/report/results.hpp"

namespace assay::report {

/// Reads a merged JUnit file, or the XML that `assay --gtest_output` writes.
DeviceResults read_results(const std::filesystem::path& file);

/// Reads and merges files, and the *.xml files of folders.
std::vector<DeviceResults> read_all(const std::vector<std::filesystem::path>& paths);

/// Writes JUnit. The file is replaced in one step, so that a reader never sees half of it.
void write_results(const DeviceResults& results, const std::filesystem::path& file);

}  // namespace assay::report
