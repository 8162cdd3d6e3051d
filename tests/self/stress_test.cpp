// The burn-in, on made-up GPUs with made-up sensors.
#include "tests/self/stress.hpp"
#include "common/journal.hpp"
#include "common/text.hpp"
#include "fixtures/stress/load_result.hpp"

namespace assay::self {
namespace {

using report::Status;
using testing::AllOf;
using testing::Contains;
using testing::ContainsRegex;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

TEST_F(Stress, EveryLoadRunsOnEveryCardAndResultsArePerDevice) {
  const Ran ran = burn("");
  EXPECT_EQ(ran.status, 0) << ran.output;
  EXPECT_THAT(ran.output, AllOf(HasSubstr("Verdict: PASSED on 2 GPUs."),
                                ContainsRegex("0 s  gpu1 .* 0 errors.* left"), Not(HasSubstr("\033"))));
  for (const char* name :
       {"pow_d", "matmul_s", "matmul_d", "bf16", "fp8", "fft2_z", "silicon", "memory", "links"})
    EXPECT_GT(load("gpu1", name).number("iterations"), 1) << name;
  EXPECT_EQ(results("gpu1").properties.text("gpu_uuid"), "GPU-10000001");
  EXPECT_EQ(results("cpu").count(Status::passed), 1);
  EXPECT_GT(load("cpu", "worker0").number("gflops"), 0);
  EXPECT_THAT(scratch.read("results/logs/run-stress.txt"), HasSubstr("11 passed"));
}

TEST_F(Stress, UnderCtestItIsOneTestThatHoldsEveryCard) {
  const Ran ran = ctest(setting("ASSAY_TIER=stress"), "-L '^gpu1$'");
  EXPECT_THAT(ran.output, AllOf(HasSubstr("out of 3"), HasSubstr("PASSED on 2 GPUs")));
  EXPECT_THAT(ctest(setting("ASSAY_TIER=stress"), "--show-only=json-v1 | tr -d ' \\n'").output,
              HasSubstr(R"("RESOURCE_LOCK","value":["cpu","gpu0","gpu1"])"));
  EXPECT_THAT(burn("ASSAY_REQUIRE_GPUS=3").output,
              AllOf(HasSubstr("3 GPUs are required, but there are 2"), HasSubstr("Verdict: FAILED")));
}

TEST_F(Stress, WithoutAGpuItLoadsTheCpuAndSaysSo) {
  EXPECT_THAT(burn("FAKE_GPUS=0").output, HasSubstr("PASSED on the CPU alone; no GPU was validated"));
  EXPECT_EQ(results("cpu").count(Status::passed), 8);
}

TEST_F(Stress, OneFlippedBitIsCaughtAndLocated) {
  EXPECT_EQ(burn("ASSAY_WORKERS=0", "--flip 2:300:52 --gtest_filter='gpu1*matmul_d'").status, 1);
  EXPECT_THAT(failures("gpu1"),
              ElementsAre(ContainsRegex("1 wrong word\n  at [0-9.]+ s, iteration 2, element 300 = \\(12, "
                                        "6\\) of C: bit 52 flipped .*, computed by multiprocessor 101\n")));
  EXPECT_EQ(burn("", "--flip 1:47:0").status, 1);
  EXPECT_THAT(
      failures("gpu0"),
      AllOf(testing::SizeIs(9), Each(ContainsRegex("iteration 1, (element 47 .*bit 0 flipped|round 0 of "
                                                   "fp32: wrong bits 0x00000001, .* of multiprocessor 2)"))));
  EXPECT_EQ(failures("cpu").size(), 1U);
}

TEST_F(Stress, AFlipThatNeverComesFails) {
  expect_failure(burn("", "--flip 9000000000:0:0 --gtest_filter='gpu1*matmul_d'"), "gpu1",
                 "iteration 9000000000 never came");
}

TEST_F(Stress, AnErrorIsInTheJournalBeforeTheRunIsKilled) {
  const Ran ran =
      once_it_prints("wrong word", "--duration 1h --flip 2:0:0 --journal=journal", "kill -9 $!; wait $!");
  ASSERT_EQ(ran.status, 137) << ran.output;
  const std::vector<journal::Record> records = journal::read(scratch / "journal");
  ASSERT_THAT(records, Not(IsEmpty()));
  const journal::CaseEnd& so_far = std::get<journal::EarlyFailure>(records.back()).so_far;
  EXPECT_EQ(so_far.suite + "." + so_far.name, "gpu1/Stress.Holds/pow_d");
  EXPECT_EQ(so_far.status, journal::CaseEnd::Status::failed);
  EXPECT_THAT(so_far.message, AllOf(HasSubstr("bit 0 flipped"), HasSubstr("replay: ")));
  EXPECT_THAT(
      so_far.properties,
      testing::IsSupersetOf(journal::NamedValues{
          {"on_device", "gpu1"}, {"routine", "stress"}, {"fault", "gave wrong bits under the load pow_d"}}));
}

TEST_F(Stress, TimeInWhichItIsSuspendedDoesNotCount) {
  const Ran ran = once_it_prints("left", "--duration 3s --gtest_output=xml:out.xml",
                                 "kill -STOP $!; sleep 6; kill -CONT $!; wait -f $!");
  ASSERT_EQ(ran.status, 0) << ran.output;
  const report::DeviceResults out = report::read_results(scratch / "out.xml");
  const report::Properties& pow = out.cases.at(0).properties;
  const double loaded_seconds =
      pow.number("iterations").value_or(0) * pow.number("time_us").value_or(0) / 1e6;
  EXPECT_THAT(loaded_seconds, AllOf(testing::Gt(2), testing::Lt(6)));
  EXPECT_THAT(pow.text("caveat").value_or(""), HasSubstr("The burn-in was suspended for"));
}

TEST_F(Stress, TheTurnOfALoadThatDoesNotFitIsMadeUpFor) {
  const Ran ran =
      scratch.run(setting("ASSAY_RESULTS=") +
                  R"("$BUILD/assay-fake" --tier stress -N 2048 --duration 2s --workers 0 )"
                  "--gtest_filter='gpu1*pow_d:gpu1*fft2_z' --gtest_output=xml:out.xml </dev/null");
  ASSERT_THAT(ran.output, HasSubstr("1 passed, 0 failed, 1 skipped"));
  EXPECT_GE(report::read_results(scratch / "out.xml").properties.number("burn_in_seconds"), 1.8);
}

TEST_F(Stress, ACardThatIsAlwaysWrongFailsAgainstTheReference) {
  EXPECT_EQ(burn("FAKE_FAULTS=gpu1/stress=wrong").status, 1);
  EXPECT_THAT(failures("gpu0"), IsEmpty());
  EXPECT_THAT(failures("gpu1"),
              AllOf(testing::SizeIs(6), Contains(HasSubstr("matmul_s: check 'finite' failed"))));
}

TEST_F(Stress, ACardThatStopsFailsAndTheOtherGoesOn) {
  for (const auto& [fault, cause] : {std::pair("stress=wronglater", "bits 0 to 31 not written"),
                                     {"stress=hanglater", "hang: no iteration ended within 3 s"},
                                     {"stress=poisonlater", "illegal memory access"},
                                     {"stress=noalloc", "failure to allocate"},
                                     {"open=throw", "made-up error"}}) {
    EXPECT_EQ(burn(std::string("ASSAY_TIMEOUT=3s FAKE_FAULTS=gpu1/") + fault).status, 1) << fault;
    EXPECT_THAT(failures("gpu1"), Contains(AllOf(HasSubstr("pow_d"), HasSubstr(cause))));
    EXPECT_EQ(results("gpu0").count(Status::passed), 11) << fault;
  }
  for (const std::string fault : {"abort", "exit", "_exit"})
    EXPECT_THAT(burn("FAKE_FAULTS=gpu1/stress=" + fault + "later").output,
                HasSubstr("Verdict: FAILED, and the run is incomplete"));
}

TEST_F(Stress, OnATerminalQAndCtrlCEndItWithWholeReports) {
  for (const std::string key : {"q", "\\003"}) {
    const Ran ran = scratch.run(
        setting("ASSAY_DURATION=forever TERM=xterm SHELL=/bin/bash") + "rm -f screen; { " + until_running(6) +
        "printf 'x" + key + "'; " +
        R"(until grep -q icanon screen || ((SECONDS > 100)); do sleep 0.1; done; } | script -qfc 'trap : INT; bin/assay-validate stress; echo "status $?"; stty -a' screen)");
    EXPECT_THAT(ran.output, AllOf(HasSubstr("\033[3A"), HasSubstr("q quits"), HasSubstr("status 0"),
                                  HasSubstr(" icanon"), HasSubstr(" echo ")));
    EXPECT_EQ(results("gpu0").count(Status::passed), 3);
    EXPECT_EQ(results("gpu0").count(Status::skipped), 8);
  }
}

TEST_F(Stress, ClosedInputDoesNotEndItAndSigtermDoes) {
  const std::string command =
      R"(rm -f screen; bin/assay-validate stress <&- >screen & until grep -qs Starting screen || ((SECONDS > 100)); do sleep 0.1; done; sleep 2; kill -0 $! && echo alive; kill $!; wait $!)";
  const Ran endless = scratch.run(setting("ASSAY_DURATION=forever") + command);
  EXPECT_EQ(std::pair(endless.status, endless.output), std::pair(0, std::string("alive\n")))
      << scratch.read("screen");

  // A run of a set length that is stopped has not shown what it was asked to.
  EXPECT_EQ(scratch.run(setting("ASSAY_DURATION=8h") + command).status, 1);
  EXPECT_THAT(failures("gpu0"),
              AllOf(testing::SizeIs(9), Each(ContainsRegex("stopped after [0-9]+ of 28800 s"))));
}

TEST_F(Stress, AStopDoesNotExcuseACardThatHangs) {
  const auto stopped = [&](const std::string& duration, const std::string& wait) {
    return scratch
        .run(setting("FAKE_FAULTS=gpu1/stress=hanglater ASSAY_DURATION=" + duration) +
             "rm -f screen; bin/assay-validate stress >screen & " +
             "until grep -qs Starting screen || ((SECONDS > 100)); do sleep 0.1; done; sleep " + wait +
             "; kill $!; wait $!")
        .status;
  };
  EXPECT_EQ(stopped("1s", "2"), 1);
  EXPECT_THAT(failures("gpu1"), Contains(HasSubstr("the burn-in is incomplete")));
  EXPECT_EQ(stopped("forever", "8"), 1);
  EXPECT_THAT(failures("gpu1"), Contains(HasSubstr("s when the burn-in was stopped")));
  EXPECT_THAT(failures("gpu0"), IsEmpty());
}

TEST_F(Stress, SensorsAreJoinedByUuid) {
  const Ran ran = burn("FAKE_GPUS=4 ASSAY_DEV=3,2,1 FAKE_NVML='1:uncorrected=7 2:mig=1 2:ecc=no 3:unknown=1'",
                       "--gtest_filter='*pow_d'");
  EXPECT_EQ(ran.status, 0) << ran.output;
  const report::Properties card = load("gpu1", "pow_d");
  EXPECT_EQ(card.number("temperature_max_c"), 61);
  EXPECT_EQ(card.number("power_max_w"), 690.5);
  EXPECT_EQ(card.number("power_limit_w"), 700);
  EXPECT_EQ(card.number("sm_clock_min_mhz"), 1755);
  EXPECT_EQ(card.number("ecc_uncorrected"), 0);
  EXPECT_THAT(results("gpu1").properties.text("series_power_w").value_or(""), HasSubstr(":690.5 "));
  EXPECT_EQ(load("gpu2", "pow_d").number("temperature_max_c"), 62);
  EXPECT_EQ(results("gpu2").properties.text("warning"), "not watched: ECC counts, which NVML does not give");
  EXPECT_THAT(
      ran.output,
      HasSubstr(
          "gpu3: not watched: temperature, power, clocks, slowdowns, ECC counts, because NVML has no card"));
}

TEST_F(Stress, ASlowdownOrAnEccErrorFailsAndThePowerCapDoesNot) {
  const std::string one_load = "--gtest_filter='*pow_d'";
  EXPECT_EQ(burn("FAKE_NVML=1:throttle=0x4", one_load).status, 0);
  EXPECT_EQ(load("gpu1", "pow_d").text("throttle_reasons"), "power_cap");
  expect_failure(burn("ASSAY_DURATION=4s FAKE_NVML=1:throttle=0x24", one_load), "gpu1", "s: thermal");
  expect_failure(burn("FAKE_NVML=1:uncorrected_later=2", one_load), "gpu1", "2 new uncorrected ECC errors");
  EXPECT_THAT(failures("gpu0"), IsEmpty());
}

TEST_F(Stress, OneReadingWithASlowdownOnlyWarns) {
  const Ran ran = burn("ASSAY_DURATION=2s FAKE_NVML=1:throttle_once=0x48", "--gtest_filter='*pow_d'");
  EXPECT_EQ(ran.status, 0) << ran.output;
  EXPECT_THAT(load("gpu1", "pow_d").text("warning").value_or(""), HasSubstr("for a moment (hardware"));
}

TEST_F(Stress, WithoutNvmlItRunsAndSaysWhatItCouldNotWatch) {
  const Ran ran = burn("FAKE_NVML=0:absent=1");
  EXPECT_EQ(ran.status, 0);
  EXPECT_THAT(ran.output,
              HasSubstr("warning: not watched: temperature, power, clocks, slowdowns, ECC counts, because"));
}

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

}  // namespace
}  // namespace assay::self
