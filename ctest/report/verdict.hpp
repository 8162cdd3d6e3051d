// The verdict on a run or a fleet. Every command and every page takes it from decide_verdict().
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "ctest/report/compare.hpp"
#include "ctest/report/peers.hpp"

namespace assay::report {

struct Verdict {
  enum class Outcome : std::uint8_t {
    failed,
    undecided,  ///< no pass, but nothing shows a fault of a device either
    passed_without_gpu,
    passed,
  };

  Outcome outcome = Outcome::failed;

  // These are for people only.
  std::string sentence;                ///< such as "PASSED on 2 GPUs."
  std::vector<std::string> remarks{};  ///< sentences on the faults, the limits and the tier
  std::size_t remarks_on_faults = 0;   ///< they come first
  std::string line{};                  ///< the gist of both, fit to be a scheduler's reason to drain a node

  [[nodiscard]] bool passed() const { return outcome >= Outcome::passed_without_gpu; }

  /// The sentence and the remarks, for a terminal.
  [[nodiscard]] std::string text() const;
};

/// What a command has found. It leaves empty what it did not examine.
struct Evidence {
  const Fleet* fleet = nullptr;
  std::span<const Suspect> suspects{};  ///< if empty, the fleet's gaps
  const Comparison* comparison = nullptr;
  bool results_lost = false;
};

/// A pass needs something that was judged, and no fault in any part of the evidence.
Verdict decide_verdict(Evidence evidence);

}  // namespace assay::report
