// What the JSON export and report.html share. The library is slow to compile, so only those two include it.
#pragma once

#include <nlohmann/json.hpp>

#include <cmath>
#include <ostream>
#include <string>

#include "common/text.hpp"
#include "ctest/report/escape.hpp"
#include "ctest/report/results.hpp"

namespace assay::report {

/// Its strings must be valid UTF-8, so text from a result file goes through printable() first.
using Json = nlohmann::ordered_json;

/// A whole number is written without ".0", and a NaN as null.
inline Json json_number(double value) {
  constexpr double exact_integers = 0x1p53;
  if (std::abs(value) < exact_integers && value == std::trunc(value)) return static_cast<std::int64_t>(value);
  return value;
}

/// The table gives the type. A property of an outside suite is a number if it reads as one, unless it is a
/// version or a name.
inline Json json_value(std::string_view name, std::string_view value) {
  const Property* const declared = property::find(name);
  const bool numeric = declared != nullptr
                           ? declared->is_number()
                           : !name.ends_with(property::version_suffix) && !name.ends_with("_name");
  const std::optional<double> number = numeric ? parse_number(value) : std::nullopt;
  return number ? json_number(*number) : Json(printable(value));
}

inline Json json_object(const Properties& properties) {
  Json object = Json::object();
  for (const auto& [name, value] : properties.entries()) object[printable(name)] = json_value(name, value);
  return object;
}

/// Writes JSON without a '<', which could end an HTML script element. JSON has that letter only in strings.
inline std::string json_text(const Json& value) { return replace_all(value.dump(), "<", "\\u003c"); }

/// Writes an object whose last member is an array too long to hold in memory, an element at a time.
class JsonStream {
 public:
  /// Writes the members of `head`, and opens the array.
  JsonStream(std::ostream& out, Json head, const char* array_name) : out_(&out) {
    head[array_name] = Json::array();
    const std::string text = json_text(head);
    out << std::string_view(text).substr(0, text.size() - ending.size());
  }

  /// Where to write the next element.
  std::ostream& next() { return *out_ << std::exchange(separator_, ",\n"); }
  void add(const Json& element) { next() << json_text(element); }

  /// Not a destructor: output that an error cuts short must not parse.
  void close() { *out_ << ending; }

 private:
  static constexpr std::string_view ending = "]}";

  std::ostream* out_;
  const char* separator_ = "";
};

}  // namespace assay::report
