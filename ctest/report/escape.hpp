// Names and messages come from other people's programs. In every format they must stay text.
#pragma once

#include <string>
#include <string_view>

namespace assay::report {

/// Valid UTF-8 with '?' for whatever XML cannot hold or a terminal would obey. A crashing program prints
/// anything.
std::string printable(std::string_view text);

/// One field of a CSV file. Text that a spreadsheet would take for a formula gets a leading apostrophe.
std::string csv_field(std::string_view text);

/// A code span on one line, for a table's cell: no markup, link or mention works in it.
std::string markdown_span(std::string_view text);

/// A plain word or words as they are, and anything else as a code span.
std::string markdown_text(std::string_view text);

/// The text as a fenced block of Markdown.
std::string markdown_block(std::string_view text);

}  // namespace assay::report
