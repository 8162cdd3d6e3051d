// Does the driver already know that a card is sick or in use? Each rule is a case. To add one, write its
// function and give it a row in `rules`. docs/hardware-checks.md gives the source of each limit.
#include <fmt/format.h>

#include "common/exit_status.hpp"
#include "fixtures/checks/card_use.hpp"
#include "fixtures/checks/driver_rules.hpp"
#include "fixtures/checks/error_counts.hpp"
#include "fixtures/device/hidden_cards.hpp"
#include "tests/checks/shared_options.hpp"

namespace assay {
namespace {

constexpr const char* reset_it =
    "Stop its work, reset it with `nvidia-smi -r` or a reboot, and test it again";
constexpr const char* return_it =
    "Take it out of service, and ask its vendor for NVIDIA's field diagnostic or a replacement";

/// How long the card is loaded for a rule that watches a counter or a flag.
constexpr double moment_us = 80'000;
bool for_a_moment(double elapsed_us) { return elapsed_us < moment_us; }

/// This case alone needs no NVML.
CheckResult sole_use(const Card& card) {
  CheckResult result;
  if (note_use_by_others(card, result) && result.failures.empty())
    result.add_warning("is in use by another process",
                       "Its timings mean little; nvidia-smi shows the process");
  if (const auto nvml = NvmlCard::find(card.info.uuid); nvml && !nvml->compute_processes())
    result.not_checked = "the driver's list of processes";
  return result;
}

void remapped_rows(const DriverCard& card, CheckResult& result) {
  const RemappedRows rows = reported(card.nvml.remapped_rows());
  result.summary = fmt::format("{} rows remapped for corrected errors, {} for uncorrected",
                               rows.for_corrected, rows.for_uncorrected);
  if (rows.failed) result.add_fault("remap_failed", "failed to remap a bad row of memory", return_it);
  if (rows.pending)
    result.add_fault("remap_pending", "has a bad row of memory that waits to be remapped", reset_it);
}

void spare_rows(const DriverCard& card, CheckResult& result) {
  if (const SpareRows banks = reported(card.nvml.spare_rows()); banks.none + banks.one > 0)
    result.add_warning(
        fmt::format("is running out of spare rows: {} banks of memory have none, and {} have one", banks.none,
                    banks.one),
        "The next errors there cannot be repaired, so plan to replace it");
}

void retired_pages(const DriverCard& card, CheckResult& result) {
  constexpr unsigned warns_from = 15;
  constexpr unsigned fails_from = 60;
  const RetiredPages pages = reported(card.nvml.retired_pages());
  result.summary = fmt::format("has retired {} pages of memory", pages.count);
  if (pages.count >= fails_from) {
    result.add_fault("retired_pages", result.summary, return_it);
  } else if (pages.count >= warns_from) {
    result.add_warning(result.summary, "If it retires another each week, ask its vendor for a replacement");
  }
  if (pages.pending)
    result.add_fault("retirement_pending", "has a bad page of memory that waits to be retired", reset_it);
}

void ecc_mode(const DriverCard& card, CheckResult& result) {
  if (!reported(card.nvml.ecc_is_on()))
    result.add_warning("has ECC turned off",
                       "Errors in its memory go unnoticed; turn it on with `nvidia-smi -e 1` and reboot");
}

void uncorrected_errors(const DriverCard& card, CheckResult& result) {
  if (const std::uint64_t count = reported(card.nvml.sensors().ecc_uncorrected); count > 0)
    result.add_fault("ecc",
                     fmt::format("has had {} uncorrected ECC error{} since the driver loaded", count,
                                 count == 1 ? "" : "s"),
                     fmt::format("{}; replace it if they come back", reset_it));
}

void corrected_errors(const DriverCard& card, CheckResult& result) {
  const SensorReading before = card.nvml.sensors();
  const std::uint64_t count = reported(before.ecc_corrected);
  load_card(card.device, for_a_moment);
  if (!judge_new_ecc_errors(before, card.nvml.sensors(), result)) throw NotReported();
  result.summary = fmt::format("{} since the driver loaded", count);
}

void inforom(const DriverCard& card, CheckResult& result) {
  if (!reported(card.nvml.inforom_is_intact()))
    result.add_fault("inforom", "has a corrupt InfoROM",
                     "Its list of bad memory is kept there; ask its vendor to flash it again");
}

void pcie_link(const DriverCard& card, CheckResult& result) {
  constexpr double time_to_wake_us = 1'000'000;
  const std::optional<PcieLink> stated = stated_link(card.options);
  const PcieLink best = stated ? *stated : reported(card.nvml.best_link());
  PcieLink now = reported(card.nvml.link());
  const auto falls_short = [&] { return now.generation < best.generation || now.width < best.width; };
  load_card(card.device, [&](double elapsed_us) {
    now = card.nvml.link().value_or(now);
    return falls_short() && elapsed_us < time_to_wake_us;
  });
  result.summary = fmt::format("generation {} x{}", now.generation, now.width);
  if (falls_short())
    result.add_fault_or_warning(
        is_strict(card.options), "link",
        fmt::format("has a PCIe link of {} under load, in place of generation {} x{}", result.summary,
                    best.generation, best.width),
        "Reseat the card and its riser, and check the BIOS's settings. If the host is "
        "built that way, say so with --link");
}

void replays(const DriverCard& card, CheckResult& result) {
  constexpr unsigned most_harmless = 8;
  const unsigned before = reported(card.nvml.link_replays());
  load_card(card.device, for_a_moment);
  const unsigned after = reported(card.nvml.link_replays());
  result.summary = fmt::format("{} in all", after);
  if (after > before)
    result.add_fault_or_warning(after - before > most_harmless, "replays",
                                fmt::format("sent {} PCIe packets again during the test", after - before),
                                "The link's signal is poor; reseat the card and its riser");
}

void power_limit(const DriverCard& card, CheckResult& result) {
  const CardSetting limit = reported(card.nvml.power_limit_w());
  result.summary = fmt::format("{:.0f} W", limit.now);
  if (limit.now < limit.by_default)
    result.add_warning(
        "has its power limit lowered to " + result.summary,
        fmt::format("Unless that is meant, restore it with `nvidia-smi -pl {:.0f}`", limit.by_default));
}

void clocks(const DriverCard& card, CheckResult& result) {
  const auto sm = card.nvml.sm_clock_mhz();
  const auto memory = card.nvml.memory_clock_mhz();
  for (const auto& [name, clock] : {std::pair("SM", sm), {"memory", memory}}) {
    if (clock && clock->now < clock->by_default)
      result.add_warning(fmt::format("has its {} clock lowered from {:.0f} to {:.0f} MHz", name,
                                     clock->by_default, clock->now),
                         "Unless that is meant, restore it with `nvidia-smi -rac`");
  }
  if (result.warnings.empty() && !(sm && memory)) throw NotReported();
}

/// A slowdown in most of the readings fails. Once one is seen, the card is watched for longer.
void slowdown(const DriverCard& card, CheckResult& result) {
  constexpr int least_readings = 5;
  constexpr double longer_us = 1'000'000;
  if (!card.nvml.sensors().throttle_reasons) throw NotReported();
  int readings = 0;
  int slowed = 0;
  std::uint64_t reasons = 0;
  load_card(card.device, [&](double elapsed_us) {
    const std::uint64_t now = card.nvml.sensors().throttle_reasons.value_or(0) & throttle::slowdowns;
    reasons |= now;
    slowed += now != 0 ? 1 : 0;
    return ++readings < least_readings || elapsed_us < (slowed > 0 ? longer_us : moment_us);
  });
  const std::string names = throttle::names_of(reasons);
  result.measurements = {{property::throttle_reasons, names}};
  if (const auto temperature = card.nvml.sensors().temperature_c)
    result.measurements.emplace_back(property::temperature_max_c, *temperature);
  if (const bool lasts = 2 * slowed > readings; slowed > 0)
    result.add_fault_or_warning(
        lasts, "slowdown",
        fmt::format("{} ({})", lasts ? "keeps slowing its clocks" : "slowed its clocks for a moment", names),
        "Check its cooling and its power cables; `nvidia-smi -q -d PERFORMANCE,TEMPERATURE` has more");
}

void all_cards(const DriverCard& /*card*/, CheckResult& result) {
  const HiddenCards hidden = reported(find_hidden_cards());
  result.summary = fmt::format("the driver has {}", hidden.in_driver);
  if (hidden.names.empty()) return;
  const std::string count = fmt::format("{} of the driver's {} cards", hidden.names.size(), hidden.in_driver);
  if (hidden.cause == HiddenCards::Cause::mig)
    throw CannotTell(
        fmt::format("MIG mode hides {} from CUDA: {}. Turn it off with `nvidia-smi -mig 0`, or "
                    "name whole cards or one instance in CUDA_VISIBLE_DEVICES",
                    count, hidden.list()));
  const std::string clause = "is on a node where CUDA hides " + count;
  if (hidden.cause == HiddenCards::Cause::choice) {
    result.add_warning(clause, "To test them, name them in CUDA_VISIBLE_DEVICES: " + hidden.list());
    result.caveat = "CUDA_VISIBLE_DEVICES hid some cards, which were not tested.";
  } else {
    result.add_fault(
        "hidden_cards", clause,
        "Hidden: " + hidden.list() + ". Look for their errors in `nvidia-smi` and `dmesg`, and reboot");
  }
}

/// The suite watches for Xids during every case, and fixtures/checks/xid.cpp judges them. This case only says
/// whether the driver gives them.
void xid_events(const DriverCard& card, CheckResult& result) {
  if (!card.nvml.watch_xids()) throw NotReported();
  result.summary = "they are watched during every case";
}

constexpr DriverRule rules[] = {{"remapped_rows", "remapped rows", remapped_rows},
                                {"spare_rows", "spare rows", spare_rows},
                                {"retired_pages", "retired pages", retired_pages},
                                {"ecc_mode", "ECC", ecc_mode},
                                {"uncorrected_errors", "ECC", uncorrected_errors},
                                {"corrected_errors", "ECC", corrected_errors},
                                {"inforom", "InfoROM", inforom},
                                {"link", "PCIe link", pcie_link},
                                {"replays", "PCIe replays", replays},
                                {"power_limit", "power limit", power_limit},
                                {"clocks", "clock settings", clocks},
                                {"slowdown", "slowdowns", slowdown},
                                {"all_cards", "hidden cards", all_cards, true},
                                {"xid_events", "Xid events", xid_events}};

std::vector<std::string> cases(const DeviceInfo& card) {
  std::vector<std::string> names{"sole_use"};
  for (const DriverRule& rule : rules) {
    if (!rule.of_node || card.index == 0) names.emplace_back(rule.name);
  }
  return names;
}

CheckResult run(const Card& card, const std::string& name) {
  const auto* const rule = std::ranges::find(rules, name, &DriverRule::name);
  return rule == std::end(rules) ? sole_use(card) : apply_rule(*rule, card);
}

CardCheck check() {
  return {.suite = "State",
          .tiers = {Tier::health, Tier::quick, Tier::full},
          .options = {check_option::shared, check_option::link},
          .validate = [](const Options& options) { stated_link(options); },
          .test = CardTest{cases, run},
          .turn = 1};
}

const bool registered = add_check(check);

}  // namespace
}  // namespace assay
