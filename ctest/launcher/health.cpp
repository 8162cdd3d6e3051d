#include "ctest/launcher/health.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <random>
#include <utility>

#include "common/card_history.hpp"
#include "common/parse.hpp"
#include "common/text.hpp"
#include "ctest/launcher/child.hpp"
#include "ctest/launcher/lost_cards.hpp"
#include "ctest/launcher/metrics.hpp"
#include "ctest/launcher/scheduler.hpp"
#include "ctest/report/escape.hpp"
#include "ctest/report/ledger.hpp"

namespace assay::launcher {
namespace {

constexpr auto own_options = std::to_array<Setting>(
    {{"time-limit", "SECONDS", "Give up after this many seconds (default 120). A card that hung fails", true},
     {"passive", "", "Only read the driver, the kernel's log and the records. It can run beside jobs"},
     {"prometheus", "FILE.prom", "Also write the verdict and the measurements there, for node_exporter"},
     {"clear", "UUID", "Delete this card's record, as after a repair, and stop; repeatable", true},
     {"version", "", "Print the version, and stop"}});

constexpr const char* help_text = R"(Tells in seconds whether each GPU of this machine is healthy.
usage: assay-health [options]

{}
Settings. Each is also a variable, such as ASSAY_LINK:
{}{}
It also takes the other settings of `assay-validate --help`, such as --baseline. Here the default --seed is new each
time, and the default --timeout is 30s. Without --results it keeps no reports.

The last line is the verdict. Exit status: 0 healthy, 1 a fault, 2 bad option, 3 it could not tell.
)";

/// The results folder of a run that keeps no reports.
class TemporaryFolder {
 public:
  TemporaryFolder() {
    if (mkdtemp(path.data()) == nullptr) throw std::system_error(errno, std::generic_category(), path);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::string path = std::filesystem::temp_directory_path() / "assay-health-XXXXXX";
};

std::string one_line(const std::string& text) {
  return fmt::format("{}", fmt::join(split(report::printable(text), "\r\n"), " "));
}

int status_of(report::RunVerdict::Kind kind) {
  if (kind == report::RunVerdict::Kind::passed) return exit_status::passed;
  return kind == report::RunVerdict::Kind::failed ? exit_status::failed : exit_status::nothing_judged;
}

/// Runs the step, and returns the message of its error, if it has one.
std::optional<std::string> error_of(const std::function<void()>& step) {
  try {
    step();
    return std::nullopt;
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

/// A site gives the passive check the options of its full one. Those that are about running the cards have no
/// meaning here, and a baseline would miss its cases.
void drop_what_needs_cards(Settings& settings, Settings& of_checks) {
  Strings dropped = std::exchange(of_checks, {}).as_options();
  std::erase_if(settings.entries, [&](const Settings::Entry& entry) {
    if (entry.setting.name != "baseline") return false;
    dropped = dropped + Strings{entry.setting.option(), entry.value};
    return true;
  });
  if (!dropped.empty())
    fmt::print("A passive check has no use for {}\n", one_line(fmt::format("{}", fmt::join(dropped, " "))));
}

/// Whatever a caller's environment holds, the verdict covers the whole tier. Returns the checks' options.
Strings hold_to_tier(RunPlanner& planner, const std::string& tier, Strings words) {
  for (const char* name : {"GTEST_FILTER", "GTEST_REPEAT"}) unsetenv(name);
  setenv("OMP_WAIT_POLICY", "passive", 0);  // idle threads would spin on the other cards' cores
  planner.set("tier", tier);
  planner.set_default("seed", std::to_string(std::random_device()()));
  planner.set_default("timeout", "30s");
  Settings of_checks;
  planner.attempt([&] {
    if (planner.settings.all("tier").front() != tier)
      throw UsageError(fmt::format("--tier: it runs only the {} tier", tier));
    if (!words.empty()) of_checks.take_options(planner.program.check_options(), words);
    if (!words.empty()) throw UsageError(words.front() + " is no option or setting (see --help)");
  });
  if (tier == "passive") drop_what_needs_cards(planner.settings, of_checks);
  return of_checks.as_options();
}

/// Plans the tests. A lost card is a fault and an unusable installation is undecided, so neither refuses the
/// run as in the other commands. Returns the cases that say so.
report::DeviceResults plan_checks(RunPlanner& planner) {
  RunPlan& plan = planner.plan;
  const Listing listing = planner.add_tests_on_any_gpus("health");
  const std::size_t required = planner.required_gpus;
  report::DeviceResults of_node{report::no_device};
  if (plan.is_misused) return of_node;
  if (const std::size_t present = std::max(listing.cards, listing.present_cards.value_or(required));
      present < required) {
    add_fault(of_node, "HasAllItsGpus", fmt::format("the node has {} of its {} GPUs", present, required));
  } else if (listing.cards < required && plan.problems.empty()) {
    add_undecided(of_node, "HasAllItsGpus",
                  fmt::format("CUDA offers only {} of the node's {} GPUs", listing.cards, required));
  }
  if (const auto lost = find_lost_slots(listing, required, StateFolder(planner.settings)); !lost.empty())
    add_fault(
        of_node, "KeepsItsGpus",
        fmt::format("the node has lost its GPU at {}; if that is meant, run once with --require-gpus {}",
                    fmt::join(lost, ", "), listing.uuids_by_slot.size()));
  for (int number = 0; const std::string& fault : listing.faults)
    add_fault(of_node, fmt::format("DriverKnowsNoFault/{}", number++), fault);
  if (const auto fault = fault_of_unlisted_slots(listing, required))
    add_fault(of_node, "StartsAllItsGpus", *fault);
  if (!plan.problems.empty() || (listing.gpus == 0 && planner.settings.text("dev").empty())) {
    add_undecided(of_node, "FoundAGpu",
                  plan.problems.empty() ? "this machine has no NVIDIA GPU" : plan.problems.front());
    plan.problems.clear();
    plan.tests.clear();
  }
  return of_node;
}

/// A card that has passed the full check has got over the errors that a passive one found in the kernel's
/// log.
void forgive_logged_xids(const RunPlanner& planner) {
  const StateFolder state(planner.settings);
  for (const report::DeviceResults& device : report::read_all({planner.plan.results})) {
    const std::optional<std::string> uuid =
        device.is_gpu() ? device.properties.text(property::gpu_uuid) : std::nullopt;
    if (uuid)
      state.update(*uuid, [](CardHistory& history) {
        history.kernel_log = {history.kernel_log.boot_id, history.kernel_log.next_line};
      });
  }
}

/// Prints all but the verdict.
HealthOutcome check_node(RunPlanner& planner, const std::string& tier, const Strings& words,
                         const Schedule& schedule, bool wants_devices) {
  const Strings check_options = hold_to_tier(planner, tier, words);
  std::optional<TemporaryFolder> temporary;
  if (planner.settings.text("results").empty()) planner.set("results", temporary.emplace().path);
  planner.outline(check_options);
  planner.plan.needs_every_test = true;
  const std::optional<std::string> not_claimed = error_of([&] { ResultsFolder(planner.plan).claim(); });
  const report::DeviceResults of_node = plan_checks(planner);
  if (not_claimed) {
    // No test can run without a folder, but the list of cards may show a fault already.
    for (const report::CaseResult& result : of_node.cases) {
      if (const auto fault = result.properties.text(property::fault))
        return {exit_status::failed, one_line("FAILED: " + *fault)};
    }
    throw std::runtime_error(*not_claimed);
  }

  const ResultsFolder folder(planner.plan);
  if (const std::optional<report::Summary> refused = folder.begin()) {
    const Strings& problems = planner.plan.problems;
    const std::string cause = one_line(problems.empty() ? refused->verdict.line : problems.front());
    return {exit_status::usage, cause.starts_with("assay: ") ? cause : "assay-health: " + cause};
  }
  folder.store(of_node, {{report::no_device, "cards"}});
  const report::Summary summary = run_tests(folder, schedule);
  fmt::print("{}Tier {}, seed {}.\n{}", summary.details, tier, planner.settings.text("seed"),
             temporary ? "" : summary.footer);
  HealthOutcome outcome{status_of(summary.verdict.kind), one_line(summary.verdict.line)};
  if (tier == "health" && outcome.status == exit_status::passed)
    error_of([&] { forgive_logged_xids(planner); });
  // If they cannot be read, the verdict says why.
  if (wants_devices) error_of([&] { outcome.devices = report::read_all({planner.plan.results}); });
  return outcome;
}

int clear_records(const RunPlanner& planner, const Strings& uuids, const Strings& other_words) {
  try {
    if (!planner.plan.problems.empty()) throw UsageError(planner.plan.problems.front());
    if (!other_words.empty())
      throw UsageError(fmt::format("--clear takes one UUID, and not also {}", other_words.front()));
    for (const std::string& uuid : uuids)
      fmt::print("{}\n", report::printable(StateFolder(planner.settings).clear(uuid)));
    return exit_status::passed;
  } catch (const std::runtime_error& error) {
    fmt::print(stderr, "assay-health: {}\n", one_line(error.what()));
    return exit_status::usage;
  }
}

int check_health(Program program, Strings words) {
  constexpr int longest_limit = 86400;
  if (std::ranges::count(words, "--help") + std::ranges::count(words, "-h") > 0) {
    std::vector<Setting> usual{setting::of_launcher.front()};
    std::ranges::copy_if(setting::of_cases, std::back_inserter(usual), [](const Setting& one) {
      return std::ranges::count(Strings{"dev", "require-gpus", "node", "state"}, one.name) > 0;
    });
    fmt::print(help_text, help_lines(own_options), help_lines(usual),
               help_lines(program.check_options({"--tier=health"})));
    return exit_status::passed;
  }
  RunPlanner planner(std::move(program), words);
  Settings own;
  planner.attempt([&] { own.take_options(own_options, words); });
  if (own.find("version")) {
    fmt::print("assay-health " ASSAY_VERSION "\n");
    return exit_status::passed;
  }
  if (own.find("clear")) return clear_records(planner, own.all("clear"), words);
  catch_interrupts();
  std::optional<MetricsFile> metrics;
  bool is_passive = false;
  planner.attempt([&] {
    is_passive = own.is_on("passive");
    if (const auto name = own.find("prometheus")) metrics.emplace(*name, is_passive);
    planner.program.patience = std::chrono::seconds(
        parse_number("--time-limit", own.find("time-limit").value_or("120"), longest_limit));
    if (planner.program.patience.count() == 0) throw UsageError("--time-limit 0: the least is 1");
  });
  const Schedule schedule{.time_limit = planner.program.patience};
  RunArchive::set_deadline(schedule.start + planner.program.patience);
  // A run that is killed must not leave the last one's pass. An error here comes again at the end.
  if (metrics)
    error_of([&] { metrics->publish({exit_status::nothing_judged, "UNKNOWN: the check has not ended"}); });

  HealthOutcome outcome;
  try {
    outcome = check_node(planner, is_passive ? "passive" : "health", words, schedule, metrics.has_value());
  } catch (const std::exception& error) {
    outcome = {exit_status::nothing_judged, "UNKNOWN: " + one_line(error.what())};
  }
  if (const auto problem = metrics ? error_of([&] { metrics->publish(outcome); }) : std::nullopt) {
    fmt::print("{}\n", one_line(*problem));
    if (outcome.status == exit_status::passed)
      outcome = {exit_status::nothing_judged, "UNKNOWN: the metrics were not stored"};
  }
  std::fflush(stdout);
  fmt::print(outcome.status == exit_status::usage ? stderr : stdout, "{}\n", outcome.line);
  return outcome.status;
}

}  // namespace

int run_health(Strings (*checks)(const std::filesystem::path& self), Strings words) {
  try {
    return check_health(Program(checks(std::filesystem::read_symlink("/proc/self/exe"))), std::move(words));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "UNKNOWN: %s\n", error.what());
    return exit_status::nothing_judged;
  }
}

}  // namespace assay::launcher
