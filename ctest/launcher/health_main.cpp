// assay-health: says in one line whether the cards of this machine are healthy.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <CLI/CLI.hpp>

#include <csignal>
#include <cstdlib>
#include <random>

#include "common/exit_status.hpp"
#include "common/text.hpp"
#include "ctest/launcher/health.hpp"
#include "ctest/launcher/metrics.hpp"
#include "ctest/report/escape.hpp"
#include "ctest/report/ledger.hpp"

namespace assay::launcher {
namespace {

constexpr const char* footer = R"(With ASSAY_RESULTS set to a folder, it writes the usual reports there.

The last line is the verdict. Exit status: 0 healthy, 1 a fault, 2 bad option, 3 it could not tell.)";

struct Arguments {
  HealthRun run;
  std::string seed = std::to_string(std::random_device()());
  std::string timeout = "30s";
  bool shared = false;
  std::string link;
  std::string node;
  std::vector<std::string> faults;
  std::vector<std::string> floor_files;
};

void declare(CLI::App& app, Arguments& arguments) {
  constexpr int most_gpus = 1024;
  constexpr int longest_limit = 86400;
  app.add_option("--dev", arguments.run.devices,
                 "Indices or UUIDs of the cards, with commas between (default: all)")
      ->envname("ASSAY_DEV");
  app.add_option("--require-gpus", arguments.run.required_gpus, "Fail if there are fewer cards")
      ->envname("ASSAY_REQUIRE_GPUS")
      ->check(CLI::Range(0, most_gpus));
  app.add_flag("--shared", arguments.shared, "Only warn if another process is using a card")
      ->envname("ASSAY_SHARED");
  app.add_option("--link", arguments.link,
                 "The PCIe link that this host gives each card, such as 4x8 (default: the card's best)")
      ->envname("ASSAY_LINK")
      ->type_name("GENxWIDTH");
  app.add_option("--floors", arguments.floor_files,
                 "Adds to the table of the rates that each model reaches; repeatable")
      ->envname("ASSAY_FLOORS")
      ->allow_extra_args(false)
      ->type_name("FILE");
  app.add_option("--seed", arguments.seed, "Replays a run (default: a new one each time)")
      ->envname("ASSAY_SEED")
      ->type_name("N");
  app.add_option("--fault", arguments.faults,
                 "Flip this bit once in the silicon scan, which must then fail, such as bf16:77:3")
      ->envname("ASSAY_FAULT")
      ->allow_extra_args(false)
      ->type_name("UNIT:SM:BIT");
  app.add_option("--timeout", arguments.timeout, "A case that takes longer has hung (default 30s)")
      ->envname("ASSAY_TIMEOUT")
      ->type_name("TIME");
  app.add_option("--time-limit", arguments.run.time_limit,
                 "A card that has not finished after this many seconds fails (default 120)")
      ->check(CLI::Range(1, longest_limit))
      ->type_name("SECONDS");
  app.add_option("--node", arguments.node, "The node's name in the results (default: its host name)")
      ->envname("ASSAY_NODE")
      ->type_name("NAME");
  app.add_option("--prometheus", "Also write the verdict and the measurements there, for node_exporter")
      ->type_name("FILE.prom");
  app.set_version_flag("--version", "assay-health " ASSAY_VERSION);
  app.footer(footer);
}

std::filesystem::path results_folder() {
  const char* const results = std::getenv("ASSAY_RESULTS");
  return results != nullptr ? results : "";
}

HealthRun run_of(const Arguments& arguments) {
  HealthRun run = arguments.run;
  run.program = std::filesystem::read_symlink("/proc/self/exe").replace_filename("assay");
  run.results = results_folder();
  run.options = {"--seed", arguments.seed, "--timeout", arguments.timeout};
  if (arguments.shared) run.options.emplace_back("--shared");
  if (!arguments.link.empty()) run.options.insert(run.options.end(), {"--link", arguments.link});
  for (const std::string& fault : arguments.faults) run.options.insert(run.options.end(), {"--fault", fault});
  for (const std::string& file : arguments.floor_files)
    run.options.insert(run.options.end(), {"--floors", file});
  return run;
}

std::string one_line(const std::string& text) {
  return fmt::format("{}", fmt::join(split(report::printable(text), "\r\n"), " "));
}

int status_of(report::Verdict::Outcome outcome) {
  if (outcome == report::Verdict::Outcome::passed) return exit_status::passed;
  return outcome == report::Verdict::Outcome::failed ? exit_status::failed : exit_status::nothing_judged;
}

/// The message of its error, if it has one.
std::optional<std::string> attempt(const std::function<void()>& step) {
  try {
    step();
    return std::nullopt;
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

/// From the words that were read, so that a run with another bad option replaces the last verdict too.
std::optional<MetricsFile> metrics_file_of(const CLI::App& app) {
  const std::vector<std::string>& names = app.get_option("--prometheus")->results();
  return names.empty() ? std::nullopt : std::optional(MetricsFile(names.back()));
}

/// Prints all but the verdict.
HealthOutcome check(const Arguments& arguments, const std::optional<MetricsFile>& metrics) {
  for (const char* name : {"GTEST_FILTER", "GTEST_REPEAT"})
    unsetenv(name);  // the verdict covers the whole tier
  setenv("OMP_WAIT_POLICY", "passive",
         0);  // idle threads would spin on the cores of the other cards' processes
  setenv("ASSAY_NODE", arguments.node.c_str(), 1);

  HealthRun run = run_of(arguments);
  std::vector<report::DeviceResults> devices;
  if (metrics) {
    // A run that is killed must not leave the last one's pass. An error here comes again at the end.
    attempt([&] { metrics->publish({exit_status::nothing_judged, "UNKNOWN: the check has not ended"}); });
    // If they cannot be read, the verdict says why.
    run.read_results = [&](const std::filesystem::path& folder) {
      attempt([&] { devices = report::read_all({folder}); });
    };
  }
  const report::Summary summary = check_health(run);
  fmt::print("{}Tier health, seed {}.\n{}", summary.details, arguments.seed, summary.footer);
  return {status_of(summary.verdict.outcome), one_line(summary.verdict.line), std::move(devices)};
}

int run_program(int argc, char** argv) {
  Arguments arguments;
  CLI::App app("Tells in seconds whether each GPU of this machine is healthy.", "assay-health");
  declare(app, arguments);
  std::signal(SIGXFSZ, SIG_IGN);  // a write past a limit on file size then fails, as on a full disk
  std::optional<MetricsFile> metrics;
  HealthOutcome outcome;
  const auto refuse = [&](const std::string& cause, const char* advice) {
    refuse_health(results_folder(), cause);
    outcome = {exit_status::usage, fmt::format("assay-health: {}{}", one_line(cause), advice)};
  };
  try {
    app.parse(argc, argv);
    if (const auto problem = attempt([&] { metrics = metrics_file_of(app); })) {
      refuse(*problem, "");
    } else {
      outcome = check(arguments, metrics);
    }
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    attempt([&] { metrics = metrics_file_of(app); });
    refuse(error.what(), " (see --help)");
  } catch (const UsageError& error) {
    outcome = {exit_status::usage, one_line(error.what())};
  } catch (const std::exception& error) {
    outcome = {exit_status::nothing_judged, "UNKNOWN: " + one_line(error.what())};
  }
  if (const auto problem = metrics ? attempt([&] { metrics->publish(outcome); }) : std::nullopt) {
    fmt::print("{}\n", one_line(*problem));
    if (outcome.status == exit_status::passed)
      outcome = {exit_status::nothing_judged, "UNKNOWN: the metrics were not stored"};
  }
  std::fflush(stdout);
  fmt::print(outcome.status == exit_status::usage ? stderr : stdout, "{}\n", outcome.line);
  return outcome.status;
}

}  // namespace
}  // namespace assay::launcher

int main(int argc, char** argv) {
  try {
    return assay::launcher::run_program(argc, argv);
  } catch (...) {  // not even the verdict could be printed
    return assay::exit_status::nothing_judged;
  }
}
