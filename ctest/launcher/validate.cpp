#include "ctest/launcher/validate.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "common/exit_status.hpp"
#include "ctest/launcher/child.hpp"
#include "ctest/launcher/ctest_options.hpp"
#include "ctest/launcher/device_test.hpp"
#include "ctest/launcher/discovery.hpp"
#include "ctest/launcher/settings.hpp"
#include "ctest/launcher/validate_line.hpp"
#include "ctest/report/files.hpp"

namespace assay::launcher {
namespace {

void append(std::vector<std::string>& words, const std::vector<std::string>& more) {
  words.insert(words.end(), more.begin(), more.end());
}

int print_verdict(const report::Summary& summary, int status_if_failed) {
  fmt::print("\n{}", summary.text());
  return summary.passed() ? exit_status::passed : status_if_failed;
}

/// Each setting of the tier's checks once, and then the command line's options, which so have the last word.
std::vector<std::string> options_of_tier(const Program& program, const ValidateLine& line) {
  std::vector<std::string> options = common_options();
  for (const ListedTest& test : program.tests(options)) {
    for (std::string& option : options_of(test)) {
      if (std::ranges::count(options, option) == 0) options.push_back(std::move(option));
    }
  }
  append(options, options_of({"", "", {{"dev"}, {"require-gpus"}}}));
  append(options, line.passed_on);
  return options;
}

std::vector<std::string> command_for(const Program& program, const std::vector<std::string>& options) {
  std::vector<std::string> command{program.file().string()};
  append(command, options);
  return command;
}

/// It gets the terminal, which CTest would keep from it.
int burn_in(const Plan& plan, const std::vector<std::string>& command) {
  const ResultsFolder folder(plan);
  if (const std::optional<report::Summary> refusal = folder.begin())
    return print_verdict(*refusal, exit_status::usage);
  run_device_test(folder, {report::no_device, "stress"}, command, true);
  return print_verdict(folder.finish(), exit_status::failed);
}

/// CTest writes its own files where it runs, and an installed tree may be read-only or shared by many nodes.
std::filesystem::path stand_in_for(const std::filesystem::path& tree, const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder);
  setenv("ASSAY_CTEST_TREE", tree.c_str(), 1);
  for (const char* file : {"CTestTestfile.cmake", "CTestCustom.cmake"})
    report::write_text(folder / file, fmt::format("include(\"$ENV{{ASSAY_CTEST_TREE}}/{}\")\n", file));
  return folder;
}

[[noreturn]] void become_ctest(const std::filesystem::path& folder, const ValidateLine& line) {
  // Not --test-dir, in which CTest takes a backslash for a slash. One lock per device limits the tests that
  // run at once, so the job count only has to be large.
  std::filesystem::current_path(folder);
  std::vector<std::string> command{"ctest", "-j", "64", "--no-tests=error"};
  append(command, line.passed_on);
  if (setting("progress-fd").empty())
    setenv("ASSAY_PROGRESS_FD", std::to_string(dup(STDOUT_FILENO)).c_str(), 1);
  replace_process(command);
}

}  // namespace

void check_settings(const std::filesystem::path& program_file) {
  const Program program(program_file);
  const Plan plan = plan_from_settings({}, program);
  if (!plan.problems.empty()) throw UsageError(plan.problems.front());
  check_variable_names(program);
  static_cast<void>(program.tests(options_of_tier(program, {})));
  check_baseline(plan.baseline);
}

int validate(const std::filesystem::path& tree, const std::filesystem::path& programs,
             const std::vector<std::string>& arguments) {
  fix_start_of_paths();
  const Program program(programs / "assay");
  const bool is_installed = tree != programs;
  const ValidateLine line = take_validate_line(arguments, program);
  if (setting("results").empty())
    setenv("ASSAY_RESULTS", is_installed ? "assay-results" : (tree / "results").c_str(), 1);

  Plan plan = plan_from_settings(path_setting("results"), program);
  plan.is_rerun = read_request(line.passed_on).reruns;
  plan.ctest_process = getpid();
  append(plan.problems, line.problems);
  if (is_installed && !line.is_burn_in && plan.results.string().find('\\') != std::string::npos)
    plan.problems.emplace_back(
        "the results folder has a backslash in its path, and CTest cannot run in such a folder");
  std::vector<std::string> options;
  try {
    // Whatever happens from here on, the last run's reports are gone.
    if (!line.lists) ResultsFolder(plan).claim();
  } catch (const std::runtime_error& error) {
    return print_verdict(not_stored(error), exit_status::failed);
  }
  try {
    plan.ignored = check_variable_names(program);
    options = line.is_burn_in ? options_of_tier(program, line) : common_options();
    append(options, line.check_options);
    if (!line.lists && program.tests(options).empty()) throw UsageError("the tier has no test");
    if (line.is_burn_in && !setting("dev").empty())
      note_choice_of_devices(program.devices({}, setting("dev")), program, plan);
  } catch (const std::runtime_error& problem) {
    plan.problems.emplace_back(problem.what());
  }
  if (!plan.problems.empty())
    return print_verdict(ResultsFolder(plan).refuse(plan.problems), exit_status::usage);

  if (line.is_burn_in && line.lists) replace_process(command_for(program, options));
  if (line.is_burn_in) return burn_in(plan, command_for(program, options));
  setenv(claim_variable, encode(plan).c_str(), 1);
  become_ctest(is_installed ? stand_in_for(tree, plan.results / ".ctest") : tree, line);
}

}  // namespace assay::launcher
