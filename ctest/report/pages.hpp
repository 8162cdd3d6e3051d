// The reports for people: report.html, and Markdown for a CI job's page.
#pragma once

#include <optional>
#include <ostream>

#include "ctest/report/verdict.hpp"

namespace assay::report {

/// Writes report.html, a single file that needs no network.
void write_html(const Review& review, std::ostream& out);

void write_markdown(const Review& review, std::ostream& out);

/// Writes report.html and summary.md.
void write_pages(const Review& review, const std::filesystem::path& folder);

}  // namespace assay::report
