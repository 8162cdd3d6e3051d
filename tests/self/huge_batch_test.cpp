// A huge batch repeats its inputs, so that equal results are judged once. No matrix may escape by that.
#include <gmock/gmock.h>

#include <atomic>
#include <cmath>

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

}  // namespace
}  // namespace assay
