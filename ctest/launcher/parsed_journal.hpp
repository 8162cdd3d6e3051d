// What a journal says of a test, which may have taken several processes.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "common/hunt_notes.hpp"
#include "common/journal.hpp"
#include "ctest/report/results.hpp"

namespace assay::launcher {

struct ParsedJournal {
  report::DeviceResults results;
  std::int64_t planned = 0;                  ///< cases in all
  std::optional<journal::CaseStart> open{};  ///< a case that began and did not end
  std::optional<journal::Quit> quit{};       ///< the last process's last record, if it is one
  bool finished = false;
  bool is_waiting = false;  ///< for its turn on the card
  std::size_t ended = 0;    ///< the first cases of `results`; early failures follow them

  /// Adds a failure of the test rather than of a case.
  void fail(std::string test, std::string message);

  /// The same, for a test that leaves cases without a result.
  void cut_short(const std::string& test, const std::string& cause);

  /// The same, for a cause that says nothing about the device.
  void leave_undecided(const std::string& test, const std::string& cause);
};

/// `device` stands until the journal names one.
ParsedJournal parse_journal(const std::filesystem::path& journal, const std::string& device);

/// Records what ended the process in the open case. The next process leaves that case out, or in a hunt only
/// the trial.
void fail_open_case(const std::filesystem::path& journal, const journal::CaseStart& open,
                    const std::string& cause, const std::optional<OpenTrial>& trial);

}  // namespace assay::launcher
