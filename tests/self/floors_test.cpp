// The check `floors`, its table, and the command that writes one. A made-up card takes 100 us for the FP32
// product of 2 * 4096 * 4096 * 256 operations, which is 85.9 TFLOP/s.
#include "common/exit_status.hpp"
#include "fixtures/checks/floor_table.hpp"
#include "tests/self/card_check.hpp"

namespace assay::self {
namespace {

using testing::HasSubstr;

class Floors : public CardCheck {
 protected:
  void SetUp() override { scratch.write("rates", "fp32 85.9 TFLOP/s Made-up GPU\n"); }

  [[nodiscard]] report::CaseResult fp32(const std::string& environment,
                                        const std::string& options = "--floors rates") const {
    return run_case("Floors.Holds/fp32", environment, options);
  }
};

TEST_F(Floors, ALoneCardAtSeventyPercentFailsAndOneAtItsPowerLimitDoesNot) {
  const report::CaseResult healthy = fp32("FAKE_FAULTS='*=time115' FAKE_NVML=0:throttle=0x4");
  expect_clean_pass(healthy);
  EXPECT_NEAR(healthy.properties.number("floor").value_or(0), 0.8 * 85900, 1);
  EXPECT_EQ(healthy.properties.text("floor_source"), "rates");
  EXPECT_FALSE(healthy.properties.has("caveat"));
  expect_fault(fp32("FAKE_FAULTS='*=time143'"), "60.07 TFLOP/s in fp32, below its floor of 68.72");
}

TEST_F(Floors, EachMeasureCanFail) {
  for (const FloorMeasure& measure : floor_measures) {
    if (measure.kind == FloorMeasure::Kind::nvlink) continue;  // links_test.cpp has it
    const std::string name(measure.name);
    scratch.write("rates", name + " 1e9 " + std::string(measure.rate->unit) + " Made-up GPU");
    expect_fault(run_case("Floors.Holds/" + name, "", "--floors rates"), "in " + name + ", below its floor");
  }
}

TEST_F(Floors, AFastButWrongProductFails) {
  expect_fault(fp32("FAKE_FAULTS='*=wrong'"), "multiplies fp32 matrices wrongly");
}

TEST_F(Floors, AnUnknownModelIsHeldToItsAttributesAndSaysSo) {
  const report::CaseResult result = fp32("FAKE_PEAK=1000 FAKE_MODEL=Other");
  expect_warning(result, "Add rows for the model Other");
  EXPECT_EQ(result.properties.number("floor"), 300);
  EXPECT_THAT(result.properties.text("caveat").value_or(""), HasSubstr("loose ones from its attributes"));
  expect_fault(fp32("FAKE_PEAK=1000 FAKE_FAULTS='*=time30000'", ""), "below its floor");
  expect_unchecked(fp32("", ""), "fp32 rate");
}

TEST_F(Floors, AModelOfAssaysOwnTableIsHeldToItsRates) {
  const report::CaseResult result = fp32("FAKE_MODEL='NVIDIA H100 80GB HBM3' FAKE_FAULTS='*=time300'", "");
  expect_fault(result, "below its floor");
  EXPECT_NEAR(result.properties.number("floor").value_or(0), 0.8 * 51260, 1);
}

TEST_F(Floors, ASlowHostLinkFailsTheHealthTierAndWarnsInOthers) {
  const std::string slow = "FAKE_FAULTS='*=time5000'";
  expect_fault(run_case("Floors.Holds/upload", slow), "below its floor of 30.72 GB/s");
  expect_warning(run_case("Floors.Holds/upload", slow + " FAKE_NVML=0:width=8", "--tier quick"),
                 "below its floor of 15.36 GB/s");
}

TEST_F(Floors, ASlipOfTheUnitDoesNotDisableAFloorUnseen) {
  scratch.write("rates", "fp32 80 GFLOP/s Made-up GPU");
  expect_warning(fp32("FAKE_PEAK=60000"), "Check the unit in rates");
}

TEST_F(Floors, ABusyCardIsNotTimed) {
  expect_unchecked(fp32("FAKE_NVML=0:processes=2"), "speed");
  expect_unchecked(fp32("", "--no-timing"), "speed");
}

TEST_F(Floors, AFleetGivesATableThatFailsItsSlowCard) {
  const Ran wrote = scratch.run(
      R"(export FAKE_GPUS=4 FAKE_NVML=3:inforom=0 FAKE_FAULTS='gpu1/*=time104 gpu2/*=time150 gpu3/*=time10'
    for card in 0 1 2 3; do "$BUILD/assay-fake" --dev $card --tier health --gtest_filter='*inforom:Floors*fp32' --gtest_output=xml:fleet/gpu$card.xml; done
    "$BUILD/assay-report" floors fleet -o rates)");
  ASSERT_EQ(wrote.status, 0) << wrote.output;
  EXPECT_THAT(scratch.read("rates"),
              testing::ContainsRegex(
                  "gpu3, which failed State.Holds/inforom\nfp32 +82595.5 GFLOP/s Made-up GPU  # of 3\n"));
  expect_clean_pass(fp32(""));
  expect_fault(fp32("FAKE_FAULTS='*=time150'"), "below its floor");
  EXPECT_THAT(scratch.run(R"("$BUILD/assay-report" floors fleet/gpu3.xml)").output,
              HasSubstr("failed another check"));
}

TEST_F(Floors, AMissingOrEmptyFileIsRefused) {
  scratch.write("empty", "# nothing yet\n");
  expect_refusal("--floors <(cat rates)", "cannot be a pipe");
  expect_refusal("--floors absent", "absent: cannot be read");
  expect_refusal("--floors empty", "empty: holds no rates");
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
                testing::ThrowsMessage<UsageError>(testing::AllOf(HasSubstr("rates:2: "), HasSubstr(cause))));
  }
}

}  // namespace
}  // namespace assay::self
