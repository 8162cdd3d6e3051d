// The limits that assay derives from an operation's reference.
#include <gmock/gmock.h>

#include "fixtures/operation/judge.hpp"
#include "fixtures/operation/values.hpp"

namespace assay::self {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class DerivedLimits : public testing::Test {
 protected:
  /// The checks that fail if the kernel gives `spoil` of each right element, or else "unjudged".
  std::vector<std::string> verdict_on(const std::function<double(double x, Evaluation&)>& formula,
                                      const std::function<double(double right, std::size_t place)>& spoil,
                                      const char* result = "bf16") {
    const Operation::Reference reference = [&](Evaluation& at) {
      ++runs_;
      Array array = at.input("x");
      for (double& value : array.values) value = formula(value, at);
      return Arrays{array};
    };
    Evaluation at{"bf16"};
    at.inputs.emplace_back("x", operation::normal_array({10, 100}, Random(1)));
    operation::Expectation expected{&reference, format_of<Bf16>(), at};
    expected.results.push_back({"out", operation::format_called(result), reference(at).front()});
    expected.output_gradients = are_gradients_ ? 1 : 0;
    std::vector<double> got = expected.results.front().wanted.values;
    for (std::size_t i = 0; i < got.size(); ++i) got[i] = spoil(got[i], i);

    runs_ = 0;
    Judgement judgement;
    expected.judge({got}, judgement);
    if (!judgement.unjudged.empty()) return {"unjudged"};
    std::vector<std::string> failed;
    for (const Finding& finding : judgement.findings) {
      if (!finding.passed()) failed.emplace_back(finding.check);
    }
    return failed;
  }

  int runs_ = 0;
  bool are_gradients_ = false;
};

double same(double x, Evaluation& /*at*/) { return x; }

TEST_F(DerivedLimits, AResultThatIsOnlyRoundedNeedsNoMoreRuns) {
  EXPECT_THAT(verdict_on(same, [](double right, auto) { return value_of(nearest<Bf16>(right)); }), IsEmpty());
  EXPECT_EQ(runs_, 0);
}

TEST_F(DerivedLimits, OneLargeErrorAndManySmallOnesEachFail) {
  EXPECT_THAT(verdict_on(same, [](double right, auto i) { return right * (i == 7 ? 1.07 : 1); }),
              ElementsAre("element"));
  EXPECT_EQ(runs_, 32);
  EXPECT_THAT(verdict_on(same, [](double right, auto) { return right * 1.015; }), ElementsAre("rms"));
  EXPECT_THAT(verdict_on(same, [](double right, auto i) { return i == 7 ? NAN : right; }),
              ElementsAre("element"));
}

TEST_F(DerivedLimits, ADisturbedStepExplainsItsCancellation) {
  const auto off = [](double right, auto) { return right + 0.01; };
  const auto through_four = [](double x, Evaluation& at) {
    double sum = x + 4;
    at.disturb({&sum, 1});
    return sum - 4;
  };
  EXPECT_THAT(verdict_on(through_four, off), IsEmpty());
  EXPECT_THAT(verdict_on(same, off), ElementsAre("element"));
}

TEST_F(DerivedLimits, AGradientsElementIsNotHeldToItsLuck) {
  are_gradients_ = true;
  EXPECT_THAT(verdict_on(same, [](double right, auto) { return right + 0.002; }), IsEmpty());
  const auto masked = [](double x, Evaluation&) { return x < -1 ? 0 : x; };
  EXPECT_THAT(verdict_on(masked, [](double right, auto) { return right + 0.002; }), ElementsAre("element"));
}

TEST_F(DerivedLimits, ACoarseResultMayOnlyBeRoundedOnce) {
  EXPECT_THAT(
      verdict_on(same, [](double right, auto) { return value_of(nearest<E4m3>(right)); }, "e4m3"), IsEmpty());
  EXPECT_THAT(verdict_on(
                  same, [](double right, auto) { return value_of(nearest<E5m2>(right)); }, "e4m3"),
              testing::SizeIs(1));
}

TEST_F(DerivedLimits, BeyondTheRangeBothSaturationAndInfinityAreRight) {
  const auto huge = [](double x, Evaluation&) { return 1e6 + x; };
  for (const double got : {65504.0, HUGE_VAL})
    EXPECT_THAT(verdict_on(huge, [=](auto, auto) { return got; }, "f16"), IsEmpty());
  EXPECT_THAT(verdict_on(huge, [](auto, auto) { return -HUGE_VAL; }, "f16"), ElementsAre("element"));
}

TEST_F(DerivedLimits, ASensitiveReferenceJudgesNothingButANan) {
  const auto chaos = [](double x, Evaluation&) { return std::sin(1e4 * x); };
  EXPECT_THAT(verdict_on(chaos, [](auto, auto) { return 0.0; }), ElementsAre("unjudged"));
  EXPECT_THAT(verdict_on(chaos, [](auto, auto) { return static_cast<double>(NAN); }), ElementsAre("element"));
}

}  // namespace
}  // namespace assay::self
