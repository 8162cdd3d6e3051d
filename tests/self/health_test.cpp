// assay-health, and the health tier under CTest, on made-up machines.
#include "common/text.hpp"
#include "tests/self/machine.hpp"

namespace assay::self {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

class Health : public Machine {
 protected:
  void SetUp() override {
    Machine::SetUp();
    ASSERT_EQ(
        scratch.run(R"(ln -sf "$BUILD/assay-fake" bin/assay && cp "$BUILD/assay-health" bin && mkdir tmp)")
            .status,
        0);
    scratch.write("our rates",
                  "fp32 80 TFLOP/s Made-up GPU\nfp64 80 TFLOP/s Made-up GPU\nbf16 1000 TFLOP/s Made-up "
                  "GPU\ncopy 4 GB/s Made-up GPU\n"
                  "upload 10 GB/s Made-up GPU\ndownload 10 GB/s Made-up GPU\n");
  }

  /// Turing has the fewest units, so it is the quickest to play.
  static std::string machine(const std::string& environment) {
    return "unset CUDA_VISIBLE_DEVICES; export TMPDIR=$PWD/tmp ASSAY_FLOORS='our rates' FAKE_CAPABILITY=75 "
           "FAKE_GPUS=1 " +
           environment + "; ";
  }

  [[nodiscard]] Ran health(const std::string& environment, const std::string& options = "") const {
    return scratch.run(machine(environment) + "bin/assay-health " + options);
  }

  static void expect_ending(const Ran& ran, int status, const testing::Matcher<std::string>& last_line) {
    EXPECT_EQ(ran.status, status) << ran.output;
    EXPECT_THAT(split(ran.output, "\n").back(), last_line);
  }
};

TEST_F(Health, EightHealthyCardsPassSideBySideAndLeaveNothingBehind) {
  expect_ending(health("FAKE_GPUS=8 FAKE_CAPABILITY=90"), 0,
                "PASSED: gpu0, gpu1, gpu2, gpu3, gpu4, gpu5, gpu6, gpu7 are healthy.");
  EXPECT_TRUE(std::filesystem::is_empty(scratch / "tmp"));
}

TEST_F(Health, OfEightCardsTheFaultyOnesAreNamed) {
  const Ran ran = health(
      "FAKE_GPUS=8 ASSAY_RESULTS=results FAKE_FAULTS='gpu3/Silicon*fp16=hashwrong gpu6/Floors*fp32=time150' "
      "FAKE_NVML=5:rows_pending=1");
  expect_ending(
      ran, 1, "FAILED: gpu3 (GPU-10000003) multiprocessor 1 computes fp16 wrongly; also faulty: gpu5, gpu6");
  for (const char* device : {"gpu0", "gpu1", "gpu2", "gpu4", "gpu7"})
    EXPECT_THAT(failures(device), IsEmpty());
  const report::Properties evidence = results("gpu3").properties;
  EXPECT_EQ(evidence.text("gpu_serial"), "01650003");
  EXPECT_EQ(evidence.text("vbios_version"), "96.00.74.00.01");
  EXPECT_THAT(evidence.text("date").value_or(""),
              testing::MatchesRegex("2[0-9]{3}-[0-9]{2}-[0-9]{2}T[0-9:]{8}Z"));
  EXPECT_THAT(scratch.read("results/summary.md"), HasSubstr("gpu5 (GPU-10000005) has a bad row"));
  EXPECT_THAT(scratch.run("bin/assay-report summary results").output,
              HasSubstr("FAILED on 3 of 8 GPUs. gpu3 (GPU-10000003) multiprocessor 1"));
}

TEST_F(Health, APassSaysWhatItCouldNotCheck) {
  expect_ending(health("FAKE_NVML='0:pages=no 0:processes=2'", "--shared"), 0,
                "PASSED: gpu0 is healthy, with 1 warning. Another process was using a card. Only 50% of a "
                "card's memory was tested. Not checked: retired pages, speed.");
}

TEST_F(Health, ABusyCrashingOrHangingCardIsAFault) {
  expect_ending(health("FAKE_NVML=0:processes=2"), 1,
                "FAILED: gpu0 (GPU-10000000) is in use by another process");
  expect_ending(
      health("FAKE_FAULTS='*/Memory*=copyabort'"), 1,
      AllOf(StartsWith("FAILED: gpu0 (GPU-10000000) failed Memory.Holds/patterns"), HasSubstr("signal 6")));
  expect_ending(health("FAKE_FAULTS='*/open=throw'"), 1, HasSubstr("made-up error"));
  expect_ending(health("FAKE_FAULTS='*/open=hang'", "--time-limit 3"), 1,
                HasSubstr("did not finish within 3 s"));
  expect_ending(health("", "--require-gpus 2"), 1, "FAILED: the node has 1 of its 2 GPUs");
}

TEST_F(Health, TheRequiredCardsAreTheNodesWhateverIsSelected) {
  expect_ending(health("FAKE_GPUS=2", "--require-gpus 2 --dev 1"), 0, "PASSED: gpu1 is healthy.");
  expect_ending(health("FAKE_GPUS=broken", "--require-gpus 8"), 1, "FAILED: the node has 0 of its 8 GPUs");
}

TEST_F(Health, AProcessThatComesLaterFailsItToo) {
  for (const std::string check : {"Memory", "Floors"})
    expect_ending(health("FAKE_FAULTS='*/" + check + "*=sliced'"), 1,
                  HasSubstr("is in use by another process"));
}

TEST_F(Health, AHungOrSlowCardAloneGetsTheBlame) {
  expect_ending(health("FAKE_GPUS=4 FAKE_FAULTS='gpu2/Floors*load=copyhang'", "--timeout 4s"), 1,
                AllOf(StartsWith("FAILED: gpu2 "), testing::Not(HasSubstr("also faulty"))));
  expect_ending(health("FAKE_GPUS=3 FAKE_FAULTS='gpu1/Floors*=time120'"), 1,
                "FAILED: gpu1 (GPU-10000001) is slower than the other cards of its model");
}

TEST_F(Health, AFaultOutlivesAReportThatCannotBeWritten) {
  const auto without_page = [&](const std::string& environment) {
    return scratch.run("mkdir -p results/report.html/in; " + machine("ASSAY_RESULTS=results " + environment) +
                       "bin/assay-health");
  };
  expect_ending(without_page(""), 3, "UNKNOWN: the results were not stored");
  expect_ending(without_page("FAKE_NVML=0:rows_failed=1"), 1, HasSubstr("failed to remap"));
}

TEST_F(Health, WhatIsNoFaultOfACardIsUnknownAndNeverHidesOne) {
  expect_ending(health("FAKE_GPUS=0"), 3, "UNKNOWN: this machine has no NVIDIA GPU");
  expect_ending(health("FAKE_GPUS=broken"), 3,
                AllOf(StartsWith("UNKNOWN: "), HasSubstr("no made-up driver")));
  expect_ending(health("", "--dev cpu"), 3, "UNKNOWN: no GPU was tested");
  expect_ending(health("FAKE_NVML=0:absent=1"), 3,
                StartsWith("UNKNOWN: gpu0 (GPU-10000000): the driver cannot be asked"));
  expect_ending(health("ASSAY_RESULTS='our rates'"), 3, StartsWith("UNKNOWN: "));
  expect_ending(health("FAKE_FAULTS=gpu0/open=unsuited"), 3, HasSubstr("no code for the made-up card"));
  expect_ending(health("FAKE_GPUS=2 FAKE_FAULTS=gpu0/open=unsuited FAKE_NVML=1:inforom=0"), 1,
                "FAILED: gpu1 (GPU-10000001) has a corrupt InfoROM");
}

TEST_F(Health, AnInterruptedRunIsUnknown) {
  expect_ending(scratch.run(machine("FAKE_FAULTS='*/open=hang' ASSAY_RESULTS=results") +
                            "bin/assay-health & until [[ -s results/logs/gpu0-health.txt ]] || ((SECONDS > "
                            "100)); do sleep 0.05; "
                            "done; kill $!; wait $!"),
                3, HasSubstr("interrupted"));
}

TEST_F(Health, AnEarlierPassDoesNotOutliveARunThatCouldNotTell) {
  ASSERT_EQ(health("ASSAY_RESULTS=results").status, 0);
  EXPECT_EQ(health("ASSAY_RESULTS=results FAKE_GPUS=broken").status, 3);
  EXPECT_EQ(scratch.run("bin/assay-report summary results").status, 1);
}

TEST_F(Health, ABaselineIsCheckedAndThenHoldsTheRun) {
  expect_ending(health("ASSAY_BASELINE=absent"), 2, HasSubstr("absent"));
  ASSERT_EQ(health("FAKE_GPUS=2", "--results old").status, 0);
  EXPECT_EQ(health("FAKE_GPUS=2", "--baseline old --dev 1").status, 0);
  EXPECT_EQ(health("ASSAY_BASELINE=old FAKE_GPUS=2 FAKE_FAULTS='*/Floors*fp32=time110'", "--results results")
                .status,
            1);
  EXPECT_THAT(failures("gpu0"), testing::ElementsAre(StartsWith("Baseline.Keeps/Floors.Holds/fp32")));
}

TEST_F(Health, TheCallersFilterDoesNotNarrowIt) {
  expect_ending(health("GTEST_FILTER='*link' FAKE_NVML=0:inforom=0"), 1, HasSubstr("InfoROM"));
}

TEST_F(Health, TheSeedIsNewEachTimeAndReplaysTheRound) {
  const auto round_of = [&](const std::string& options) {
    const std::string output = health("ASSAY_RESULTS=results", "--fault fp32:2:0 " + options).output;
    const std::size_t at = output.find("quadrant 2, round");
    return std::pair(results("gpu0").cases.front().properties.text("seed").value_or(""),
                     output.substr(at, output.find('\n', at) - at));
  };
  const auto first = round_of("");
  EXPECT_NE(round_of("").first, first.first);
  EXPECT_EQ(round_of("--seed " + first.first), first);
}

TEST_F(Health, ABadOptionIsRefusedBeforeAnyWork) {
  for (const auto& [options, cause] : {std::pair("--fast", "--fast"),
                                       {"--fault fp32", "write unit"},
                                       {"--dev 4", "4"},
                                       {"--seed x", "--seed"},
                                       {"--floors absent", "cannot be read"},
                                       {"--timeout soon", "not a time"},
                                       {"--time-limit 0", "--time-limit"}}) {
    expect_ending(health("ASSAY_RESULTS=results", options), 2, HasSubstr(cause));
    EXPECT_THAT(failures("run"), testing::ElementsAre(HasSubstr(cause)));
    EXPECT_FALSE(std::filesystem::exists(scratch / "results/gpu0.xml"));
  }
}

TEST_F(Health, CtestRunsTheSameTierAndTheQuickTierSpeaksForTheCard) {
  const Ran ran = ctest(machine("ASSAY_TIER=health FAKE_GPUS=2 ASSAY_SHARED=1 FAKE_NVML=1:processes=2"));
  EXPECT_EQ(ran.status, 0) << ran.output;
  EXPECT_THAT(ran.output, AllOf(HasSubstr("gpu1.memory"),
                                HasSubstr("Verdict: PASSED on 2 GPUs. Another process was using a card.")));
  expect_failure(ctest(machine("ASSAY_FAULT=int8:0:4"), "-L 'state|silicon|floors|memory'"), "gpu0",
                 "multiprocessor 0 computes int8 wrongly");
  EXPECT_EQ(std::ranges::count(results("gpu0").cases, "Memory", &report::CaseResult::suite), 0);
}

TEST_F(Health, SizesSelectRoutinesAlone) {
  EXPECT_THAT(scratch.run("bin/assay --list-routines").output, StartsWith("add\n"));
  EXPECT_THAT(scratch.run("bin/assay --list-routines").output, testing::EndsWith("state\nsilicon\nfloors\n"));
  EXPECT_THAT(scratch.run("bin/assay --list-routines -N 8").output, testing::Not(HasSubstr("silicon")));
}

}  // namespace
}  // namespace assay::self
