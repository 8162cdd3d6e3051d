#include "ctest/report/speed.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>

namespace assay::report {
namespace {

struct Pair {
  std::string routine;
  std::string problem;  ///< the name without its implementation
  std::optional<double> batch;
  std::optional<double> memory_limit_us;
  double subject_us;
  double baseline_us;

  [[nodiscard]] double speed() const { return baseline_us / subject_us; }
};

std::vector<Pair> pair_up(const DeviceResults& device, const std::string& subject,
                          const std::string& baseline) {
  const auto problem_of = [](const CaseResult& result) {
    return result.name.substr(result.name.find('_') + 1);
  };
  const auto time_of = [](const CaseResult& result, const std::string& implementation) {
    const bool wanted =
        result.status == Status::passed && result.properties.text("implementation") == implementation;
    return wanted ? result.properties.number("time_us") : std::nullopt;
  };
  std::map<std::pair<std::string, std::string>, double> baseline_times;
  for (const CaseResult& result : device.cases) {
    if (const auto time = time_of(result, baseline))
      baseline_times[{result.suite, problem_of(result)}] = *time;
  }
  std::vector<Pair> pairs;
  for (const CaseResult& result : device.cases) {
    const auto time = time_of(result, subject);
    const auto other = baseline_times.find({result.suite, problem_of(result)});
    if (!time || other == baseline_times.end()) continue;
    pairs.push_back({result.properties.text("routine").value_or(result.suite), problem_of(result),
                     result.properties.number("batch"), result.properties.number("memory_limit_us"), *time,
                     other->second});
  }
  return pairs;
}

/// The perf tier has one batch of 100, and one that fills the card and so differs with the size.
std::string kind_of(std::optional<double> batch) {
  if (!batch) return "";
  return *batch == 100 ? "100" : "other";
}

}  // namespace

std::vector<SpeedGroup> compare_speed(const DeviceResults& device, const std::string& subject,
                                      const std::string& baseline) {
  std::map<std::pair<std::string, std::string>, std::vector<Pair>> grouped;
  for (const Pair& pair : pair_up(device, subject, baseline))
    grouped[{pair.routine, kind_of(pair.batch)}].push_back(pair);
  std::vector<SpeedGroup> groups;
  for (const auto& [key, pairs] : grouped) {
    double logs = 0;
    for (const Pair& pair : pairs) logs += std::log(pair.speed());
    const Pair& lowest = *std::ranges::min_element(pairs, {}, &Pair::speed);
    groups.push_back({key.first, key.second, static_cast<int>(pairs.size()),
                      std::exp(logs / static_cast<double>(pairs.size())), lowest.speed(), lowest.problem});
  }
  return groups;
}

std::string speed_table(const DeviceResults& device, const std::string& subject, const std::string& baseline,
                        bool every_case) {
  std::string rows;
  if (every_case) {
    for (const Pair& pair : pair_up(device, subject, baseline)) {
      const std::string share =
          pair.memory_limit_us ? fmt::format("{:.0f}%", 100 * *pair.memory_limit_us / pair.subject_us) : "";
      rows += fmt::format("| {} | {} | {:.1f} | {:.1f} | {:.2f} | {} |\n", pair.routine, pair.problem,
                          pair.baseline_us, pair.subject_us, pair.speed(), share);
    }
    if (rows.empty()) return rows;
    return fmt::format(
        "| Routine | Case | {}, us | {}, us | Speed | Of the memory limit |\n|---|---|--:|--:|--:|--:|\n{}",
        baseline, subject, rows);
  }
  for (const SpeedGroup& group : compare_speed(device, subject, baseline)) {
    rows += fmt::format("| {} | {} | {} | {:.2f} | {:.2f} | {} |\n", group.routine, group.batch, group.cases,
                        group.geometric_mean, group.lowest, group.lowest_case);
  }
  if (rows.empty()) return rows;
  return "| Routine | Batch | Cases | Geometric mean | Lowest | At |\n|---|---|--:|--:|--:|---|\n" + rows;
}

}  // namespace assay::report
