#include "common/settings.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

#include "common/exit_status.hpp"
#include "common/text.hpp"

namespace assay {
namespace {

constexpr std::string_view variable_prefix = "ASSAY_";

std::string trimmed(const std::string& text, std::string_view space) {
  const std::size_t first = text.find_first_not_of(space);
  return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(space) + 1 - first);
}

/// The Levenshtein distance.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j)
      diagonal = std::exchange(
          row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter == b[j - 1] ? 0 : 1)}));
  }
  return row.back();
}

bool is_misspelling(const std::string& variable, std::string_view name) {
  constexpr std::size_t short_name = 5;
  const std::string typed = replace_all(lower_case(variable.substr(variable_prefix.size())), "_", "-");
  return edit_distance(typed, name) <= (name.size() > short_name ? 2 : 1) ||
         (typed.size() == name.size() && std::ranges::is_permutation(typed, name)) ||
         typed.starts_with(name) || (typed.size() > 2 && (name.starts_with(typed) || name.ends_with(typed)));
}

/// What stands before the value in "--seed=7" or "-N7".
std::string attached_prefix(const Setting& setting) {
  return setting.option() + (setting.name.size() == 1 && !setting.value.empty() ? "" : "=");
}

}  // namespace

Strings operator+(Strings first, const Strings& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string Setting::option() const { return fmt::format("{}{}", name.size() == 1 ? "-" : "--", name); }

std::string Setting::variable() const {
  std::string text = std::string(variable_prefix) + replace_all(std::string(name), "-", "_");
  for (char& letter : text) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  return text;
}

Variables assay_variables() {
  Variables variables;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    const std::size_t equals = text.find('=');
    if (lower_case(text).starts_with("assay_") && equals < text.size() - 1)
      variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return variables;
}

Strings unknown_variables(const Variables& variables, std::span<const Setting> check_options) {
  std::vector<Setting> known(setting::of_cases.begin(), setting::of_cases.end());
  known.insert(known.end(), setting::of_launcher.begin(), setting::of_launcher.end());
  known.insert(known.end(), check_options.begin(), check_options.end());
  Strings unknown;
  for (const auto& entry : variables) {
    const std::string& variable = entry.first;
    // The project's own scripts and programs set these for each other.
    if (variable.starts_with("ASSAY_CTEST_") || variable == "ASSAY_CLANG_TOOLS") continue;
    if (std::ranges::count(known, variable, &Setting::variable) > 0) continue;
    const auto meant =
        std::ranges::find_if(known, [&](const Setting& one) { return is_misspelling(variable, one.name); });
    if (meant != known.end() && !variables.contains(meant->variable()))
      throw UsageError(
          fmt::format("{} is no setting of assay. Write {}, or unset it", variable, meant->variable()));
    unknown.push_back(variable);
  }
  return unknown;
}

bool is_listing(const std::string& word) {
  return word == "-h" || word == "--help" || word == "--version" || word == "--gtest_list_tests" ||
         word.starts_with("--list-");
}

std::string help_lines(std::span<const Setting> settings) {
  std::string text;
  for (const Setting& one : settings)
    text += fmt::format("  {:26}{}\n", fmt::format("{} {}", one.option(), one.value), one.help);
  return text;
}

void Settings::take_options(std::span<const Setting> known, Strings& words) {
  Strings rest;
  Strings problems;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const auto match = std::ranges::find_if(known, [&](const Setting& one) {
      return *word == one.option() || word->starts_with(attached_prefix(one));
    });
    if (match == known.end()) {
      rest.push_back(*word);
      continue;
    }
    if (!match->repeats && !match->value.empty() && find(match->name))
      problems.push_back(match->option() + " can be given only once");
    if (*word != match->option()) {
      entries.push_back({*match, word->substr(attached_prefix(*match).size()), true});
    } else if (match->value.empty()) {
      entries.push_back({*match, "1", true});
    } else if (word + 1 != words.end()) {
      entries.push_back({*match, *++word, true});
    } else {
      problems.push_back(match->option() + " needs a value");
    }
  }
  words = std::move(rest);
  if (!problems.empty()) throw UsageError(problems.front());
}

void Settings::take_variables(std::span<const Setting> known, const Variables& variables) {
  for (const Setting& one : known) {
    const auto variable = variables.find(one.variable());
    if (variable == variables.end() || find(one.name)) continue;
    // A file with Windows line ends may have set it.
    const std::string value = trimmed(variable->second, one.is_path() ? "\r\n" : " \t\r\n");
    if (!value.empty()) entries.push_back({one, value, false});
  }
}

void Settings::resolve_paths(const std::filesystem::path& start) {
  for (Entry& entry : entries) {
    if (entry.setting.is_path() && !entry.value.empty()) entry.value = start / entry.value;
  }
}

Strings Settings::all(std::string_view name) const {
  Strings values;
  for (const Entry& entry : entries) {
    if (entry.setting.name == name) values.push_back(entry.value);
  }
  return values;
}

std::optional<std::string> Settings::find(std::string_view name) const {
  const Strings values = all(name);
  return values.empty() ? std::nullopt : std::optional(values.back());
}

bool Settings::is_on(std::string_view name) const {
  const std::string value = lower_case(find(name).value_or("0"));
  if (value == "1" || value == "true" || value == "yes" || value == "on") return true;
  if (value == "0" || value == "false" || value == "no" || value == "off") return false;
  throw UsageError(origin(name) + " must be 0 or 1");
}

std::string Settings::origin(std::string_view name) const {
  const Setting named{name, ""};
  const auto is_variable = [&](const Entry& entry) { return entry.setting.name == name && !entry.is_typed; };
  return std::ranges::any_of(entries, is_variable) ? named.variable() : named.option();
}

bool Settings::tier_has_duration() const {
  const std::string tier = text("tier");
  return tier == "hunt" || tier == "stress";
}

Strings Settings::as_options() const {
  Strings words;
  for (const Entry& entry : entries) {
    if (entry.setting.name == "duration" && !entry.is_typed && !tier_has_duration()) continue;
    words.push_back(entry.setting.option());
    if (!entry.setting.value.empty()) {
      words.push_back(entry.value);
    } else if (entry.value != "1") {
      words.back() += "=" + entry.value;
    }
  }
  return words;
}

}  // namespace assay
