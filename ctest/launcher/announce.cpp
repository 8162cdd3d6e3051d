#include "ctest/launcher/announce.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "common/files.hpp"
#include "ctest/launcher/discovery.hpp"
#include "ctest/launcher/folder.hpp"

namespace assay::launcher {
namespace {

std::filesystem::path unclaimed_note(const RunPlan& plan) {
  std::error_code none;
  return std::filesystem::temp_directory_path(none) / ("assay-" + plan.id);
}

report::Summary end_without_verdict(const ResultsFolder& folder) {
  const RunPlan& plan = folder.plan();
  if (!plan.problems.empty()) return folder.refuse(plan.problems);
  if (!folder.has_begun()) return folder.refuse_selection();
  try {
    report::Summary summary = folder.leave_unfinished();
    summary.footer = fmt::format("CTest did not run the test `{}verdict` to its end.\n", plan.prefix);
    return summary;
  } catch (const std::runtime_error& error) {
    return not_stored(error);
  }
}

}  // namespace

bool announce(const RunPlan& plan) {
  const ResultsFolder folder(plan);
  const std::optional<std::string> text = folder.record().verdict_text();
  fmt::print("\n{}", text ? *text : end_without_verdict(folder).text());
  return text.has_value();
}

bool announce_all() {
  bool all_ended = true;
  for (const auto& [variable, value] : assay_variables()) {
    if (!variable.starts_with(plan_variable)) continue;
    const RunPlan plan = decode_plan(value);
    if (plan.ctest_process != getppid()) continue;  // it is that of an outer CTest
    // A problem that hides the tests' names also keeps CTest's options from selecting one that would fail.
    const bool is_hidden = plan.tests.empty() && !plan.problems.empty() && !plan.build.empty();
    if (const std::optional<std::string> note = contents_of(unclaimed_note(plan))) {
      std::filesystem::remove(unclaimed_note(plan));
      fmt::print("\n{}", *note);
      all_ended = false;
    } else if (is_hidden || ResultsFolder(plan).record().exists()) {
      all_ended &= announce(plan);
    }
  }
  return all_ended;
}

void note_unclaimed(const RunPlan& plan, const std::exception& error) {
  if (plan.ctest_process != 0) write_text(unclaimed_note(plan), not_stored(error).text());
}

}  // namespace assay::launcher
