// assay-launch: what CTest runs. It is no interface for people; discover.cmake and assay-validate are its
// only callers.
#include <fstream>
#include <iostream>

#include "ctest/launcher/child.hpp"
#include "ctest/launcher/device_test.hpp"
#include "ctest/report/command_line.hpp"
#include "ctest/report/files.hpp"

namespace assay::launcher {
namespace {

struct Arguments {
  std::string results;
  std::string run;
  std::filesystem::path verdict;
  TestName test;
  bool probe = false;
  std::vector<std::string> words;
};

report::Summary print_verdict(const ResultsFolder& folder) {
  catch_interrupts();
  report::Summary summary = folder.finish();
  std::cout << '\n' << summary.text << std::flush;
  return summary;
}

int status_of(const report::Summary& summary) {
  return summary.passed ? exit_status::passed : exit_status::failed;
}

void declare(CLI::App& app, Arguments& arguments, int& status) {
  const auto folder = [&arguments] { return ResultsFolder(arguments.results, arguments.run); };
  const auto command = [&](const char* name, const char* description) {
    CLI::App* const sub = app.add_subcommand(name, description);
    sub->add_option("results", arguments.results, "The results folder")->required();
    sub->add_option("--run", arguments.run, "The name of this run");
    return sub;
  };

  CLI::App* const begin = command("begin", "Clear the results of the last run");
  begin->add_option("problems", arguments.words, "What went wrong in discovery");
  begin->callback([&, folder] { folder().begin(arguments.words); });

  CLI::App* const run = command("run", "Run one routine on one device");
  run->add_flag("--probe", arguments.probe, "It has no cases, and passes unless it fails");
  run->add_option("device", arguments.test.device)->required();
  run->add_option("routine", arguments.test.routine)->required();
  run->add_option("command", arguments.words, "After --: assay and its options")->required();
  run->callback([&, folder] {
    status = run_device_test(folder(), arguments.test, arguments.words);
    if (arguments.probe && status == skipped_status) status = exit_status::passed;
  });

  CLI::App* const attached = command("attached", "A whole run of the burn-in, on this terminal");
  attached->add_option("command", arguments.words, "After --: assay and its options")->required();
  attached->callback([&, folder] {
    folder().begin({});
    run_device_test(folder(), {report::no_device, "stress"}, arguments.words, true);
    status = status_of(print_verdict(folder()));
  });

  // CTest hides the output of a test that passes, so the verdict waits in a file until CTest has ended.
  CLI::App* const finish = command("finish", "Judge the whole run");
  finish->add_option("verdict", arguments.verdict, "The file to leave the verdict in")->required();
  finish->callback([&, folder] {
    const report::Summary summary = print_verdict(folder());
    report::write_text(arguments.verdict, "\n" + summary.text);
    status = status_of(summary);
  });

  CLI::App* const announce = app.add_subcommand("announce", "Print the verdict that `finish` left, once");
  announce->add_option("verdict", arguments.verdict)->required();
  announce->callback([&] {
    if (const std::ifstream file(arguments.verdict); file) std::cout << file.rdbuf();
    std::filesystem::remove(arguments.verdict);
  });
}

}  // namespace
}  // namespace assay::launcher

int main(int argc, char** argv) {
  assay::launcher::Arguments arguments;
  return assay::report::run_tool("assay-launch", "Runs assay's CTest tests.", argc, argv,
                                 [&](CLI::App& app, int& status) { declare(app, arguments, status); });
}
