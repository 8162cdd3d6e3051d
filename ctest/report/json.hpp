// Pieces of JSON as text. The files are written as streams, so there is no tree of values.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <ostream>
#include <string>

#include "ctest/report/escape.hpp"
#include "ctest/report/results.hpp"

namespace assay::report {

inline std::string json_number(double value) {
  return std::isfinite(value) ? fmt::format("{}", value) : "null";
}

/// Writes an array of `text_of(item)`.
template <class Items, class TextOf>
void write_array(std::ostream& out, const Items& items, const TextOf& text_of) {
  const char* separator = "";
  out << '[';
  for (const auto& item : items) out << std::exchange(separator, ",\n") << text_of(item);
  out << ']';
}

/// An object. What is measured becomes a number; versions, names and seeds stay text.
inline std::string json_object(const Properties& properties) {
  std::string text;
  for (const auto& [name, value] : properties.entries()) {
    const bool is_text =
        name.ends_with("_version") || name.ends_with("_name") || name == "seed" || name == "implementation";
    const std::optional<double> number = is_text ? std::nullopt : parse_number(value);
    text += fmt::format("{}{}:{}", text.empty() ? "" : ",", json_string(name),
                        number ? json_number(*number) : json_string(value));
  }
  return "{" + text + "}";
}

}  // namespace assay::report
