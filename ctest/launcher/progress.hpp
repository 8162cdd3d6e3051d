#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace assay::launcher {

/// Turns a test's output into an occasional line that says how far it is.
class Progress {
 public:
  using Seconds = std::chrono::duration<double>;
  static constexpr Seconds interval{10};

  explicit Progress(std::string test) : test_(std::move(test)) {}

  /// Takes the next piece of output, which may be empty. Returns a line if one is due.
  std::optional<std::string> advance(std::string_view output, Seconds elapsed);

  /// The end of the output so far.
  [[nodiscard]] const std::string& tail() const { return tail_; }
  void forget_tail() { tail_.clear(); }

 private:
  std::string test_;
  std::string tail_;
  std::string position_ = "no case has ended";
  Seconds last_shown_{0};
};

/// CTest holds a test's output back until it ends, so this writes past it: to the descriptor that
/// ASSAY_PROGRESS_FD names, or else to the terminal, if there is one.
void show_progress(const std::string& line);

}  // namespace assay::launcher
