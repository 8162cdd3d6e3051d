// Two made-up checks for assay-fake, which show what any check gets from the suite. They are in the quick
// tier if FAKE_CHECKS names them, and take their faults from the made-up cards.
#include <cstdlib>

#include "common/text.hpp"
#include "fixtures/checks/check.hpp"
#include "fixtures/device/gpu.hpp"

namespace assay {
namespace {

std::vector<Tier> tiers_of(const char* name) {
  const char* const wanted = std::getenv("FAKE_CHECKS");
  if (std::ranges::count(split(wanted != nullptr ? wanted : "", " "), name) == 0) return {};
  return {Tier::quick};
}

/// Times a copy on the card.
CheckResult time_copy(const Card& card, const std::string& name) {
  const Block memory = card.device.allocate(2);
  const double time_us = card.device.time_us([&] { card.device.copy(memory.get(), memory.get() + 1, 1); });
  card.device.finish();
  CheckResult result{.measurements = {{property::time_us, time_us}}};
  if (time_us > 1000) result.fail("patience", "it took too long");
  if (name == "second") result.warnings.emplace_back("made-up warning");
  return result;
}

CardCheck lone() {
  const auto cases = [](const DeviceInfo&) { return std::vector<std::string>{"first", "second", "third"}; };
  return {.suite = "Lone", .tiers = tiers_of("lone"), .test = CardTest{cases, time_copy}};
}

CardCheck joint() {
  const auto cases = [](const Node& node) {
    std::vector<NodeCase> all;
    all.reserve(node.devices.size());
    for (const DeviceInfo& device : node.devices) all.push_back({device, "copy"});
    return all;
  };
  const auto run = [](const Node& node, const std::vector<NodeCase>& selected) {
    NodeResult result;
    for (const NodeCase& one : selected)
      result.cases.push_back(
          time_copy({one.device, *open_gpu(one.device.index.value_or(0)), node.options}, one.name));
    return result;
  };
  return {.suite = "Joint", .tiers = tiers_of("joint"), .test = NodeTest{cases, run}};
}

const bool lone_registered = add_check(lone);
const bool joint_registered = add_check(joint);

}  // namespace
}  // namespace assay
