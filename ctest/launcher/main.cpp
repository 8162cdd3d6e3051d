// assay-launch: what CTest runs. It is no interface for people; the scripts in ctest/ and ci/ and the
// Python package are its only callers.
#include <span>

#include "ctest/launcher/announce.hpp"
#include "ctest/launcher/child.hpp"
#include "ctest/launcher/device_test.hpp"
#include "ctest/launcher/discovery.hpp"
#include "ctest/launcher/lone_suite.hpp"
#include "ctest/launcher/validate.hpp"
#include "ctest/report/command_line.hpp"

namespace assay::launcher {
namespace {

struct Arguments {
  Suite suite;
  std::string plan;
  TestName test;
  bool probe = false;
  LoneSuite lone;
  std::vector<std::string> words;  ///< all after the first "--", which CLI11 would interpret
};

int print_status(const report::Summary& summary) {
  fmt::print("\n{}", summary.text());
  return report::status_of(summary.passed());
}

int begin_run(const ResultsFolder& folder) {
  const std::optional<report::Summary> refusal = folder.begin();
  return refusal ? print_status(*refusal) : exit_status::passed;
}

int refuse_without_begin(const ResultsFolder& folder) {
  return print_status(
      folder.refuse({"CTest's options left out the test `begin`, which checks the settings"}));
}

int run_test(const ResultsFolder& folder, const Arguments& arguments) {
  if (!folder.has_begun()) return refuse_without_begin(folder);
  const int status = run_device_test(folder, arguments.test, arguments.words);
  return arguments.probe ? report::status_of(status == skipped_status) : status;
}

int finish_run(const ResultsFolder& folder) {
  catch_interrupts();
  return folder.has_begun() ? print_status(folder.finish()) : refuse_without_begin(folder);
}

int run_without_ctest(LoneSuite suite, const std::vector<std::string>& words) {
  const auto dashes = std::ranges::find(words, "--");
  suite.command.assign(words.begin(), dashes);
  if (dashes != words.end()) suite.options.assign(dashes + 1, words.end());
  return run_lone_suite(suite);
}

void declare(CLI::App& app, Arguments& arguments, int& status) {
  const auto step = [&](const char* name, const char* description, auto perform) {
    CLI::App* const sub = app.add_subcommand(name, description);
    sub->add_option("plan", arguments.plan, "As discovery wrote it")->required();
    return sub->callback([&, perform] { status = perform(ResultsFolder(decode_plan(arguments.plan))); });
  };
  step("begin", "Take the results folder, and check the settings", begin_run);
  CLI::App* const run =
      step("run", "Run one routine or check. After --: assay and its options",
           [&arguments](const ResultsFolder& folder) { return run_test(folder, arguments); });
  run->add_flag("--probe", arguments.probe, "It has no cases, and passes unless it fails");
  run->add_option("device", arguments.test.device)->required();
  run->add_option("routine", arguments.test.routine)->required();
  step("finish", "Judge the whole run", finish_run);

  CLI::App* const discovery = app.add_subcommand("discover", "Print the CMake code that adds the tests");
  discovery->add_option("--suite", arguments.suite.name);
  discovery->add_option("root", arguments.suite.root)->required();
  discovery->add_option("launcher", arguments.suite.launcher)->required();
  discovery->add_option("program", arguments.suite.program)->required();
  discovery->callback([&] { fmt::print("{}", discover(arguments.suite)); });

  CLI::App* const check = app.add_subcommand("check", "Check the settings, and run nothing");
  check->add_option("program", arguments.suite.program)->required();
  check->callback([&] { check_settings(arguments.suite.program); });

  app.add_subcommand("announce", "Print the verdicts, after CTest's last test")->callback([&] {
    status = report::status_of(announce());
  });

  CLI::App* const lone =
      app.add_subcommand("suite", "Run a suite without CTest. After --: its command, --, and its options");
  lone->add_flag("--quiet", arguments.lone.quiet, "Print only the verdict");
  lone->add_option("results", arguments.lone.results)->required();
  lone->callback([&] { status = run_without_ctest(arguments.lone, arguments.words); });

  CLI::App* const validation =
      app.add_subcommand("validate", "Run a tier. After --: assay-validate's arguments");
  validation->add_option("tree", arguments.suite.root)->required();
  validation->add_option("programs", arguments.suite.program)->required();
  validation->callback(
      [&] { status = validate(arguments.suite.root, arguments.suite.program, arguments.words); });
}

}  // namespace
}  // namespace assay::launcher

int main(int argc, char** argv) {
  assay::launcher::Arguments arguments;
  const std::span all(argv, static_cast<std::size_t>(argc));
  const auto dashes = std::ranges::find(all, std::string_view("--"));
  if (dashes != all.end()) arguments.words.assign(dashes + 1, all.end());
  return assay::report::run_tool("assay-launch", "Runs assay's CTest tests.",
                                 static_cast<int>(dashes - all.begin()), argv,
                                 [&](CLI::App& app, int& status) { declare(app, arguments, status); });
}
