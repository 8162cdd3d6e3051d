// The working files of one run: what each attempt at each test found, and how the run ended.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "common/files.hpp"
#include "ctest/launcher/plan.hpp"
#include "ctest/report/summary.hpp"

namespace assay::launcher {

struct Attempt {
  TestName test;
  int number = 1;
};

/// An attempt adds its own files, and never replaces another's.
class RunRecord {
 public:
  explicit RunRecord(std::filesystem::path place) : place_(std::move(place)) {}

  [[nodiscard]] const std::filesystem::path& place() const { return place_; }

  void create() const;
  [[nodiscard]] bool exists() const;

  void store_plan(const RunPlan& plan) const;
  /// Nothing if it is missing, or is from another version of assay.
  [[nodiscard]] std::optional<RunPlan> plan() const;

  /// Notes that results were lost. It needs no room on the disk.
  void spoil() const;
  [[nodiscard]] bool is_whole() const;

  [[nodiscard]] bool has_attempt(const TestName& test) const { return next_attempt(test).number > 1; }

  /// The attempt after the last one that has a part.
  [[nodiscard]] Attempt next_attempt(const TestName& test) const;
  [[nodiscard]] bool failed_before(const Attempt& attempt) const;

  /// `results` are one device's. A failure is forced to the disk, since a faulty card may take its node down.
  void store_part(report::DeviceResults results, const Attempt& attempt) const;

  /// Of one device, or of all.
  [[nodiscard]] std::vector<std::filesystem::path> parts(const std::string& device = "") const;

  [[nodiscard]] std::filesystem::path journal(const Attempt& attempt) const;

  /// Those whose journal is still there: their launcher is running, or was killed.
  [[nodiscard]] std::vector<Attempt> open_attempts() const;

  void copy_attempts_from(const RunRecord& earlier) const;
  void remove_attempts() const;

  void note_fault() const;
  [[nodiscard]] bool found_a_fault() const;

  void store_verdict(const report::Summary& summary) const;
  void withdraw_verdict() const;
  [[nodiscard]] std::optional<std::string> verdict_text() const;
  [[nodiscard]] bool passed() const;

 private:
  [[nodiscard]] std::filesystem::path attempts() const { return place_ / "attempts"; }
  [[nodiscard]] std::filesystem::path file_of(const Attempt& attempt, const char* extension) const;

  std::filesystem::path place_;
};

}  // namespace assay::launcher
