// The archive of runs in a results folder: which run the folder shows, and where the others' files are.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>

#include "common/files.hpp"

namespace assay::launcher {

/// Each run writes only under `.runs/<its id>`. The folder's owner, which is the run that began last, then
/// moves its reports up into the folder, and the next run moves them back. Down there a JUnit file's name
/// ends in `.kept`, so that a CI job that collects **/*.xml finds only the owner's.
///
/// An object holds the folder's lock, so the owner cannot change while it lives.
class RunArchive {
 public:
  /// Throws std::runtime_error if another process holds the lock past the deadline, or past an interruption.
  explicit RunArchive(std::filesystem::path root);

  /// For this process, and those that it forks. Without a deadline, it waits as long as it takes.
  static void set_deadline(std::chrono::steady_clock::time_point deadline);

  /// Makes a folder that is open to all who may write in its parent, so that users can share a results
  /// folder.
  static void make_folder(const std::filesystem::path& folder);

  /// Renames the folder's reports so that no CI job collects them, for a run that cannot take the folder.
  static void hide_reports(const std::filesystem::path& root);

  static std::filesystem::path place_of(const std::filesystem::path& root, const std::string& run);

  /// Where a run writes the report that will have this name.
  static std::filesystem::path draft(const std::filesystem::path& place, const std::string& name);

  /// In a run's place, a file of this name says that it found a fault.
  static constexpr const char* fault_mark = "fault";
  /// And one of this name, that it flagged a card for wrong results.
  static constexpr const char* wrong_result_mark = "wrong-result";

  [[nodiscard]] std::string owner() const;

  /// Moves the reports and logs out of the folder, and no other file. Returns their place, if there was a
  /// run. It needs no room on the disk, unless another program wrote them.
  [[nodiscard]] std::optional<std::filesystem::path> set_aside() const;

  void hand_to(const std::string& run) const;

  /// Moves a run's draft into the folder, if it is the owner.
  void publish(const std::string& run, const std::string& name) const;

  /// Keeps the run from being dropped for as long as this process lives.
  void keep_while_alive(const std::string& run) const;

  /// Keeps the last few runs, more of those that found a fault, all that flagged a card or are still going
  /// on, and any that holds the baseline.
  void drop_old_runs(const std::filesystem::path& baseline) const;

 private:
  void make_place(const std::string& run) const;

  std::filesystem::path root_;
  FileLock lock_;
};

}  // namespace assay::launcher
