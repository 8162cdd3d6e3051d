#include "ctest/report/summary.hpp"

#include <fmt/format.h>

#include <span>

#include "common/own_tally.hpp"
#include "common/text.hpp"
#include "ctest/report/escape.hpp"

namespace assay::report {
namespace {

constexpr std::int64_t most_failures_shown = 5;

std::string describe(const CardRecord& card, bool with_node) {
  std::string text = with_node && !card.node.empty() ? card.node + " " + card.device : card.device;
  if (card.device != no_device && !card.model().empty()) {
    const auto uuid = card.uuid();
    text += fmt::format(" ({}{})", card.model(), uuid ? ", " + *uuid : "");
  }
  text += fmt::format(": {} passed, {} failed, {} skipped\n", card.counts.passed, card.counts.failed,
                      card.counts.skipped);
  if (const auto warning = card.properties.text(property::warning))
    text += fmt::format("  warning: {}\n", *warning);

  const std::int64_t shown = std::min(std::ssize(card.failures), most_failures_shown);
  for (const CaseResult& failure : std::span(card.failures).first(shown))
    text += fmt::format("  FAILED {}\n      {}\n", failure.full_name(),
                        replace_all(failure.message, "\n", "\n      "));
  if (card.counts.failed > shown) text += fmt::format("  and {} more failures\n", card.counts.failed - shown);
  for (const auto& [note, count] : card.notes) text += fmt::format("  {} {}\n", count, note);
  return printable(text);
}

}  // namespace

Summary summarise_review(const Review& review) {
  const bool with_node = are_of_several_nodes(review.fleet.cards());
  std::string text;
  for (const CardRecord& card : review.fleet.cards()) text += describe(card, with_node);
  for (const Suspect& suspect : review.suspects) {
    if (suspect.kind >= Suspect::Kind::missing) text += printable(suspect.text()) + "\n";
  }
  if (review.comparison) {
    text += fmt::format("Against the baseline: {}.\n", review.comparison->tally());
    for (const std::string& change : review.comparison->changes)
      text += printable(fmt::format("  changed: {}\n", change));
  }
  Summary summary{decide_verdict(review), text};
  if (const auto own = own_counts(review.fleet.cards()))
    summary.last_line = own_tally(summary.passed(), own->passed, own->failed, own->skipped);
  return summary;
}

Summary summarise(const std::vector<DeviceResults>& devices) {
  return summarise_review(review_fleet(Fleet(devices)));
}

}  // namespace assay::report
