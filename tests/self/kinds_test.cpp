// For each kind of case that is more than a size and a layout: a kernel that only this kind shows to be
// wrong.
#include <gmock/gmock.h>

#include <cmath>

#include "common/exit_status.hpp"
#include "fixtures/cases/contract_shapes.hpp"
#include "fixtures/run/runner.hpp"
#include "kernels/api/gemmex.hpp"
#include "kernels/api/routines.hpp"
#include "tests/self/host_as_gpu.hpp"
#include "tests/self/named.hpp"

namespace assay::self {
namespace {

using testing::AllOf;
using testing::Each;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

using Add = AddArgs<float>;
using Gemm = GemmArgs<float>;
using Gemmex = GemmexArgs<Formats<Bf16, float>>;

/// A made-up card whose kernels are steps in a queue. Two launches that run together take turns.
class QueuedCard final : public HostAsGpu {
 public:
  /// With `early`, the step does not wait for a producer.
  void queue(const Launch& step, bool early = false) {
    if (recording_ == nullptr || (early && has_producer_)) return step();
    recording_->push_back(step);
  }

  void run_together(const Launch& on_stream, const Launch& on_side_stream) override {
    const std::array both{record(on_stream), record(on_side_stream)};
    for (std::size_t i = 0; i < both[0].size(); ++i) {
      for (const Steps& steps : both) steps.at(i)();
    }
  }

  void run_behind_producer(std::span<const Copy> copies, const Launch& launch) override {
    has_producer_ = true;
    const Launch rest = capture(launch);
    has_producer_ = false;
    HostAsGpu::run_behind_producer(copies, rest);
  }

  Launch capture(const Launch& launch) override {
    return [steps = record(launch)] {
      for (const Launch& step : steps) step();
    };
  }

 private:
  using Steps = std::vector<Launch>;

  Steps record(const Launch& launch) {
    Steps steps;
    recording_ = &steps;
    launch();
    recording_ = nullptr;
    return steps;
  }

  Steps* recording_ = nullptr;
  bool has_producer_ = false;
};

class Kinds : public testing::Test {
 protected:
  template <class Args>
  Launch right(const Args& args, Context& context) {
    return [this, launch = implementations_of(typeid(Args)).front()->prepare(args, context)] {
      card_.queue(launch);
    };
  }

  /// The quick cases that `prepare` fails, of those that are not large.
  template <class Args>
  std::vector<std::string> failures(const char* name, const std::function<Launch(Args, Context&)>& prepare,
                                    const Contract& contract = {}) {
    const Routine& routine = find_routine(name);
    const TypedRoutine& typed =
        *std::ranges::find(routine.typed, std::type_index(typeid(Args)), &TypedRoutine::arguments);
    const Implementation wrong = make_implementation<Args>("wrong", Memory::device, prepare, contract);
    std::vector<std::string> failed;
    for (const Point& point : adapted_to(contract, routine.select({}), routine, {})) {
      if (routine.largest_operand(point) > 0x1p17 || !typed.takes(point)) continue;
      const Case one{&routine, &typed, &wrong, point};
      if (!Runner(card_, 1).run(one, {.timed = false}).verdict.passed()) failed.push_back(one.name());
    }
    return failed;
  }

  /// `change` makes the arguments what the kernel takes them for.
  template <class Args>
  std::vector<std::string> misreading(const char* name, void (*change)(Args&),
                                      const Contract& contract = {}) {
    return failures<Args>(
        name,
        [&](Args args, Context& context) {
          change(args);
          return right(args, context);
        },
        contract);
  }

  /// After the right launch, `spoil` gets the arguments.
  template <class Args>
  std::vector<std::string> spoiling(const char* name, void (*spoil)(const Args&),
                                    const Contract& contract = {}) {
    return failures<Args>(
        name,
        [&](const Args& args, Context& context) {
          return [=, this, launch = right(args, context)] {
            launch();
            card_.queue([=] { spoil(args); });
          };
        },
        contract);
  }

  static auto only(const std::string& word) { return AllOf(Not(IsEmpty()), Each(HasSubstr(word))); }

  QueuedCard card_;
};

TEST_F(Kinds, TheRightKernelPassesThemAll) {
  EXPECT_THAT(misreading<Add>("add", [](Add&) {}), IsEmpty());
  EXPECT_THAT(misreading<Gemmex>("gemmex", [](Gemmex&) {}), IsEmpty());
}

TEST_F(Kinds, AStrideOfZeroIsTakenForTheDefault) {
  const auto packed_if_zero = [](Gemm& args) {
    if (args.a.strided() && args.a.stride == 0 && args.a.count > 1) args.a.stride = 1;
  };
  EXPECT_THAT(misreading<Gemm>("gemm", packed_if_zero), only("aStride0"));
  EXPECT_THAT(misreading<Gemm>("gemm", packed_if_zero, {.declines = {"zero_strides"}}), IsEmpty());
  EXPECT_THAT(misreading<Gemmex>("gemmex", [](Gemmex& args) { args.c.ld = std::max<Index>(args.c.ld, 1); }),
              only("cLd0"));
}

TEST_F(Kinds, OneOperandStandsForAll) {
  const auto by_alignment_of_a = [](Add& args) {
    const auto is_aligned = [](const float* data) {
      return reinterpret_cast<std::uintptr_t>(data) % 16 == 0;
    };
    if (is_aligned(args.a.data) && !is_aligned(args.b.data)) --args.b.data;
  };
  EXPECT_THAT(misreading<Add>("add", by_alignment_of_a), only("bOffset1"));
  EXPECT_THAT(misreading<Add>("add", by_alignment_of_a, {.contiguous = true}), IsEmpty());
  EXPECT_THAT(misreading<Add>("add", [](Add& args) { args.b.ld = std::min(args.a.ld, args.b.ld); }),
              only("bLd"));
}

TEST_F(Kinds, AnOffsetHas32Bits) {
  const auto wraps = [](const Add& args) {
    if (args.c.rows > 0 && (args.c.cols - 1) * args.a.ld >= Index{1} << 31) args.c(0, args.c.cols - 1) = 0;
  };
  EXPECT_THAT(spoiling<Add>("add", wraps), only("aLd"));
  EXPECT_THAT(spoiling<Add>("add", wraps, {.declines = {"huge_strides"}}), IsEmpty());
}

TEST_F(Kinds, TheOutputIsClearedBeforeAnInputIsRead) {
  const auto clears_first = [this](const Add& args, Context& context) -> Launch {
    return [=, this, launch = right(args, context)] {
      if (args.c.rows * args.c.cols > 0) card_.queue([=] { args.c(0, 0) = 0; });
      launch();
    };
  };
  EXPECT_THAT(failures<Add>("add", clears_first), AllOf(only("InPlace"), testing::SizeIs(2)));
  EXPECT_THAT(failures<Add>("add", clears_first, {.declines = {"in_place"}}), IsEmpty());
  EXPECT_THAT(spoiling<Gemmex>("gemmex",
                               [](const Gemmex& args) {
                                 if (args.c.base == args.d.base) *args.d.base += 1;
                               }),
              only("cInPlace"));
}

TEST_F(Kinds, GemmexMeetsTheEdgesOfTheOtherProducts) {
  EXPECT_THAT(misreading<Gemmex>("gemmex", [](Gemmex& args) { args.beta = args.beta == 1 ? 0 : args.beta; }),
              only("beta1"));
  EXPECT_THAT(
      misreading<Gemmex>("gemmex", [](Gemmex& args) { args.alpha = args.alpha == -1 ? 1 : args.alpha; }),
      only("alphaminus1"));
  EXPECT_THAT(misreading<Gemmex>("gemmex", [](Gemmex& args) { args.d.cols -= args.d.cols == 65 ? 1 : 0; }),
              only("n65"));
}

TEST_F(Kinds, AnSvdDividesZeroByZero) {
  const auto rotates = [](const GesvjArgs<double>& args) {
    if (args.a.empty() || args.a.cols < 2) return;
    const Matrix<const double> a = args.a[0];
    double product = 0;
    double difference = 0;
    for (Index row = 0; row < a.rows; ++row) {
      product += a(row, 0) * a(row, 1);
      difference += a(row, 0) * a(row, 0) - a(row, 1) * a(row, 1);
    }
    if (a(0, 0) == 1 && std::isnan(difference / product)) args.u[0](0, 0) = NAN;
  };
  EXPECT_THAT(spoiling<GesvjArgs<double>>("gesvj", rotates, {.largest = {{"batch", 2}}, .has_info = false}),
              only("identity"));
}

TEST_F(Kinds, SubnormalNumbersAreFlushed) {
  const auto flushes = [](const MatmulArgs<float>& args) {
    if (args.c.rows * args.c.cols * args.a.cols > 0 && std::fpclassify(args.a(0, 0)) == FP_SUBNORMAL)
      args.c(0, 0) = 0;
  };
  EXPECT_THAT(spoiling<MatmulArgs<float>>("matmul", flushes), only("subnormal"));
  EXPECT_THAT(spoiling<MatmulArgs<float>>("matmul", flushes, {.flushes_subnormals = true}), IsEmpty());
}

TEST_F(Kinds, WhatMustNotBeReadIsRead) {
  using Potrf = PotrfArgs<std::complex<float>>;
  const auto by_largest = [](const PotrfArgs<float>& args) {
    if (args.a.count > 0 && args.a.rows > 1 && std::fmax(args.a[0](0, 1), args.a[0](1, 0)) > 1e35F)
      args.a[0](0, 0) = 0;
  };
  const Contract without_info{.has_info = false};
  EXPECT_THAT(spoiling<PotrfArgs<float>>("potrf", by_largest, without_info), only("junk"));
  const auto by_magnitude = [this](const Potrf& args, Context& context) -> Launch {
    return [=, this, launch = right(args, context)] {
      if (!args.a.empty()) card_.queue([=] { args.a[0](0, 0) = std::abs(args.a[0](0, 0)); });
      launch();
    };
  };
  EXPECT_THAT(failures<Potrf>("potrf", by_magnitude, without_info), only("junk"));
}

TEST_F(Kinds, APlanIsKeptByShapeAlone) {
  std::optional<Add> planned;
  const auto keeps_plan = [&](Add args, Context& context) {
    // Forgetting it after one use stands for a new process.
    const std::optional<Add> last = std::exchange(planned, std::nullopt);
    if (!last || last->c.rows != args.c.rows || last->c.cols != args.c.cols) planned = args;
    if (!planned) args.a.ld = last->a.ld;
    return right(args, context);
  };
  const Case one = host_case("Add.Matches/host_s_m64_n21_spacious_relaid");
  const Implementation wrong = make_implementation<Add>("wrong", Memory::device, keeps_plan);
  const Verdict verdict = Runner(card_, 1).run({one.routine, one.typed, &wrong, one.point}, {}).verdict;
  EXPECT_THAT(describe(verdict.failures), HasSubstr("after the same shape in the packed layout"));
}

TEST_F(Kinds, TwoCallsShareACounter) {
  int counter = 0;
  const auto counts = [&](const Add& args, Context& context) -> Launch {
    return [&, args, launch = right(args, context)] {
      card_.queue([&] { ++counter; });
      launch();
      card_.queue([&, args] {
        if (--counter != 0) args.c(0, 0) = 0;
      });
    };
  };
  EXPECT_THAT(failures<Add>("add", counts), only("concurrent"));
  EXPECT_THAT(failures<Add>("add", counts, {.declines = {"concurrent"}}), IsEmpty());
}

TEST_F(Kinds, AKernelDoesNotWaitForItsProducer) {
  const auto starts_early = [this](const Add& args, Context& context) -> Launch {
    return [this, launch = implementations_of(typeid(Add)).front()->prepare(args, context)] {
      card_.queue(launch, true);
    };
  };
  EXPECT_THAT(failures<Add>("add", starts_early), only("chained"));
}

TEST_F(Kinds, ALaunchDoesPartOfItsWorkOnTheHost) {
  const auto on_host_too = [this](const Add& args, Context& context) -> Launch {
    return [=, this, launch = right(args, context)] {
      if (args.c.rows * args.c.cols == 0) return;
      const float first = args.a(0, 0) + args.b(0, 0);
      launch();
      card_.queue([=] { args.c(0, 0) = first; });
    };
  };
  EXPECT_THAT(failures<Add>("add", on_host_too, {.declines = {"chained"}}), only("graph"));
}

TEST(NamedCases, EveryCaseOfEveryTierIsFoundByItsName) {
  for (const Routine* routine : all_routines()) {
    std::vector<Inputs> kinds;
    const Points points = routine->select({.own_only = true});
    for (const Point& point : points) {
      if (std::ranges::count(kinds, point.inputs) == 0) kinds.push_back(point.inputs);
    }
    for (const Point& point : points) {
      const std::string name = routine->domain.name_of(point);
      const Point read = routine->domain.point_named(name, kinds).value_or(Point{});
      ASSERT_EQ(std::tie(read.sizes, read.batch, read.layout, read.inputs, read.spacings, read.calling),
                std::tie(point.sizes, point.batch, point.layout, point.inputs, point.spacings, point.calling))
          << name;
    }
  }
}

TEST(NamedCases, OneThatCannotBeIsRefusedWithTheCause) {
  for (const auto& [name, cause] : {std::pair("Add.Matches/host_s_m3", "no shape of add"),
                                    {"Add.Matches/host_s_m3_n3_nosuch", "no shape of add"},
                                    {"Add.Matches/host_s_m-3_n3", "no shape of add"},
                                    {"Add.Matches/host_z_m3_n3", "no such implementation"},
                                    {"Add.Matches/host_s_m3_n3_xLd4", "no operand 'x'"},
                                    {"Add.Matches/host_s_m3_n3_cLd0", "does not allow cLd0"},
                                    {"Add.Matches/host_s_m3_n3_aInPlace_bInPlace", "only one input"},
                                    {"Add.Matches/host_s_m9999999999_n9999999999", "above the limit"},
                                    {"Fft2.Matches/host_s_F_m3_n3_padded", "no layout padded"},
                                    {"Gemm.Matches/host_s_NN_m3_n3_k3_b2_cStride0", "does not allow"},
                                    {"Pow.Matches/host_s_n3_k3_wide", "cannot be judged"},
                                    {"Sub.Matches/host_s_m3_n3", "by its full name"}})
    EXPECT_THAT([&given = name] { host_case(given); }, testing::ThrowsMessage<UsageError>(HasSubstr(cause)))
        << name;
}

}  // namespace
}  // namespace assay::self
