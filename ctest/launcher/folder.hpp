// The results folder of a CTest run, and the steps that fill it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "ctest/report/results.hpp"

namespace assay::launcher {

class ResultsFolder {
 public:
  explicit ResultsFolder(std::filesystem::path root) : root_(std::move(root)) {}

  /// Removes an earlier run's files, and no others. Each problem that discovery met becomes a failure in
  /// run.xml.
  void begin(const std::vector<std::string>& problems) const;

  /// Stores one test's results, and brings its device's merged file up to date.
  void store(const report::DeviceResults& part, const std::string& routine) const;

  /// Judges the whole run, and leaves the verdict for announce(). Returns whether it passed.
  [[nodiscard]] bool finish() const;

  /// Prints the verdict, once. CTest hides the output of a test that passes.
  void announce() const;

  [[nodiscard]] std::filesystem::path log(const std::string& device, const std::string& routine) const;
  [[nodiscard]] std::filesystem::path gtest_output(const std::string& device,
                                                   const std::string& routine) const;

 private:
  // Working files do not end in .xml, so that a CI job that collects **/*.xml counts no case twice.
  [[nodiscard]] std::filesystem::path parts() const { return root_ / ".parts"; }
  [[nodiscard]] std::filesystem::path verdict() const { return parts() / "verdict"; }
  [[nodiscard]] std::vector<report::DeviceResults> read_parts(const std::string& prefix) const;

  std::filesystem::path root_;
};

}  // namespace assay::launcher
