// How several processes of a run share one card. They start and hunt side by side. For their other cases
// they take turns on the card, and each makes its inputs and judges its results while the others have it.
//
// A process inherits its locks from its launcher, so they last until the driver has cleaned up after it.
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

  /// Waits until nobody has a turn, and joins those that use the card side by side.
  void join_others() const;

  /// Waits until nobody else uses the card, which stays so until `leave_card`.
  void take_turn() const;
  void leave_card() const;

  /// Waits until the other processes are idle on the host too, which they stay until this one has ended. They
  /// keep their contexts, and so some memory.
  void work_alone() const;

  /// Waits until no other process has a context on the card. The caller must have none yet.
  void take_whole_card() const;

 private:
  CardLocks() = default;

  // Nobody waits for one lock while it holds a later one, so they cannot deadlock.
  int presence_ = -1;  ///< shared by the processes that may have a context
  int work_ = -1;      ///< shared by those that are not idle
  int card_ = -1;      ///< shared by those that are starting or hunting
  bool is_inherited_ = false;
};

}  // namespace assay
