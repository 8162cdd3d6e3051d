// The silicon scan on a real GPU, if there is one.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "fixtures/checks/silicon.hpp"
#include "fixtures/device/gpu.hpp"

namespace assay {
namespace {

using testing::ElementsAre;
using testing::Field;

// One test, because each process takes a second to open the card.
TEST(Scan, OnARealGpuEveryUnitPassesAndAFlippedBitOrACoarserModelFails) {
  const Inventory inventory = take_inventory();
  if (inventory.gpus.empty()) GTEST_SKIP() << "there is no GPU";
  const DeviceInfo& info = inventory.gpus.front();
  const std::unique_ptr<Device> device = open_gpu(0);
  const int last = device->make_scanner()->multiprocessors() - 1;
  for (const std::string& unit : silicon::units_of(info)) {
    SCOPED_TRACE(unit);
    Options options;
    const Card card{info, *device, options};
    const CheckResult clean = silicon::scan_unit(card, unit, {});
    EXPECT_EQ(describe(clean.failures), "");
    if (clean.skip) continue;

    const scan::UnitFacts& facts = *scan::find_unit(unit);
    if (facts.modelled == scan::Modelled::on_hopper && facts.is_modelled_on(info.capability) &&
        facts.unit != scan::Unit::fp64_tensor) {
      EXPECT_THAT(silicon::scan_unit(card, unit, {.fewer_tensor_bits = 1}).failures,
                  ElementsAre(Field(&Failure::check, "model")));
    }
    options.settings.entries = {{{"fault", "UNIT:SM:BIT"}, fmt::format("{}:{}:0", unit, last), true}};
    EXPECT_THAT(describe(silicon::scan_unit(card, unit, {}).failures),
                testing::ContainsRegex(fmt::format(
                    "multiprocessor {}, quadrant 2, round [0-9]+, wrong bits 0x0+1; 1 wrong", last)));
  }
}

}  // namespace
}  // namespace assay
