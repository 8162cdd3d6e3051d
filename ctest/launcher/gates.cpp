#include "ctest/launcher/gates.hpp"

#include "ctest/report/baseline.hpp"
#include "ctest/report/peers.hpp"

namespace assay::launcher {

using report::CardRecord;
using report::DeviceResults;
using report::Status;

void check_baseline(const Baseline& baseline) {
  if (!baseline.results.empty()) report::read_baseline(baseline.results);
}

void add_undecided(DeviceResults& device, std::string name, std::string message) {
  device.cases.push_back({"Assay", std::move(name), Status::failed, std::move(message)});
  device.cases.back().properties.add(property::undecided, "1");
}

void add_fault(DeviceResults& device, std::string name, const std::string& fault) {
  device.cases.push_back({"Assay", std::move(name), Status::failed, fault});
  device.cases.back().properties.add(property::fault, fault);
}

void apply_gates(std::vector<DeviceResults>& devices) {
  const report::Fleet fleet(devices);
  const auto add = [&](const std::string& device, report::CaseResult result) {
    std::ranges::find(devices, device, &DeviceResults::device)->cases.push_back(std::move(result));
  };
  const auto add_unjudged = [&](const std::string& device, const std::string& cause) {
    add_undecided(*std::ranges::find(devices, device, &DeviceResults::device), "JudgedSomething", cause);
  };
  for (report::CaseResult& failure : report::as_failures(fleet.gaps()))
    add(report::no_device, std::move(failure));
  const auto judged = [](const CardRecord& card) { return card.counts.judged() > 0; };
  if (std::ranges::none_of(fleet.cards(), judged)) {
    add_unjudged(report::no_device, "nothing was judged: every case was filtered out or skipped");
    return;
  }
  if (const auto own = report::own_counts(fleet.cards()); own && own->judged() + own->skipped == 0)
    add_unjudged(report::no_device, "the options select no case of this suite's own implementations");
  if (devices.front().device == "cpu" && std::ranges::none_of(fleet.cards(), [&](const CardRecord& card) {
        return card.is_gpu() && judged(card);
      }))
    add("cpu", {"Assay", "ValidatedAGpu", Status::skipped, "no GPU was validated"});
  for (const CardRecord& card : fleet.cards()) {
    if (const auto cause = report::unjudged(card)) add_unjudged(card.device, *cause);
  }
  for (const report::Suspect& slow : report::slow_cards(fleet)) {
    report::CaseResult result{"Assay", "KeepsUpWithItsPeers", Status::failed, slow.text()};
    result.properties.add(property::fault, slow.like_its_peers
                                               ? "is below the floors of its model"
                                               : "is slower than the other cards of its model");
    result.properties.add(property::may_be_other_work, "1");
    add(slow.device, std::move(result));
  }
}

void hold_to_versions(std::vector<DeviceResults>& devices, const std::string& required) {
  if (required.empty()) return;
  for (const report::Suspect& one :
       lacking_versions(report::Fleet(devices), report::parse_versions("--require-version", required)))
    add_undecided(*std::ranges::find(devices, one.device, &DeviceResults::device), "HasItsVersions",
                  "it " + one.cause);
}

std::optional<report::Comparison> hold_to_baseline(std::vector<DeviceResults>& devices,
                                                   const Baseline& baseline) {
  if (baseline.results.empty()) return std::nullopt;
  const report::Fleet fleet(devices);
  try {
    report::Comparison comparison =
        report::compare(report::read_baseline(baseline.results), fleet, baseline.threshold_percent);
    for (const report::Difference& difference : comparison.differences) {
      if (!difference.fails()) continue;
      std::ranges::find(devices, difference.device, &DeviceResults::device)
          ->cases.push_back({"Baseline", "Keeps/" + difference.name, Status::failed, difference.text()});
    }
    return comparison;
  } catch (const std::runtime_error& refusal) {
    devices.back().cases.push_back({"Baseline", "Compares", Status::failed, refusal.what()});
    return std::nullopt;
  }
}

}  // namespace assay::launcher
