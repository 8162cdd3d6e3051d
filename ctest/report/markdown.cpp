// The summary is bounded, because GitHub drops one above 1 MiB.
#include <fmt/format.h>

#include "ctest/report/escape.hpp"
#include "ctest/report/pages.hpp"
#include "ctest/report/triage.hpp"

namespace assay::report {
namespace {

constexpr std::size_t most_rows = 64;
constexpr std::int64_t most_failures_quoted = 20;
constexpr std::size_t longest_text = 2000;

std::string cell(std::string_view text) { return markdown_span(text.substr(0, longest_text / 4)); }

/// A section with a row for each of the first items; nothing if there are none.
template <class Item, class Row>
void write_table(std::ostream& out, const char* head, const std::vector<Item>& items, const Row& row) {
  if (items.empty()) return;
  out << head;
  for (std::size_t i = 0; i < std::min(items.size(), most_rows); ++i) out << row(items[i]) << '\n';
  if (items.size() > most_rows) out << fmt::format("\nAnd {} more.\n", items.size() - most_rows);
}

void write_failures(std::ostream& out, const Fleet& fleet) {
  std::int64_t shown = 0;
  std::int64_t failed = 0;
  for (const CardRecord& card : fleet.cards()) {
    failed += card.counts.failed;
    for (const CaseResult& failure : card.failures) {
      if (shown == most_failures_quoted) break;
      if (shown++ == 0) out << "\n### Failures\n";
      out << fmt::format("\n{} on {}\n\n{}", cell(failure.full_name()), cell(card.title()),
                         markdown_block(failure.message.substr(0, longest_text)));
    }
  }
  if (failed > shown) out << fmt::format("\nAnd {} more.\n", failed - shown);
}

}  // namespace

void write_markdown(const Review& review, std::ostream& out) {
  const RunVerdict verdict = decide_verdict(review);
  out << fmt::format("## assay: {}\n", verdict.sentence);
  write_table(out, "\n", verdict.remarks,
              [](const std::string& remark) { return "- " + markdown_span(remark.substr(0, longest_text)); });
  write_table(
      out, "\n| Card or node | What is wrong |\n|---|---|\n", triage(review), [](const Concern& concern) {
        return fmt::format("| {} | {} |", cell(concern.suspect.title), cell(concern.suspect.reason()));
      });
  write_table(out, "\n| Device | Model | Passed | Failed | Skipped |\n|---|---|--:|--:|--:|\n",
              review.fleet.cards(), [](const CardRecord& card) {
                return fmt::format("| {} | {} | {} | {} | {} |", cell(card.title()), cell(card.model()),
                                   card.counts.passed, card.counts.failed, card.counts.skipped);
              });
  write_failures(out, review.fleet);

  std::map<std::string, int> notes;
  for (const CardRecord& card : review.fleet.cards()) {
    for (const auto& [note, count] : card.notes) notes[note] += count;
    if (const auto warning = card.properties.text(property::warning)) ++notes["with a warning: " + *warning];
  }
  write_table(out, "\n### Notes\n\n", std::vector<std::pair<std::string, int>>(notes.begin(), notes.end()),
              [](const auto& note) { return fmt::format("- {} {}", note.second, cell(note.first)); });

  if (!review.comparison) return;
  const Comparison& comparison = *review.comparison;
  out << fmt::format("\n### Against the baseline\n\n{}.\n", comparison.tally());
  write_table(out, "\n", std::vector<std::string>(comparison.changes.begin(), comparison.changes.end()),
              [](const std::string& change) { return "- " + cell(change); });
  write_table(out, "\n| Device | Case | Change |\n|---|---|---|\n", comparison.differences,
              [](const Difference& difference) {
                return fmt::format("| {} | {} | {} |", cell(difference.node + " " + difference.device),
                                   cell(difference.name), difference.text());
              });
}

}  // namespace assay::report
