#include "ctest/launcher/device_test.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <iostream>

#include "common/card_locks.hpp"
#include "common/exit_status.hpp"
#include "ctest/launcher/child.hpp"
#include "ctest/launcher/parsed_journal.hpp"
#include "ctest/launcher/progress.hpp"
#include "ctest/report/summary.hpp"

namespace assay::launcher {
namespace {

using report::Status;

/// Each hang costs its whole timeout, and a dead card would hang in thousands of cases.
constexpr int most_hangs = 5;

/// Removes the variables by which a CI job's own use of GoogleTest would drop cases or write a report.
void drop_gtest_settings() {
  for (const char* name : {"GTEST_TOTAL_SHARDS", "GTEST_SHARD_INDEX", "GTEST_SHARD_STATUS_FILE",
                           "GTEST_FAIL_FAST", "GTEST_OUTPUT", "GTEST_FLAGFILE", "XML_OUTPUT_FILE",
                           "TESTBRIDGE_TEST_ONLY", "TESTBRIDGE_TEST_RUNNER_FAIL_FAST"})
    unsetenv(name);
}

/// Whether the exit status is the one that the results of this process, from `first` on, call for.
bool agrees(const Ending& ending, const std::vector<report::CaseResult>& cases, std::size_t first) {
  const auto any = [&](Status status) {
    return std::any_of(cases.begin() + static_cast<std::ptrdiff_t>(first), cases.end(),
                       [&](const auto& one) { return one.status == status; });
  };
  if (any(Status::failed)) return ending.status == exit_status::failed;
  return ending.status == (any(Status::passed) ? exit_status::passed : exit_status::nothing_judged);
}

/// The end of a process's output, to be quoted if it dies.
class OutputTail {
 public:
  void add(std::string_view output) {
    constexpr std::size_t most_bytes = 2000;
    text_ += output;
    if (text_.size() <= most_bytes) return;
    const std::size_t line_start = text_.find('\n', text_.size() - most_bytes);
    text_.erase(0, line_start == std::string::npos ? text_.size() - most_bytes : line_start);
  }

  /// Without the lines up to that of the last case that ended, which say nothing about the cause.
  [[nodiscard]] std::string after(const std::vector<report::CaseResult>& ended) const {
    const std::size_t line = ended.empty() ? std::string::npos : text_.rfind(ended.back().full_name() + " ");
    const std::size_t first =
        text_.find_first_not_of('\n', line == std::string::npos ? 0 : text_.find('\n', line));
    return first == std::string::npos ? "" : text_.substr(first, text_.find_last_not_of('\n') + 1 - first);
  }

 private:
  std::string text_;
};

std::string explain(const std::string& program, const Ending& ending, const ParsedJournal& parsed,
                    const OutputTail& tail) {
  if (parsed.quit) return parsed.quit->message;
  const std::string words = tail.after(parsed.results.cases);
  return fmt::format("{} {}{}{}", program, ending.description, words.empty() ? "" : "\nits last output:\n",
                     words);
}

class DeviceTest {
 public:
  DeviceTest(const ResultsFolder& folder, TestName name, std::vector<std::string> command, bool attached,
             std::ofstream log)
      : folder_(&folder),
        name_(std::move(name)),
        command_(std::move(command)),
        attached_(attached),
        attempt_(folder.record().next_attempt(name_)),
        journal_(folder.record().journal(attempt_)),
        log_(std::move(log)),
        progress_(name_.device + "." + name_.routine, folder.plan().is_shared(name_.device)) {
    command_.push_back("--journal=" + journal_.string());
    command_.push_back("--roster=" + roster().string());
  }

  int run() {
    const bool failed_before = folder_->record().failed_before(attempt_);
    folder_->store_start(as_interrupted(read_journal()), attempt_);
    if (attempt_.number > 1) say(fmt::format("\nAttempt {}\n", attempt_.number));
    journal::append(roster(), journal::TestActivity{name_.device, name_.routine, true});
    ParsedJournal parsed = run_processes();
    journal::append(roster(), journal::TestActivity{name_.device, name_.routine, false});
    if (name_.device != report::no_device && parsed.results.device != name_.device)
      parsed.fail(name_.routine, "it ran on " + std::exchange(parsed.results.device, name_.device));
    if (attached_) log_ << report::summarise(report::split_by_device(parsed.results)).text() << std::flush;
    if (!log_) parsed.fail(name_.routine, "cannot write " + folder_->log(name_).string());
    folder_->store(parsed.results, attempt_);
    std::filesystem::remove(journal_);
    HuntNotes(journal_).remove();
    if (interrupted() && !leaves_pages_to_others()) folder_->leave_unfinished();

    if (failed_before) say("An earlier attempt at this test failed, and that stands.\n");
    if (failed_before || parsed.results.count(Status::failed) > 0) return exit_status::failed;
    return parsed.results.count(Status::passed) > 0 ? exit_status::passed : skipped_status;
  }

 private:
  /// By it the processes of a run know how many share the cores.
  [[nodiscard]] std::filesystem::path roster() const { return journal_.parent_path() / "roster"; }
  [[nodiscard]] ParsedJournal read_journal() const { return parse_journal(journal_, name_.device); }

  /// With shared cards an interruption ends dozens of tests. If each wrote the pages of the whole run, the
  /// last ones would give up on the folder's lock. A test removes its journal once its results are stored.
  [[nodiscard]] bool leaves_pages_to_others() const {
    return folder_->plan().is_shared(name_.device) && !folder_->record().open_attempts().empty();
  }

  /// What stays if this process is killed.
  [[nodiscard]] report::DeviceResults as_interrupted(ParsedJournal parsed) const {
    parsed.leave_undecided(name_.routine, "the test was interrupted");
    return std::move(parsed.results);
  }

  void say(std::string_view text) {
    log_ << text << std::flush;
    std::cout << text << std::flush;
  }

  void take_output(std::string_view output) {
    say(output);
    tail_.add(output);
    const Progress::Seconds elapsed = std::chrono::steady_clock::now() - start_;
    constexpr Progress::Seconds between_looks{2};
    if (elapsed - last_look_ < between_looks) return;
    last_look_ = elapsed;
    std::error_code absent;
    const std::uintmax_t bytes = std::filesystem::file_size(journal_, absent);
    const bool is_due = !attached_ && !is_waiting_ && progress_.is_due(elapsed);
    constexpr Progress::Seconds between_stores{10};
    const bool is_stale = !attached_ && !is_waiting_ && elapsed - last_store_ >= between_stores;
    if (std::exchange(journal_bytes_, bytes) == bytes && !is_due && !is_stale) return;

    ParsedJournal parsed = read_journal();
    const std::int64_t failures = parsed.results.count(Status::failed);
    is_waiting_ = parsed.is_waiting;
    if (is_due && !is_waiting_) show_progress(progress_.next_line(parsed, elapsed));
    if (std::exchange(failures_stored_, failures) >= failures && !is_stale) return;
    last_store_ = elapsed;
    folder_->store(as_interrupted(std::move(parsed)), attempt_);
  }

  Ending run_process(bool needs_whole_card) {
    Strings command = command_;
    std::optional<CardLocks> locks;
    if (const RunPlan& plan = folder_->plan(); plan.is_shared(name_.device)) {
      journal::append(journal_, journal::Waiting{});
      const auto arrival = std::chrono::steady_clock::now();
      locks.emplace(plan.card_locks, name_.device, [] { return !interrupted(); });
      start_ += std::chrono::steady_clock::now() - arrival;
      command.push_back("--card-locks=" + locks->descriptors());
      if (needs_whole_card) command.emplace_back("--whole-card");
    }
    if (interrupted()) return {std::nullopt, "was not started"};
    tail_ = {};
    return run_child(command, [&](std::string_view output) { take_output(output); }, attached_);
  }

  ParsedJournal run_processes() {
    using Cause = journal::Quit::Cause;
    std::size_t ended_before = 0;
    bool needs_whole_card = false;
    for (int hangs = 0;;) {
      const Ending ending = run_process(needs_whole_card);
      ParsedJournal parsed = read_journal();
      if (parsed.finished) {
        if (!agrees(ending, parsed.results.cases, ended_before))
          parsed.fail(name_.routine, fmt::format("{} {}, which does not fit its results", command_.front(),
                                                 ending.description));
        else if (parsed.planned > std::ssize(parsed.results.cases))
          parsed.cut_short(name_.routine, fmt::format("only {} of its {} cases ended",
                                                      parsed.results.cases.size(), parsed.planned));
        return parsed;
      }
      if (interrupted()) {
        parsed.leave_undecided(name_.routine, "the test was interrupted");
        return parsed;
      }

      const std::string cause = explain(command_.front(), ending, parsed, tail_);
      const auto quit_for = [&](Cause wanted) { return parsed.quit && parsed.quit->cause == wanted; };
      if (quit_for(Cause::cannot_tell)) {
        parsed.leave_undecided(name_.routine, cause);
        return parsed;
      }
      const std::optional<OpenTrial> trial = HuntNotes(journal_).take_open_trial();
      if (quit_for(Cause::hang) && !(trial && trial->is_shrinking)) ++hangs;
      const bool lacks_room = quit_for(Cause::needs_room) && !std::exchange(needs_whole_card, true);
      // Otherwise a process is replaced only if a case of its own takes the blame for its end.
      const bool blamed = parsed.open || quit_for(Cause::unusable_device);
      if (parsed.open) {
        say(fmt::format("FAILED {}.{}: {}\n", parsed.open->suite, parsed.open->name, cause));
        fail_open_case(journal_, *parsed.open, cause, trial);
        parsed = read_journal();
      }
      if ((!blamed && !lacks_room) || hangs == most_hangs) {
        parsed.cut_short(name_.routine,
                         blamed ? fmt::format("{} cases hung, so the rest were not run", hangs) : cause);
        return parsed;
      }
      ended_before = parsed.ended;
      // So that this process's last record is not taken for the next one's.
      journal::append(journal_, journal::Planned{parsed.planned - static_cast<std::int64_t>(parsed.ended)});
    }
  }

  const ResultsFolder* folder_;
  TestName name_;
  std::vector<std::string> command_;
  bool attached_;
  Attempt attempt_;
  std::filesystem::path journal_;
  std::ofstream log_;
  Progress progress_;
  OutputTail tail_;
  Progress::Seconds last_look_{0};   ///< at the journal
  Progress::Seconds last_store_{0};  ///< of the results so far
  std::uintmax_t journal_bytes_ = 0;
  /// To be alone on the card. The launcher then leaves the cores to the process that is timed.
  bool is_waiting_ = false;
  std::int64_t failures_stored_ = 0;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace

int run_device_test(const ResultsFolder& folder, const TestName& test, std::vector<std::string> command,
                    bool attached) {
  catch_interrupts();
  if (!attached) prctl(PR_SET_PDEATHSIG, SIGTERM);  // CTest, when it is killed, leaves its tests running
  drop_gtest_settings();
  std::ofstream log = folder.open_log(test);
  try {
    return DeviceTest(folder, test, std::move(command), attached, std::move(log)).run();
  } catch (...) {
    folder.record().spoil();
    throw;
  }
}

}  // namespace assay::launcher
