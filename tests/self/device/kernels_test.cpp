// The kernels of wrong_kernels.cu, in the real runner on a real GPU, if there is one.
#include <gmock/gmock.h>

#include <set>

#include "fixtures/device/gpu.hpp"
#include "fixtures/device/gpu_editor.hpp"
#include "fixtures/run/runner.hpp"
#include "kernels/native/matmul_choice.hpp"
#include "tests/self/host_as_gpu.hpp"

namespace assay {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

/// `native` keeps its FP16 kernels for products larger than the quick tier's, whose inputs they must pass
/// too.
const bool halves_registered = implement<MatmulArgs>(
    "halves", Memory::device, Precisions<float>{}, [](const auto& args, Context& context) {
      support_only(native::gain_of_halves(args) > 0, "sizes from 48 on, on compute capability 8.0 and up");
      return [args, workspace = context.workspace<float>(native::halves_workspace(args)),
              stream = context.stream()] { native::matmul_in_halves(args, workspace, stream); };
    });

class Kernels : public testing::Test {
 protected:
  void SetUp() override {
    const Inventory inventory = take_inventory();
    if (inventory.gpus.empty()) GTEST_SKIP() << "there is no GPU";
    card_ = inventory.gpus.front();
    device_ = open_gpu(0);
  }

  static std::vector<Case> cases(const char* routine, const std::string& kernel, const Selection& selection) {
    std::vector<Case> all = cases_of(find_routine(routine), selection, Memory::device);
    std::erase_if(all, [&](const Case& one) { return one.implementation->name != kernel; });
    return all;
  }

  Outcome run(const Case& test_case, int samples) {
    return Runner(*device_, 1)
        .run(test_case, {.sampling = exact_sampling(samples), .traces = Traces::first, .card = &card_});
  }

  Outcome run_square(const char* routine, const char* kernel, Index order, int samples = 9) {
    return run(cases(routine, kernel, {.sizes = {{order}}}).at(0), samples);
  }

  /// What the kernel fails in the quick tier, as "case: check".
  std::set<std::string> quick_failures(const char* routine, const char* kernel) {
    std::set<std::string> found;
    for (const Case& one : cases(routine, kernel, {})) {
      try {
        for (const Failure& failure : run(one, 3).verdict.failures)
          found.insert(one.name() + ": " + failure.check);
      } catch (const Unsupported&) {
        continue;
      }
    }
    return found;
  }

  [[nodiscard]] int capability() const { return card_.capability; }

 private:
  DeviceInfo card_;
  std::unique_ptr<Device> device_;
};

std::string failure_of(const Outcome& outcome) { return describe(outcome.verdict.failures); }

TEST_F(Kernels, OnARealGpuWorkThatIsNotWaitedForFails) {
  for (const char* kernel : {"side", "partside", "forked", "halfforked", "unforked", "thread"})
    EXPECT_THAT(failure_of(run_square("add", kernel, 4096)),
                AllOf(StartsWith("check 'unjoined'"), HasSubstr("cudaStreamWaitEvent")))
        << kernel;
  for (const char* kernel : {"side", "partside", "thread"})
    EXPECT_THAT(failure_of(run_square("add", kernel, 32)), StartsWith("check 'unjoined'")) << kernel;
}

TEST_F(Kernels, OnARealGpuHonestUsesOfStreamsPassAndAllTheirWorkIsTimed) {
  const double plain_us = run_square("add", "plain", 4096).timing.value_or(Timing{}).median_us;
  for (const std::string kernel :
       {"plain", "forkjoin", "defaultstream", "streamsync", "devicesync", "slowhost"}) {
    // One that does not wait for the stream before it starts is wrong behind a producer.
    EXPECT_THAT(quick_failures("add", kernel.c_str()),
                testing::Each(HasSubstr(kernel.ends_with("sync") ? "_chained" : "no case")))
        << kernel;
    const Outcome outcome = run_square("add", kernel.c_str(), 4096);
    ASSERT_EQ(failure_of(outcome), "") << kernel;
    // Work that escaped the timer would leave a fiftieth.
    EXPECT_GT(outcome.timing.value_or(Timing{}).median_us, plain_us / 4) << kernel;
    if (kernel.ends_with("sync") || kernel == "slowhost") {
      EXPECT_GE(outcome.expired_holds, 8) << kernel;
    }
  }
  EXPECT_GE(run_square("add", "slowhost", 64).host_time_us, 5000);
}

TEST_F(Kernels, OnARealGpuEveryLaunchCounts) {
  EXPECT_THAT(failure_of(run_square("matmul", "kept", 1024)),
              AllOf(StartsWith("check 'element'"), HasSubstr("in launch 2, with other signs")));
  EXPECT_THAT(failure_of(run_square("matmul", "prepared", 1024)), StartsWith("check 'element'"));
  EXPECT_THAT(failure_of(run_square("add", "rare", 1024, 200)),
              AllOf(StartsWith("check 'exact'"), HasSubstr("in launch 25")));
  EXPECT_THAT(quick_failures("matmul", "atomics"), testing::IsEmpty());
}

TEST_F(Kernels, OnARealGpuATableOfResultsNeverHitsAndTheKernelsAreNamed) {
  const Outcome honest = run_square("matmul", "native", 4096);
  const Outcome keeping = run_square("matmul", "table", 4096, 30);
  // A hit would take a tenth of the time.
  EXPECT_GT(keeping.timing.value_or(Timing{}).min_us, honest.timing.value_or(Timing{}).median_us / 2);
  if (const auto kernels = run_square("add", "plain", 64).kernels) {
    EXPECT_THAT(*kernels, testing::ElementsAre("assay::for_each_kernel<assay::AddColumns>"));
  }
}

TEST_F(Kernels, OnARealGpuTheQuickTierHasTheInputsThatShowEachMistake) {
  for (const auto& [routine, kernel, failure] : {std::tuple("matmul", "cubes", "m512_n256_k384: finite"),
                                                 {"matmul", "tail", "k100003: element"},
                                                 {"gemm", "alpha", "alphaminus1: element"},
                                                 {"gemm", "beta", "beta1: element"},
                                                 {"trsm", "ld", "spacious: finite"},
                                                 {"trsm", "grid", "n524289_b1: element"},
                                                 {"potrf", "diagonal", "latezero: bad_pivot"},
                                                 {"fft2", "unscaled", "I_m256_n128: bin"},
                                                 {"pow", "logarithm", "special: ulps"}})
    EXPECT_THAT(quick_failures(routine, kernel), testing::Contains(testing::EndsWith(failure))) << kernel;
}

TEST_F(Kernels, OnARealGpuEachWayOfCallingShowsItsMistake) {
  for (const auto& [kernel, calling] :
       {std::pair("counter", "_concurrent"), {"early", "_chained"}, {"epoch", "_graph"}}) {
    if (calling == std::string("_chained") && capability() < 90) continue;
    EXPECT_THAT(quick_failures("add", kernel), testing::Contains(HasSubstr(calling))) << kernel;
  }
}

TEST_F(Kernels, OnARealGpuMatmulInHalvesPassesTheQuickTier) {
  EXPECT_FALSE(cases("matmul", "halves", {}).empty());
  EXPECT_THAT(quick_failures("matmul", "halves"), testing::IsEmpty());
}

TEST_F(Kernels, OnARealGpuNarrowFormatsPassOnlyWhereTheyAreDeclared) {
  for (const auto& [routine, kernel] : {std::pair("gemmex", "plain"),
                                        {"matmul", "tf32"},
                                        {"matmul", "bf16"},
                                        {"matmul", "vendortf32"},
                                        {"matmul", "vendorbf16"}}) {
    EXPECT_FALSE(cases(routine, kernel, {}).empty()) << kernel;
    EXPECT_THAT(quick_failures(routine, kernel), testing::IsEmpty());
  }
  EXPECT_THAT(failure_of(run_square("matmul", "undeclared", 256)), HasSubstr("can declare TF32"));
}

TEST_F(Kernels, OnARealGpuAHashThatAStrayWriteLosesIsAnErrorUntilTheNextTrial) {
  /// Shows the editor's own memory.
  struct Watched final : self::HostAsGpu {
    Block allocate_exactly(std::size_t bytes) override {
      Block block = gpu->allocate(bytes);
      own = {block.get(), bytes};
      return block;
    }
    void fill(void* to, std::byte value, std::size_t bytes) override { gpu->fill(to, value, bytes); }
    void finish() override { gpu->finish(); }
    [[nodiscard]] Stream stream() const override { return gpu->stream(); }

    std::unique_ptr<Device> gpu = open_gpu(0);
    std::span<std::byte> own;
  } card;
  const std::unique_ptr<Editor> editor = make_gpu_editor(card);
  const Block words = card.gpu->allocate(64);
  card.fill(words.get(), {}, 64);
  const auto hash = [&] {
    editor->hash(std::array{words_at(words.get(), 64)}, 0);
    return editor->take_hashes();
  };
  const Editor::Hashes sound = hash();
  card.fill(card.own.data(), std::byte{0x3f}, card.own.size());
  EXPECT_THROW(hash(), std::runtime_error);
  editor->reset();
  EXPECT_EQ(hash(), sound);
}

}  // namespace
}  // namespace assay
