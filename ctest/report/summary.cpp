#include "ctest/report/summary.hpp"

#include <fmt/format.h>

#include <set>
#include <span>

#include "common/text.hpp"
#include "ctest/report/escape.hpp"

namespace assay::report {
namespace {

constexpr std::int64_t most_failures_shown = 5;

std::string describe(const Card& card, bool with_node) {
  std::string text = with_node && !card.node.empty() ? card.node + " " + card.device : card.device;
  if (card.device != no_device && !card.model().empty()) {
    const auto uuid = card.properties.text("gpu_uuid");
    text += fmt::format(" ({}{})", card.model(), uuid ? ", " + *uuid : "");
  }
  text += fmt::format(": {} passed, {} failed, {} skipped\n", card.counts.passed, card.counts.failed,
                      card.counts.skipped);
  if (const auto warning = card.properties.text("warning")) text += fmt::format("  warning: {}\n", *warning);

  const std::int64_t shown = std::min(std::ssize(card.failures), most_failures_shown);
  for (const CaseResult& failure : std::span(card.failures).first(shown))
    text += fmt::format("  FAILED {}\n      {}\n", failure.full_name(),
                        replace_all(failure.message, "\n", "\n      "));
  if (card.counts.failed > shown) text += fmt::format("  and {} more failures\n", card.counts.failed - shown);
  for (const auto& [note, count] : card.notes) text += fmt::format("  {} {}\n", count, note);
  return printable(text);
}

std::string verdict_on(const std::vector<Card>& cards) {
  Counts all;
  int gpus_judged = 0;
  for (const Card& card : cards) {
    if (card.properties.text("incomplete")) return "FAILED, and the run is incomplete.";
    all.passed += card.counts.passed;
    all.failed += card.counts.failed;
    if (card.is_gpu() && card.counts.passed > 0) ++gpus_judged;
  }
  if (all.failed > 0)
    return fmt::format("FAILED, with {} failure{}.", all.failed, all.failed == 1 ? "" : "s");
  if (all.passed == 0) return "FAILED, because nothing was judged.";
  for (const Card& card : cards) {
    if (const auto cause = unjudged(card)) return fmt::format("FAILED, because {}.", *cause);
  }
  if (gpus_judged == 0) return "PASSED on the CPU alone; no GPU was validated.";
  return fmt::format("PASSED on {} GPU{}.", gpus_judged, gpus_judged == 1 ? "" : "s");
}

}  // namespace

std::optional<std::string> unjudged(const Card& card) {
  const auto all_skipped = [](const Counts& counts) {
    return counts.skipped > 0 && counts.passed + counts.failed == 0;
  };
  if (card.is_gpu() && all_skipped(card.counts))
    return fmt::format("nothing was judged on {}: every case was skipped", card.device);
  if (std::ranges::any_of(card.own, [&](const auto& suite) { return all_skipped(suite.second); }))
    return fmt::format("the suite's own implementation of a routine skipped every case on {}", card.device);
  return std::nullopt;
}

Summary summarise_fleet(const Fleet& fleet) {
  std::set<std::string> nodes;
  for (const Card& card : fleet.cards()) nodes.insert(card.node);
  nodes.erase("");
  Summary summary;
  for (const Card& card : fleet.cards()) summary.text += describe(card, nodes.size() > 1);
  summary.verdict = verdict_on(fleet.cards());
  summary.passed = summary.verdict.starts_with("PASSED");
  summary.text += fmt::format("Verdict: {}\n", summary.verdict);
  return summary;
}

Summary summarise(const std::vector<DeviceResults>& devices) { return summarise_fleet(Fleet(devices)); }

}  // namespace assay::report
