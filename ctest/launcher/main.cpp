// assay-launch: what CTest runs. It is no interface for people; the scripts in ctest/ and the Python package
// are its only callers.
//
//   discover SUITE ROOT LAUNCHER PROGRAM         prints the CMake code that adds the tests
//   new-run|begin|finish PLAN                    CTest's tests `new_run`, `begin` and `verdict`
//   run|probe PLAN DEVICE ROUTINE COMMAND...     one routine or check; a probe has no cases
//   announce                                     prints the verdicts, after CTest's last test
//   validate TREE PROGRAMS ARGUMENTS...          assay-validate
//   suite|quiet-suite COMMAND... -- OPTIONS...   runs a suite without CTest
#include <fmt/format.h>

#include "ctest/launcher/announce.hpp"
#include "ctest/launcher/child.hpp"
#include "ctest/launcher/device_test.hpp"
#include "ctest/launcher/discovery.hpp"
#include "ctest/launcher/scheduler.hpp"
#include "ctest/launcher/validate.hpp"

namespace assay::launcher {
namespace {

Strings words_from(const Strings& words, std::size_t first) {
  return {words.begin() + static_cast<std::ptrdiff_t>(std::min(first, words.size())), words.end()};
}

int begin_run(const ResultsFolder& folder) {
  try {
    const std::optional<report::Summary> refusal = folder.begin();
    return refusal ? print_verdict(*refusal) : exit_status::passed;
  } catch (const std::runtime_error& error) {
    note_unclaimed(folder.plan(), error);
    throw;
  }
}

int finish_run(const ResultsFolder& folder) {
  const RunPlan& plan = folder.plan();
  // If the baseline's tests may have run side by side, their idle OpenMP threads slept. Threads that spin
  // after a judge slow a launch that needs the host's cores: cuSOLVER's SVD took up to 1.8 times as long on
  // an H100.
  if (plan.devices.size() > 1 || (!plan.gpus().empty() && plan.tier != "perf"))
    setenv("OMP_WAIT_POLICY", "passive", 0);
  remeasure_suspects(folder, {});
  const int status = print_verdict(folder.finish());
  std::error_code read_only;
  if (status == exit_status::passed) {
    std::filesystem::remove(plan.failure_note, read_only);
  } else if (plan.problems.empty()) {
    try {
      write_text(plan.failure_note, plan.build);
    } catch (const std::runtime_error&) {
      return status;  // CTest cannot write its list of failed tests there either
    }
  }
  return status;
}

int run_ctest_step(const std::string& step, const ResultsFolder& folder, const Strings& arguments) {
  if (step == "new-run") {
    static_cast<void>(try_to_claim(folder.plan()));  // it must never fail, and `begin` meets any error again
    return exit_status::passed;
  }
  if (step == "begin") return begin_run(folder);
  catch_interrupts();
  if (!folder.has_begun()) return print_verdict(folder.refuse_selection());
  if (step == "finish") return finish_run(folder);
  const int status = run_device_test(folder, {arguments.at(0), arguments.at(1)}, words_from(arguments, 2));
  if (step == "run") return status;
  return status == skipped_status ? exit_status::passed : exit_status::failed;
}

int run_suite(const Strings& words, Schedule::Output output) {
  const auto dashes = std::ranges::find(words, "--");
  Strings options = words_from({dashes, words.end()}, 1);
  RunPlanner planner(Program(Strings(words.begin(), dashes)), options);
  planner.outline(options);
  return run_without_ctest(planner, {output});
}

int run_command(const std::string& command, const Strings& words) {
  if (command == "validate") return validate(words.at(0), words.at(1), words_from(words, 2));
  if (command == "suite") return run_suite(words, Schedule::Output::echoed);
  if (command == "quiet-suite") return run_suite(words, Schedule::Output::logged);
  if (command == "announce") return announce_all() ? exit_status::passed : exit_status::failed;
  if (std::ranges::count(Strings{"new-run", "begin", "finish", "run", "probe"}, command) > 0)
    return run_ctest_step(command, ResultsFolder(decode_plan(words.at(0))), words_from(words, 1));
  if (command != "discover")
    throw UsageError("this program is only for assay's own scripts; run assay-validate");
  fmt::print("{}", discover({words.at(0), words.at(1), words.at(2), words.at(3)}));
  return exit_status::passed;
}

}  // namespace
}  // namespace assay::launcher

int main(int argc, char** argv) {
  try {
    return assay::launcher::run_command(argc > 1 ? argv[1] : "", {argv + std::min(argc, 2), argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "assay-launch: %s\n", error.what());
    return assay::exit_status::failed;
  }
}
