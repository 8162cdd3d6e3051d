#include "ctest/launcher/folder.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "ctest/launcher/parsed_journal.hpp"
#include "ctest/launcher/remeasure.hpp"
#include "ctest/report/escape.hpp"
#include "ctest/report/junit.hpp"
#include "ctest/report/pages.hpp"

namespace assay::launcher {
namespace {

using report::DeviceResults;
using report::no_device;

/// The part, and the case, that holds the causes of a refusal.
constexpr const char* refusal = "Discovery";

/// In a run's place: it names that of the run before, if that one found a fault.
constexpr const char* faulty_before = "faulty-before";

void mark_unfinished(DeviceResults& device) {
  device.properties.add(property::incomplete, "1");
  add_undecided(device, "RanToTheEnd", "the run is incomplete: it was interrupted, or is still going on");
}

}  // namespace

report::Summary not_stored(const std::exception& error, const report::Fleet* known) {
  report::Summary summary =
      report::summarise_review({.fleet = known != nullptr ? *known : report::Fleet(), .results_lost = true});
  summary.details += report::printable(fmt::format("{}\n", error.what()));
  return summary;
}

std::optional<report::Summary> try_to_claim(const RunPlan& plan) {
  try {
    ResultsFolder(plan).claim();
    return std::nullopt;
  } catch (const std::runtime_error& error) {
    return not_stored(error);
  }
}

int print_verdict(const report::Summary& summary, int status_if_failed) {
  fmt::print("\n{}", summary.text());
  return summary.passed() ? exit_status::passed : status_if_failed;
}

int refusal_status(const RunPlan& plan) {
  return plan.is_misused || plan.problems.empty() ? exit_status::usage : exit_status::failed;
}

void ResultsFolder::require_baseline_elsewhere() const {
  const std::filesystem::path& baseline = plan_.baseline.results;
  std::error_code absent;
  if (std::filesystem::equivalent(
          std::filesystem::is_regular_file(baseline, absent) ? baseline.parent_path() : baseline,
          plan_.results, absent))
    throw std::runtime_error(fmt::format(
        "the baseline is in {}, which this run would clear; copy it elsewhere", plan_.results.string()));
}

void ResultsFolder::require_whole() const {
  if (!record_.is_whole())
    throw std::runtime_error(
        fmt::format("some of this run's results could not be written to {}", plan_.results.string()));
}

bool ResultsFolder::was_refused() const { return record_.has_attempt({no_device, refusal}); }

void ResultsFolder::fail_run(const std::string& name, const std::vector<std::string>& causes) const {
  DeviceResults run{no_device};
  for (const std::string& cause : causes)
    add_undecided(run, fmt::format("{}/{}", name, run.cases.size()), cause);
  record_.store_part(run, {{no_device, name}});
}

void ResultsFolder::continue_from(const std::optional<std::filesystem::path>& last) const {
  const RunRecord earlier(last.value_or(""));
  const std::optional<RunPlan> its_plan = last ? earlier.plan() : std::nullopt;
  const bool is_asked = plan_.rerun == Rerun::yes;
  if (!its_plan && is_asked)
    fail_run(refusal, {fmt::format("--rerun-failed: {} holds no run to continue", plan_.results.string())});
  const bool is_of_build = its_plan && its_plan->build == plan_.build;
  bool continues = is_of_build && is_asked;
  std::string cause = "--rerun-failed continues a run that did not pass, and cannot undo that";
  if (plan_.rerun == Rerun::maybe && plan_.problems.empty()) {
    continues = is_of_build && !earlier.passed() && !its_plan->is_misused;
    cause =
        "this run continues one that did not pass, as CTest left out the test `new_run`; for a new run, "
        "select tests only with -L, or use assay-validate";
    if (contents_of(plan_.failure_note) == plan_.build) fail_run("FirstAttempt", {cause});
  } else if (plan_.rerun == Rerun::no && plan_.ctest_process != 0 && plan_.problems.empty()) {
    // CTest lists no failed tests after an interruption, and --rerun-failed then runs `new_run` too.
    continues = is_of_build && earlier.found_a_fault() && !earlier.verdict_text();
    cause = "this run continues one that found a fault and was interrupted; the next is a new run";
  }
  if (!continues) return;

  if (its_plan->selection == plan_.selection) {
    record_.copy_attempts_from(earlier);
    for (const std::filesystem::path& file : files_in(earlier.place() / "logs", ".txt"))
      std::filesystem::copy(file, plan_.results / "logs");
  } else if (is_asked) {
    return fail_run(refusal, {fmt::format("--rerun-failed: the run to continue had {}, and this one has {}",
                                          its_plan->selection, plan_.selection)});
  }
  if (!earlier.passed()) fail_run("FirstAttempt", {cause});
}

void ResultsFolder::claim() const {
  require_baseline_elsewhere();
  try {
    take_over(RunArchive(plan_.results));
  } catch (const std::runtime_error&) {
    if (!record_.exists()) RunArchive::hide_reports(plan_.results);
    throw;
  }
}

void ResultsFolder::take_over(const RunArchive& archive) const {
  if (record_.exists()) return;
  const std::optional<std::filesystem::path> last = archive.set_aside();
  archive.hand_to(plan_.id);
  record_.create();
  try {
    record_.store_plan(plan_);
    record_.store_part({no_device}, {{no_device, "claim"}});
    continue_from(last);
    for (const DeviceResults& device : report::read_all(record_.parts())) {
      draft_unfinished(device.device);
      archive.publish(plan_.id, device.device + ".xml");
    }
    if (last) {
      const RunRecord earlier(*last);
      if (earlier.found_a_fault()) write_text(record_.place() / faulty_before, last->filename().string());
      if (earlier.verdict_text()) earlier.remove_attempts();  // its reports hold them all
    }
  } catch (...) {
    record_.spoil();
    throw;
  }
  archive.drop_old_runs(plan_.baseline.results);
  try {
    publish_unfinished_pages(archive);
  } catch (const std::runtime_error&) {
    return;  // finish() meets the error again, and by then may have a fault to tell of
  }
}

std::optional<report::Summary> ResultsFolder::begin() const {
  claim();
  DeviceResults of_node{no_device};
  if (!plan_.node_fault.empty()) add_fault(of_node, "StartsAllItsGpus", plan_.node_fault);
  record_.store_part(of_node, {{no_device, "begin"}});
  std::vector<std::string> problems = plan_.problems;
  try {
    if (!plan_.baseline.results.empty() && is_within(plan_.results, plan_.baseline.results))
      throw std::runtime_error("it holds this run's own results folder; name one earlier run");
    check_baseline(plan_.baseline);
  } catch (const std::runtime_error& unusable) {
    problems.push_back(fmt::format("ASSAY_BASELINE: {}", unusable.what()));
  }
  if (!problems.empty()) return refuse(problems);
  return was_refused() ? std::optional(finish()) : std::nullopt;
}

report::Summary ResultsFolder::refuse(const std::vector<std::string>& causes) const {
  try {
    claim();
    record_.store_plan(plan_);  // now with its problems
    fail_run(refusal, causes);
  } catch (const std::runtime_error& error) {
    report::Summary summary = not_stored(error);
    summary.details.insert(0, report::printable(fmt::format("{}\n", fmt::join(causes, "\n"))));
    return summary;
  }
  return finish();
}

report::Summary ResultsFolder::refuse_selection() const {
  return refuse(
      {"CTest's options select no test, or they left out the test `begin`, which checks the settings; "
       "`ctest -N` lists the tests, and `ctest --print-labels` their labels"});
}

std::filesystem::path ResultsFolder::log(const TestName& test) const {
  return plan_.results / "logs" / (test.stem() + ".txt");
}

std::ofstream ResultsFolder::open_log(const TestName& test) const {
  const RunArchive archive(plan_.results);
  if (archive.owner() != plan_.id)
    throw std::runtime_error(fmt::format("another run has taken {}", plan_.results.string()));
  require_whole();
  if (was_refused()) throw std::runtime_error("the run was refused");
  archive.keep_while_alive(plan_.id);
  record_.withdraw_verdict();
  return {destination_of(log(test)), std::ios::app};
}

void ResultsFolder::draft_unfinished(const std::string& device) const {
  DeviceResults mark{device};
  mark_unfinished(mark);
  mark.properties.add(property::run_id, plan_.id);
  report::join_results(record_.parts(device), std::move(mark),
                       RunArchive::draft(record_.place(), device + ".xml"));
}

void ResultsFolder::store(const DeviceResults& results, const Attempt& attempt) const {
  for (DeviceResults& part : report::split_by_device(results)) {
    const std::string device = part.device;
    record_.store_part(std::move(part), attempt);
    // The tests that share a card also share its draft. After an interruption they outlive `card_locks`.
    std::optional<FileLock> turn;
    if (plan_.is_shared(device)) turn.emplace(record_.place() / (device + ".lock"), [] { return true; });
    draft_unfinished(device);
    RunArchive(plan_.results).publish(plan_.id, device + ".xml");
  }
}

void ResultsFolder::store_start(const DeviceResults& results, const Attempt& attempt) const {
  if (record_.parts(attempt.test.device).empty()) return store(results, attempt);
  record_.store_part(results, attempt);
}

report::Summary ResultsFolder::publish_unfinished_pages(const RunArchive& archive) const {
  std::vector<DeviceResults> devices = report::read_all(record_.parts());
  mark_unfinished(devices.back());
  const report::Review review{report::Fleet(devices)};
  report::write_pages(review, record_.place());
  for (const char* page : {"report.html", "summary.md"}) archive.publish(plan_.id, page);
  return report::summarise_review(review);
}

report::Summary ResultsFolder::leave_unfinished() const {
  const RunArchive archive(plan_.results);
  require_whole();
  return publish_unfinished_pages(archive);
}

void ResultsFolder::salvage(const Attempt& attempt, const std::string& cause, bool is_fault) const {
  const std::filesystem::path file = record_.journal(attempt);
  if (const auto open = parse_journal(file, attempt.test.device).open; open && is_fault)
    fail_open_case(file, *open, cause + ", while this case ran", HuntNotes(file).take_open_trial());
  ParsedJournal parsed = parse_journal(file, attempt.test.device);
  is_fault ? parsed.cut_short(attempt.test.routine, cause)
           : parsed.leave_undecided(attempt.test.routine, cause);
  store(parsed.results, attempt);
  std::filesystem::remove(file);
  HuntNotes(file).remove();
}

/// A journal outlives its test only if the launcher was killed, which is how CTest ends a test that times
/// out.
void ResultsFolder::salvage_all() const {
  for (const Attempt& attempt : record_.open_attempts())
    salvage(attempt, "the test was interrupted, as by CTest's timeout");
}

void ResultsFolder::hold_to_plan(std::vector<DeviceResults>& devices) const {
  std::vector<std::string> tested;
  for (const DeviceResults& device : devices) {
    if (device.device != no_device) tested.push_back(device.device);
  }
  std::vector<std::string> left_out;
  std::set<std::string> untested;
  for (const PlannedTest& planned : plan_.tests) {
    const TestName& test = planned.name;
    if (record_.has_attempt(test)) continue;
    left_out.push_back(test.device == no_device ? test.routine : test.device + "." + test.routine);
    if (test.device != no_device && std::ranges::count(tested, test.device) == 0)
      untested.insert(test.device);
  }
  std::vector<std::string> narrowed = plan_.narrowed;
  if (!left_out.empty() && plan_.needs_every_test) {
    devices.back().properties.add(property::incomplete, "1");
    add_undecided(devices.back(), "RanEveryTest",
                  fmt::format("these tests left no results: {}", fmt::join(left_out, ", ")));
  } else if (!left_out.empty()) {
    narrowed.push_back(fmt::format("CTest ran {} of {} tests{}{}", plan_.tests.size() - left_out.size(),
                                   plan_.tests.size(), untested.empty() ? "" : ", and none on ",
                                   fmt::join(untested, ", ")));
  }
  const std::size_t gpus_left_out = plan_.gpus_left_out + untested.size() - untested.count("cpu");
  for (DeviceResults& device : devices) {
    if (gpus_left_out > 0) device.properties.add(property::gpus_left_out, std::to_string(gpus_left_out));
    device.properties.add(property::run_id, plan_.id);
    device.properties.add(property::run_devices, fmt::format("{}", fmt::join(tested, " ")));
    if (!narrowed.empty())
      device.properties.add(property::narrowed, fmt::format("{}", fmt::join(narrowed, "; ")));
  }
}

std::string ResultsFolder::footer(const RunArchive& archive) const {
  std::string text;
  if (!plan_.ignored.empty())
    text += fmt::format("Ignored, because assay has no such setting: {}\n", fmt::join(plan_.ignored, ", "));
  if (std::string last; std::ifstream(record_.place() / faulty_before) >> last)
    text += fmt::format("The run before this one may have found a fault. Its reports: {}\n",
                        RunArchive::place_of(plan_.results, last).string());
  return report::printable(
      text +
      fmt::format("Reports: {}\n", (archive.owner() == plan_.id ? plan_.results : record_.place()).string()));
}

// All reports are written before any is shown, and showing one needs no room. So they agree on a full disk.
report::Summary ResultsFolder::write_reports(std::optional<report::Fleet>& known) const {
  require_baseline_elsewhere();
  require_whole();
  salvage_all();
  const RunArchive archive(plan_.results);
  record_.withdraw_verdict();
  std::vector<DeviceResults> devices = results_of(record_);
  if (archive.owner() != plan_.id)
    add_undecided(devices.back(), "OwnsItsFolder",
                  fmt::format("another run has taken {}; give each its own folder", plan_.results.string()));
  std::optional<report::Comparison> comparison;
  if (!was_refused()) {
    hold_to_plan(devices);
    apply_gates(devices);
    hold_to_versions(devices, plan_.required_versions);
    comparison = hold_to_baseline(devices, plan_.baseline);
  }
  const report::Review review{known.emplace(devices), {}, comparison};
  report::Summary summary = report::summarise_review(review);
  summary.footer = footer(archive);
  if (summary.verdict.kind == report::RunVerdict::Kind::failed) record_.note_fault();

  const bool run_failed = devices.back().count(report::Status::failed) > 0;
  if (devices.back().cases.empty()) devices.pop_back();
  for (DeviceResults& device : devices) {
    if (run_failed) device.properties.add(property::run_failed, "1");
    report::write_results(device, RunArchive::draft(record_.place(), device.device + ".xml"));
  }
  report::write_pages(review, record_.place());
  record_.store_verdict(summary);

  archive.publish(plan_.id, "report.html");
  // run.xml sorts last, so it says that the run is incomplete until every other file is whole.
  for (const DeviceResults& device : devices) archive.publish(plan_.id, device.device + ".xml");
  if (devices.back().device != no_device) std::filesystem::remove(plan_.results / "run.xml");
  archive.publish(plan_.id, "summary.md");
  return summary;
}

report::Summary ResultsFolder::finish() const {
  std::optional<report::Fleet> known;
  try {
    return write_reports(known);
  } catch (const std::runtime_error& error) {
    record_.spoil();
    return not_stored(error, known ? &*known : nullptr);
  }
}

}  // namespace assay::launcher
