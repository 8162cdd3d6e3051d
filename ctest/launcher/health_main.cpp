// assay-health: says in one line whether the cards of this machine are healthy.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <CLI/CLI.hpp>

#include <cstdlib>
#include <random>

#include "common/exit_status.hpp"
#include "common/text.hpp"
#include "ctest/launcher/health.hpp"
#include "ctest/report/escape.hpp"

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

int run_program(int argc, char** argv) {
  Arguments arguments;
  CLI::App app("Tells in seconds whether each GPU of this machine is healthy.", "assay-health");
  declare(app, arguments);
  try {
    app.parse(argc, argv);
    for (const char* name : {"GTEST_FILTER", "GTEST_REPEAT"})
      unsetenv(name);  // the verdict covers the whole tier
    setenv("OMP_WAIT_POLICY", "passive",
           0);  // idle threads would spin on the cores of the other cards' processes
    const report::Summary summary = check_health(run_of(arguments));
    fmt::print("{}Tier health, seed {}.\n{}{}\n", summary.details, arguments.seed, summary.footer,
               one_line(summary.verdict.line));
    return status_of(summary.verdict.outcome);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    refuse_health(results_folder(), error.what());
    fmt::print(stderr, "assay-health: {} (see --help)\n", one_line(error.what()));
    return exit_status::usage;
  } catch (const UsageError& error) {
    fmt::print(stderr, "{}\n", one_line(error.what()));
    return exit_status::usage;
  } catch (const std::exception& error) {
    fmt::print("UNKNOWN: {}\n", one_line(error.what()));
    return exit_status::nothing_judged;
  }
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
