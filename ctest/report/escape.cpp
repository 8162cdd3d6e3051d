#include "ctest/report/escape.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/text.hpp"

namespace assay::report {
namespace {

/// The bytes of the first character, or 0 if it is malformed or not printable.
std::size_t printable_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return (lead >= ' ' && lead != 0x7f) || lead == '\n' || lead == '\t' ? 1 : 0;
  if (lead < 0xc2 || lead > 0xf4) return 0;
  const std::size_t length =
      2 + static_cast<std::size_t>(lead >= 0xe0) + static_cast<std::size_t>(lead >= 0xf0);
  if (text.size() < length) return 0;
  char32_t code = lead & (0x7fU >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    code = code << 6 | static_cast<char32_t>(next & 0x3f);
  }
  constexpr std::array<char32_t, 5> least{0, 0, 0xa0, 0x800, 0x10000};
  const bool allowed = code >= least.at(length) && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) &&
                       code != 0xfffe && code != 0xffff;
  return allowed ? length : 0;
}

/// More backticks than stand together in the text.
std::string fence_for(std::string_view text, std::string fence) {
  while (text.find(fence) != std::string_view::npos) fence += fence;
  return fence;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string clean;
  clean.reserve(text.size());
  while (!text.empty()) {
    const std::size_t length = printable_length(text);
    clean += length == 0 ? "?" : text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(1, length));
  }
  return clean;
}

std::string csv_field(std::string_view text) {
  std::string field = printable(text);
  const std::size_t first = field.find_first_not_of(" \t\n");
  if (first != std::string::npos && std::string_view("=+-@").find(field[first]) != std::string_view::npos)
    field.insert(0, "'");
  return field.find_first_of(",;\"\n\t") == std::string::npos ? field
                                                              : '"' + replace_all(field, "\"", "\"\"") + '"';
}

std::string markdown_span(std::string_view text) {
  if (text.empty()) return "";
  // Parsers differ on a backslash before the bar that ends a cell, so no bar is left.
  const std::string line = replace_all(replace_all(printable(text), "\n", " "), "|", "¦");
  return fmt::format("{0} {1} {0}", fence_for(line, "`"), line);
}

std::string markdown_text(std::string_view text) {
  constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 _";
  // Within a word an underscore is no markup.
  const bool may_stress = text.starts_with('_') || text.find(" _") != std::string_view::npos;
  return !may_stress && text.find_first_not_of(plain) == std::string_view::npos ? std::string(text)
                                                                                : markdown_span(text);
}

std::string markdown_block(std::string_view text) {
  return fmt::format("{0}text\n{1}\n{0}\n", fence_for(text, "```"), printable(text));
}

}  // namespace assay::report
