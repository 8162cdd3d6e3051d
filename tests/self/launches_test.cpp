// Every launch is checked, and a time covers all the work. device/kernels_test.cpp has the same on a real
// GPU.
#include <gmock/gmock.h>

#include <atomic>
#include <set>
#include <thread>

#include "fixtures/run/card_limits.hpp"
#include "tests/self/host_as_gpu.hpp"
#include "tests/self/spoil.hpp"

namespace assay::self {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using Add = AddArgs<float>;

TEST(Launches, OneWrongLaunchInFiftyIsNamed) {
  int launches = 0;
  const Outcome outcome =
      run_spoiled<Add>("add", {9, 9}, [&](const Add& args) { args.c(1, 2) += ++launches % 50 == 25 ? 1 : 0; },
                       {exact_sampling(200)});
  EXPECT_THAT(describe(outcome.verdict.failures),
              HasSubstr("right at first, but in launch 25, with other signs: "));
  EXPECT_EQ(launches, 25);
}

TEST(Launches, RightResultsMayDifferInTheirBits) {
  int launches = 0;
  const auto jitter = [&](const MatmulArgs<float>& args) {
    float& element = args.c(++launches, 0);
    element = std::nextafter(element, 9.F);
  };
  EXPECT_EQ(run_spoiled<MatmulArgs<float>>("matmul", {30, 30, 30}, jitter, {exact_sampling(20)})
                .timing.value_or(Timing{})
                .samples,
            20);
}

TEST(Launches, NoOperandKeepsItsValuesAndPrepareSeesOthers) {
  std::vector<std::pair<float, float>> seen;
  const auto prepare = [&](const MatmulArgs<float>& args, Context&, const Launch& right) {
    seen.emplace_back(args.a(0, 0), args.b(0, 0));
    return [=, &seen] {
      seen.emplace_back(args.a(0, 0), args.b(0, 0));
      right();
    };
  };
  ASSERT_THAT(failed(run_prepared<MatmulArgs<float>>("matmul", {4, 4, 4}, prepare, {exact_sampling(3)})),
              IsEmpty());
  const auto [a, b] = seen.at(1);
  EXPECT_THAT(seen, ElementsAre(std::pair(0.75F * a, 0.25F * b), std::pair(a, b), std::pair(-a, b),
                                std::pair(a, -b), std::pair(-a, -b)));
}

/// The bytes of all floating-point operands, which must be packed.
std::string bytes_of(const Arguments& args) {
  std::string bytes;
  for (const auto& [name, value] : args.named) {
    const auto* const tensor = std::get_if<AnyTensor>(&value);
    if (tensor == nullptr || name == "info") continue;
    auto count = static_cast<Index>(tensor->element_bytes);
    for (const Index extent : tensor->extents) count *= extent;
    bytes.append(static_cast<const char*>(tensor->data), static_cast<std::size_t>(count));
  }
  return bytes;
}

/// How many different inputs `right` gets in so many samples, and in its first launch.
std::size_t inputs_seen(Case test_case, const Implementation& right, int samples) {
  std::set<std::string> seen;
  Implementation watching = right;
  watching.prepare = [&](const Arguments& args, Context& context) -> Launch {
    return [&seen, args, launch = right.prepare(args, context)] {
      seen.insert(bytes_of(args));
      launch();
    };
  };
  test_case.implementation = &watching;
  const std::unique_ptr<Device> cpu = open_cpu();
  EXPECT_THAT(failed(Runner(*cpu, 1).run(test_case, {exact_sampling(samples)})), IsEmpty())
      << test_case.full_name();
  return seen.size();
}

TEST(Launches, NoTwoSeeTheSameInputsInAnyRoutine) {
  constexpr int samples = 70;
  for (const Routine* routine : all_routines()) {
    for (const Selection& selection :
         {Selection{.sizes = {{13, 9, 11}}, .batches = {1}, .strided_only = true},
          Selection{.sizes = {{9, 13, 2}}, .batches = {3}, .strided_only = true}}) {
      for (const Case& one : cases_of(*routine, selection, Memory::host)) {
        if (one.implementation->name != "host" ||
            (one.typed != &routine->typed.front() && one.typed != &routine->typed.back()))
          continue;
        EXPECT_GT(inputs_seen(one, *one.implementation, samples), samples) << one.full_name();
      }
    }
  }
}

TEST(Launches, AProblemWithFewVariationsOrNoneIsDrawnAgain) {
  for (const char* name : {"potrf", "pow", "matmul"}) {
    const Case smallest = cases_of(find_routine(name), {.sizes = {{1}}, .batches = {1}}, Memory::host).at(0);
    EXPECT_GT(inputs_seen(smallest, *smallest.implementation, 12), 12U) << name;
  }
  int launches = 0;
  const auto wrong_later = [&](const PotrfArgs<float>& args) { args.a[0](0, 0) += ++launches == 5 ? 1 : 0; };
  EXPECT_THAT(failed(run_spoiled<PotrfArgs<float>>("potrf", {.n = 1}, wrong_later, {exact_sampling(9)})),
              testing::Contains("element"));
}

TEST(Launches, AnOperandThatIsPackedOnceFailsEvenInASingleSample) {
  const auto prepare = [](MatmulArgs<float> args, Context& context, const Launch&) {
    const auto packed = std::make_shared<std::vector<float>>(16);
    const float* const b = std::exchange(args.b.data, packed->data());
    return [=, product = implementations_of(typeid(args)).front()->prepare(args, context),
            first = true]() mutable {
      if (std::exchange(first, false)) std::copy_n(b, 16, packed->begin());
      product();
    };
  };
  EXPECT_THAT(failed(run_prepared<MatmulArgs<float>>("matmul", {4, 4, 4}, prepare, {exact_sampling(1)})),
              ElementsAre("element"));
}

TEST(Launches, PrepareMayRunItsKernelOnValidOperands) {
  const auto prepare = [](const PotrfArgs<double>& args, Context&, const Launch& right) {
    right();
    EXPECT_EQ(args.info[0], 0);
    return right;
  };
  for (const Index batch : {1, 3})
    EXPECT_THAT(failed(run_prepared<PotrfArgs<double>>("potrf", {.n = 20, .batch = batch}, prepare)),
                IsEmpty());
}

TEST(Launches, AThreadThatIsNotJoinedFailsAndSaysSo) {
  const auto restless = [](const Add& args, Context&, const Launch&) {
    return [args, worker = std::make_shared<std::jthread>()] {
      *worker = std::jthread([args](const std::stop_token& stop) {
        for (const std::atomic_ref element(args.c(0, 0)); !stop.stop_requested();
             std::this_thread::sleep_for(std::chrono::microseconds(20)))
          element = element >= 0 ? element + 1 : 0;
      });
    };
  };
  const auto says_why = [&] {
    return failed(run_prepared<Add>("add", {9, 9}, restless)) == std::vector<std::string>{"unjoined"};
  };
  // On a busy machine the thread may get no turn in time, and the result then fails as not written.
  EXPECT_TRUE(std::ranges::any_of(std::vector<int>(200), [&](int) { return says_why(); }));
}

TEST(Launches, AResultThatArrivesDuringTheDownloadDoesNotVouchForItsHash) {
  class LateGpu final : public HostAsGpu {
   public:
    HostPool& host_pool() override {
      if (pending) std::exchange(pending, {})();
      return HostAsGpu::host_pool();
    }
    Launch pending;
  } gpu;
  const Routine& add = find_routine("add");
  const Implementation late =
      make_implementation<Add>("late", Memory::device, [&](const Add& args, Context& context) {
        return [&gpu, right = implementations_of(typeid(Add)).front()->prepare(args, context)] {
          gpu.pending = right;
        };
      });
  EXPECT_THAT(failed(Runner(gpu, 1).run({&add, add.typed.data(), &late, {{9, 9}}}, {exact_sampling(3)})),
              ElementsAre("unjoined"));
}

/// A card on which a launch's work comes before its stream reaches it, or after the stream has finished.
class DisorderedGpu final : public HostAsGpu {
 public:
  enum class Work : std::uint8_t { early, early_but_awaited, late };

  explicit DisorderedGpu(Work work) : work_(work) {}

  LaunchTime time_launch(const Launch& launch, const TimingPlan& plan) override {
    if (work_ != Work::late) launch();
    if (plan.before_start) plan.before_start();
    if (plan.after_stop) plan.after_stop();
    if (work_ == Work::late) launch();
    return {plan.hold ? 1. : 100., 7.};
  }

  bool launch_waits(const Launch& /*launch*/, double /*host_us*/) override {
    return work_ == Work::early_but_awaited;
  }

 private:
  Work work_;
};

Outcome run_add_on(Device& device, const DeviceInfo* card = nullptr) {
  const Routine& add = find_routine("add");
  const Case test_case{&add, add.typed.data(), implementations_of(typeid(Add)).front(), {{300, 300}}};
  return Runner(device, 1).run(test_case, {.sampling = exact_sampling(3), .card = card});
}

TEST(Launches, WorkOutsideTheStreamFailsUnlessTheLaunchWaitsAndIsThenTimedWithoutTheHold) {
  using enum DisorderedGpu::Work;
  for (const auto& [work, sign] :
       {std::pair(early, "before the stream had reached"), {late, "after the launch had finished"}}) {
    DisorderedGpu gpu(work);
    EXPECT_THAT(describe(run_add_on(gpu).verdict.failures),
                AllOf(HasSubstr("'unjoined'"), HasSubstr(sign), HasSubstr("fork and join")));
  }
  DisorderedGpu gpu(early_but_awaited);
  const Outcome outcome = run_add_on(gpu);
  EXPECT_EQ(outcome.timing.value_or(Timing{}).min_us, 100);
  EXPECT_EQ(outcome.host_time_us, 7);
  EXPECT_EQ(outcome.expired_holds, 3);
}

TEST(Launches, ARateBeyondTheCardsLimitsFails) {
  const DeviceInfo h100{
      .index = 0, .name = "", .peak_gflops_s = 66900, .peak_gbytes_per_s = 3352, .l2_bytes = 50e6};
  constexpr double add_bytes = 3. * 4 * 4096 * 4096;
  constexpr double matmul_flops = 2. * 4096 * 4096 * 4096;
  EXPECT_FALSE(beyond_limits(h100, 0, add_bytes, 60));
  EXPECT_TRUE(beyond_limits(h100, 0, add_bytes, 30));
  EXPECT_FALSE(beyond_limits(h100, matmul_flops, 0, 420));
  EXPECT_TRUE(beyond_limits(h100, matmul_flops, 0, 43));
  EXPECT_FALSE(beyond_limits({.index = 0, .name = ""}, matmul_flops, add_bytes, 1));

  const DeviceInfo slow{.index = 0, .name = "", .peak_gbytes_per_s = 1};
  DisorderedGpu gpu(DisorderedGpu::Work::early_but_awaited);
  EXPECT_THAT(failed(run_add_on(gpu, &slow)), ElementsAre("rate"));
}

TEST(Launches, ExactAllocationsEndWithTheLastElement) {
  class Recording final : public HostAsGpu {
   public:
    Block allocate_exactly(std::size_t bytes) override {
      Block block = HostAsGpu::allocate_exactly(bytes);
      ends.insert(block.get() + bytes);
      return block;
    }
    std::set<const void*> ends;
  } gpu;
  const Routine& gemm = find_routine("gemm");
  const Implementation watching = make_implementation<GemmArgs<float>>(
      "watching", Memory::device, [&](const GemmArgs<float>& args, Context& context) {
        const Matrix<const float> last = args.a[args.a.count - 1];
        EXPECT_TRUE(gpu.ends.contains(&last(last.rows, last.cols - 1)));
        EXPECT_TRUE(gpu.ends.contains(context.workspace<float>(5) + 5));
        return implementations_of(typeid(args)).front()->prepare(args, context);
      });
  const Case test_case{
      &gemm, gemm.typed.data(), &watching, {.sizes = {5, 6, 7}, .batch = 3, .layout = Layout::padded}};
  EXPECT_THAT(
      failed(Runner(gpu, 1).run(test_case, {.sampling = exact_sampling(3), .exact_allocations = true})),
      IsEmpty());
}

}  // namespace
}  // namespace assay::self
