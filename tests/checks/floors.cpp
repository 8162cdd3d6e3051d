// Is a card as fast as its model should be? Each measure of common/floor_measures.hpp is a case, whose
// sustained rate must reach a floor. docs/hardware-checks.md has the method.
#include <fmt/format.h>

#include "fixtures/checks/card_use.hpp"
#include "fixtures/checks/floor_table.hpp"
#include "fixtures/checks/sustained_rate.hpp"
#include "fixtures/checks/timing_properties.hpp"
#include "fixtures/device/math_modes.hpp"
#include "fixtures/device/nvml.hpp"
#include "tests/checks/shared_options.hpp"

namespace assay {
namespace {

using Kind = FloorMeasure::Kind;

/// What the payload of the card's PCIe link can reach, in GB/s; 0 if the card does not say.
double link_rate(const DeviceInfo& card) {
  constexpr double payload_share = 0.8;
  const auto nvml = NvmlCard::find(card.uuid);
  const auto link = nvml ? nvml->link_when_awake() : std::nullopt;
  return link ? payload_share * link->gbytes_per_s() : 0;
}

/// Peaks are for the top clock, which small cards keep only briefly, so these floors are low.
double floor_from_attributes(const DeviceInfo& card, Kind kind) {
  constexpr double share_of_arithmetic = 0.3;
  constexpr double share_of_bandwidth = 0.6;
  switch (kind) {
    case Kind::fp32:
    case Kind::bf16: return share_of_arithmetic * card.peak_gflops_s;  // tensor cores are never slower
    case Kind::fp64: return share_of_arithmetic * card.peak_gflops_d;
    case Kind::copy: return share_of_bandwidth * card.peak_gbytes_per_s;
    default: return share_of_bandwidth * link_rate(card);
  }
}

struct Floor {
  double rate = 0;  ///< 0 for none
  std::string source;
  bool is_users = false;
};

/// The floor comes from the user's table, or else from assay's own, or else from the card's attributes.
Floor floor_for(const DeviceInfo& card, const FloorMeasure& measure, const FloorTable& users) {
  if (const auto row = users.find(measure, card.name))
    return {measure.floor_share() * row->rate, row->source, true};
  const double shipped = measure.shipped_rate(card.name);
  if (shipped == 0) return {floor_from_attributes(card, measure.kind), from_attributes};
  const double limit = measure.is_link() ? link_rate(card) : 0;
  return {measure.floor_share() * (limit > 0 ? std::min(shipped, limit) : shipped), from_assay};
}

std::string rate_text(double rate, const FloorMeasure& measure) {
  return measure.is_product() ? fmt::format("{:.4g} TFLOP/s", rate / 1000) : fmt::format("{:.4g} GB/s", rate);
}

/// A table that misses the card, or has a rate in the wrong unit, would let a slow card pass unseen.
void judge_users_table(const DeviceInfo& card, const FloorMeasure& measure, const FloorTable& users,
                       const Floor& floor, CheckResult& result) {
  constexpr double implausible_share = 0.1;
  if (!users.empty() && !users.has_model(card.name))
    result.add_warning("is not in the table of --floors", "Add rows for the model " + card.name);
  if (floor.is_users && floor.rate < implausible_share * floor_from_attributes(card, measure.kind))
    result.add_warning(
        fmt::format("has a floor for {} of only {}", measure.name, rate_text(floor.rate, measure)),
        "Check the unit in " + floor.source);
}

std::string advice_for(const DeviceInfo& card, const FloorMeasure& measure) {
  if (measure.is_link())
    return "Check the slot, and that the process runs on the card's NUMA node. If every card of this kind of "
           "host gives that rate, write a table with `assay-report floors` and pass it with --floors";
  const auto nvml = NvmlCard::find(card.uuid);
  const SensorReading now = nvml ? nvml->sensors() : SensorReading{};
  constexpr const char* advice =
      "Check its cooling, its power limit and locked clocks with `nvidia-smi -q -d PERFORMANCE,POWER,CLOCK`";
  if (!now.sm_clock_mhz || !now.temperature_c) return advice;
  return fmt::format("It is at {:.0f} MHz and {:.0f} °C. {}", *now.sm_clock_mhz, *now.temperature_c, advice);
}

std::vector<std::string> cases(const DeviceInfo& card) {
  const bool has_bf16 = architecture_of(card.capability).has(isa::ampere_mma);
  std::vector<std::string> names;
  for (const FloorMeasure& measure : floor_measures) {
    if (measure.kind != Kind::nvlink && (measure.kind != Kind::bf16 || has_bf16))
      names.emplace_back(measure.name);
  }
  return names;
}

CheckResult run(const Card& card, const std::string& name) {
  constexpr const char* is_busy = "another process is using the card";
  const FloorMeasure& measure = *find_floor_measure(name);
  CheckResult result;
  if (!card.options.timed) return result.leave_unchecked("speed", "--no-timing was given");
  if (note_use_by_others(card, result)) return result.leave_unchecked("speed", is_busy);
  if (measure.kind == Kind::fp64 && fp64_may_be_emulated())
    return result.leave_unchecked(
        "fp64 rate", "cuBLAS may emulate FP64 for the routines of this process; add --routine floors");

  const FloorTable& users = users_floor_table(card.options);
  const Floor floor = floor_for(card.info, measure, users);
  const SustainedRate measured = measure_sustained(card, measure, floor.rate);
  result.summary = rate_text(measured.rate, measure);
  if (measured.wrong_element) {
    result.add_fault("product", "multiplies " + name + " matrices wrongly",
                     "Run the stress tier to find out more; " + *measured.wrong_element);
    return result;
  }
  result.measurements = {{property::measure, name}, {*measure.rate, measured.rate}};
  // Baselines and peers compare times, and a link's varies too much with the host's load.
  if (!measure.is_link()) result.measurements += timing_properties(measured.timing);
  judge_users_table(card.info, measure, users, floor, result);
  if (floor.rate == 0)
    return result.leave_unchecked(name + " rate", "no floor is known for the card; see --floors");
  result.measurements += {{property::floor, floor.rate}, {property::floor_source, floor.source}};
  result.summary += fmt::format(", floor {} from {}", rate_text(floor.rate, measure), floor.source);
  if (!floor.is_users && floor.source == from_attributes)
    result.caveat = fmt::format(
        "No measured rates are known for the {}, so its floors are loose ones from its attributes.",
        card.info.name);
  if (measured.rate >= floor.rate) return result;

  // Another process may have begun meanwhile. A host may limit a link, so there a shortfall may only warn.
  if (note_use_by_others(card, result)) return result.leave_unchecked("speed", is_busy);
  result.add_fault_or_warning(
      !measure.is_link() || floor.is_users || is_strict(card.options), "floor",
      fmt::format("reaches {} in {}, below its floor of {}", rate_text(measured.rate, measure), name,
                  rate_text(floor.rate, measure)),
      advice_for(card.info, measure));
  return result;
}

CardCheck check() {
  return {.suite = "Floors",
          .tiers = {Tier::health, Tier::quick, Tier::full},
          .options = {check_option::shared, check_option::floors},
          .validate = [](const Options& options) { users_floor_table(options); },
          .test = CardTest{cases, run},
          .turn = 4};
}

const bool registered = add_check(check);

}  // namespace
}  // namespace assay
