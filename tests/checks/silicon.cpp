// Does every unit of every multiprocessor give the right bits, in as many cycles as the others? Each unit of
// kernels/scan/units.hpp is a case. docs/hardware-checks.md has the method.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>
#include <set>

#include "common/exit_status.hpp"
#include "common/parse.hpp"
#include "common/text.hpp"
#include "fixtures/checks/card_use.hpp"
#include "fixtures/checks/host_scanner.hpp"
#include "fixtures/checks/unit_scan.hpp"
#include "tests/checks/shared_options.hpp"

namespace assay {
namespace {

using scan::UnitFacts;

/// All quadrants run the same rounds, so each must give what most of them give.
void judge_vote(const UnitFacts& unit, const UnitScan& found, bool is_injected, CheckResult& result) {
  constexpr int most_named = 8;
  const std::map<int, Dissent>& dissents = found.tally.dissents();
  if (dissents.empty()) return;
  result.measurements.emplace_back(property::faulty_sms,
                                   fmt::format("{}", fmt::join(std::views::keys(dissents), ",")));
  std::string detail = is_injected ? "--fault flipped a bit on purpose."
                                   : "Take the card out of service, and send this result file to its vendor.";
  for (int named = 0; const auto& [multiprocessor, dissent] : dissents) {
    if (++named > most_named) break;
    detail += fmt::format("\n  multiprocessor {}, quadrant {}, round {}, {}; {} wrong of its {} rounds",
                          multiprocessor, dissent.quadrant, dissent.round, bits_text(unit, dissent.bits),
                          dissent.rounds, found.schedule.all_rounds() * scan::quadrants_per_multiprocessor);
  }
  const std::string compute =
      dissents.size() == 1 ? "computes" : fmt::format("and {} more compute", dissents.size() - 1);
  const std::string clause =
      fmt::format("multiprocessor {} {} {} wrongly", dissents.begin()->first, compute, unit.name);
  const bool is_only_injected = is_injected && dissents.size() == 1 && dissents.begin()->second.rounds == 1;
  is_only_injected ? result.add_fault("vote", clause, detail)
                   : result.add_wrong_result("vote", clause, detail);
}

/// The majority must give what the host's model gives, in case all quadrants are wrong together.
void judge_by_model(const UnitFacts& unit, const UnitScan& found, CheckResult& result) {
  if (found.unlike_model.empty()) return;
  std::string detail =
      "Test another card of this model. If it fails too, suspect the driver or the compiler; if not, this "
      "card "
      "or its host.";
  for (const auto& [round, bits] : found.unlike_model)
    detail += fmt::format("\n  round {}, {}", round, bits_text(unit, bits));
  result.add_wrong_result(
      "model", fmt::format("computes {} unlike the host's model on most multiprocessors", unit.name), detail);
}

/// Every quadrant must have run every round.
void judge_coverage(const UnitFacts& unit, const UnitScan& found, CheckResult& result) {
  if (const int reached = found.tally.quadrants_reached(); reached != found.quadrants)
    result.add_fault(
        "coverage",
        fmt::format("ran the {} scan on only {} of its {} quadrants", unit.name, reached, found.quadrants),
        "Stop other processes and MPS, and test it again; if that repeats, reset the card");
}

/// No multiprocessor may need many more cycles than the median one.
void judge_cycles(const Card& card, const UnitFacts& unit, const UnitScan& found, CheckResult& result) {
  constexpr double most_ratio = 1.1;
  const std::vector<Straggler> stragglers = found.tally.stragglers();
  if (stragglers.empty()) return;
  const Straggler& slowest = stragglers.front();
  result.measurements.emplace_back(property::cycle_ratio, slowest.ratio);
  std::set<int> slow;
  for (const Straggler& one : stragglers) {
    if (one.ratio > most_ratio) slow.insert(one.multiprocessor);
  }
  if (slow.empty()) return;
  result.measurements.emplace_back(property::slow_sms, fmt::format("{}", fmt::join(slow, ",")));
  const std::string clause =
      fmt::format("multiprocessor {} needs {:.0f}% more cycles for {} than its siblings{}",
                  slowest.multiprocessor, 100 * (slowest.ratio - 1), unit.name,
                  slow.size() > 1 ? fmt::format(", and {} more are slow", slow.size() - 1) : "");
  if (disturbs_timing(note_use_by_others(card, result))) {
    result.not_checked = "speed";
  } else {
    result.add_fault("cycles", clause, "Reset the card and test it again; replace it if that repeats");
  }
}

void record_work(const Card& card, const UnitFacts& unit, const UnitScan& found, CheckResult& result) {
  const double operations =
      found.schedule.operations_in_round(unit) * static_cast<double>(found.tally.rounds_run());
  const double per_ns = operations / found.tally.time_us() / 1000;
  const int reached = found.tally.quadrants_reached();
  const char* const judged_by = unit.is_modelled_on(scanned_capability(card.info)) ? "model" : "vote";
  result.measurements += {{property::quadrants, found.quadrants},
                          {property::quadrants_reached, reached},
                          {property::operations, static_cast<std::int64_t>(operations)},
                          {property::gflops, per_ns},
                          {property::reference, judged_by},
                          {property::modelled_rounds, UnitScan::modelled_rounds}};
  result.summary = fmt::format("{} of {} quadrants, {:.3g} operations at {:.3g} T/s, by {}", reached,
                               found.quadrants, operations, per_ns / 1000, judged_by);
}

constexpr Setting fault_option{
    "fault", "UNIT:SM:BIT",
    "Flip this bit once in the silicon scan, which must then fail, such as bf16:77:3"};

struct AskedFault {
  const UnitFacts* unit = nullptr;  ///< null without --fault
  scan::InjectedFault fault{};
};

AskedFault asked_fault(const Options& options) {
  constexpr int most_multiprocessors = 4096;
  const std::optional<std::string> text = options.settings.find("fault");
  if (!text) return {};
  const std::vector<std::string> parts = split(lower_case(*text), ": ");
  if (parts.size() != 3 || std::ranges::count(*text, ':') != 2)
    throw UsageError(fmt::format("--fault {}: write unit:multiprocessor:bit, such as bf16:77:3", *text));
  const UnitFacts* const unit = scan::find_unit(parts[0]);
  if (unit == nullptr) {
    std::vector<std::string_view> names;
    std::ranges::transform(scan::all_units, std::back_inserter(names), &UnitFacts::name);
    throw UsageError(
        fmt::format("--fault {}: unknown unit; the units are {}", *text, fmt::join(names, ", ")));
  }
  const auto multiprocessor = parse_number("--fault's multiprocessor", parts[1], most_multiprocessors);
  const auto bit = parse_number("--fault's bit", parts[2], static_cast<std::uint64_t>(unit->result_bits) - 1);
  return {unit, {.multiprocessor = static_cast<int>(multiprocessor), .bit = static_cast<int>(bit)}};
}

constexpr const char* other_units = "other_units";

std::vector<std::string> cases(const DeviceInfo& device) {
  std::vector<std::string> names;
  for (const UnitFacts& unit : scan::all_units) {
    if (unit.exists_on(scanned_capability(device))) names.emplace_back(unit.name);
  }
  if (device.index) names.emplace_back(other_units);
  return names;
}

CheckResult run(const Card& card, const std::string& name) {
  CheckResult result;
  if (name == other_units)
    return result.leave_unchecked(unscanned_units(card.info.capability), "assay has no code for them");
  const UnitFacts& unit = *scan::find_unit(name);
  const auto scanner = card.info.index ? card.device.make_scanner() : make_host_scanner();
  const AskedFault asked = asked_fault(card.options);
  if (asked.unit != nullptr && !asked.unit->exists_on(scanned_capability(card.info)))
    throw CannotTell(fmt::format("--fault: the card has no unit {}", asked.unit->name));
  if (asked.fault.multiprocessor >= scanner->multiprocessors())
    throw CannotTell(
        fmt::format("--fault: the card's multiprocessors are 0 to {}", scanner->multiprocessors() - 1));
  const bool is_injected = asked.unit != nullptr && asked.unit->unit == unit.unit;

  if (scanner->needs_newer_toolkit(unit.unit) && !is_injected)
    return result.leave_unchecked(name, "this build's CUDA toolkit is too old for it");
  const auto found = scan_unit(*scanner, card, unit, is_injected ? asked.fault : scan::InjectedFault{});
  if (!found) {
    const std::string cause = fmt::format(
        "this build has no code for it on this card; configure with -DCMAKE_CUDA_ARCHITECTURES={}",
        card.info.capability);
    if (is_strict(card.options) || is_injected) throw CannotTell(name + " cannot be scanned: " + cause);
    return result.leave_unchecked(name, cause);
  }
  judge_vote(unit, *found, is_injected, result);
  judge_by_model(unit, *found, result);
  judge_coverage(unit, *found, result);
  judge_cycles(card, unit, *found, result);
  record_work(card, unit, *found, result);
  if (is_injected && result.failures.empty())
    throw CannotTell("the scan did not find the bit that --fault flipped");
  return result;
}

CardCheck check() {
  return {.suite = "Silicon",
          .tiers = {Tier::health, Tier::quick, Tier::full},
          .options = {fault_option, check_option::shared},
          .validate = [](const Options& options) { asked_fault(options); },
          .test = CardTest{.cases = cases, .run = run, .on_cpu = true},
          .turn = 2};
}

const bool registered = add_check(check);

}  // namespace
}  // namespace assay
