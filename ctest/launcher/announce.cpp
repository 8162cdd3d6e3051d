#include "ctest/launcher/announce.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "ctest/launcher/ctest_options.hpp"
#include "ctest/launcher/discovery.hpp"
#include "ctest/launcher/folder.hpp"

namespace assay::launcher {
namespace {

std::vector<Plan> plans_of(int process) {
  std::vector<Plan> plans;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (text.starts_with(plan_variable)) plans.push_back(decode_plan(text.substr(text.find('=') + 1)));
  }
  std::erase_if(plans, [&](const Plan& plan) { return plan.ctest_process != process; });
  return plans;
}

/// Nothing if CTest ran other tests and none of this suite's, which leaves its results as they were.
std::optional<report::Summary> end_without_verdict(const Plan& plan, const CtestRequest& request) {
  const ResultsFolder folder(plan);
  const std::optional<std::set<std::string>> ran = tests_run_by(plan.ctest_process);
  if (ran && ran->empty() && !request.accepts_no_tests) {
    return folder.refuse(!plan.problems.empty() ? plan.problems
                                                : std::vector<std::string>{
                                                      "CTest's options select no test; `ctest -N` lists the "
                                                      "tests, and `ctest --print-labels` their labels"});
  }
  if (!folder.record().exists() && !(ran && ran->contains(plan.prefix + "begin"))) return std::nullopt;
  try {
    folder.claim();
    report::Summary summary = folder.leave_unfinished();
    summary.footer = fmt::format("CTest did not run the test `{}verdict` to its end.\n", plan.prefix);
    return summary;
  } catch (const std::runtime_error& error) {
    return not_stored(error);
  }
}

}  // namespace

bool announce() {
  const CtestRequest request = request_of(getppid());
  if (request.lists) return true;
  bool all_ended = true;
  for (const Plan& plan : plans_of(getppid())) {
    if (const std::optional<std::string> text = ResultsFolder(plan).record().verdict_text()) {
      fmt::print("\n{}", *text);
    } else if (const std::optional<report::Summary> summary = end_without_verdict(plan, request)) {
      fmt::print("\n{}", summary->text());
      all_ended = false;
    }
  }
  return all_ended;
}

}  // namespace assay::launcher
