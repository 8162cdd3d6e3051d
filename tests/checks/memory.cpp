// Does a card's memory keep what is written to it? All of its free memory is filled with each pattern and
// with its complement, and read back. One wrong bit fails, and so do the ECC errors that would fail `state`.
#include <fmt/format.h>

#include "fixtures/checks/card_use.hpp"
#include "fixtures/checks/error_counts.hpp"
#include "fixtures/checks/memory_patterns.hpp"
#include "tests/checks/shared_options.hpp"

namespace assay {
namespace {

std::vector<std::string> cases(const DeviceInfo& /*card*/) { return {"patterns"}; }

CheckResult run(const Card& card, const std::string& /*name*/) {
  const auto nvml = NvmlCard::find(card.info.uuid);
  const SensorReading before = nvml ? nvml->sensors() : SensorReading{};
  CheckResult result;
  const double share_of_spare = note_use_by_others(card, result) == OtherUse::none ? 1 : 0.5;
  const auto [bytes, wrong_words, evidence] = write_and_read_patterns(
      card, share_of_spare, {Pattern::address, Pattern::solid, Pattern::checkerboard, Pattern::walking});

  result.measurements = {{property::tested_bytes, static_cast<Index>(bytes)},
                         {property::wrong_words, wrong_words}};
  result.summary =
      fmt::format("{:.1f} GB, {:.0f}% of the card's", bytes / 1e9, 100 * bytes / card.info.memory_bytes);
  if (wrong_words > 0)
    result.add_wrong_result(
        "patterns",
        fmt::format("has memory that changes what is written to it ({} wrong reads)", wrong_words),
        "Take it out of service, and ask its vendor for a replacement." + evidence);
  if (nvml) judge_new_ecc_errors(before, nvml->sensors(), result);
  if (const auto caveat = untested_memory_caveat(card.info, bytes)) result.add_caveat(*caveat);
  return result;
}

CardCheck check() {
  return {.suite = "Memory",
          .tiers = {Tier::health},
          .options = {check_option::shared},
          .test = CardTest{cases, run},
          .turn = 3};
}

const bool registered = add_check(check);

}  // namespace
}  // namespace assay
