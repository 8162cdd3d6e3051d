// The reports for people: report.html, and Markdown for a CI job's page.
#pragma once

#include <optional>
#include <ostream>

#include "ctest/report/compare.hpp"
#include "ctest/report/peers.hpp"

namespace assay::report {

/// A fleet with all that was found in it.
struct Review {
  Fleet fleet;
  std::vector<Suspect> suspects{};
  std::optional<Comparison> comparison{};

  /// Starts with PASSED only if the cases, the peers and the comparison all allow it.
  [[nodiscard]] std::string verdict() const;
  [[nodiscard]] bool passed() const { return verdict().starts_with("PASSED"); }
};

/// One file that needs no network.
void write_html(const Review& review, std::ostream& out);

void write_markdown(const Review& review, std::ostream& out);

/// report.html and summary.md.
void write_pages(const Review& review, const std::filesystem::path& folder);

}  // namespace assay::report
