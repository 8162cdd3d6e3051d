// The archive of runs in a results folder: which run the folder shows, and where the others' files are.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace assay::launcher {

/// Each run writes only under `.runs/<its id>`. The folder's owner, which is the run that began last, then
/// moves its reports up into the folder, and the next run moves them back. Down there a JUnit file's name
/// ends in `.kept`, so that a CI job that collects **/*.xml finds only the owner's.
///
/// An object holds the folder's lock, so the owner cannot change while it lives.
class RunArchive {
 public:
  explicit RunArchive(std::filesystem::path root);
  RunArchive(const RunArchive&) = delete;
  RunArchive& operator=(const RunArchive&) = delete;
  ~RunArchive();

  static std::filesystem::path place_of(const std::filesystem::path& root, const std::string& run);

  /// Where a run writes the report that will have this name.
  static std::filesystem::path draft(const std::filesystem::path& place, const std::string& name);

  /// In a run's place, a file of this name says that it found a fault.
  static constexpr const char* fault_mark = "fault";

  [[nodiscard]] std::string owner() const;

  /// Moves the reports and logs out of the folder, and no other file. Returns their place, if there was a
  /// run. It needs no room on the disk, unless another program wrote them.
  [[nodiscard]] std::optional<std::filesystem::path> set_aside() const;

  void hand_to(const std::string& run) const;

  /// Moves a run's draft into the folder, if it is the owner.
  void publish(const std::string& run, const std::string& name) const;

  /// Keeps the last few runs, and more of those that found a fault, and any that holds the baseline.
  void drop_old_runs(const std::filesystem::path& baseline) const;

 private:
  std::filesystem::path root_;
  int lock_ = -1;
};

}  // namespace assay::launcher
