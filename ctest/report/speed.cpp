#include "ctest/report/speed.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <map>
#include <set>

#include "ctest/report/escape.hpp"

#include "common/text.hpp"

namespace assay::report {
namespace {

struct Pair {
  std::string routine;
  std::string label;
  std::optional<double> batch;
  std::optional<double> memory_limit_us;
  double subject_us;
  double baseline_us;
  bool excused;  ///< the baseline's result was wrong in a known way

  [[nodiscard]] double speed() const { return baseline_us / subject_us; }
};

/// The same for the cases that differ only in their implementation.
using ProblemKey = std::vector<std::optional<std::string>>;

ProblemKey problem_of(const CaseResult& result) {
  ProblemKey problem;
  for (const Property* key : identifying_properties) {
    if (key != &property::implementation && key != &property::arithmetic)
      problem.push_back(result.properties.text(*key));
  }
  return problem;
}

std::vector<Pair> pair_up(const DeviceResults& device, const std::string& subject,
                          const std::string& baseline) {
  std::set<std::pair<std::string, ProblemKey>> failed;  // a later attempt that passed earns no time
  for (const CaseResult& result : device.cases) {
    if (result.status == Status::failed)
      failed.emplace(result.properties.text(property::implementation).value_or(""), problem_of(result));
  }
  const auto time_of = [&](const CaseResult& result, const std::string& implementation) {
    const bool wanted = result.status == Status::passed &&
                        !failed.contains({implementation, problem_of(result)}) &&
                        result.properties.text(property::implementation) == implementation;
    return wanted ? result.properties.number(property::time_us) : std::nullopt;
  };
  std::map<std::pair<std::string, ProblemKey>, const CaseResult*> baselines;
  for (const CaseResult& result : device.cases) {
    const std::string implementation = result.properties.text(property::implementation).value_or("");
    if (result.status != Status::failed && implementation.starts_with(baseline))
      baselines[{implementation, problem_of(result)}] = &result;
  }
  std::vector<Pair> pairs;
  for (const CaseResult& result : device.cases) {
    const auto time = time_of(result, subject);
    if (!time) continue;
    // A GPU has no cases of `host`, but notes its time in the others.
    double other = baseline == "host" ? result.properties.number(property::cpu_time_us).value_or(0) : 0;
    double excused = 0;
    // Reduced arithmetic is compared with the baseline in the same mode, if it has one.
    auto found = baselines.find(
        {baseline + result.properties.text(property::arithmetic).value_or(""), problem_of(result)});
    if (found == baselines.end()) found = baselines.find({baseline, problem_of(result)});
    if (found != baselines.end()) {
      excused = found->second->properties.number(property::excused_time_us).value_or(0);
      other = time_of(*found->second, found->first.first).value_or(excused);
    }
    if (!(other > 0)) continue;
    pairs.push_back({result.properties.text(property::routine).value_or(result.suite),
                     label_of(result.properties), result.properties.number(property::batch),
                     result.properties.number(property::memory_limit_us), *time, other, excused > 0});
  }
  return pairs;
}

/// The perf tier has one batch of 100, and one that fills the card and so differs with the size.
std::string kind_of(std::optional<double> batch) {
  if (!batch) return "";
  return *batch == 100 ? "100" : "other";
}

}  // namespace

std::string label_of(const Properties& properties) {
  std::vector<std::string> words;
  const auto add = [&](const Property& key, const char* letter = "") {
    if (const auto value = properties.text(key)) words.push_back(letter + *value);
  };
  add(property::precision);
  add(property::output);
  add(property::variant);
  for (const std::string& size : split(properties.text(property::sizes).value_or(""), " "))
    words.push_back(replace_all(size, "=", ""));
  add(property::batch, "b");
  add(property::layout);
  add(property::inputs);
  return fmt::format("{}", fmt::join(words, "_"));
}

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
                      std::exp(logs / static_cast<double>(pairs.size())), lowest.speed(), lowest.label});
  }
  return groups;
}

std::string speed_table(const DeviceResults& device, const std::string& subject, const std::string& baseline,
                        bool every_case) {
  const std::vector<Pair> pairs = pair_up(device, subject, baseline);
  const auto excused = std::ranges::count(pairs, true, &Pair::excused);
  const std::string note = excused == 0
                               ? ""
                               : fmt::format("\nIn {} of these cases {} fails a check, as a known issue.\n",
                                             excused, markdown_text(baseline));
  std::string rows;
  if (every_case) {
    for (const Pair& pair : pairs) {
      const std::string share =
          pair.memory_limit_us ? fmt::format("{:.0f}%", 100 * *pair.memory_limit_us / pair.subject_us) : "";
      rows += fmt::format("| {} | {} | {:.1f} | {:.1f} | {:.2f} | {} |\n", markdown_text(pair.routine),
                          markdown_text(pair.label), pair.baseline_us, pair.subject_us, pair.speed(), share);
    }
    if (rows.empty()) return rows;
    return fmt::format(
        "| Routine | Case | {}, us | {}, us | Speed | Of the memory limit |\n|---|---|--:|--:|--:|--:|\n{}",
        markdown_text(baseline), markdown_text(subject), rows + note);
  }
  for (const SpeedGroup& group : compare_speed(device, subject, baseline)) {
    rows +=
        fmt::format("| {} | {} | {} | {:.2f} | {:.2f} | {} |\n", markdown_text(group.routine), group.batch,
                    group.cases, group.geometric_mean, group.lowest, markdown_text(group.lowest_case));
  }
  if (rows.empty()) return rows;
  return "| Routine | Batch | Cases | Geometric mean | Lowest | At |\n|---|---|--:|--:|--:|---|\n" + rows +
         note;
}

}  // namespace assay::report
