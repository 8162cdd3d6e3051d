// What the runner guards, and what its messages say. catalogue_test.cpp has the faults of every routine.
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

TEST(Runner, AMatrixThatFailsACheckTwiceIsListedOnce) {
  using Gesvj = GesvjArgs<double>;
  const Outcome outcome = run_spoiled<Gesvj>("gesvj", {.m = 6, .n = 6, .batch = 3}, [](const Gesvj& args) {
    args.u[1](0, 0) += 0.1;
    args.v[1](0, 0) += 0.1;
  });
  ASSERT_THAT(failed(outcome), testing::IsSupersetOf({"element", "orthogonality"}));
  for (const Failure& failure : outcome.verdict.failures)
    EXPECT_THAT(failure.message, testing::EndsWith("1 of 3 matrices fail it: 1"));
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

TEST(Runner, AConstantKeepsItsContentInEveryLaunch) {
  std::vector<int> seen;
  run_prepared<AddArgs<float>>("add", {3, 3}, [&](const auto&, Context& context, const Launch& right) {
    return [&seen, right, table = context.constant(std::vector{5, 7})] {
      seen.push_back(table[1]);
      right();
    };
  });
  EXPECT_THAT(seen, testing::AllOf(testing::SizeIs(testing::Gt(1)), testing::Each(7)));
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
  EXPECT_THAT(outcome.verdict.failures[0].message, HasSubstr("but in launch 2"));
}

TEST(Runner, WithoutTimingACaseRunsOnceAndIsStillJudged) {
  for (const double error : {0, 1}) {
    int calls = 0;
    const auto spoil = [&](const auto& args) { args.c(1, 1) += error * ++calls; };
    const Outcome outcome = run_spoiled<AddArgs<double>>("add", {3, 3}, spoil, {.timed = false});
    EXPECT_EQ(outcome.verdict.passed(), error == 0);
    EXPECT_FALSE(outcome.timing);
    EXPECT_EQ(calls, 1);
  }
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

TEST(Runner, OneSlightlyWrongElementOfALongSumFails) {
  const auto spoil = [](const auto& args) { nudge(args.c); };
  EXPECT_THAT(failed(run_spoiled<MatmulArgs<float>>("matmul", {32, 32, 16384}, spoil)), Contains("element"));
  EXPECT_THAT(failed(run_spoiled<MatmulArgs<double>>("matmul", {32, 32, 16384}, spoil)), Contains("element"));
}

TEST(Runner, AProductThatScalesItsRowsAndDropsWhatIsSmallFails) {
  using Matmul = MatmulArgs<float>;
  // It keeps 39 bits below a row's largest element, as two scaled halves do.
  const auto scaled = [](const Matmul& args) {
    for (Index row = 0; row < args.c.rows; ++row) {
      float largest = 0;
      for (Index k = 0; k < args.a.cols; ++k) largest = std::max(largest, std::abs(args.a(row, k)));
      const double grain = std::ldexp(1.0, std::ilogb(largest) - 39);
      for (Index col = 0; col < args.c.cols; ++col) {
        double sum = 0;
        for (Index k = 0; k < args.a.cols; ++k)
          sum += std::round(args.a(row, k) / grain) * grain * args.b(k, col);
        args.c(row, col) = static_cast<float>(sum);
      }
    }
  };
  for (const std::string_view tag : {"", "widelines"})
    EXPECT_THAT(failed(run_spoiled<Matmul>("matmul", {.m = 20, .n = 20, .k = 60, .inputs = {tag}}, scaled)),
                IsEmpty())
        << tag;
  for (const std::string_view tag : {"wideinner", "wideelements", "spike"})
    EXPECT_THAT(failed(run_spoiled<Matmul>("matmul", {.m = 20, .n = 20, .k = 60, .inputs = {tag}}, scaled)),
                Contains("element"))
        << tag;
}

TEST(Runner, InfinitiesAndNansMustComeThroughAProduct) {
  const auto with = [](Index row, Index col, float value) {
    return failed(run_spoiled<MatmulArgs<float>>(
        "matmul", {.m = 12, .n = 12, .k = 12, .inputs = {"special"}}, [=](const auto& args) {
          ASSERT_TRUE(std::isinf(args.c(3, 0)) && std::isnan(args.c(3, 1)) && std::isnan(args.c(9, 0)));
          args.c(row, col) *= value;
        }));
  };
  EXPECT_THAT(with(3, 0, 1), IsEmpty());
  EXPECT_THAT(with(3, 0, -1), ElementsAre("special"));
  EXPECT_THAT(with(3, 0, NAN), ElementsAre("special"));
  EXPECT_THAT(with(0, 0, INFINITY), ElementsAre("special"));
  EXPECT_THAT(with(0, 0, 1.01F), Contains("element"));
}

TEST(Runner, AKeptReferenceJudgesTheNextResultAsStrictly) {
  int calls = 0;
  const Outcome outcome = run_spoiled<MatmulArgs<double>>("matmul", {3, 4100, 3},
                                                          [&](const auto& args) {
                                                            if (calls++ > 0) args.c(1, 4099) *= 1 + 1e-9;
                                                          },
                                                          {exact_sampling(2)});
  EXPECT_THAT(describe(outcome.verdict.failures),
              AllOf(HasSubstr("but in launch 2"), HasSubstr("element (1, 4099)")));
}

TEST(Runner, FiftyWrongFactorsAmongTenThousandAreAllListed) {
  std::string list;
  for (Index i = 7; i < 10000; i += 200) list += (list.empty() ? "" : ", ") + std::to_string(i);
  const Outcome outcome = run_spoiled<Potrf>("potrf", {.n = 4, .batch = 10240}, [](const Potrf& args) {
    for (Index i = 7; i < 10000; i += 200) nudge(args.a[i], {Uplo::lower});
  });
  EXPECT_THAT(describe(outcome.verdict.failures), HasSubstr("50 of 10240 matrices fail it: " + list));
}

TEST(Runner, EveryRoutineTakesBatchesBeyondAGridsLimit) {
  const std::unique_ptr<Device> cpu = open_cpu();
  for (const Routine* routine : all_routines()) {
    const std::vector<Case> cases = cases_of(*routine, {.tier = Tier::large}, Memory::host);
    const auto elements = [&](const Case& c) { return routine->largest_operand(c.point); };
    EXPECT_GT(elements(std::ranges::max(cases, {}, elements)), 0x1p31) << routine->name;
    if (!routine->domain.is_batched()) continue;
    const Case& beyond = cases.at(2);
    ASSERT_EQ(beyond.point.batch, 70000);
    EXPECT_THAT(failed(Runner(*cpu, 1).run(beyond, {exact_sampling(1)})), IsEmpty()) << beyond.full_name();
  }
}

}  // namespace
}  // namespace assay
