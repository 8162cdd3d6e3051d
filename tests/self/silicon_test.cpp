// The check `silicon`, with the host's model in the place of a card. device/scan_test.cpp has a real one.
#include <fmt/format.h>

#include "kernels/scan/units.hpp"
#include "tests/self/card_check.hpp"

namespace assay::self {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Silicon : public CardCheck {
 protected:
  [[nodiscard]] report::CaseResult with_fault(const std::string& fault, const std::string& unit = "bf16",
                                              const std::string& options = "--tier health") const {
    return run_case("Silicon.Holds/" + unit, "FAKE_FAULTS='*=" + fault + "'", options);
  }
};

TEST_F(Silicon, APassSaysWhatWasReachedAndHowItWasJudged) {
  const report::CaseResult result = with_fault("none");
  expect_clean_pass(result);
  EXPECT_EQ(result.properties.number("quadrants"), 12);
  EXPECT_EQ(result.properties.number("quadrants_reached"), 12);
  EXPECT_EQ(result.properties.number("operations"),
            12 * 16 * 2 * scan::facts_of(scan::Unit::bf16).warp_operations);
  EXPECT_EQ(result.properties.text("reference"), "model");
  EXPECT_FALSE(result.properties.has("faulty_sms") || result.properties.has("slow_sms"));
  EXPECT_EQ(with_fault("none", "special").properties.text("reference"), "vote");
  EXPECT_EQ(run_case("Silicon.Holds/bf16", "FAKE_CAPABILITY=80").properties.text("reference"), "vote");
}

TEST_F(Silicon, TheLowestAndHighestBitOfEveryUnitAreFoundAndLocated) {
  for (const scan::UnitFacts& unit : scan::all_units) {
    for (const int bit : {0, unit.result_bits - 1}) {
      const report::CaseResult result = run_case(fmt::format("Silicon.Holds/{}", unit.name), "",
                                                 fmt::format("--dev cpu --fault {}:1:{}", unit.name, bit));
      expect_fault(result, fmt::format("multiprocessor 1 computes {} wrongly", unit.name));
      EXPECT_THAT(result.message,
                  ContainsRegex(
                      fmt::format("multiprocessor 1, quadrant 2, round [0-9]+, wrong bits 0x0*{:x}; 1 wrong",
                                  std::uint64_t{1} << bit)));
    }
  }
}

TEST_F(Silicon, TheFirstQuadrantCanBeTheWrongOneAndSoCanSeveral) {
  const report::CaseResult result = with_fault("twowrong");
  expect_fault(result, "multiprocessor 0 and 1 more compute bf16 wrongly");
  EXPECT_EQ(result.properties.text("faulty_sms"), "0,2");
  EXPECT_THAT(result.message,
              HasSubstr("multiprocessor 0, quadrant 0, round 0, wrong bits 0x00000002; 2 wrong"));
  EXPECT_THAT(result.message, HasSubstr("multiprocessor 2, quadrant 3, round 7, wrong bits 0x00000004"));
  EXPECT_THAT(with_fault("hashwrong").message,
              HasSubstr("multiprocessor 1, quadrant 3, round 1, wrong bits that cancel"));
}

TEST_F(Silicon, WhatAllQuadrantsGetWrongTogetherFailsAgainstTheHost) {
  for (const char* unit : {"bf16", "special"})
    expect_fault(with_fault("allwrong", unit), "unlike the host's model");
}

TEST_F(Silicon, AQuadrantThatMissesARoundFails) {
  const report::CaseResult result = with_fault("unreached");
  expect_fault(result, "only 11 of its 12 quadrants");
  EXPECT_EQ(result.properties.number("quadrants_reached"), 11);
}

TEST_F(Silicon, ASlowMultiprocessorIsNamed) {
  const report::CaseResult result = with_fault("slow");
  expect_fault(result, "multiprocessor 2 needs 24% more cycles for bf16");
  EXPECT_EQ(result.properties.text("slow_sms"), "2");
  EXPECT_FALSE(result.properties.has("faulty_sms"));
  expect_warning(run_case("Silicon.Holds/bf16", "FAKE_FAULTS='*=slow' FAKE_NVML=0:processes=2", "--shared"),
                 "multiprocessor 2");
}

TEST_F(Silicon, AUnitThatTheBuildLacksIsNoPass) {
  expect_undecided(with_fault("unbuilt"), "-DCMAKE_CUDA_ARCHITECTURES=90");
  expect_unchecked(with_fault("unbuilt", "bf16", "--tier quick"), "bf16");
}

TEST_F(Silicon, AnOlderCardHasItsOwnUnits) {
  const auto units = [&](const std::string& capability) {
    return scratch
        .run("FAKE_GPUS=1 FAKE_CAPABILITY=" + capability +
             R"( "$BUILD/assay-fake" --routine silicon --gtest_list_tests)")
        .output;
  };
  EXPECT_THAT(units("75"), testing::AllOf(HasSubstr("/fp16\n"), HasSubstr("/int8\n"), Not(HasSubstr("bf16")),
                                          Not(HasSubstr("tf32"))));
  EXPECT_THAT(units("120"), testing::AllOf(HasSubstr("/bf16\n"), Not(HasSubstr("wgmma"))));
  EXPECT_THAT(units("90"), HasSubstr("/wgmma_e4m3\n"));
}

TEST_F(Silicon, AFaultThatCannotBeInjectedIsNoPass) {
  for (const auto& [options, cause] : {std::pair("--fault bf16:77", "write unit:multiprocessor:bit"),
                                       {"--fault bf16::1:2", "write unit"},
                                       {"--fault ''", "write unit"},
                                       {"--fault fp8:1:2", "the units are fp32, "},
                                       {"--fault fp32:1:32", "--fault's bit"},
                                       {"--fault fp32:-1:3", "--fault's multiprocessor"},
                                       {"--fault fp32:1:1 --fault fp64:1:1", "only once"},
                                       {"--fault fp32:1:1 --routine add", "needs --routine silicon"},
                                       {"--fault fp32:1:1 --tier perf", "needs --tier health"}})
    expect_refusal(options, cause);
  expect_undecided(run_case("Silicon.Holds/fp32", "", "--fault fp32:3:0"), "multiprocessors are 0 to 2");
  expect_undecided(run_case("Silicon.Holds/fp32", "FAKE_CAPABILITY=75", "--fault BF16:0:0"), "no unit bf16");
}

}  // namespace
}  // namespace assay::self
