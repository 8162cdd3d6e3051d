#include "ctest/report/summary.hpp"

#include <fmt/format.h>

#include <span>

#include "common/text.hpp"
#include "ctest/report/escape.hpp"

namespace assay::report {
namespace {

constexpr std::int64_t most_failures_shown = 5;

std::string describe(const Card& card, bool with_node) {
  std::string text = with_node && !card.node.empty() ? card.node + " " + card.device : card.device;
  if (card.device != no_device && !card.model().empty()) {
    const auto uuid = card.properties.text(property::gpu_uuid);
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

std::string describe_cards(const Fleet& fleet) {
  const bool with_node = are_of_several_nodes(fleet.cards());
  std::string text;
  for (const Card& card : fleet.cards()) text += describe(card, with_node);
  return text;
}

}  // namespace

Summary summarise_evidence(const Evidence& evidence) {
  std::string text = evidence.fleet != nullptr ? describe_cards(*evidence.fleet) : "";
  for (const Suspect& suspect : evidence.suspects) {
    if (suspect.kind >= Suspect::Kind::missing) text += printable(suspect.text()) + "\n";
  }
  if (evidence.comparison != nullptr) {
    text += fmt::format("Against the baseline: {}.\n", evidence.comparison->tally());
    for (const std::string& change : evidence.comparison->changes)
      text += printable(fmt::format("  changed: {}\n", change));
  }
  return {decide_verdict(evidence), text};
}

Summary summarise(const std::vector<DeviceResults>& devices) {
  const Fleet fleet(devices);
  return summarise_evidence({&fleet, suspects(fleet, {})});
}

}  // namespace assay::report
