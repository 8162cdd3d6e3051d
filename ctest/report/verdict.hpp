// The verdict on a run or a fleet. Every command and every page takes it from decide_verdict().
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "ctest/report/compare.hpp"
#include "ctest/report/peers.hpp"

namespace assay::report {

struct RunVerdict {
  enum class Kind : std::uint8_t {
    failed,
    undecided,  ///< no pass, but nothing shows a fault of a device either
    passed_without_gpu,
    passed,
  };

  Kind kind = Kind::failed;

  // The texts below are for people. Programs go by `kind`.
  std::string sentence;                ///< such as "PASSED on 2 GPUs."
  std::vector<std::string> remarks{};  ///< sentences on the faults, the limits and the tier
  std::size_t remarks_on_faults = 0;   ///< how many of the first remarks are on faults
  std::string line{};                  ///< a short form, fit to be a scheduler's reason to drain a node

  [[nodiscard]] bool passed() const { return kind >= Kind::passed_without_gpu; }

  /// The sentence and the remarks, for a terminal.
  [[nodiscard]] std::string text() const;
};

/// A fleet, with all that a command has found in it. The command leaves empty what it did not examine.
struct Review {
  Fleet fleet{};
  std::vector<Suspect> suspects{};
  std::optional<Comparison> comparison{};
  bool results_lost = false;
  std::vector<Suspect> watched{};      ///< outliers that fail nothing
  std::vector<std::string> history{};  ///< sentences on the results that a retest replaced

  /// The fleet's gaps count even if nobody has looked for suspects.
  [[nodiscard]] std::span<const Suspect> suspects_or_gaps() const {
    return suspects.empty() ? fleet.gaps() : suspects;
  }
};

/// Looks for the fleet's suspects.
Review review_fleet(Fleet fleet, const Expectation& expectation = {});

/// A pass needs something that was judged, and no fault in any part of the review.
RunVerdict decide_verdict(const Review& review);

}  // namespace assay::report
