// What a hunt draws, and what it makes of a failure.
#include "fixtures/hunt/hunt.hpp"

#include <gmock/gmock.h>

#include <bit>

#include "fixtures/hunt/draws.hpp"
#include "fixtures/hunt/shrink.hpp"
#include "kernels/api/routines.hpp"
#include "tests/self/faulty_cublas.hpp"
#include "tests/self/host_as_gpu.hpp"
#include "tests/self/named.hpp"

namespace assay::self {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;
using Add = AddArgs<float>;
using Prepare = std::function<Launch(const Arguments&, Context&, const Launch& right)>;

class Hunts : public testing::Test, public hunt::Keeper {
 protected:
  /// In the routine and precision of a case of `host`.
  hunt::Ground ground(const std::string& name, const Prepare& prepare, const Contract& contract = {}) {
    Case subject = host_case(name);
    implementation_ = {"wrong",
                       Memory::device,
                       "",
                       "",
                       [prepare, host = subject.implementation](const Arguments& args, Context& context) {
                         return prepare(args, context, host->prepare(args, context));
                       },
                       contract};
    subject.implementation = &implementation_;
    return {subject, true};
  }

  /// The quick tier's hunt, with as many seeds in a row as it takes to make so many trials.
  HuntState hunt_add(const std::function<void(const Add&)>& in_prepare,
                     const std::function<void(const Add&)>& spoil, std::int64_t trials) {
    const hunt::Ground add = ground("Add.Matches/host_s_m1_n1",
                                    [=](const Arguments& any, Context&, const Launch& right) -> Launch {
                                      const auto args = std::any_cast<Add>(any.typed);
                                      in_prepare(args);
                                      return [=] {
                                        right();
                                        spoil(args);
                                      };
                                    });
    HuntState state;
    while (state.trials < trials && state.rounds < 1000) hunt::run_hunt(add, card_, *this, state, {});
    return state;
  }

  void begin_trial(const Case& trial, bool /*is_shrinking*/, double /*timeout*/) override {
    begun_.push_back(trial.name());
  }

  HostAsGpu card_;
  Implementation implementation_;
  std::vector<std::string> begun_;
};

void nothing(const Add& /*args*/) {}

TEST_F(Hunts, TheQuickOneIsTheSameEachTime) {
  EXPECT_THAT(hunt_add(nothing, nothing, 1).faults, IsEmpty());
  const std::vector<std::string> first = std::exchange(begun_, {});
  hunt_add(nothing, nothing, 1);
  EXPECT_GE(first.size(), 24U);
  EXPECT_EQ(begun_, first);
}

TEST_F(Hunts, EachCauseIsShrunkAndReportedOnce) {
  const HuntState state = hunt_add(
      nothing,
      [](const Add& args) {
        if (args.c.cols > 1000) args.c(0, 0) += 1;
        if (args.a.data == args.c.data && args.c.rows > 6) args.c(6, 0) += 1;
      },
      400);
  EXPECT_THAT(state.faults,
              testing::UnorderedElementsAre(Field(&HuntState::Fault::smallest_case, "m1_n1001"),
                                            Field(&HuntState::Fault::smallest_case, "m7_n1_aInPlace")));
  EXPECT_GT(state.faults.at(0).trials + state.faults.at(1).trials, 10);
}

TEST_F(Hunts, ItLearnsWhatAKernelTakes) {
  const HuntState state =
      hunt_add([](const Add& args) { support_only(args.c.rows % 64 == 0 && args.c.cols % 64 == 0, "tiles"); },
               nothing, 200);
  EXPECT_LT(state.refused, 3 * state.trials);  // under a twentieth of the fresh draws are taken
  EXPECT_GT(state.searched.size(), 4U);
  EXPECT_THAT(state.faults, IsEmpty());
}

TEST_F(Hunts, AKernelCannotRefuseByValues) {
  const auto refuses_negative = [](const Add& args) {
    support_only(args.a.rows * args.a.cols == 0 || args.a(0, 0) > 0, "a positive start");
  };
  EXPECT_THAT(hunt_add(refuses_negative, nothing, 50).faults,
              testing::Contains(Field(&HuntState::Fault::checks, ElementsAre("refusal"))));
}

TEST_F(Hunts, AKernelThatTakesNothingEndsIt) {
  HuntState state;
  hunt::run_hunt(ground("Add.Matches/host_s_m1_n1", [](auto&&...) -> Launch { throw Unsupported("no"); }),
                 card_, *this, state, {});
  EXPECT_EQ(std::pair(state.trials, state.last_refusal), std::pair(std::int64_t{0}, std::string("no")));
}

TEST_F(Hunts, AFaultOfOneRouteShrinksAlthoughEachSmallerSizeMendsIt) {
  const hunt::Ground gemmex = ground("Gemmex.Matches/host_bf16_f32_TN_m1_n1_k1", like_cublas);
  HuntState state;
  hunt::Trials trials(gemmex, card_, *this, state, {});
  const Point point = gemmex.named("TN_m200_n136_k22536_exact");
  std::vector<hunt::TrialResult> results = trials.run(std::array{point}, false, 1);
  ASSERT_EQ(results.at(0).check, "exact");
  const Point smallest = hunt::shrink(gemmex, trials, {point, std::move(results[0])}).point;
  EXPECT_THAT(smallest.sizes, ElementsAre(testing::Le(16), testing::Le(16), testing::Le(22536)));
}

TEST_F(Hunts, TheDrawsReachEveryDoublingAndKindAndKeepToTheContract) {
  const hunt::Ground gemm =
      ground("Gemm.Matches/host_s_NN_m1_n1_k1_b1", {},
             {.multiples = {.m = 4}, .options = {{"op_a", "none"}}, .declines = {"graph"}});
  std::set<std::string> met;
  for (Index i = 0; i < 4000; ++i) {
    const std::optional<hunt::Draw> drawn = hunt::draw(gemm, {}, {0x1p19, true}, Random(1).fork(i));
    if (!drawn) continue;
    const Point& point = drawn->point;
    ASSERT_TRUE(point.sizes[0] % 4 == 0 && point.options[0] == "none") << gemm.name_of(point);
    ASSERT_EQ(gemm.name_of(gemm.named(gemm.name_of(point))), gemm.name_of(point));
    met.merge(hunt::features_of(gemm.domain(), point));
    met.insert("k" + std::to_string(std::bit_floor(static_cast<std::uint64_t>(point.sizes[2]))));
  }
  for (Index k = 1; k < 1 << 18; k *= 2) EXPECT_TRUE(met.contains("k" + std::to_string(k))) << k;
  EXPECT_THAT(met, testing::IsSupersetOf({"a ld", "b stride", "c offset", "zero_strides", "huge_strides",
                                          "scattered", "junk", "tiny", "alpha0", "relaid", "concurrent",
                                          "chained", "op_badjoint"}));
  EXPECT_FALSE(met.contains("graph"));
}

}  // namespace
}  // namespace assay::self
