#include "ctest/report/summary.hpp"

#include <fmt/format.h>

#include <map>

#include "common/text.hpp"

namespace assay::report {
namespace {

constexpr int most_failures_shown = 5;

std::string indented(const std::string& text) { return "      " + replace_all(text, "\n", "\n      "); }

std::string describe(const DeviceResults& device) {
  const Properties& properties = device.properties;
  std::string text = device.device;
  if (const auto name = properties.text(device.is_gpu() ? "gpu_name" : "cpu_name")) {
    const auto uuid = properties.text("gpu_uuid");
    text += fmt::format(" ({}{})", *name, uuid ? ", " + *uuid : "");
  }
  text += fmt::format(": {} passed, {} failed, {} skipped\n", device.count(Status::passed),
                      device.count(Status::failed), device.count(Status::skipped));
  if (const auto warning = properties.text("warning")) text += fmt::format("  warning: {}\n", *warning);

  std::map<std::string, int> notes;
  int failures = 0;
  for (const CaseResult& result : device.cases) {
    if (result.status == Status::skipped)
      ++notes["skipped: " + result.properties.text("skip_reason").value_or(result.message)];
    if (const auto warning = result.properties.text("warning"))
      text += fmt::format("  warning: {}\n", *warning);
    if (const auto issue = result.properties.text("known_issue_passes"))
      ++notes["passed despite a known issue in " + *issue];
    if (result.status == Status::failed && ++failures <= most_failures_shown) {
      text += fmt::format("  FAILED {}.{}\n{}\n", result.suite, result.name, indented(result.message));
    }
  }
  if (failures > most_failures_shown)
    text += fmt::format("  and {} more failures\n", failures - most_failures_shown);
  for (const auto& [note, count] : notes) text += fmt::format("  {} {}\n", count, note);
  return text;
}

}  // namespace

std::optional<std::string> unjudged(const DeviceResults& device) {
  if (!device.is_gpu() || device.cases.empty() || device.count(Status::skipped) < std::ssize(device.cases))
    return std::nullopt;
  return fmt::format("nothing was judged on {}: every case was skipped", device.device);
}

Summary summarise(const std::vector<DeviceResults>& devices) {
  Summary summary;
  std::int64_t passed = 0;
  std::int64_t failed = 0;
  int gpus_judged = 0;
  bool incomplete = false;
  bool all_judged = true;
  for (const DeviceResults& device : devices) {
    if (device.device == no_device && device.cases.empty()) continue;
    summary.text += describe(device);
    incomplete = incomplete || device.properties.text("incomplete");
    all_judged = all_judged && !unjudged(device);
    passed += device.count(Status::passed);
    failed += device.count(Status::failed);
    if (device.is_gpu() && device.count(Status::passed) > 0) ++gpus_judged;
  }
  summary.passed = passed > 0 && failed == 0 && all_judged && !incomplete;
  if (incomplete) {
    summary.text += "Verdict: FAILED, and the run is incomplete.\n";
  } else if (failed > 0) {
    summary.text += fmt::format("Verdict: FAILED, with {} failure{}.\n", failed, failed == 1 ? "" : "s");
  } else if (passed == 0) {
    summary.text += "Verdict: FAILED, because nothing was judged.\n";
  } else if (!all_judged) {
    summary.text += "Verdict: FAILED, because a device skipped all of its cases.\n";
  } else if (gpus_judged == 0) {
    summary.text += "Verdict: PASSED on the CPU alone; no GPU was validated.\n";
  } else {
    summary.text += fmt::format("Verdict: PASSED on {} GPU{}.\n", gpus_judged, gpus_judged == 1 ? "" : "s");
  }
  return summary;
}

}  // namespace assay::report
