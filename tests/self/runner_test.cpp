// Wrong implementations go through the real runner and routines, and each is caught by the check meant for
// it.
#include <gmock/gmock.h>

#include <bit>

#include "tests/self/spoil.hpp"

namespace assay {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using Potrf = PotrfArgs<double>;
constexpr Shape padded{.n = 9, .batch = 50, .layout = Layout::scattered};

TEST(Runner, TheRightResultPassesAndIsTimed) {
  EXPECT_THAT(failed(run_spoiled<Potrf>("potrf", padded, [](const Potrf&) {})), IsEmpty());
}

TEST(Runner, DoingNothingFails) {
  const auto idle = [](const auto&, Context&, const Launch&) { return [] {}; };
  EXPECT_THAT(failed(run_prepared<Potrf>("potrf", padded, idle)), ElementsAre("element", "info", "residual"));
  EXPECT_THAT(failed(run_prepared<MatmulArgs<float>>("matmul", {3, 3, 3}, idle)), ElementsAre("finite"));
}

TEST(Runner, WorkDoneInPrepareDoesNotCount) {
  const auto early = [](const auto&, Context&, const Launch& right) {
    right();
    return [] {};
  };
  EXPECT_THAT(failed(run_prepared<AddArgs<float>>("add", {3, 3}, early)), ElementsAre("exact"));
}

TEST(Runner, EveryMatrixIsJudgedAndTheWrongOnesAreListed) {
  const Outcome outcome = run_spoiled<Potrf>("potrf", padded, [](const Potrf& args) {
    for (const Index i : {0, 31, 49}) args.a[i](4, 2) = NAN;
  });
  ASSERT_THAT(failed(outcome), ElementsAre("finite"));
  EXPECT_THAT(outcome.verdict.failures[0].message,
              AllOf(HasSubstr("matrix 0, element (4, 2) of the factor: got nan"),
                    HasSubstr("3 of 50 matrices fail it: 0, 31, 49")));
}

TEST(Runner, WritesOutsideTheResultAreFound) {
  const auto stray = [](const Shape& shape, Index matrix, Index row, Index col) {
    return run_spoiled<Potrf>("potrf", shape, [=](const Potrf& args) { args.a[matrix](row, col) += 1; });
  };
  const Outcome triangle = stray(padded, 17, 1, 2);
  ASSERT_THAT(failed(triangle), ElementsAre("unreferenced"));
  EXPECT_THAT(triangle.verdict.failures[0].message, HasSubstr("matrix 17, element (1, 2) of A"));
  EXPECT_THAT(failed(stray(padded, 17, 9, 0)), ElementsAre("padding"));
  EXPECT_THAT(failed(stray(padded, 17, 0, 9)), ElementsAre("padding"));
  EXPECT_THAT(failed(stray({.n = 9}, 0, -1, 0)), ElementsAre("guard"));
  EXPECT_THAT(failed(stray({.n = 9}, 0, 0, 9)), ElementsAre("guard"));
  EXPECT_THAT(failed(run_spoiled<AddArgs<float>>(
                  "add", {3, 3}, [](const auto& args) { const_cast<float&>(args.b(2, 2)) = 0; })),
              ElementsAre("input"));
}

TEST(Runner, TheOtherTriangleMayBeDeclaredAsWorkspace) {
  const auto declared = [](Index row, Index col) {
    return failed(
        run_prepared<Potrf>("potrf", padded, [=](const Potrf& args, Context& context, const Launch& right) {
          context.allow_other_triangle();
          return [=] {
            right();
            args.a[3](row, col) = 0;
          };
        }));
  };
  EXPECT_THAT(declared(1, 2), IsEmpty());
  EXPECT_THAT(declared(9, 2), ElementsAre("padding"));
}

TEST(Runner, WorkspaceIsPoisonedAndGuarded) {
  const auto with_workspace = [](auto use) {
    return failed(
        run_prepared<Potrf>("potrf", padded, [=](const Potrf& args, Context& context, const Launch& right) {
          auto* const workspace = context.workspace<double>(4);
          std::fill_n(workspace, 4, 0);
          return [=] {
            right();
            use(args, workspace);
          };
        }));
  };
  EXPECT_THAT(with_workspace([](const Potrf& args, const double* w) { args.a[0](0, 0) += w[3]; }),
              ElementsAre("finite"));
  EXPECT_THAT(with_workspace([](const Potrf&, double* w) { w[4] = 0; }), ElementsAre("guard"));
}

TEST(Runner, TheLastTimedRunIsJudgedToo) {
  int calls = 0;
  const Outcome outcome =
      run_prepared<AddArgs<double>>("add", {3, 3}, [&](const auto&, Context&, const Launch& right) {
        return [&calls, right] {
          if (calls++ == 0) right();
        };
      });
  ASSERT_THAT(failed(outcome), ElementsAre("exact"));
  EXPECT_THAT(outcome.verdict.failures[0].message, HasSubstr("in the last timed run"));
}

TEST(Runner, Tf32IsCaughtAndNamed) {
  const Outcome outcome = run_spoiled<MatmulArgs<float>>("matmul", {16, 16, 4096}, [](const auto& args) {
    const auto round = [](float x) {
      return std::bit_cast<float>((std::bit_cast<std::uint32_t>(x) + 0x1000) & ~0x1fffU);
    };
    for (Index at = 0; at < 256; ++at) {
      args.c.data[at] = 0;
      for (Index k = 0; k < 4096; ++k)
        args.c.data[at] += round(args.a(at % 16, k)) * round(args.b(k, at / 16));
    }
  });
  ASSERT_THAT(failed(outcome), ElementsAre("element", "norm"));
  EXPECT_THAT(outcome.verdict.failures[1].message, HasSubstr("TF32"));
}

TEST(Runner, APowLoopThatSkipsAPairOfStepsFails) {
  const Shape shape{.n = 100, .k = 50, .inputs = {"twoexp"}};
  EXPECT_THAT(failed(run_prepared<PowArgs<float>>(
                  "pow", shape,
                  [](PowArgs<float> args, Context& context, const Launch&) {
                    args.steps -= 2;
                    return implementations_of(typeid(args)).front()->prepare(args, context);
                  })),
              ElementsAre("ulps"));
}

template <class T>
class RunnerPrecision : public testing::Test {};
using AllPrecisions = testing::Types<float, double, std::complex<float>, std::complex<double>>;
TYPED_TEST_SUITE(RunnerPrecision, AllPrecisions);

TYPED_TEST(RunnerPrecision, OneSlightlyWrongElementFailsAtAnySize) {
  using T = TypeParam;
  const auto in_a = [](const auto& args) { nudge(args.a[1], {Uplo::lower}); };
  const auto in_b = [](const auto& args) { nudge(args.b[1]); };
  const auto in_c = [](const auto& args) { nudge(args.c[1], {Uplo::lower}); };
  for (const Index n : {2, 33, 256}) {
    const Shape shape{.m = n, .n = n, .k = n, .batch = 2};
    const std::vector<Outcome> outcomes{
        run_spoiled<GemmArgs<T>>("gemm", shape, in_c),   run_spoiled<SyrkArgs<T>>("syrk", shape, in_c),
        run_spoiled<TrmmArgs<T>>("trmm", shape, in_b),   run_spoiled<TrsmArgs<T>>("trsm", shape, in_b),
        run_spoiled<PotrfArgs<T>>("potrf", shape, in_a), run_spoiled<LauumArgs<T>>("lauum", shape, in_a),
        run_spoiled<TrtriArgs<T>>("trtri", shape, in_a), run_spoiled<PotriArgs<T>>("potri", shape, in_a),
        run_spoiled<PotiArgs<T>>("poti", shape, in_a),   run_spoiled<PotrsArgs<T>>("potrs", shape, in_b),
        run_spoiled<PosvArgs<T>>("posv", shape, in_a),   run_spoiled<PosvArgs<T>>("posv", shape, in_b)};
    for (const Outcome& outcome : outcomes) {
      EXPECT_THAT(failed(outcome), Contains("element"))
          << "size " << n << ", run " << &outcome - outcomes.data();
    }
    const auto in_spectrum = [&](const auto& args) { nudge<ComplexOf<T>>({args.out, n, n, n}); };
    EXPECT_THAT(failed(run_spoiled<Fft2Args<T>>("fft2", {n, n}, in_spectrum)), Contains("bin")) << n;
  }
  if constexpr (!is_complex<T>) {
    EXPECT_THAT(failed(run_spoiled<MatmulArgs<T>>("matmul", {32, 32, 16384},
                                                  [](const auto& args) { nudge(args.c); })),
                Contains("element"));
    EXPECT_THAT(failed(run_spoiled<PowArgs<T>>("pow", {.n = 99, .k = 50},
                                               [](const auto& args) { nudge<T>({args.c, 99, 1, 99}); })),
                Contains("ulps"));
  }
}

}  // namespace
}  // namespace assay
