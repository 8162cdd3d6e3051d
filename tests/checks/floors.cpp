// Is a card as fast as its model should be? Each measure of common/floor_measures.hpp is a case, whose
// sustained rate must reach a floor. docs/hardware-checks.md has the method.
#include <fmt/format.h>

#include "common/exit_status.hpp"
#include "fixtures/checks/card_use.hpp"
#include "fixtures/checks/floor_rules.hpp"
#include "fixtures/checks/own_past.hpp"
#include "fixtures/checks/sustained_rate.hpp"
#include "fixtures/checks/timing_properties.hpp"
#include "fixtures/device/math_modes.hpp"
#include "fixtures/device/nvml.hpp"
#include "tests/checks/shared_options.hpp"

namespace assay {
namespace {

using Kind = FloorMeasure::Kind;

std::string rate_text(double rate, const FloorMeasure& measure) {
  return measure.is_product() ? fmt::format("{:.4g} TFLOP/s", rate / 1000) : fmt::format("{:.4g} GB/s", rate);
}

/// A table that misses the card would let a slow one pass, and a rate in the wrong unit is off by a factor of
/// 1,000. Throws CannotTell for both.
void require_usable_table(const DeviceInfo& card, const FloorMeasure& measure, const FloorTable& users,
                          const Floor& floor) {
  if (!users.empty() && !users.has_model(card.name))
    throw CannotTell(fmt::format("the table of --floors has no row for the model {}", card.name));
  const double loose = loose_floor(card, measure);
  if (floor.is_users && loose > 0 && (floor.rate < loose / 10 || floor.rate > loose * 300))
    throw CannotTell(fmt::format("{} gives the {} a floor for {} of {}; check the unit", floor.source,
                                 card.name, measure.name, rate_text(floor.rate, measure)));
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
  constexpr const char* is_busy = "the card has other work";
  const FloorMeasure& measure = *find_floor_measure(name);
  CheckResult result;
  if (!card.options.timed) return result.leave_unchecked("speed", "--no-timing was given");
  if (disturbs_timing(note_use_by_others(card, result))) return result.leave_unchecked("speed", is_busy);
  if (measure.kind == Kind::fp64 && fp64_may_be_emulated())
    return result.leave_unchecked(
        "fp64 rate", "cuBLAS may emulate FP64 for the routines of this process; add --routine floors");

  const FloorTable& users = users_floor_table(card.options);
  const Floor floor = floor_for(card, measure, users);
  SustainedRate measured;
  try {
    measured = measure_sustained(card, measure, floor.rate);
  } catch (const Unsupported& lack) {
    result.skip = {lack.what()};  // our own kernel has the same units' rate
    return result;
  }
  result.summary = rate_text(measured.rate, measure);
  if (measured.wrong_element) {
    result.add_wrong_result("product", "multiplies " + name + " matrices wrongly",
                            "Run the stress tier to find out more; " + *measured.wrong_element);
    return result;
  }
  result.measurements = {{property::measure, name}, {*measure.rate, measured.rate}};
  // Baselines and peers compare times, and a link's varies too much with the host's load.
  if (!measure.is_link()) result.measurements += timing_properties(measured.timing);
  // A card below assay's own floor is faulty, whatever the user's table lacks.
  if (floor.is_users || measured.rate >= floor.rate) require_usable_table(card.info, measure, users, floor);
  if (measured.rate >= floor.rate) remember_rate(card, measure, measured.rate, result);
  if (floor.rate == 0)
    return result.leave_unchecked(name + " rate", "no floor is known for the card; see --floors");
  result.measurements += {{property::floor, floor.rate}, {property::floor_source, floor.source}};
  result.summary += fmt::format(", floor {} from {}", rate_text(floor.rate, measure), floor.source);
  if (!floor.is_users && !measure.is_link() && gpu_model_named(card.info.name).source == RateSource::none)
    result.add_caveat(
        fmt::format("No rates are known for the {}, so its floors are loose ones from its attributes, or its "
                    "own earlier rates.",
                    card.info.name));
  if (measured.rate >= floor.rate) return result;

  // Another process may have begun meanwhile. A host may limit a link, so there a shortfall may only warn.
  if (disturbs_timing(note_use_by_others(card, result))) return result.leave_unchecked("speed", is_busy);
  result.add_fault_or_warning(
      !measure.is_link() || floor.is_users || is_strict(card.options), "floor",
      fmt::format("reaches {} in {}, below its floor of {}", rate_text(measured.rate, measure), name,
                  rate_text(floor.rate, measure)),
      advice_for(card.info, measure) +
          (!floor.is_users && floor.source == from_record
               ? fmt::format(". The floor is from its own earlier runs; if the change is meant, run `{}`",
                             clear_command(card.info, card.options))
               : ""));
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
