// A run against a baseline, case by case.
#pragma once

#include <array>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "ctest/report/slowdowns.hpp"

namespace assay::report {

inline constexpr double default_threshold_percent = 5;

/// Reads "5", "2.5" or "5 %". None for a negative number, and for anything else.
std::optional<double> parse_percentage(std::string_view text);

/// The baseline is unusable, or is of other cards or cases.
struct NotComparable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Difference {
  std::string node;
  std::string device;
  std::string name;
  Change change = Change::same;
  std::string detail{};  ///< such as "100 us -> 110 us, +10.0%"
  double ratio = 1;      ///< of the time now to the time before

  [[nodiscard]] bool fails() const {
    return change == Change::slower || change == Change::missing || change == Change::newly_wrong;
  }
  [[nodiscard]] std::string text() const;
};

struct Comparison {
  double threshold_percent = default_threshold_percent;
  std::array<std::int64_t, change_names.size()> counts{};  ///< by Change
  std::int64_t added = 0;                                  ///< timed now, and not in the baseline
  std::vector<Difference> differences{};                   ///< beyond the threshold, the worst first; bounded
  std::set<std::string> changes{};                         ///< in the driver and the libraries
  std::vector<std::string> caveats{};                      ///< sentences on what the baseline could not gate
  std::optional<std::string> refusal{};                    ///< why nothing was compared

  [[nodiscard]] std::int64_t count(Change change) const {
    return counts.at(static_cast<std::size_t>(change));
  }
  [[nodiscard]] std::int64_t regressions() const {
    return count(Change::slower) + count(Change::missing) + count(Change::newly_wrong);
  }

  /// The counts, in one line.
  [[nodiscard]] std::string tally() const;

  /// The sentences that the verdict gives to the comparison.
  [[nodiscard]] std::vector<std::string> remarks() const;
};

/// Compares each GPU with its own baseline results, matched by UUID, or else with those of its model.
/// Throws NotComparable if the baseline lacks the model, or if no case pairs up. A fleet must have all
/// of the baseline's nodes, unless `nodes_were_named` by the user.
Comparison compare(const Fleet& baseline, const Fleet& fleet, double threshold_percent,
                   bool nodes_were_named = false);

/// Each difference, each change of software and the tally, as lines for the console.
std::string describe(const Comparison& comparison);

}  // namespace assay::report
