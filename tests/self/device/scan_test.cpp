// The silicon scan on a real GPU, if there is one.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "fixtures/checks/unit_scan.hpp"
#include "fixtures/device/gpu.hpp"

namespace assay {
namespace {

// One test, because each process takes a second to open the card.
TEST(Scan, OnARealGpuEveryUnitPassesAndAFlippedBitOrACoarserModelFails) {
  const Inventory inventory = take_inventory();
  if (inventory.gpus.empty()) GTEST_SKIP() << "there is no GPU";
  const DeviceInfo& info = inventory.gpus.front();
  const std::unique_ptr<Device> device = open_gpu(0);
  const auto& silicon = std::get<CardTest>(all_checks().at("silicon").test);
  const int last = device->make_scanner()->multiprocessors() - 1;
  for (const std::string& name : silicon.cases(info)) {
    SCOPED_TRACE(name);
    Options options;
    const Card card{info, *device, options};
    const CheckResult clean = silicon.run(card, name);
    EXPECT_EQ(describe(clean.failures), "");
    if (clean.skip) continue;

    const scan::UnitFacts& unit = *scan::find_unit(name);
    if (unit.modelled == scan::Modelled::on_hopper && unit.is_modelled_on(info.capability) &&
        unit.unit != scan::Unit::fp64_tensor) {
      const auto coarser = scan_unit(*device->make_scanner(), card, unit, {}, {.fewer_tensor_bits = 1});
      EXPECT_TRUE(coarser && !coarser->unlike_model.empty() && coarser->tally.dissents().empty());
    }
    options.settings.entries = {{{"fault", "UNIT:SM:BIT"}, fmt::format("{}:{}:0", name, last), true}};
    EXPECT_THAT(describe(silicon.run(card, name).failures),
                testing::ContainsRegex(fmt::format(
                    "multiprocessor {}, quadrant 2, round [0-9]+, wrong bits 0x0+1; 1 wrong", last)));
  }
}

}  // namespace
}  // namespace assay
