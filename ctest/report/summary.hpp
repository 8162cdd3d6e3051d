// A run's counts, first failures and verdict, as text for the console.
#pragma once

#include <string>
#include <vector>

#include "ctest/report/verdict.hpp"

namespace assay::report {

struct Summary {
  RunVerdict verdict;
  std::string details;      ///< whole lines, which go before the verdict
  std::string last_line{};  ///< of an outside project's suite
  std::string footer{};     ///< whole lines, which go after it

  [[nodiscard]] bool passed() const { return verdict.passed(); }
  [[nodiscard]] std::string text() const {
    return details + "Verdict: " + verdict.text() + "\n" + footer + last_line;
  }
};

Summary summarise_review(const Review& review);
Summary summarise(const std::vector<DeviceResults>& devices);

}  // namespace assay::report
