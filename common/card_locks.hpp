// How several processes of a run share one card. They start, make their contexts and hunt side by side, and
// then take turns for everything that is timed.
//
// A process inherits its two locks from its launcher, so they last until the driver has cleaned up after it.
// The system frees them when both have gone, however they end.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace assay {

class CardLocks {
 public:
  /// For the launcher: joins the processes that work side by side, as soon as none has the card for itself.
  /// It stops waiting when `may_wait` returns false. Throws std::system_error if it cannot lock.
  CardLocks(const std::filesystem::path& folder, const std::string& card,
            const std::function<bool()>& may_wait);
  /// For the launcher's child, from the text of `descriptors`. Throws UsageError for any other.
  explicit CardLocks(const std::string& descriptors);
  CardLocks(const CardLocks&) = delete;
  CardLocks& operator=(const CardLocks&) = delete;
  ~CardLocks();

  [[nodiscard]] std::string descriptors() const;

  /// Waits until the other processes are idle, which they stay until this one has ended. They keep their
  /// contexts, and so some memory.
  void take_turn() const;

  /// Waits until no other process has a context on the card. The caller must have none yet.
  void take_whole_card() const;

 private:
  CardLocks() = default;

  // Nobody waits for `presence_` while it holds `work_`, so the two cannot deadlock.
  int presence_ = -1;  ///< shared by the processes that may have a context
  int work_ = -1;      ///< shared by those that are starting or hunting
  bool is_inherited_ = false;
};

}  // namespace assay
