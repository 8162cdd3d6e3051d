// The results folder of a run, and the steps that fill it.
#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "common/exit_status.hpp"
#include "ctest/launcher/archive.hpp"
#include "ctest/launcher/record.hpp"

namespace assay::launcher {

/// The verdict on a run whose results could not be written.
report::Summary not_stored(const std::exception& error, const report::Fleet* known = nullptr);

/// Claims the plan's folder, so that the last run's reports are gone whatever happens next. Returns a verdict
/// only if it cannot.
std::optional<report::Summary> try_to_claim(const RunPlan& plan);

/// Returns the exit status.
int print_verdict(const report::Summary& summary, int status_if_failed = exit_status::failed);

/// The exit status of a refused run: a bad setting, or else something wrong with the machine.
int refusal_status(const RunPlan& plan);

/// From begin() to the end of finish(), each result file holds a failure that says that the run is
/// incomplete. So however a run is killed, it leaves nothing that could be taken for a pass.
class ResultsFolder {
 public:
  explicit ResultsFolder(RunPlan plan)
      : plan_(std::move(plan)), record_(RunArchive::place_of(plan_.results, plan_.id)) {}

  [[nodiscard]] const RunPlan& plan() const { return plan_; }
  [[nodiscard]] const RunRecord& record() const { return record_; }

  /// Takes the folder over, and sets the last run's files aside. Calling it again does no harm.
  void claim() const;

  /// Claims the folder, and makes the last checks before any work. If the run is refused, it has ended, and
  /// this returns its verdict.
  [[nodiscard]] std::optional<report::Summary> begin() const;

  [[nodiscard]] bool has_begun() const { return record_.has_attempt({report::no_device, "begin"}); }
  [[nodiscard]] bool was_refused() const;

  /// Adds failures of the run itself, as the cases `Assay.<name>/0` and so on.
  void fail_run(const std::string& name, const std::vector<std::string>& causes) const;

  /// Ends a run that cannot start, with the causes as its failures.
  [[nodiscard]] report::Summary refuse(const std::vector<std::string>& causes) const;

  /// Ends a run in which CTest did not start the test `begin`.
  [[nodiscard]] report::Summary refuse_selection() const;

  /// Opens a test's log, to add to it. Throws unless this run owns the folder and has lost no results.
  [[nodiscard]] std::ofstream open_log(const TestName& test) const;
  [[nodiscard]] std::filesystem::path log(const TestName& test) const;

  /// Stores one attempt's results, and brings the merged files of its devices up to date.
  void store(const report::DeviceResults& results, const Attempt& attempt) const;

  /// The same, for a test that has no cases yet. A device's file that exists already says that it is
  /// incomplete.
  void store_start(const report::DeviceResults& results, const Attempt& attempt) const;

  /// Stores what an attempt's journal holds, after its launcher was killed, and fails it for that cause:
  /// as a fault of its device, or else as undecided.
  void salvage(const Attempt& attempt, const std::string& cause, bool is_fault = true) const;

  /// Writes report.html and summary.md for a run that may not reach finish(), and returns its verdict so far.
  report::Summary leave_unfinished() const;

  /// Judges the whole run, and writes its last reports. If it cannot, that is the verdict.
  [[nodiscard]] report::Summary finish() const;

 private:
  void require_baseline_elsewhere() const;
  void require_whole() const;
  void take_over(const RunArchive& archive) const;
  void continue_from(const std::optional<std::filesystem::path>& last) const;
  void draft_unfinished(const std::string& device) const;
  report::Summary publish_unfinished_pages(const RunArchive& archive) const;
  void salvage_all() const;
  void hold_to_plan(std::vector<report::DeviceResults>& devices) const;
  [[nodiscard]] std::string footer(const RunArchive& archive) const;
  /// `known` keeps what the run found, in case a report cannot be written.
  [[nodiscard]] report::Summary write_reports(std::optional<report::Fleet>& known) const;

  RunPlan plan_;
  RunRecord record_;
};

}  // namespace assay::launcher
