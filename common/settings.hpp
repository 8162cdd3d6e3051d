// The settings of a run. Each is both an option and a variable, such as --require-gpus and
// ASSAY_REQUIRE_GPUS, and means the same in every command. The card checks declare more of them, in
// tests/checks.
#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

using Strings = std::vector<std::string>;

Strings operator+(Strings first, const Strings& second);

struct Setting {
  std::string_view name;   ///< "seed" is --seed and ASSAY_SEED; a single letter has one dash
  std::string_view value;  ///< its placeholder in the help; empty for a flag, FILE or FOLDER for a path
  std::string_view help{};
  bool repeats = false;  ///< the option may be given again: a list grows, and otherwise the last one counts

  [[nodiscard]] std::string option() const;
  [[nodiscard]] std::string variable() const;
  [[nodiscard]] bool is_path() const { return value == "FILE" || value == "FOLDER"; }
};

namespace setting {

/// What the cases are, and how they run. Every command honours these.
inline constexpr std::array<Setting, 16> of_cases{
    {{"tier", "TIER", "quick (default), health, full, perf, large, hunt, stress, passive or fabric", true},
     {"dev", "DEVICES", "Indices or UUIDs of GPUs, or cpu, with commas between (default: all GPUs)", true},
     {"require-gpus", "N", "Fail unless the run has this many GPUs to choose from", true},
     {"node", "NAME", "The node's name in the results (default: its host name)"},
     {"state", "FOLDER", "Where each card's record is (default: /var/lib/assay, or ~/.local/state/assay)",
      true},
     {"shapes", "OPTIONS", "Sizes, batches and variants in place of the tier's, such as '--range 8:64+8 -L'"},
     {"seed", "N", "With a case's name, it fixes the inputs (default 1)", true},
     {"duration", "TIME", "Of a hunt or a burn-in: 90s, 10m or 8h; a burn-in also takes forever (default 1m)",
      true},
     {"timeout", "TIME", "A call that takes longer has hung (default: 3m, and more for a large one)", true},
     {"known-issues", "FILE", "Adds to the table of known faults of libraries; repeatable", true},
     {"strict", "", "Fail on a known fault that gives wrong numbers for ordinary inputs"},
     {"save", "FOLDER", "Save the operands of the first failing cases there, as .npy files", true},
     {"nruns", "N", "Take exactly this many timing samples", true},
     {"no-cpu-time", "", "Do not time `host` for the speed-up"},
     {"no-timing", "", "Run each case once and judge it, as under a sanitizer"},
     {"exact-allocations", "", "No guard bands, so that a memory checker sees a read beyond an operand"}}};

/// These need a launcher, which starts the tests and keeps their results.
inline constexpr std::array<Setting, 6> of_launcher{
    {{"results", "FOLDER", "Where the reports go"},
     {"baseline", "FOLDER", "Earlier results; the run fails if it is slower or lacks a case"},
     {"threshold", "PERCENT", "The slowdown against the baseline that fails (default 5)"},
     {"require-version", "LIST", "Fail unless the run has these, such as 'driver=580,cublas>=13.1'", true},
     {"spread", "0|1", "With 1, each routine runs on only one GPU"},
     {"progress-fd", "N", "The file descriptor for each test's progress line (default: the terminal)"}}};

}  // namespace setting

/// By name, the variables that start with ASSAY_ and are not empty.
using Variables = std::map<std::string, std::string>;
Variables assay_variables();

/// Returns the variables that are no setting, which may be the user's own. Throws UsageError for one that
/// must be a misspelt setting.
Strings unknown_variables(const Variables& variables, std::span<const Setting> check_options);

/// Whether the word makes a program print something, such as its help, and run nothing.
bool is_listing(const std::string& word);

/// A line of help for each.
std::string help_lines(std::span<const Setting> settings);

/// The values that a command was given. They are looked up by the setting's name.
class Settings {
 public:
  struct Entry {
    Setting setting;
    std::string value;  ///< "1" for a flag that is on
    bool is_typed;      ///< as an option, and not as a variable
  };

  /// Moves these options, with their values, out of `words`. If one is malformed, it takes the rest and then
  /// throws UsageError.
  void take_options(std::span<const Setting> known, Strings& words);

  /// Reads the variables of those that have no value yet, so an option overrides its variable.
  void take_variables(std::span<const Setting> known, const Variables& variables);

  /// Makes each relative path start at this folder.
  void resolve_paths(const std::filesystem::path& start);

  [[nodiscard]] std::optional<std::string> find(std::string_view name) const;
  [[nodiscard]] std::string text(std::string_view name) const { return find(name).value_or(""); }
  [[nodiscard]] Strings all(std::string_view name) const;

  /// Whether a flag is on. Throws UsageError for a value that is neither on nor off.
  [[nodiscard]] bool is_on(std::string_view name) const;

  /// The option or the variable that gave the value, for an error message.
  [[nodiscard]] std::string origin(std::string_view name) const;

  /// Whether the tier lasts for a duration. In another, that variable has no effect, so that one environment
  /// can serve several tiers.
  [[nodiscard]] bool tier_has_duration() const;

  /// The options that would give another program these values.
  [[nodiscard]] Strings as_options() const;

  std::vector<Entry> entries;
};

}  // namespace assay
