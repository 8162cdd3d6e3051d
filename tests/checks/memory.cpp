#include "fixtures/checks/memory_patterns.hpp"
#include "tests/checks/shared_options.hpp"

namespace assay {
namespace {

Check check() {
  const auto cases = [](const DeviceInfo&) { return std::vector<std::string>{"patterns"}; };
  const auto run = [](const Card& card, const std::string&) {
    return hold_patterns(card, {Pattern::address, Pattern::solid, Pattern::checkerboard, Pattern::walking});
  };
  return {.suite = "Memory",
          .tiers = {Tier::health},
          .options = {check_option::shared},
          .test = CardTest{cases, run},
          .turn = 3};
}

const bool registered = add_check(check);

}  // namespace
}  // namespace assay
