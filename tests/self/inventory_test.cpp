#include <gmock/gmock.h>

#include "common/exit_status.hpp"
#include "fixtures/device/block_cache.hpp"
#include "fixtures/device/inventory.hpp"
#include "tests/self/scratch.hpp"

namespace assay {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Inventory two_gpus() { return {{{0, "A", "GPU-1aaaaaaa-0000"}, {1, "B", "GPU-1aaaaaaa-1111"}}, true}; }

TEST(Inventory, AGpuIsFoundByIndexLabelOrUuid) {
  for (const char* wanted : {"1", "gpu1", "GPU-1aaaaaaa-1111", "1AAAAAAA-1", "MIG-1aaaaaaa-1111"}) {
    EXPECT_EQ(find_gpu(two_gpus(), wanted).name, "B") << wanted;
  }
}

TEST(Inventory, AnUnknownOrAmbiguousGpuIsRefused) {
  for (const char* wanted : {"2", "-1", "", "GPU-"}) {
    EXPECT_THAT([&] { find_gpu(two_gpus(), wanted); },
                ThrowsMessage<UsageError>(HasSubstr("the GPUs are 0 to 1")));
  }
  EXPECT_THAT([] { find_gpu(two_gpus(), "GPU-1aaaaaaa"); }, ThrowsMessage<UsageError>(HasSubstr("2 UUIDs")));
}

TEST(Inventory, OnlyAMachineWithoutHardwareFallsBackToTheCpu) {
  EXPECT_EQ(default_devices(two_gpus()).size(), 2U);
  EXPECT_EQ(default_devices({{}, false, "no driver"}).at(0).label(), "cpu");
  EXPECT_THAT([] { default_devices({{}, true, "no driver"}); },
              ThrowsMessage<std::runtime_error>(HasSubstr("no driver")));
}

TEST(Inventory, HardwareIsSeenOnTheBusWithoutADriver) {
  const self::Scratch root;
  const auto plug = [&](const std::string& slot, const char* vendor, const char* kind) {
    root.write("sys/bus/pci/devices/" + slot + "/vendor", vendor);
    root.write("sys/bus/pci/devices/" + slot + "/class", kind);
  };
  EXPECT_FALSE(has_nvidia_hardware(root / ""));
  plug("another make's GPU", "0x1002\n", "0x030000\n");
  plug("an NVIDIA bridge", "0x10de\n", "0x068000\n");
  EXPECT_FALSE(has_nvidia_hardware(root / ""));
  plug("an NVIDIA GPU", "0x10de\n", "0x030200\n");
  EXPECT_TRUE(has_nvidia_hardware(root / ""));
}

TEST(InventoryMemory, SmallBlocksAreReusedWithinABound) {
  std::size_t held = 0;
  int allocations = 0;
  std::array<std::byte, 256> places{};
  BlockCache cache([&](std::size_t bytes) {
    held += bytes;
    return Block(&places.at(allocations++), [&held, bytes](std::byte*) { held -= bytes; });
  });
  const std::byte* const first = cache.take(5000).get();
  const Block again = cache.take(6000);
  EXPECT_EQ(again.get(), first);
  EXPECT_NE(cache.take(6000).get(), first);
  EXPECT_EQ(allocations, 2);

  std::vector<Block> many(100);
  for (Block& block : many) block = cache.take(BlockCache::largest_kept);
  many.back() = cache.take(std::size_t{1} << 40);
  many.clear();
  EXPECT_LE(held, BlockCache::most_idle + 8192);
}

TEST(InventoryMemory, TheSameRequestsGetTheSameBlocksInWhateverOrderTheyCameBack) {
  std::array<std::byte, 3> places{};
  int left = 3;
  BlockCache cache([&](std::size_t) { return Block(&places.at(--left), [](std::byte*) {}); });
  for (const auto& order : {std::array{2, 0, 1}, {1, 2, 0}, {0, 1, 2}}) {
    std::array<Block, 3> blocks{cache.take(100), cache.take(100), cache.take(100)};
    for (const int i : order) {
      EXPECT_EQ(blocks.at(i).get(), &places.at(2 - i));
      blocks.at(i).reset();
    }
  }
}

}  // namespace
}  // namespace assay
