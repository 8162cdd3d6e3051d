#pragma once

#include <chrono>
#include <string>

#include "ctest/launcher/parsed_journal.hpp"

namespace assay::launcher {

/// The occasional line that says how far a test is.
class Progress {
 public:
  using Seconds = std::chrono::duration<double>;

  /// The tests that share a card are many, and so each speaks less often.
  Progress(std::string test, bool shares_card) : test_(std::move(test)), interval_(shares_card ? 60 : 10) {}

  [[nodiscard]] bool is_due(Seconds elapsed) const { return elapsed - last_shown_ >= interval_; }
  std::string next_line(const ParsedJournal& journal, Seconds elapsed);

 private:
  std::string test_;
  Seconds interval_;
  Seconds last_shown_{0};
};

/// CTest holds a test's output back until it ends, so this writes past it: to the descriptor that
/// ASSAY_PROGRESS_FD names, or else to the terminal, if there is one.
void show_progress(const std::string& line);

}  // namespace assay::launcher
