// Routines that are defined by name: their axes and options, and operands that are tensors.
#include <gmock/gmock.h>

#include "common/exit_status.hpp"
#include "fixtures/cases/registrations.hpp"
#include "fixtures/suite/suite.hpp"
#include "reference/elements.hpp"
#include "tests/self/spoil.hpp"

namespace assay::self {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

using Rank4 = TensorExtent<4>;
using Spoil4 = std::function<void(Tensor<const float, 4>, Tensor<float, 4>)>;

const Domain four_axes{.axes = {{"a"}, {"heads"}, {"rows"}, {"cols"}},
                       .options = {{"sign", {{"plus"}, {"minus"}}}}};

/// y = ±x, on 2 x 3 x 4 x 5 elements. `change` may give the two operands their own strides and offsets.
Routine copying(const std::function<void(Rank4& x, Rank4& y)>& change = [](Rank4&, Rank4&) {}) {
  const auto define = [change](Problem& problem) {
    Rank4 of_x = problem.over("a", "heads", "rows", "cols");
    Rank4 of_y = of_x;
    change(of_x, of_y);
    const auto x = problem.input("X", of_x, normal_entries<float>(problem.random("x")));
    const auto y = problem.output<float>("Y", of_y);
    problem.judge_whole = [=, sign = problem.option("sign") == "plus" ? 1 : -1](const Result& result,
                                                                                Judgement& judgement) {
      reference::check_elements("Y", result.after(y), judgement, [&](auto... index) {
        return reference::Expected{sign * static_cast<double>(result.before(x)(index...))};
      });
    };
    problem.add_sign_symmetry(x, y);
  };
  return {"Copy",
          four_axes,
          std::bind_front(usual_points, four_axes),
          {{case_formats<float>, define}},
          [=](const Point& point) { return largest_operand(four_axes, point, define); },
          false,
          [=](const Point& point) { return outline_of(four_axes, point, define); },
          "copy"};
}

std::vector<Failure> copy_failures(
    const Routine& routine, Layout layout, const Spoil4& spoil = [](auto, auto) {},
    const Contract& contract = {}) {
  const auto prepare = [&](const Arguments& args, Context&) -> Launch {
    return [&, x = args.tensor<const float, 4>("x"), y = args.tensor<float, 4>("y"),
            minus = args.option("sign") == "minus"] {
      for (Index i = 0; i < 120; ++i) {
        const auto at = [&](const auto& tensor) -> auto& {
          return tensor(i / 60, i / 20 % 3, i / 5 % 4, i % 5);
        };
        at(y) = contract.zeroed_output ? at(y) - at(x) : (minus ? -at(x) : at(x));
      }
      spoil(x, y);
    };
  };
  const Implementation own{"own", Memory::host, "copy", "s", prepare, contract};
  const Case test_case{&routine, routine.typed.data(), &own, {{2, 3, 4, 5}, {"minus"}, 1, layout}};
  return Runner(*open_cpu(), 1).run(test_case, {exact_sampling(4)}).verdict.failures;
}

auto fails_only(const char* check, const char* place) {
  return ElementsAre(testing::AllOf(testing::Field(&Failure::check, check),
                                    testing::Field(&Failure::message, HasSubstr(place))));
}

TEST(Tensors, EachLayoutPassesAndAWrongElementOrAStrayWriteIsLocated) {
  const Routine routine = copying();
  for (const Layout layout :
       {Layout::packed, Layout::padded, Layout::offset, Layout::scattered, Layout::spacious}) {
    EXPECT_THAT(copy_failures(routine, layout), IsEmpty());
    EXPECT_THAT(copy_failures(routine, layout, [](auto, auto) {}, {.row_major = true, .zeroed_output = true}),
                IsEmpty());
    EXPECT_THAT(copy_failures(routine, layout, [](auto, auto y) { y(1, 2, 0, 3) *= 2; }),
                fails_only("element", "element (1, 2, 0, 3) of Y"));
    EXPECT_THAT(copy_failures(routine, layout, [](auto, auto y) { y(0, 0, 0, -1) = 0; }),
                fails_only("guard", "before Y"));
  }
  EXPECT_THAT(copy_failures(routine, Layout::packed, [](auto, auto y) { y(1, 2, 3, 5) = 0; }),
              fails_only("guard", "past the end"));
  EXPECT_THAT(copy_failures(routine, Layout::padded, [](auto, auto y) { y(1, 1, 2, 5) = 0; }),
              fails_only("padding", "(1, 1, 2, 5)"));
  EXPECT_THAT(copy_failures(routine, Layout::padded, [](auto, auto y) { y(0, 2, 4, 0) = 0; }),
              fails_only("padding", "(0, 2, 4, 0)"));
}

TEST(Tensors, EachOperandHasItsOwnStridesAndOffset) {
  const Routine routine = copying([](Rank4& x, Rank4& y) {
    x.strides = {0, 2, 6, 30};  // broadcast along the first axis, and nowhere contiguous
    y.strides = {1, 100, 2, 10};
    y.offset = 3;
  });
  EXPECT_THAT(copy_failures(routine, Layout::packed,
                            [](auto x, auto y) {
                              EXPECT_EQ(&x(0, 1, 1, 1), &x(1, 1, 1, 1));
                              EXPECT_EQ(&y(1, 1, 1, 1) - y.data, 113);
                              EXPECT_EQ(reinterpret_cast<std::uintptr_t>(y.data) % 16, 12U);
                            }),
              IsEmpty());
  EXPECT_THAT(copy_failures(routine, Layout::packed, [](auto, auto y) { y.data[8] = 0; }),
              fails_only("padding", "of Y"));
  // Only a launch on negated inputs shows that this result was kept.
  const auto keep = [kept = std::optional<float>()](auto, auto y) mutable {
    kept = y(1, 2, 3, 4) = kept.value_or(y(1, 2, 3, 4));
  };
  EXPECT_THAT(copy_failures(routine, Layout::packed, keep), fails_only("element", "right at first"));
}

TEST(Tensors, StridesThatOverlapAreRefused) {
  for (const std::array<Index, 4> strides :
       {std::array<Index, 4>{0, 20, 5, 1}, {60, 20, 4, 1}, {60, -20, 5, 1}}) {
    EXPECT_THAT(
        [&] { copy_failures(copying([&](Rank4&, Rank4& y) { y.strides = strides; }), Layout::packed); },
        ThrowsMessage<std::invalid_argument>(HasSubstr("strides of Y")));
  }
}

TEST(Tensors, AJudgeOfTheWholeResultSeesEveryMatrixOfABatch) {
  const Domain domain{.axes = {{"n"}}, .batches = Domain::Batches::any};
  HostPool pool;
  Problem problem(domain, {{1}, {}, 3, Layout::scattered}, Random(1), &pool);
  const auto x =
      problem.input<int>("x", {1, 1}, [](Index i, Matrix<int> one) { one(0, 0) = static_cast<int>(i) + 5; });
  EXPECT_THAT(judge(problem, {}, ReferenceRoute::independent).failures, fails_only("judge", "no check"));
  problem.judge_whole = [=](const Result& result, Judgement& judgement) {
    judgement.add(
        {"span", static_cast<double>(result.of_matrix(2).before(x)(0, 0) - result.before(x)(0, 0)), 1});
  };
  EXPECT_THAT(judge(problem, {}, ReferenceRoute::independent).failures, fails_only("span", "ratio 2"));
}

TEST(Domains, NamesSelectionsAndContractsFollowTheAxesAndOptions) {
  const Routine routine = copying();
  add_implementation({"tiled", Memory::host, "copy", "s", {}, {.multiples = {.named = {{"cols", 8}}}}});
  Selection selection;
  take_option("sign=minus", selection);
  const std::vector<Case> cases = cases_of(routine, selection, Memory::host);
  EXPECT_THAT(
      cases, testing::Contains(testing::Property(&Case::name, "tiled_s_minus_a2_heads3_rows4_cols8_padded")));
  EXPECT_THAT(cases, testing::Each(testing::Property(&Case::name, testing::Not(HasSubstr("plus")))));
  selection.sizes = {{6, 7, 8, 9}};
  EXPECT_EQ(cases_of(routine, selection, Memory::host).at(0).name(), "tiled_s_minus_a6_heads7_rows8_cols9");

  require_meaning(selection, {&routine.domain});
  const Domain* const of_potrf = &find_routine("potrf").domain;
  EXPECT_THAT([&] { require_meaning(selection, {of_potrf}); },
              ThrowsMessage<UsageError>(HasSubstr("uplo=lower")));
  EXPECT_THAT([&] { require_meaning({.sizes = selection.sizes}, {of_potrf}); },
              ThrowsMessage<UsageError>(HasSubstr("4 sizes")));
  for (const Index size : {Index{1} << 11, Index{1} << 34})
    EXPECT_THAT([&] { return routine.select({.sizes = {{size}}}); },
                ThrowsMessage<UsageError>(HasSubstr("2^40")));
}

/// Registrations cannot be taken back, so each goes into a process of its own.
void expect_refusal(const std::function<void()>& registration, const char* cause) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto check = [&]() noexcept {
    registration();
    check_registrations();
  };
  EXPECT_DEATH(check(), cause);
}

TEST(Domains, WhatMakesNoSenseIsRefused) {
  const auto implementation = [](const char* routine, const Contract& contract) {
    return [=] { add_implementation({"mine", Memory::host, routine, "s", {}, contract}); };
  };
  expect_refusal(implementation("potrff", {}), "'mine' implements 'potrff' in s, which no routine takes");
  expect_refusal(implementation("matmul", {.multiples = {.k = 0}}), "has 0 as the multiple of k");
  expect_refusal(implementation("potrf", {.multiples = {32}}),
                 "a multiple of m, but the sizes of potrf are n");
  expect_refusal(
      [] {
        add_implementation({.name = "half",
                            .memory = Memory::host,
                            .routine = "",
                            .precision = "",
                            .prepare = {},
                            .arguments = typeid(MatmulArgs<short>)});
      },
      "implements assay::MatmulArgs<short>");

  const auto routine = [](const char* suite, const Domain& domain) {
    return [=] { define_routine(suite, domain, real_precisions, []<class T>(Problem&) {}); };
  };
  expect_refusal(routine("Add", four_axes), "two routines are called add");
  expect_refusal(routine("Mine", {.axes = {{"d2"}}}), "the axis 'd2'");
  expect_refusal(routine("Mine", {.axes = {{"n"}, {"n"}}}), "the axis 'n'");
  expect_refusal(routine("Mine", {.axes = {{"n"}}, .options = {{"mask", {{"a b"}}}}}), "the option 'mask'");
}

}  // namespace
}  // namespace assay::self
