// The only code that parses the names of cases. It describes the names of 0.1.0, and must not follow later
// changes to them.
#include "ctest/report/migration.hpp"

#include <array>

#include "common/text.hpp"

namespace assay::report {
namespace {

/// The words of a name, which have underscores between them.
class NameWords {
 public:
  explicit NameWords(std::string_view text) : rest_(text) {}

  [[nodiscard]] std::string_view next() const { return rest_.substr(0, rest_.find('_')); }
  [[nodiscard]] std::string_view rest() const { return rest_; }

  std::string take() {
    const std::string_view word = next();
    rest_.remove_prefix(std::min(word.size() + 1, rest_.size()));
    return std::string(word);
  }

 private:
  std::string_view rest_;
};

bool consists_of(std::string_view word, std::string_view letters) {
  return !word.empty() && word.find_first_not_of(letters) == std::string_view::npos;
}

/// Such as "n32" for the letters "mnk".
bool is_count(std::string_view word, std::string_view letters) {
  return consists_of(word.substr(0, 1), letters) && consists_of(word.substr(1), "0123456789");
}

/// Matches/<implementation>_<precision>[_<variant>]_<sizes>[_b<batch>][_<layout>][_<inputs>]
void migrate_routine(CaseResult& result) {
  constexpr std::string_view test = "Matches/";
  constexpr std::array<std::string_view, 4> layouts{"padded", "offset", "pointers", "scattered"};
  Properties& properties = result.properties;
  const bool has_sizes = properties.has(property::sizes) || properties.has(property::m) ||
                         properties.has(property::n) || properties.has(property::k);
  if (has_sizes || !result.name.starts_with(test)) return;

  NameWords words(std::string_view(result.name).substr(test.size()));
  std::string implementation = words.take();
  if (words.next().size() != 1 || !consists_of(words.next(), "sdcz")) return;
  // A case that crashed or hung has no properties at all.
  properties.add(property::routine, lower_case(result.suite));
  properties.add(property::implementation, std::move(implementation));
  properties.add(property::precision, words.take());
  if (consists_of(words.next(), "LRUNTCFI")) properties.add(property::variant, words.take());
  while (is_count(words.next(), "mnk") && !properties.has(words.next().substr(0, 1))) {
    const std::string size = words.take();
    properties.add(size.substr(0, 1), size.substr(1));
  }
  if (is_count(words.next(), "b")) properties.add(property::batch, words.take().substr(1));
  if (std::ranges::count(layouts, words.next()) > 0) properties.add(property::layout, words.take());
  if (!words.rest().empty()) properties.add(property::inputs, std::string(words.rest()));
}

/// Before a routine named its axes, they were m, n and k.
void migrate_sizes(Properties& properties) {
  if (!properties.has(property::implementation)) return;
  std::string sizes;
  for (const Property* size : {&property::m, &property::n, &property::k}) {
    if (const auto value = properties.text(*size))
      sizes.append(" ").append(size->name).append("=").append(*value);
  }
  if (!sizes.empty()) properties.add(property::sizes, sizes.substr(1));
}

/// The burn-in ran all devices in one process. In GoogleTest's XML its suites are such as "gpu0/Stress", and
/// in a device's own file "Stress".
void migrate_burn_in(CaseResult& result, const std::string& device_of_file) {
  constexpr std::string_view suite = "/Stress";
  if (!result.name.starts_with("Holds/")) return;
  const bool prefixed = device_of_file == no_device && result.suite.ends_with(suite);
  if (!prefixed && result.suite != suite.substr(1)) return;
  result.properties.add(property::routine, "stress");
  result.properties.add(property::on_device, prefixed
                                                 ? result.suite.substr(0, result.suite.size() - suite.size())
                                                 : device_of_file);
}

/// A wrong result that a known fault excused said so only in the reason for its skip.
void migrate_known_issue(CaseResult& result) {
  constexpr std::string_view start = "known issue in ";
  if (result.status != Status::skipped) return;
  if (const auto reason = result.properties.text(property::skip_reason); reason && reason->starts_with(start))
    result.properties.add(property::known_issue, reason->substr(start.size()));
}

}  // namespace

void migrate(DeviceResults& results) {
  for (CaseResult& result : results.cases) {
    migrate_routine(result);
    migrate_sizes(result.properties);
    migrate_known_issue(result);
    migrate_burn_in(result, results.device);
  }
}

}  // namespace assay::report
