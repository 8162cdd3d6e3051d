#include "ctest/report/pages.hpp"

#include <fmt/format.h>

#include <set>

#include "ctest/report/summary.hpp"

namespace assay::report {

std::string Review::verdict() const {
  const Summary summary = summarise_fleet(fleet);
  std::set<std::string> titles;
  for (const Suspect& suspect : suspects) titles.insert(suspect.title);
  if (!summary.passed && (titles.empty() || !fleet.cards().empty())) return summary.verdict;
  if (!titles.empty())
    return fmt::format("FAILED, because {} of the cards and nodes {} missing or slow.", titles.size(),
                       titles.size() == 1 ? "is" : "are");
  if (comparison && !comparison->passed()) return "FAILED against the baseline.";
  return summary.verdict;
}

void write_pages(const Review& review, const std::filesystem::path& folder) {
  write_file(folder / "report.html", [&](std::ostream& out) { write_html(review, out); });
  write_file(folder / "summary.md", [&](std::ostream& out) { write_markdown(review, out); });
}

}  // namespace assay::report
