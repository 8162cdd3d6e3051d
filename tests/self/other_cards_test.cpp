// Cards, and settings of NVIDIA's software, that differ from those on which assay was measured.
#include "fixtures/device/inventory.hpp"
#include "tests/self/card_check.hpp"
#include "tests/self/machine.hpp"

namespace assay::self {
namespace {

using testing::HasSubstr;

class OtherCards : public CardCheck {
 protected:
  [[nodiscard]] report::CaseResult all_cards(const std::string& environment,
                                             const std::string& tier = "health") const {
    return run_case("State.Holds/all_cards", "env -u CUDA_VISIBLE_DEVICES " + environment, "--tier " + tier);
  }

  [[nodiscard]] report::Properties of_file() const {
    return report::read_results(scratch / "out.xml").properties;
  }
};

TEST_F(OtherCards, CardsThatMigHidesAreNamedAndDoNotPass) {
  const std::string one_instance = "FAKE_NVML='0:cards=3 0:mig=1'";
  for (const char* tier : {"health", "quick", "full"}) {
    expect_undecided(all_cards(one_instance, tier), "MIG mode hides 2 of the driver's 3 cards");
    EXPECT_EQ(of_file().text("hidden_gpus"), "GPU-10000001, GPU-10000002");
  }
  expect_undecided(all_cards("CUDA_VISIBLE_DEVICES=0,1,2 " + one_instance), "MIG mode hides 2");
  expect_undecided(all_cards("FAKE_NVML='0:cards=2 1:mig_mode=1'"), "MIG mode hides 1");
  expect_fault(all_cards("FAKE_NVML='0:cards=3 1:mig_mode=1'"), "CUDA hides 2");
  expect_fault(all_cards("FAKE_NVML='0:cards=2 0:mig=1 1:lost=1'"), "CUDA hides 1");
}

TEST_F(OtherCards, CardsThatTheUserHidesAreOnlyNamed) {
  for (const char* chosen : {"CUDA_VISIBLE_DEVICES=MIG-10000000 FAKE_NVML='0:cards=2 0:mig=1'",
                             "CUDA_VISIBLE_DEVICES=0 FAKE_NVML='0:cards=2 1:mig_mode=1'"}) {
    expect_warning(all_cards(chosen), "GPU-10000001");
    EXPECT_EQ(of_file().text("hidden_gpus"), "GPU-10000001");
  }
  expect_clean_pass(all_cards("FAKE_GPUS=2"));
  EXPECT_FALSE(of_file().has("hidden_gpus"));
}

TEST_F(OtherCards, RoutinesRunInTheUsersMathModesAndTheBurnInDoesNot) {
  const std::string modes = "FAKE_FAULTS='*=tf32' CUBLAS_EMULATE_SINGLE_PRECISION=1 NVIDIA_TF32_OVERRIDE=1";
  const auto expect_recorded = [&] {
    EXPECT_THAT(
        of_file().text("math_modes").value_or(""),
        testing::AllOf(HasSubstr("CUBLAS_EMULATE_SINGLE_PRECISION=1"), HasSubstr("NVIDIA_TF32_OVERRIDE=1")));
  };
  EXPECT_EQ(run_case("'*/vendor_s_*'", modes, "--routine matmul -N 8").status, report::Status::failed);
  expect_recorded();
  const report::CaseResult load =
      run_case("'*Stress.Holds/matmul_s'", modes, "--tier stress --duration 1s --workers 0 -N 48");
  EXPECT_EQ(load.status, report::Status::passed) << load.message;
  expect_recorded();
}

TEST_F(OtherCards, EmulatedFp64IsNeverHeldToTheFloorOfTheRealUnits) {
  scratch.write("rates", "fp64 1e9 GFLOP/s Made-up GPU");
  const auto fp64 = [&](const std::string& value, const std::string& options) {
    return run_case("Floors.Holds/fp64", "CUBLAS_EMULATE_DOUBLE_PRECISION=" + value,
                    "--floors rates " + options);
  };
  expect_fault(fp64("1", "--tier health"), "below its floor");
  expect_fault(fp64("1", "--tier quick --routine floors"), "below its floor");
  expect_fault(fp64("0", "--tier quick"), "below its floor");
  expect_unchecked(fp64("1", "--tier quick"), "fp64 rate");
}

TEST_F(OtherCards, ACardWithoutItsOwnMemoryLeavesHalfToTheHost) {
  const report::CaseResult patterns = run_case("Memory.Holds/patterns", "FAKE_INTEGRATED=1");
  EXPECT_NEAR(patterns.properties.number("tested_bytes").value_or(0), 5e5, 1e3);

  // The load's last word can be flipped, and the next cannot.
  const auto flip = [&](const std::string& environment, int word) {
    return run_case("'*Stress.Holds/memory'", environment,
                    "--tier stress --duration 1s --workers 0 --flip 1:" + std::to_string(word) + ":0")
        .message;
  };
  EXPECT_THAT(flip("FAKE_INTEGRATED=1", 112499), HasSubstr("bit 0 flipped"));
  EXPECT_THAT(flip("FAKE_INTEGRATED=1", 112500), HasSubstr("has no bit 0 of element"));
  EXPECT_THAT(flip("", 224999), HasSubstr("bit 0 flipped"));
}

TEST_F(OtherCards, TensorPeaksFollowTheArchitectureAndAnUnknownOneHasNone) {
  const auto peaks = [&](const std::string& capability) {
    expect_clean_pass(run_case("State.Holds/inforom", "FAKE_PEAK=1000 FAKE_CAPABILITY=" + capability));
    return std::pair(of_file().number("peak_gflops_16"), of_file().number("peak_gflops_tf32"));
  };
  EXPECT_THAT(peaks("90"), testing::Pair(16000, 8000));
  EXPECT_THAT(peaks("75"), testing::Pair(8000, std::nullopt));
  EXPECT_THAT(peaks("999"), testing::Pair(std::nullopt, std::nullopt));
}

TEST_F(OtherCards, SinglePrecisionIsSummedInFp64OnlyWhereThatIsFast) {
  if (std::string(ASSAY_NVCC).empty()) GTEST_SKIP() << "it needs the CUDA toolkit";
  // Each line has the card's ratio, the kernel, and its types of elements and of sums.
  const Ran ran = scratch.run(
      R"("$BUILD/assay-launching" 2 64 2 | sed -E 's/ .*[0-9]([a-z_]+)_kernelI(.)(.).*/ \1 \2\3/' | tr '\n' ,)");
  const std::string fast =
      "2 product fd,2 factor fd,2 hermitian_inverse fd,2 product dd,2 factor dd,2 hermitian_inverse dd,";
  EXPECT_EQ(ran.output, fast +
                            "64 product ff,64 factor ff,64 hermitian_inverse ff,64 product dd,64 factor "
                            "dd,64 hermitian_inverse dd," +
                            fast);
}

using OtherCardsUnderCtest = Machine;

TEST_F(OtherCardsUnderCtest, HiddenCardsAreRecordedWithoutTheStateCheck) {
  const Ran ran = ctest("FAKE_GPUS=1 FAKE_NVML=0:cards=2 CUDA_VISIBLE_DEVICES=0", "-L '^add$'");
  EXPECT_EQ(results("gpu0").properties.text("hidden_gpus"), "GPU-10000001") << ran.output;
}

class OtherCardsAtConfigure : public testing::Test {
 protected:
  /// With cards of these capabilities, and an nvcc that knows 6.1 to 9.0.
  [[nodiscard]] std::string choose(const std::string& capabilities) const {
    scratch.write("bin/nvidia-smi", "#!/bin/sh\nprintf '%s\\n' " + capabilities);
    scratch.write("bin/nvcc", "#!/bin/sh\nprintf 'sm_%s\\n' 61 75 80 90 86");
    scratch.write("choose.cmake", R"(cmake_minimum_required(VERSION 3.25)
include("$ENV{SOURCE}/cmake/Architectures.cmake")
assay_architectures_of_cards(chosen)
message(STATUS "chose <${chosen}>"))");
    return scratch.run(R"(chmod +x bin/* && PATH=$PWD/bin:$PATH CUDACXX=nvcc "$CMAKE" -P choose.cmake)")
        .output;
  }

  Scratch scratch;
};

TEST_F(OtherCardsAtConfigure, AnOldCardIsLeftOutAndANewOneGetsTheNearestCode) {
  using testing::AllOf;
  EXPECT_EQ(choose("9.0 8.0 9.0"), "-- chose <90;80>\n");
  EXPECT_THAT(choose("6.1 8.6"),
              AllOf(HasSubstr("leaving out the card of compute capability 6.1"), HasSubstr("<86>")));
  EXPECT_THAT(choose("6.1"), HasSubstr("<90>"));
  EXPECT_THAT(choose("12.0 7.5"),
              AllOf(HasSubstr("does not know compute capability 12.0"), HasSubstr("<90;75>")));
  EXPECT_THAT(choose("'[N/A]'"), HasSubstr("<90>"));
  EXPECT_THAT(why_no_code_runs("P400", 61), AllOf(HasSubstr("6.1"), HasSubstr("ASSAY_DEV")));
  EXPECT_THAT(why_no_code_runs("T4", 75), HasSubstr("-DCMAKE_CUDA_ARCHITECTURES=75"));
}

}  // namespace
}  // namespace assay::self
