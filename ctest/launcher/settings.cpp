#include "ctest/launcher/settings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>
#include <unistd.h>

#include <cctype>
#include <numeric>

#include "common/exit_status.hpp"
#include "common/text.hpp"

namespace assay::launcher {
namespace {

constexpr std::string_view variable_prefix = "ASSAY_";
constexpr const char* start_variable = "ASSAY_CTEST_START";

constexpr std::array<std::string_view, 14> run_settings{
    "tier",    "dev",          "shapes",   "seed",      "timeout", "known-issues", "save",
    "results", "require-gpus", "baseline", "threshold", "spread",  "progress-fd",  "node"};

/// The project's scripts and programs set these for each other.
bool is_internal(std::string_view variable) {
  return variable.starts_with("ASSAY_CTEST_") || variable == "ASSAY_CLANG_TOOLS";
}

std::string trimmed(std::string_view text, std::string_view space) {
  const std::size_t first = text.find_first_not_of(space);
  return first == std::string_view::npos
             ? ""
             : std::string(text.substr(first, text.find_last_not_of(space) + 1 - first));
}

std::string_view value_of(const std::string& variable) {
  const char* const value = std::getenv(variable.c_str());
  return value != nullptr ? value : "";
}

/// Levenshtein's.
std::size_t distance(std::string_view a, std::string_view b) {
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

/// Both are in lower case, without the prefix.
bool resembles(const std::string& typed, const std::string& name) {
  constexpr std::size_t short_name = 5;
  return distance(typed, name) <= (name.size() > short_name ? 2 : 1) ||
         (typed.size() == name.size() && std::ranges::is_permutation(typed, name)) ||
         typed.starts_with(name) || (typed.size() > 2 && (name.starts_with(typed) || name.ends_with(typed)));
}

}  // namespace

std::string variable_of(std::string_view name) {
  std::string variable = std::string(variable_prefix) + replace_all(std::string(name), "-", "_");
  for (char& letter : variable) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  return variable;
}

std::string setting(std::string_view name) { return trimmed(value_of(variable_of(name)), " \t\r\n"); }

std::filesystem::path path_setting(std::string_view name) {
  const std::string path = trimmed(value_of(variable_of(name)), "\r\n");
  const std::string_view start = value_of(std::getenv(start_variable) != nullptr ? start_variable : "PWD");
  return path.empty() ? "" : std::filesystem::absolute(start / std::filesystem::path(path));
}

void fix_start_of_paths() { setenv(start_variable, std::filesystem::current_path().c_str(), 1); }

bool is_run_setting(std::string_view name) { return std::ranges::count(run_settings, name) > 0; }

bool is_setting(std::string_view name, const Program& program) {
  return is_run_setting(name) || std::ranges::count(program.check_options(), name) > 0;
}

std::vector<std::string> check_variable_names(const Program& program) {
  std::vector<std::string> names(run_settings.begin(), run_settings.end());
  std::vector<std::string> unknown;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string variable(*entry, std::string_view(*entry).find('='));
    if (lower_case(variable).starts_with("assay_") && !is_internal(variable) && !value_of(variable).empty())
      unknown.push_back(variable);
  }
  const auto is_known = [&](const std::string& variable) {
    return std::ranges::count(names, variable, variable_of) > 0;
  };
  std::erase_if(unknown, is_known);
  if (!unknown.empty()) std::ranges::copy(program.check_options(), std::back_inserter(names));
  std::erase_if(unknown, is_known);

  for (const std::string& variable : unknown) {
    const std::string typed = replace_all(lower_case(variable.substr(variable_prefix.size())), "_", "-");
    const auto meant =
        std::ranges::find_if(names, [&](const std::string& name) { return resembles(typed, name); });
    if (meant != names.end() && std::getenv(variable_of(*meant).c_str()) == nullptr)
      throw UsageError(
          fmt::format("{} is no setting of assay. Write {}, or unset it", variable, variable_of(*meant)));
  }
  return unknown;
}

std::vector<std::string> common_options() {
  std::vector<std::string> options =
      options_of({"", "", {{"tier"}, {"seed"}, {"timeout"}, {"known-issues", true}, {"save", true}}});
  constexpr const char* shape_word = "@([!-]*|--range*|--batchCount*|-N*|-S[LR]|-D[NU]|-[LUs]|-[TC][NTC])";
  for (std::string& word : split(setting("shapes"), " \t\r\n'\"")) {
    if (fnmatch(shape_word, word.c_str(), FNM_EXTMATCH) != 0)
      throw UsageError(fmt::format("ASSAY_SHAPES takes only sizes, batches and variants, and not {}", word));
    options.push_back(std::move(word));
  }
  return options;
}

std::vector<std::string> options_of(const ListedTest& test) {
  std::vector<std::string> options;
  for (const CheckOption& option : test.options) {
    const std::string value = option.takes_path ? path_setting(option.name).string() : setting(option.name);
    if (!value.empty()) options.push_back(fmt::format("--{}={}", option.name, value));
  }
  return options;
}

void drop_gtest_settings() {
  for (const char* name : {"GTEST_TOTAL_SHARDS", "GTEST_SHARD_INDEX", "GTEST_SHARD_STATUS_FILE",
                           "GTEST_FAIL_FAST", "GTEST_OUTPUT", "GTEST_FLAGFILE", "XML_OUTPUT_FILE",
                           "TESTBRIDGE_TEST_ONLY", "TESTBRIDGE_TEST_RUNNER_FAIL_FAST"})
    unsetenv(name);
}

void note_choice_of_devices(const std::vector<std::string>& chosen, const Program& program, Plan& plan) {
  if (setting("dev").empty()) return;
  plan.narrowed.push_back(fmt::format("ASSAY_DEV chose {}", fmt::join(chosen, ", ")));
  if (chosen == std::vector<std::string>{"cpu"}) return;  // the driver may be of no use
  for (const std::string& label : program.devices({}, ""))
    plan.gpus_left_out += std::ranges::count(chosen, label) == 0 ? 1 : 0;
}

Plan plan_from_settings(const std::filesystem::path& results, const Program& program) {
  Plan plan{.results = results,
            .id = new_run_id(),
            .baseline = {path_setting("baseline")},
            .build = program.build()};
  if (const std::string threshold = setting("threshold"); !threshold.empty()) {
    const std::optional<double> percent = report::parse_percentage(threshold);
    if (!percent) plan.problems.emplace_back("ASSAY_THRESHOLD must be a number of percent, such as 5 or 2.5");
    plan.baseline.threshold_percent = percent.value_or(0);
  }
  plan.selection = "the tier " + (setting("tier").empty() ? "quick" : setting("tier"));
  for (const char* name : {"dev", "shapes", "spread"}) {
    if (!setting(name).empty()) plan.selection += fmt::format(", {}={}", variable_of(name), setting(name));
  }
  return plan;
}

}  // namespace assay::launcher
