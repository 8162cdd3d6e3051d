// A huge batch repeats its inputs, so that equal results are judged once. No matrix may escape by that.
#include <gmock/gmock.h>

#include <atomic>
#include <cmath>
#include <set>

#include "fixtures/run/trial.hpp"
#include "tests/self/spoil.hpp"

namespace assay {
namespace {

/// The judge of gesvj compares with singular values that differ from matrix to matrix.
TEST(RepeatedInputs, OnlyAResultThatDiffersIsJudgedAgain) {
  const Implementation& host = *implementations_of(typeid(GesvjArgs<float>)).front();
  const Case svd = case_of("gesvj", host, {.m = 9, .n = 5, .batch = 11, .layout = Layout::scattered});
  const std::unique_ptr<Device> cpu = open_cpu();
  Problem problem(svd.routine->domain, svd.point, Random(1), &cpu->host_pool());
  problem.repeat_after(3);
  svd.typed->define(problem);
  std::atomic<int> judged = 0;
  problem.judge = [&judged, own = problem.judge](const Result& result, Judgement& judgement) {
    ++judged;
    own(result, judgement);
  };
  Trial trial(problem, host, *cpu);
  trial.run_cold_us();
  const Snapshot snapshot = trial.snapshot();
  const auto first_value = [&](Index matrix) -> float& {
    return problem.operands()[1].slab<float>(snapshot.outputs[1].get(), matrix)(0, 0);
  };
  const auto failures = [&] {
    judged = 0;
    return describe(judge(problem, snapshot, ReferenceRoute::independent, Arithmetic::full).failures);
  };

  EXPECT_EQ(failures(), "");
  EXPECT_EQ(judged, 3);
  first_value(10) = std::nextafter(first_value(10), 0.0F);
  EXPECT_EQ(failures(), "");
  EXPECT_EQ(judged, 4);
  first_value(5) *= 1.01F;
  EXPECT_THAT(failures(), testing::HasSubstr("1 of 11 matrices fail it: 5"));
  first_value(2) = first_value(8) = first_value(5);
  EXPECT_THAT(failures(), testing::HasSubstr("3 of 11 matrices fail it: 2, 5, 8"));
}

/// The failures of a case whose inputs repeat after `distinct` matrices.
std::string failures_of(const Case& one, Index distinct, Device& cpu) {
  Problem problem(one.routine->domain, one.point, Random(1), &cpu.host_pool());
  problem.repeat_after(distinct);
  one.typed->define(problem);
  Trial trial(problem, *one.implementation, cpu);
  trial.run_cold_us();
  return describe(judge(problem, trial.snapshot(), ReferenceRoute::independent, one.arithmetic()).failures);
}

bool is_small_batch(const Case& one) {
  const Point& point = one.point;
  const Index longest = std::ranges::max(point.sizes);
  if (!point.is_timed() || point.batch < 5 || point.batch > 100 || longest < 8 || longest > 70) return false;
  const Problem outline = make_problem(one, 0, nullptr, Problem::Contents::nothing);
  return std::ranges::none_of(
      outline.operands(), [](const GuardedBuffer& operand) { return operand.spec().form == Form::tensor; });
}

/// Only the large tier repeats inputs, so nothing else would show a judge that expects each matrix to be new.
TEST(RepeatedInputs, NoRoutineFailsForThem) {
  const std::unique_ptr<Device> cpu = open_cpu();
  std::set<std::string> routines;
  for (const Routine* routine : all_routines()) {
    if (!routine->built_in) continue;
    std::set<std::pair<std::string_view, Layout>> kinds;
    for (const Case& one : cases_of(*routine, {}, Memory::host)) {
      const std::pair kind(one.point.inputs.tag, one.point.layout);
      if (one.implementation->name != "host" || kinds.contains(kind) || !is_small_batch(one)) continue;
      kinds.insert(kind);
      if (!failures_of(one, one.point.batch, *cpu).empty()) continue;  // OpenBLAS has known issues
      EXPECT_EQ(failures_of(one, 2, *cpu), "") << one.full_name();
      routines.insert(routine->name);
    }
  }
  EXPECT_THAT(routines, testing::IsSupersetOf({"ara", "gemm", "geqp2", "getrs", "orgqr", "syev", "tsqrt"}));
}

}  // namespace
}  // namespace assay
