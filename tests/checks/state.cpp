// Does the driver already know that a card is sick or in use? Each rule is a case. To add one, write its
// function and give it a row in `rules`. docs/hardware-checks.md gives the source of each limit.
#include <fmt/format.h>

#include <utility>

#include "common/exit_status.hpp"
#include "fixtures/checks/card_use.hpp"
#include "fixtures/checks/driver_rules.hpp"
#include "fixtures/checks/error_counts.hpp"
#include "fixtures/checks/host_link.hpp"
#include "fixtures/checks/own_past.hpp"
#include "fixtures/checks/slowdowns.hpp"
#include "fixtures/checks/xid.hpp"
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

/// This case and the next need no NVML.
CheckResult earlier_faults(const Card& card) {
  CheckResult result;
  for (const auto& [date, fault] : earlier_wrong_results(card.info, card.options))
    result.add_fault(
        "record", fmt::format("is flagged since {}: {}", date, fault),
        fmt::format("Such faults come and go, so a pass does not clear it. After a repair, run `{}`",
                    clear_command(card.info, card.options)));
  if (!result.failures.empty()) result.measurements = {{property::wrong_result, 1}};
  return result;
}

CheckResult sole_use(const Card& card) {
  CheckResult result;
  const OtherUse use = note_use_by_others(card, result);
  if (use == OtherUse::process && result.failures.empty())
    result.add_warning("is in use by another process",
                       "Its timings mean little; nvidia-smi shows the process");
  if (use == OtherUse::none)
    remember(card.info, card.options, result, [](CardHistory& past) { past.slot.had_its_memory = true; });
  if (const auto nvml = NvmlCard::find(card.info.uuid); nvml && !nvml->compute_processes())
    result.not_checked = "the driver's list of processes";
  return result;
}

void gpu_lost(const DriverCard& card, CheckResult& result) {
  if (const auto loss = card.nvml.sensors().loss) add_loss(*loss, result);
}

void recovery_action(const DriverCard& card, CheckResult& result) {
  if (const std::string action = reported(card.nvml.recovery_action()); !action.empty())
    result.add_fault("recovery", fmt::format("needs {}, as the driver says", action),
                     "Look for its Xid in `dmesg`, do as the driver asks, and test it again");
}

void sram_threshold(const DriverCard& card, CheckResult& result) {
  if (reported(card.nvml.sram_errors()).exceed_threshold)
    result.add_fault("sram", "has had more uncorrected SRAM errors than NVIDIA's threshold", return_it);
}

void pending_repairs(const DriverCard& card, CheckResult& result) {
  const PendingRepairs repairs = reported(card.nvml.pending_repairs());
  if (repairs.is_beyond_repair) result.add_fault("repair", "has memory that cannot be repaired", return_it);
  if (repairs.of_memory_channel)
    result.add_fault("repair", "has a bad memory channel that waits to be repaired", reset_it);
  if (repairs.of_multiprocessors)
    result.add_fault("repair", "has a bad pair of multiprocessors that waits to be repaired", reset_it);
}

void fabric(const DriverCard& card, CheckResult& result) {
  constexpr const char* advice = "See `nvidia-smi -q` under Fabric, and the log of nvidia-fabricmanager";
  const FabricState state = reported(card.nvml.fabric());
  if (state.stage == FabricState::Stage::no_fabric) return lacks("NVSwitch fabric", result);
  if (state.stage != FabricState::Stage::joined) {
    // A virtual machine with one card needs no fabric.
    if (const auto all = NvmlCard::all_uuids(); all && all->size() == 1) throw NotReported();
    throw CannotTell(
        "the card has not yet joined its NVSwitch fabric; see whether nvidia-fabricmanager runs");
  }
  if (state.error != 0)
    result.add_fault("fabric", fmt::format("failed to join its NVSwitch fabric (error {})", state.error),
                     advice);
  if (state.has_bad_route) result.add_fault("fabric", "has a bad route in its NVSwitch fabric", advice);
  if (state.is_degraded) result.add_fault("fabric", "has lost bandwidth in its NVSwitch fabric", advice);
  if (state.is_misconfigured && result.failures.empty())
    throw CannotTell(fmt::format("the card's NVSwitch fabric is set up wrongly. {}", advice));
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
  if (reported(card.nvml.ecc_is_on())) return;
  if (!card.nvml.ecc_is_on_by_default().value_or(true)) throw NotReported();  // a workstation's card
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

/// A high count warns, since its cause may be long past. As many more since the card's last pass fail it.
void lifetime_counters(const DriverCard& card, CheckResult& result) {
  struct Counter {
    const Property& key;
    std::optional<std::uint64_t> count;
    const char* words;
    std::uint64_t high;   ///< 0 if another rule judges it
    bool is_rare = true;  ///< each new one warns
  };
  const NvmlCard& nvml = card.nvml;
  const auto rows = nvml.remapped_rows();
  const auto pages = nvml.retired_pages();
  const auto sram = nvml.sram_errors();
  constexpr std::optional<std::uint64_t> none;
  const Counter counters[] = {
      {property::lifetime_corrected, nvml.lifetime_ecc_errors(false), "corrected ECC errors", 1'000'000,
       false},
      {property::lifetime_uncorrected, nvml.lifetime_ecc_errors(true), "uncorrected ECC errors", 10},
      {property::lifetime_sram_errors, sram ? sram->uncorrected : none, "uncorrected SRAM errors", 0},
      {property::remapped_rows, rows ? rows->for_corrected + rows->for_uncorrected : none, "remapped rows",
       5},
      {property::retired_pages, pages ? pages->count : none, "retired pages", 0},
      {property::pcie_replays, nvml.link_replays(), "PCIe replays", 100'000, false}};

  auto past = past_of(card.info, card.options).counters;
  for (const auto& [key, count, words, high, is_rare] : counters) {
    if (!count) continue;
    result.measurements.emplace_back(key, *count);
    std::uint64_t& before = past.try_emplace(std::string(key.name), *count).first->second;
    const std::uint64_t more = *count - std::min(*count, std::exchange(before, *count));
    const std::string risen = fmt::format("has had {} more {} since it last passed", more, words);
    if (high > 0 && more >= high) {
      result.add_fault(
          "counters", risen,
          fmt::format("{}. After a repair, run `{}`", return_it, clear_command(card.info, card.options)));
    } else if (is_rare && more > 0) {
      result.add_warning(risen, "Burn it in, and replace it if they keep coming");
    } else if (high > 0 && *count >= high) {
      result.add_warning(fmt::format("has had {} {}", *count, words),
                         "Burn it in, and see whether the count rises");
    }
  }
  if (result.measurements.empty()) throw NotReported();
  remember(card.info, card.options, result, [&](CardHistory& history) {
    // If each passive look raised the counts, a steady rise would never add up. A reboot resets some.
    for (const auto& [name, count] : past) {
      std::uint64_t& kept = history.counters.try_emplace(name, count).first->second;
      kept = opens_cards(card.options.selection.tier) ? count : std::min(kept, count);
    }
  });
}

void inforom(const DriverCard& card, CheckResult& result) {
  if (!reported(card.nvml.inforom_is_intact()))
    result.add_fault("inforom", "has a corrupt InfoROM",
                     "Its list of bad memory is kept there; ask its vendor to flash it again");
}

void pcie_link(const DriverCard& card, CheckResult& result) {
  if (card.nvml.has_c2c()) return lacks("PCIe link that carries its data", result);
  const LinkReading link = read_pcie_link(card);
  const PcieLink now = link.now;
  result.measurements = {{property::pcie_generation, now.generation}, {property::pcie_width, now.width}};
  result.summary = now.text();
  if (!link.shortfall.empty()) {
    result.add_fault_or_warning(
        is_strict(card.options), "link",
        fmt::format("has a PCIe link of {} under load, in place of {}", now.text(), link.shortfall),
        "Reseat the card and its riser, and check the BIOS's settings. If the host is built that way, say so "
        "with --link");
  } else if (now.is_below(link.best) && !stated_link(card.options)) {
    result.add_caveat(
        fmt::format("A PCIe link of {}, of a possible {}, was taken for the host's design; see --link.",
                    now.text(), link.best.text()));
  }
  remember(card.info, card.options, result, [&](CardHistory& past) {
    past.slot.pcie_generation = std::max(past.slot.pcie_generation, now.generation);
    past.slot.pcie_width = std::max(past.slot.pcie_width, now.width);
  });
}

void c2c_link(const DriverCard& card, CheckResult& result) {
  constexpr const char* advice =
      "See `nvidia-smi c2c --status`, and reboot; replace the module if that does not help";
  if (!card.nvml.has_c2c()) return lacks("C2C link", result);
  const C2cLinks before = reported(card.nvml.c2c_links());
  load_card(card.device, for_a_moment);
  const C2cLinks after = reported(card.nvml.c2c_links());
  result.measurements = {{property::c2c_links_up, after.up}};
  result.summary = fmt::format("{} of {} up", after.up, after.count);
  if (after.up < after.count)
    result.add_fault("c2c", fmt::format("has only {} of its {} C2C links up", after.up, after.count), advice);
  if (const auto errors = rise(before.errors, after.errors)) {
    judge_packet_errors("C2C", *errors, advice, result);
  } else {
    result.not_checked = "C2C errors";
  }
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
  if (!card.nvml.has_application_clocks()) return lacks("application clocks", result);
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

/// Once a slowdown is seen, the card is watched for longer.
void slowdown(const DriverCard& card, CheckResult& result) {
  constexpr std::size_t least_readings = 5;
  constexpr double longer_us = 1'000'000;
  if (!card.nvml.sensors().throttle_reasons) throw NotReported();
  std::vector<SensorReading> readings;
  std::uint64_t reasons = 0;
  load_card(card.device, [&](double elapsed_us) {
    reasons |= readings.emplace_back(card.nvml.sensors()).throttle_reasons.value_or(0) &
               (throttle::by_hardware | throttle::thermal);
    return readings.size() < least_readings || elapsed_us < (reasons != 0 ? longer_us : moment_us);
  });
  SlowdownWatch watch(card.info.top_clock_mhz, readings.size(), readings.size());
  for (const SensorReading& one : readings) watch.add(one);
  watch.judge(result);
  result.measurements = {{property::throttle_reasons, throttle::names_of(reasons)},
                         {property::clock_lost_to_heat, watch.clock_lost_to_heat()}};
  if (const auto temperature = readings.back().temperature_c)
    result.measurements.emplace_back(property::temperature_max_c, *temperature);
}

void memory_temperature(const DriverCard& card, CheckResult& result) {
  const SensorReading now = card.nvml.sensors();
  result.measurements = {{property::memory_temperature_c, reported(now.memory_temperature_c)}};
  result.summary = fmt::format("{:.0f} °C", reported(now.memory_temperature_c));
  judge_memory_temperature(now, result);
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
  if (hidden.cause == HiddenCards::Cause::choice) {
    result.summary = fmt::format("CUDA_VISIBLE_DEVICES hides {}: {}", count, hidden.list());
    result.add_caveat("CUDA_VISIBLE_DEVICES hid some cards, which were not tested.");
  } else {
    result.add_fault(
        "hidden_cards", "is on a node where CUDA hides " + count,
        "Hidden: " + hidden.list() + ". Look for their errors in `nvidia-smi` and `dmesg`, and reboot");
  }
}

/// The suite watches for Xids during every case, and fixtures/checks/xid.cpp judges them. This case has the
/// earlier ones, and says whether the driver gives new ones.
void xid_events(const DriverCard& card, CheckResult& result) {
  const Tier tier = card.options.selection.tier;
  if (tier == Tier::passive || tier == Tier::health)
    result = judge_logged_xids(card, card.nvml.recovery_action());
  if (tier == Tier::passive) return;
  if (!card.nvml.watch_xids()) throw NotReported();
  result.summary = "they are watched during every case";
}

constexpr DriverRule rules[] = {{"gpu_lost", "lost cards", gpu_lost},
                                {"recovery_action", "recovery action", recovery_action},
                                {"sram_threshold", "SRAM errors", sram_threshold},
                                {"pending_repairs", "pending repairs", pending_repairs},
                                {"fabric", "fabric", fabric},
                                {"remapped_rows", "remapped rows", remapped_rows},
                                {"spare_rows", "spare rows", spare_rows},
                                {"retired_pages", "retired pages", retired_pages},
                                {"ecc_mode", "ECC", ecc_mode},
                                {"uncorrected_errors", "ECC", uncorrected_errors},
                                {"corrected_errors", "ECC", corrected_errors},
                                {"lifetime_counters", "lifetime counters", lifetime_counters},
                                {"inforom", "InfoROM", inforom},
                                {"link", "PCIe link", pcie_link},
                                {"c2c_link", "C2C link", c2c_link},
                                {"replays", "PCIe replays", replays},
                                {"power_limit", "power limit", power_limit},
                                {"clocks", "clock settings", clocks},
                                {"memory_temperature", "memory temperature", memory_temperature},
                                {"slowdown", "slowdowns", slowdown},
                                {"all_cards", "hidden cards", all_cards, true},
                                {"xid_events", "Xid events", xid_events}};

std::vector<std::string> cases(const DeviceInfo& card) {
  std::vector<std::string> names{"earlier_faults", "sole_use"};
  for (const DriverRule& rule : rules) {
    if (!rule.of_node || card.index == 0) names.emplace_back(rule.name);
  }
  return names;
}

CheckResult run(const Card& card, const std::string& name) {
  if (name == "earlier_faults") return earlier_faults(card);
  if (name == "sole_use") return sole_use(card);
  return apply_rule(*std::ranges::find(rules, name, &DriverRule::name), card);
}

CardCheck check() {
  return {.suite = "State",
          .tiers = {Tier::passive, Tier::health, Tier::quick, Tier::full},
          .options = {check_option::shared, check_option::link},
          .validate = [](const Options& options) { stated_link(options); },
          .test = CardTest{.cases = cases,
                           .run = run,
                           .need_no_cuda = {"earlier_faults", "gpu_lost", "recovery_action", "sram_threshold",
                                            "pending_repairs", "fabric", "remapped_rows", "retired_pages",
                                            "uncorrected_errors", "inforom", "spare_rows", "ecc_mode",
                                            "lifetime_counters", "power_limit", "clocks",
                                            "memory_temperature", "xid_events"}},
          .turn = 1};
}

const bool registered = add_check(check);

}  // namespace
}  // namespace assay
