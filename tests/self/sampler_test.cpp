// The timing logic, on made-up samples and a made-up clock.
#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "fixtures/run/sampler.hpp"

namespace assay {
namespace {

/// Repeats `values`, and lets the clock advance by each.
Timing replay(const Sampling& policy, const std::vector<double>& values) {
  std::size_t taken = 0;
  double clock = 0;
  const auto take = [&] {
    const double value = values[taken++ % values.size()];
    clock += std::isfinite(value) ? value : 0;
    return value;
  };
  return sample(policy, take, [&] { return clock; }).value_or(Timing{});
}

TEST(Sampler, Statistics) {
  const Timing timing = replay(exact_sampling(4), {9, 1, 2, 4});
  EXPECT_EQ(timing.samples, 4);
  EXPECT_EQ(timing.median_us, 3);
  EXPECT_EQ(timing.mean_us, 4);
  EXPECT_EQ(timing.min_us, 1);
  EXPECT_DOUBLE_EQ(timing.stddev_us, std::sqrt(38.0 / 3));
}

TEST(Sampler, StopsAsSoonAsTheMedianIsSteadyWhateverTheOutliers) {
  const Timing timing = replay(careful_sampling, {900, 10, 10.01, 10.02, 10, 10, 10.01, 10});
  EXPECT_EQ(timing.samples, careful_sampling.least);
  EXPECT_NEAR(timing.median_us, 10, 0.011);
}

TEST(Sampler, TheQuickTierTakesThreeSamplesOrOneLongOne) {
  EXPECT_EQ(replay(quick_sampling, {5, 50}).samples, 3);
  EXPECT_EQ(replay(quick_sampling, {4000}).samples, 3);
  EXPECT_EQ(replay(quick_sampling, {6000}).samples, 1);
}

TEST(Sampler, ANoisyCallRunsToTheBudgetOrTheCount) {
  EXPECT_EQ(replay(careful_sampling, {1000, 3000}).samples, 50);
  EXPECT_EQ(replay(careful_sampling, {1, 3}).samples, careful_sampling.most);
}

TEST(Sampler, ASlowCallIsSampledOnceUnlessTimedWithCare) {
  EXPECT_EQ(replay(brief_sampling, {100'001}).samples, 1);
  EXPECT_EQ(replay(brief_sampling, {99'000}).samples, brief_sampling.least);
  EXPECT_EQ(replay(careful_sampling, {100'001}).samples, 3);
}

TEST(Sampler, ImpossibleSamplesAreDiscarded) {
  EXPECT_EQ(replay(exact_sampling(5), {NAN, 0, -1, INFINITY, 7}).mean_us, 7);
  EXPECT_FALSE(sample(brief_sampling, [] { return NAN; }));
}

}  // namespace
}  // namespace assay
