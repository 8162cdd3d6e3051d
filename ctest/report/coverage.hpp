#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "ctest/report/results.hpp"

namespace assay::report {

/// How much of a routine's cases one implementation ran.
class Coverage {
 public:
  void add(const CaseResult& result);

  /// What limits the implementation's pass; nothing if it ran every case and has no contract.
  [[nodiscard]] std::optional<std::string> caveat() const;

 private:
  std::string implementation_;
  std::string routine_;
  std::optional<std::string> contract_;
  std::int64_t cases_ = 0;
  std::int64_t ran_ = 0;
  std::int64_t trials_ = 0;  ///< of its hunts
  std::int64_t refused_trials_ = 0;
  std::map<std::string, std::map<std::string, bool>> met_;  ///< by kind, such as "layout", and by its value
};

}  // namespace assay::report
