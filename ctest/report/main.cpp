// assay-report: merges, summarises and compares result files.
#include <set>

#include "ctest/report/command_line.hpp"
#include "ctest/report/junit.hpp"
#include "ctest/report/speed.hpp"
#include "ctest/report/summary.hpp"

namespace assay::report {
namespace {

struct Arguments {
  std::vector<std::filesystem::path> inputs;
  std::filesystem::path output;
  std::string subject = "native";
  std::string baseline = "vendor";
  bool every_case = false;
};

int print_summary(const Arguments& arguments) {
  const Summary summary = summarise(read_all(arguments.inputs));
  fmt::print("{}", summary.text);
  return summary.passed ? exit_status::passed : exit_status::failed;
}

void write_merged(const Arguments& arguments) {
  const std::vector<DeviceResults> devices = read_all(arguments.inputs);
  std::set<std::string> names;
  for (const DeviceResults& device : devices) {
    if (!names.insert(device.device).second) {
      throw std::runtime_error(fmt::format(
          "the inputs hold two different devices called {}; merge each host apart", device.device));
    }
  }
  std::filesystem::create_directories(arguments.output);
  for (const DeviceResults& device : devices)
    write_results(device, arguments.output / (device.device + ".xml"));
}

void print_speed(const Arguments& arguments) {
  bool found = false;
  for (const DeviceResults& device : read_all(arguments.inputs)) {
    const std::string table =
        speed_table(device, arguments.subject, arguments.baseline, arguments.every_case);
    if (table.empty()) continue;
    found = true;
    fmt::print("{} over {} on {} ({})\n\n{}\n", arguments.subject, arguments.baseline, device.device,
               device.properties.text("gpu_name").value_or("CPU"), table);
  }
  if (!found)
    throw std::runtime_error(
        fmt::format("no case was timed for both {} and {}", arguments.subject, arguments.baseline));
}

void declare(CLI::App& app, Arguments& arguments, int& status) {
  const auto command = [&](const char* name, const char* description) {
    CLI::App* const sub = app.add_subcommand(name, description);
    sub->add_option("results", arguments.inputs, "Result files, or folders of them")->required();
    return sub;
  };
  command("summary", "Print the verdict; exit 1 unless it is a pass")->callback([&] {
    status = print_summary(arguments);
  });

  CLI::App* const merge =
      command("merge", "Write one JUnit file per device")->callback([&] { write_merged(arguments); });
  merge->add_option("-o,--output", arguments.output, "The folder to write to")->required();

  CLI::App* const speed =
      command("speed", "Compare two implementations of one run")->callback([&] { print_speed(arguments); });
  speed->add_option("--of", arguments.subject, "The implementation to rate")->capture_default_str();
  speed->add_option("--over", arguments.baseline, "The one to compare it with")->capture_default_str();
  speed->add_flag("--cases", arguments.every_case, "A row per case, in place of the means");
}

}  // namespace
}  // namespace assay::report

int main(int argc, char** argv) {
  assay::report::Arguments arguments;
  return assay::report::run_tool("assay-report", "Merges, summarises and compares assay's result files.",
                                 argc, argv,
                                 [&](CLI::App& app, int& status) { declare(app, arguments, status); });
}
