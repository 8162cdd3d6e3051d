// Each rule of the check `state`.
#include "fixtures/checks/xid.hpp"
#include "tests/self/card_check.hpp"

namespace assay::self {
namespace {

class State : public CardCheck {
 protected:
  [[nodiscard]] report::CaseResult rule(const std::string& name, const std::string& answers,
                                        const std::string& options = "--tier health") const {
    return run_case("State.Holds/" + name, "FAKE_NVML='" + answers + "'", options);
  }
};

TEST_F(State, ARemapThatFailedOrWaitsFailsAndOneThatIsDoneDoesNot) {
  expect_clean_pass(rule("remapped_rows", "0:rows=3"));
  expect_fault(rule("remapped_rows", "0:rows_failed=1"), "failed to remap");
  expect_fault(rule("remapped_rows", "0:rows_pending=1"), "waits to be remapped");
  expect_clean_pass(rule("spare_rows", ""));
  expect_warning(rule("spare_rows", "0:banks_with_none=2"), "2 banks of memory have none");
  expect_warning(rule("spare_rows", "0:banks_with_one=1"), "and 1 have one");
}

TEST_F(State, RetiredPagesOfBothCausesCountTogether) {
  expect_clean_pass(rule("retired_pages", "0:pages=14"));
  expect_warning(rule("retired_pages", "0:pages=14 0:corrected_pages=1"), "retired 15 pages");
  expect_warning(rule("retired_pages", "0:pages=59"), "retired 59 pages");
  expect_fault(rule("retired_pages", "0:pages=30 0:corrected_pages=30"), "retired 60 pages");
  expect_fault(rule("retired_pages", "0:pages_pending=1"), "waits to be retired");
}

TEST_F(State, AnyUncorrectedErrorFailsAndCorrectedOnesOnlyIfTheyRiseFast) {
  expect_clean_pass(rule("uncorrected_errors", "0:corrected=500"));
  expect_fault(rule("uncorrected_errors", "0:uncorrected=1"), "1 uncorrected ECC error");
  expect_clean_pass(rule("corrected_errors", "0:corrected=500"));
  expect_warning(rule("corrected_errors", "0:corrected_step=100"), "100 corrected ECC errors");
  expect_fault(rule("corrected_errors", "0:corrected_step=101"), "101 corrected ECC errors");
  expect_fault(rule("corrected_errors", "0:uncorrected_step=1"), "an uncorrected ECC error during the test");
  expect_clean_pass(rule("ecc_mode", ""));
  expect_warning(rule("ecc_mode", "0:ecc=0"), "ECC turned off");
}

TEST_F(State, ACorruptInforomFails) {
  expect_clean_pass(rule("inforom", ""));
  expect_fault(rule("inforom", "0:inforom=0"), "corrupt InfoROM");
}

TEST_F(State, TheLinkIsReadUnderLoad) {
  expect_clean_pass(rule("link", ""));
  expect_fault(rule("link", "0:width=8"), "5 x8 under load, in place of generation 5 x16");
  expect_fault(rule("link", "0:generation=3"), "generation 3 x16 under load");
  expect_warning(rule("link", "0:width=8", "--tier quick"), "x8 under load");
  expect_clean_pass(rule("link", "0:width=8 0:generation=4", "--tier health --link 4x8"));
  expect_fault(rule("link", "0:width=4", "--tier health --link 4X8"), "in place of generation 4 x8");
  expect_refusal("--link 8", "such as 4x8");
  expect_clean_pass(rule("replays", "0:replays=1000"));
  expect_warning(rule("replays", "0:replays_step=8"), "sent 8 PCIe packets again");
  expect_fault(rule("replays", "0:replays_step=9"), "sent 9 PCIe packets again");
}

TEST_F(State, LoweredSettingsWarn) {
  expect_clean_pass(rule("power_limit", "0:milliwatts=750000"));
  expect_warning(rule("power_limit", "0:milliwatts=400000"), "lowered to 400 W");
  expect_clean_pass(rule("clocks", ""));
  expect_warning(rule("clocks", "0:sm_clock=1000 0:memory_clock=no"), "SM clock lowered");
  expect_warning(rule("clocks", "0:memory_clock=1593"), "memory clock lowered");
}

TEST_F(State, ASlowdownFailsOnlyIfItLastsAndTheTemperatureIsRecorded) {
  expect_clean_pass(rule("slowdown", "0:throttle=0x4"));
  expect_warning(rule("slowdown", "0:throttle_once=0x20"), "for a moment (thermal)");
  expect_fault(rule("slowdown", "0:throttle=0x88"), "keeps slowing its clocks (hardware power_brake)");
  EXPECT_EQ(rule("slowdown", "").properties.number("temperature_max_c"), 60);
}

TEST_F(State, AnotherProcessShowsInTheListTheMemoryOrTheTime) {
  const std::string name = "State.Holds/sole_use";
  expect_clean_pass(run_case(name, "FAKE_GPU_BYTES=78e9 FAKE_GPU_TOTAL=80e9"));
  expect_clean_pass(run_case(name, "FAKE_GPU_BYTES=2.5e9 FAKE_GPU_TOTAL=4e9"));
  expect_clean_pass(run_case(name, "FAKE_NVML='0:mig=1 0:processes=7'"));
  for (const char* sign :
       {"FAKE_NVML=0:processes=2", "FAKE_GPU_BYTES=30e9 FAKE_GPU_TOTAL=80e9", "FAKE_FAULTS='*=sliced'"}) {
    expect_fault(run_case(name, sign), "is in use by another process");
    expect_warning(run_case(name, sign, "--tier health --shared"), "is in use");
    expect_warning(run_case(name, sign, "--tier full"), "is in use");
  }
}

TEST_F(State, ACardThatCudaHidesFailsUnlessTheUserHidIt) {
  const std::string name = "State.Holds/all_cards";
  const std::string unset = "env -u CUDA_VISIBLE_DEVICES ";
  expect_clean_pass(run_case(name, unset));
  expect_clean_pass(run_case(name, unset + "FAKE_NVML=0:mig=1"));
  const report::CaseResult hidden = run_case(name, unset + "FAKE_NVML='0:cards=3 2:lost=1'");
  expect_fault(hidden, "CUDA hides 2 of the driver's 3 cards");
  EXPECT_THAT(hidden.message, testing::HasSubstr("GPU-10000001, one that does not answer"));
  expect_warning(run_case(name, "CUDA_VISIBLE_DEVICES=0 FAKE_NVML=0:cards=2"), "CUDA hides 1");
  expect_fault(run_case(name, "CUDA_VISIBLE_DEVICES=0,1 FAKE_NVML='0:cards=2 1:lost=1'"), "CUDA hides 1");
}

TEST_F(State, WhatACardDoesNotReportIsNotChecked) {
  for (const auto& [name, key, what] : {std::tuple("remapped_rows", "rows", "remapped rows"),
                                        {"spare_rows", "banks_with_one", "spare rows"},
                                        {"retired_pages", "pages", "retired pages"},
                                        {"ecc_mode", "ecc", "ECC"},
                                        {"uncorrected_errors", "ecc", "ECC"},
                                        {"corrected_errors", "ecc", "ECC"},
                                        {"inforom", "inforom", "InfoROM"},
                                        {"link", "width", "PCIe link"},
                                        {"replays", "replays", "PCIe replays"},
                                        {"power_limit", "milliwatts", "power limit"},
                                        {"clocks", "sm_clock", "clock settings"},
                                        {"slowdown", "throttle", "slowdowns"},
                                        {"xid_events", "xid", "Xid events"}})
    expect_unchecked(rule(name, std::string("0:") + key + "=no"), what);
  EXPECT_EQ(rule("sole_use", "0:processes=no").properties.text("not_checked"),
            "the driver's list of processes");
  expect_unchecked(rule("inforom", "0:absent=1", "--tier quick"), "the driver's records");
  expect_undecided(rule("inforom", "0:absent=1"), "NVML did not start");
}

TEST_F(State, AnXidFailsTheCaseDuringWhichItCameInAnyTier) {
  for (const char* options :
       {"--routine add -N 8", "--tier stress --duration 1s --workers 0", "--tier health --routine state"}) {
    scratch.write("out.xml", "");
    const Ran ran = scratch.run(
        std::string(R"(FAKE_GPUS=1 FAKE_NVML=0:xid=79 "$BUILD/assay-fake" --gtest_output=xml:out.xml )") +
        options);
    const report::DeviceResults results = report::read_results(scratch / "out.xml");
    EXPECT_EQ(results.count(report::Status::failed), 1) << ran.output;
    expect_fault(results.cases.at(1), "reported Xid 79");
  }
}

TEST(Xids, OnlyThoseOfProgramsAndNoticesAreSpared) {
  for (const int xid : {48, 64, 74, 79, 94, 95, 119, 140, 999})
    EXPECT_EQ(judge_xids({xid}).failures.size(), 1U) << xid;
  const CheckResult spared = judge_xids({43, 13, 31, 13, 92});
  EXPECT_THAT(spared.failures, testing::IsEmpty());
  EXPECT_THAT(spared.measurements, testing::ElementsAre(testing::FieldsAre("xids", "13 31 43 92")));
}

}  // namespace
}  // namespace assay::self
