// Result files. Every function throws std::runtime_error, naming the file.
#pragma once

#include <filesystem>
#include "ctest/report/ledger.hpp"
#include "ctest/report/results.hpp"

namespace assay::report {

/// Reads a merged JUnit file, or the XML that `assay --gtest_output` writes, and migrates it.
DeviceResults read_results(const std::filesystem::path& file);

/// Writes JUnit. The file is replaced in one step, so that a reader never sees half of it.
void write_results(const DeviceResults& results, const std::filesystem::path& file);

/// Writes the cases of `parts`, which write_results() made for one card, and then those of `last`. It copies
/// them unparsed, and so is quick enough to call after every test.
void join_results(const std::vector<std::filesystem::path>& parts, DeviceResults last,
                  const std::filesystem::path& file);

}  // namespace assay::report
