#include "ctest/launcher/remeasure.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "ctest/report/baseline.hpp"

namespace assay::launcher {
namespace {

using report::CaseResult;
using report::Change;

/// Times shift from one process to the next, so a slowdown must show in this many more.
constexpr int turns_to_confirm = 2;

/// Of each routine. It doubles with each round.
constexpr std::size_t first_suspects = 32;

double time_us_of(const CaseResult& result) {
  return result.properties.number(property::time_us).value_or(INFINITY);
}

void fold_remeasured(std::vector<CaseResult>& cases) {
  const auto is_again = [](const CaseResult& result) {
    return result.properties.has(property::remeasured) && result.status != report::Status::failed;
  };
  std::map<std::string, std::vector<CaseResult>> again;
  for (CaseResult& result : cases) {
    if (!is_again(result)) continue;
    if (result.status == report::Status::passed) {
      again[result.full_name()].push_back(result);
    } else {
      result.status = report::Status::failed;
      result.message.insert(0, "it looked slower, and could not be measured again: ");
      result.properties.add(property::undecided, "1");
    }
  }
  std::erase_if(cases, is_again);
  for (CaseResult& result : cases) {
    const auto found = again.find(result.full_name());
    if (found == again.end() || result.status != report::Status::passed) continue;
    report::Properties folded;
    folded.add(property::remeasured, std::to_string(found->second.size()));
    folded.add(property::first_time_us, result.properties.text(property::time_us).value_or("0"));
    folded.absorb(std::ranges::min_element(found->second, {}, time_us_of)->properties);
    result.properties = std::move(folded);
  }
}

}  // namespace

std::vector<report::DeviceResults> results_of(const RunRecord& record) {
  std::vector<report::DeviceResults> devices = report::read_all(record.parts());
  for (report::DeviceResults& device : devices) fold_remeasured(device.cases);
  return devices;
}

Remeasurement::Remeasurement(const RunPlan& plan, const RunRecord& record)
    : record_(&record),
      threshold_percent_(plan.baseline.threshold_percent),
      baseline_(report::read_baseline(plan.baseline.results)) {}

// A driver that slows every case must not cost hours. So once a routine has a confirmed slowdown, its other
// suspects keep their first times.
std::vector<const report::CaseFacts*> Remeasurement::choose(const std::string& device,
                                                            const report::Fleet& fleet,
                                                            const report::Comparison& comparison) {
  std::vector<const report::CaseFacts*> suspects;
  std::set<std::string> confirmed;
  for (const report::Difference& one : comparison.differences) {
    const auto id = fleet.id_of(one.name);
    if (one.device != device || !id || (one.change != Change::slower && one.change != Change::unconfirmed))
      continue;
    const report::CaseFacts& facts = fleet.cases()[*id];
    // The time of a check that holds all devices is already the mean of a long run.
    if (facts.named_with_device || !facts.identity.has(property::routine)) continue;
    if (turns_[{device, one.name}] < turns_to_confirm) {
      suspects.push_back(&facts);
    } else if (one.change == Change::slower) {
      confirmed.insert(facts.routine());
    }
  }
  constexpr int most_doublings = 16;
  const std::size_t most = first_suspects << std::min(round_ - 1, most_doublings);
  std::map<std::string, std::size_t> begun;
  std::vector<const report::CaseFacts*> chosen;
  for (const report::CaseFacts* facts : suspects) {
    int& turns = turns_[{device, facts->name}];
    if (turns == 0 && (confirmed.contains(facts->routine()) || ++begun[facts->routine()] > most)) continue;
    ++turns;
    chosen.push_back(facts);
  }
  return chosen;
}

std::vector<PlannedTest> Remeasurement::next_round() {
  ++round_;
  const report::Fleet fleet(results_of(*record_));
  const report::Comparison comparison = report::compare(baseline_, fleet, threshold_percent_);
  std::vector<PlannedTest> tests;
  for (const report::CardRecord& card : fleet.cards()) {
    if (card.is_incomplete()) continue;  // it has failed, and may hang again
    std::string names;
    std::set<std::string> routines;
    for (const report::CaseFacts* facts : choose(card.device, fleet, comparison)) {
      names += facts->name + "\n";
      routines.insert(facts->routine());
    }
    if (names.empty()) continue;
    const TestName name{card.device, fmt::format("remeasure{}", round_)};
    const std::filesystem::path list = record_->place() / (name.stem() + ".cases");
    write_text(list, names);
    tests.push_back({.name = name,
                     .routines = {routines.begin(), routines.end()},
                     .options = {"--remeasure=" + list.string()}});
  }
  return tests;
}

}  // namespace assay::launcher
