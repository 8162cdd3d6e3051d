// assay-launch: what CTest runs. It is no interface for people; discover.cmake is its only caller.
#include "ctest/launcher/device_test.hpp"
#include "ctest/report/command_line.hpp"

namespace assay::launcher {
namespace {

struct Arguments {
  std::string results;
  std::string device;
  std::string routine;
  std::vector<std::string> words;
};

void declare(CLI::App& app, Arguments& arguments, int& status) {
  const auto folder = [&arguments] { return ResultsFolder(arguments.results); };
  const auto command = [&](const char* name, const char* description) {
    CLI::App* const sub = app.add_subcommand(name, description);
    sub->add_option("results", arguments.results, "The results folder")->required();
    return sub;
  };

  CLI::App* const begin = command("begin", "Clear the results of the last run");
  begin->add_option("problems", arguments.words, "What went wrong in discovery");
  begin->callback([&, folder] { folder().begin(arguments.words); });

  CLI::App* const run = command("run", "Run one routine on one device");
  run->add_option("device", arguments.device)->required();
  run->add_option("routine", arguments.routine)->required();
  run->add_option("command", arguments.words, "After --: assay and its options")->required();
  run->callback([&, folder] {
    status = run_device_test(folder(), arguments.device, arguments.routine, arguments.words);
  });

  command("finish", "Judge the whole run")->callback([&, folder] {
    status = folder().finish() ? exit_status::passed : exit_status::failed;
  });
  command("announce", "Print the verdict")->callback([folder] { folder().announce(); });
}

}  // namespace
}  // namespace assay::launcher

int main(int argc, char** argv) {
  assay::launcher::Arguments arguments;
  return assay::report::run_tool("assay-launch", "Runs assay's CTest tests.", argc, argv,
                                 [&](CLI::App& app, int& status) { declare(app, arguments, status); });
}
