// The rules by which the hardware checks and the burn-in judge a card. scenarios/ has their whole runs.
#include <gmock/gmock.h>

#include "common/exit_status.hpp"
#include "common/text.hpp"
#include "fixtures/checks/floor_table.hpp"
#include "fixtures/checks/xid.hpp"
#include "fixtures/device/inventory.hpp"
#include "fixtures/stress/load_result.hpp"

namespace assay::self {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(StressRules, EachKindOfSlowdownFailsAndNoOtherReason) {
  for (unsigned bit = 0; bit < 12; ++bit) {
    stress::SensorStatistics sensors;
    stress::RecentReadings card;
    for (int reading = 0; reading < 5; ++reading) sensors.add(card, {.throttle_reasons = 1U << bit}, 1);
    EXPECT_EQ(sensors.failures().size(), bit == 3 || bit == 5 || bit == 6 || bit == 7 ? 1U : 0U) << bit;
  }
}

TEST(StressRules, ASlowdownLastsIfMostReadingsHaveItUnderWhicheverLoad) {
  // Each reading comes under another load.
  const auto fails = [](std::string_view slowed) {
    stress::RecentReadings card;
    return std::ranges::any_of(slowed, [&](char mark) {
      stress::SensorStatistics sensors;
      sensors.add(card, {.throttle_reasons = mark == 'x' ? throttle::thermal : 0}, 1);
      return !sensors.failures().empty();
    });
  };
  EXPECT_FALSE(fails("x...x...xx......xxxx........x"));
  EXPECT_TRUE(fails("........xxxxx........"));
  EXPECT_TRUE(fails("xx.xx.xx.xx."));
}

TEST(StressRules, OnlyACardsSagIsAWarning) {
  stress::LoadRecord load{.name = "load", .iterations = 9, .timed_iterations = 9, .busy_us = 9, .work = 1};
  for (int second = 0; second < 60; ++second) load.rate.add(second, second < 30 ? 100 : 80);
  EXPECT_THAT(stress::result_of(load, {.on_gpu = true}).warnings, ElementsAre(HasSubstr("sagged by 20%")));
  const CheckResult on_cpu = stress::result_of(load, {.on_gpu = false});
  EXPECT_THAT(on_cpu.warnings, IsEmpty());
  EXPECT_THAT(on_cpu.measurements, Contains(testing::Field(&PropertyValue::name, "rate_sag")));
}

TEST(StressRules, AnEccErrorIsNotLostInAMissedReading) {
  stress::SensorStatistics sensors;
  stress::RecentReadings card;
  for (const SensorReading& now : {SensorReading{.ecc_corrected = 1, .ecc_uncorrected = 5},
                                   {},
                                   {.ecc_corrected = 4, .ecc_uncorrected = 6}}) {
    EXPECT_THAT(sensors.failures(), IsEmpty());
    sensors.add(card, now, 1);
  }
  EXPECT_EQ(sensors.failures().size(), 1U);
  EXPECT_THAT(sensors.properties(), Contains(testing::FieldsAre("ecc_corrected", "3")));
}

TEST(StressRules, ASeriesStaysBoundedAndShowsASag) {
  stress::Series sagging;
  stress::Series dipping;
  for (int second = 0; second < 1000000; ++second) {
    sagging.add(second, second < 600000 ? 100 : 80);
    dipping.add(second, second > 990000 ? 10 : 100);
  }
  EXPECT_THAT(split(sagging.text(), " ").size(),
              AllOf(testing::Gt(100U), testing::Le(stress::Series::most_points)));
  EXPECT_NEAR(sagging.sag().value_or(0), 0.2, 1e-12);
  EXPECT_EQ(dipping.sag(), 0);
  EXPECT_EQ(stress::Series().sag(), std::nullopt);
}

TEST(Xids, OnlyThoseOfProgramsAndNoticesAreSpared) {
  for (const int xid : {48, 64, 74, 79, 94, 95, 119, 140, 999})
    EXPECT_EQ(judge_xids({xid}).failures.size(), 1U) << xid;
  const CheckResult spared = judge_xids({43, 13, 31, 13, 92});
  EXPECT_THAT(spared.failures, IsEmpty());
  EXPECT_THAT(spared.measurements, ElementsAre(testing::FieldsAre("xids", "13 31 43 92")));
}

TEST(FloorRows, ARowMayBeTypedInManyWays) {
  for (const char* text : {"fp32 51500 GFLOP/s NVIDIA H100",
                           "\xef\xbb\xbf"
                           "FP32\t51.5\tTFLOPS\t\"nvidia  h100\"  # ours\r\n",
                           "fp32 1 gflop/s NVIDIA H100\nfp32 5.15e4 GFLOP/s NVIDIA H100"}) {
    FloorTable table;
    table.add_rows(text, "rates");
    EXPECT_EQ(table.find(floor_measures.front(), "NVIDIA H100").value_or(ExpectedRate{}).rate, 51500) << text;
    EXPECT_FALSE(table.find(floor_measures.back(), "NVIDIA H100"));
    EXPECT_FALSE(table.has_model("NVIDIA H100 PCIe"));
  }
}

TEST(FloorRows, ABadRowIsRefusedWithItsLineAndCause) {
  for (const auto& [row, cause] : {std::pair("fp32 51.5 TFLOP/s # H100", "3 of 4 fields"),
                                   {"fp16 5 TFLOP/s H100", "not a measure"},
                                   {"fp32 51,5 TFLOP/s H100", "no commas"},
                                   {"fp32 0 TFLOP/s H100", "above 0"},
                                   {"fp32 nan TFLOP/s H100", "above 0"},
                                   {"fp32 1e999 TFLOP/s H100", "above 0"},
                                   {"fp32 51.5 NVIDIA H100", "not a unit of fp32"},
                                   {"copy 3 TFLOP/s H100", "write GB/s or TB/s"},
                                   {"upload 400 Gb/s H100", "write GB/s"}}) {
    const std::string text = std::string("# rates\n") + row;
    EXPECT_THAT([&] { FloorTable().add_rows(text, "rates"); },
                testing::ThrowsMessage<UsageError>(AllOf(HasSubstr("rates:2: "), HasSubstr(cause))));
  }
}

TEST(CardWithoutCode, AnOldOneIsToBeLeftOutAndAnotherToBeBuiltFor) {
  EXPECT_THAT(why_no_code_runs("P400", 61), AllOf(HasSubstr("6.1"), HasSubstr("ASSAY_DEV")));
  EXPECT_THAT(why_no_code_runs("T4", 75), HasSubstr("-DCMAKE_CUDA_ARCHITECTURES=75"));
}

}  // namespace
}  // namespace assay::self
