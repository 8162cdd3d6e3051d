// The rules by which the hardware checks and the burn-in judge a card. scenarios/ has their whole runs.
#include <gmock/gmock.h>

#include "common/exit_status.hpp"
#include "common/text.hpp"
#include "ctest/launcher/child.hpp"
#include "ctest/report/junit.hpp"
#include "fixtures/checks/floor_table.hpp"
#include "fixtures/checks/xid.hpp"
#include "fixtures/device/inventory.hpp"
#include "fixtures/stress/load_result.hpp"
#include "tests/self/scratch.hpp"

namespace assay::self {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr double h100_mhz = 1980;

/// Whether any of the readings fails, each under another load.
bool fail_a_burn_in(const std::vector<SensorReading>& readings) {
  stress::CardReadings card(h100_mhz);
  return std::ranges::any_of(readings, [&](const SensorReading& now) {
    stress::SensorStatistics sensors;
    sensors.add(card, now, 1);
    return !sensors.failures().empty();
  });
}

TEST(StressRules, OnlyTheHardwaresOwnSlowdownsFailWhateverTheyCost) {
  for (unsigned bit = 0; bit < 12; ++bit) {
    const std::vector readings(40, SensorReading{.sm_clock_mhz = h100_mhz, .throttle_reasons = 1U << bit});
    EXPECT_EQ(fail_a_burn_in(readings), bit == 3 || bit == 6 || bit == 7) << bit;
  }
}

TEST(StressRules, ASlowdownLastsIfMostOfTwoSecondsHaveItUnderWhicheverLoad) {
  const auto fails = [](std::string_view slowed) {
    std::vector<SensorReading> readings;
    for (const char mark : slowed)
      readings.push_back({.throttle_reasons = mark == 'x' ? throttle::power_brake : 0});
    return fail_a_burn_in(readings);
  };
  EXPECT_FALSE(fails("x...x...xx......xxxx........x"));
  EXPECT_TRUE(fails("........xxxxx........"));
  EXPECT_TRUE(fails("xx.xx.xx.xx."));
}

TEST(StressRules, AGoodLastReadingExcusesNothing) {
  SlowdownWatch watch(h100_mhz, 4, 4);
  for (const std::uint64_t reasons : {0xa0, 0xa0, 0xa0, 0})
    watch.add({.sm_clock_mhz = h100_mhz / 2, .throttle_reasons = reasons});
  CheckResult result;
  watch.judge(result);
  EXPECT_EQ(result.failures.size(), 2U);
}

/// The numbers of a series, each of which stands for two readings.
std::vector<double> values_of(const std::string& series) {
  std::vector<double> values;
  for (const std::string& point : split(series, " "))
    values.insert(values.end(), 2, std::stod(split(point, ":").at(1)));
  return values;
}

// The stored run has no series of the flag, so here it is on throughout.
TEST(StressRules, TheStoredThermalBurnInPassesAndFailsWithFifteenPercentLess) {
  const Scratch folder;
  std::string xml;
  launcher::run_child(
      {"gzip", "-dc", ASSAY_SOURCE_DIR "/tests/self/format_1/results/stress-thermal-gpu0.xml.gz"},
      [&](std::string_view piece) { xml += piece; });
  folder.write("gpu0.xml", xml);
  const report::Properties stored = report::read_results(folder / "gpu0.xml").properties;
  const std::vector<double> clocks = values_of(stored.text(property::series_sm_clock_mhz).value_or(""));
  const std::vector<double> watts = values_of(stored.text(property::series_power_w).value_or(""));
  ASSERT_GT(clocks.size(), 200U);
  const auto fails_at = [&](double share) {
    std::vector<SensorReading> readings;
    readings.reserve(clocks.size());
    for (std::size_t i = 0; i < clocks.size(); ++i)
      readings.push_back(
          {77, share * watts.at(i), 700, share * clocks[i], 2619, throttle::power_cap | throttle::thermal});
    return fail_a_burn_in(readings);
  };
  EXPECT_FALSE(fails_at(1));
  EXPECT_FALSE(fails_at(0.97));
  EXPECT_TRUE(fails_at(0.85));
}

stress::LoadRecord load_with_rates(const std::vector<double>& rates) {
  stress::LoadRecord load{.name = "load", .iterations = 9, .timed_iterations = 9, .busy_us = 9, .work = 1};
  for (double second = 0; const double rate : rates) load.rate.add(second++, rate);
  return load;
}

TEST(StressRules, TheSwingsOfAnH100sMatmulDAreNoSag) {
  const stress::LoadRecord load = load_with_rates(
      {52773, 51552, 47754, 51529, 47741, 50684, 48967, 50317, 48565, 50381, 48719, 50083, 48639});
  EXPECT_GT(load.rate.sag().value_or(stress::Series::Sag{}).of_medians, 0.05);
  EXPECT_THAT(stress::result_of(load, {}).warnings, IsEmpty());
}

TEST(StressRules, ARateThatIsLostToHeatFailsThoughTheClockStays) {
  stress::LoadRecord load = load_with_rates({100, 100, 100, 100, 100, 100, 85, 85, 85, 85, 85, 85});
  EXPECT_THAT(stress::result_of(load, {}).failures, IsEmpty());
  stress::CardReadings card(h100_mhz);
  load.sensors.add(card, {.sm_clock_mhz = h100_mhz, .throttle_reasons = throttle::thermal}, 1);
  EXPECT_THAT(stress::result_of(load, {}).fault, HasSubstr("lost 15% of its rate to heat"));
}

TEST(StressRules, CorrectedErrorsAddUpOverTheLoads) {
  EXPECT_FALSE(fail_a_burn_in({{.ecc_corrected = 5}, {.ecc_corrected = 65}, {.ecc_corrected = 105}}));
  EXPECT_TRUE(fail_a_burn_in({{.ecc_corrected = 5}, {.ecc_corrected = 65}, {.ecc_corrected = 106}}));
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
  stress::CardReadings card(h100_mhz);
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
  EXPECT_NEAR(sagging.sag().value_or(stress::Series::Sag{}).beyond_swings, 0.2, 1e-12);
  EXPECT_EQ(dipping.sag().value_or(stress::Series::Sag{1, 1}).of_medians, 0);
  EXPECT_FALSE(stress::Series().sag());
}

TEST(Xids, ThoseThatNeedNoActionOnTheCardAreOnlyRecorded) {
  for (const int xid : {46, 48, 62, 64, 74, 79, 95, 109, 119, 140, 156, 167, 999})
    EXPECT_EQ(judge_xids({xid}, "").failures.size(), 1U) << xid;
  const CheckResult spared =
      judge_xids({32, 37, 41, 44, 60, 66, 67, 93, 94, 141, 152, 153, 157, 160, 165}, {});
  EXPECT_THAT(spared.failures, IsEmpty());
  EXPECT_THAT(spared.warnings, IsEmpty());
  EXPECT_THAT(judge_xids({43, 13, 31, 13}, {}).measurements,
              ElementsAre(testing::FieldsAre("xids", "13 31 43")));
}

TEST(Xids, ThoseOfNvLink5FailUnlessTheDriverNeedsNoRecovery) {
  EXPECT_EQ(judge_xids({145, 154}, "a reset").failures.size(), 2U);
  EXPECT_EQ(judge_xids({145, 154}, {}).failures.size(), 2U);
  EXPECT_THAT(judge_xids({145, 154}, "").failures, IsEmpty());
  EXPECT_EQ(judge_xids({145, 154}, "").warnings.size(), 1U);
}

TEST(FloorRows, ARowMayBeTypedInManyWays) {
  for (const char* text : {"fp32 51500 GFLOP/s NVIDIA H100",
                           "\xef\xbb\xbf"
                           "FP32\t51.5\tTFLOPS\t\"nvidia  h100\"  # ours\r\n",
                           "fp32 1 gflop/s NVIDIA H100\nfp32 5.15e4 GFLOP/s NVIDIA H100"}) {
    FloorTable table;
    table.add_rows(text, "rates");
    EXPECT_EQ(table.find(*find_floor_measure("fp32"), "NVIDIA H100").value_or(ExpectedRate{}).rate, 51500)
        << text;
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
