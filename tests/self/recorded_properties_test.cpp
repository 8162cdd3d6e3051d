// What a run records: the properties that docs/results.md lists, with values that can be worked out by hand.
#include "tests/self/commands.hpp"

namespace assay::self {
namespace {

class RecordedProperties : public Commands {
 protected:
  /// Each property's whole value must match its regular expression.
  static void expect_values(const report::Properties& properties,
                            std::initializer_list<std::pair<const char*, const char*>> patterns) {
    for (const auto& [name, pattern] : patterns)
      EXPECT_THAT(properties.text(name), testing::Optional(testing::MatchesRegex(pattern))) << name;
  }

  static void expect_run(const report::Properties& properties) {
    expect_values(properties, {{"format_version", "1"},
                               {"assay_version", "[0-9]+\\.[0-9]+\\.[0-9]+"},
                               {"host_name", ".+"},
                               {"cpu_name", ".+"},
                               {"openblas_version", "[0-9].*"},
                               {"openblas_core", ".+"},
                               {"openblas_threads", "1"},
                               {"device", "gpu1"},
                               {"gpu_name", "Model 1"},
                               {"gpu_uuid", "GPU-10000001"},
                               {"gpu_pci_id", "0000:00:00.0"}});
  }

  static constexpr const char* number = "[0-9.]+(e[-+][0-9]+)?";
  static constexpr const char* series = "([0-9.]+:[0-9.e+-]+ ?)+";
};

// A made-up card takes 100 us for anything, so the rates show the counts of operations and bytes.
TEST_F(RecordedProperties, OfARoutineInThePerfTier) {
  expect_exit(0, "SIZE=8 ASSAY_DEV=1 GTEST_FILTER='*_d_L_*b100' assay-validate perf -L '^potrf$'");
  expect_run(results("gpu1").properties);
  expect_values(results("gpu1").properties, {{"tier", "perf"},
                                             {"copy_gbytes_per_s", "5"},
                                             {"upload_gbytes_per_s", "2.5"},
                                             {"download_gbytes_per_s", "2.5"},
                                             {"filter", "\\*_d_L_\\*b100"},
                                             {"shape_options", "-N 8"},
                                             {"routines_left_out", "add .*poti potri .*"}});
  expect_values(case_in("results/gpu1.xml", "Potrf.Matches/vendor_d_L_n8_b100").properties,
                {{"routine", "potrf"},
                 {"implementation", "vendor"},
                 {"precision", "d"},
                 {"seed", "1"},
                 {"batch", "100"},
                 {"error_ratio", number},
                 {"error_limit", number},
                 {"time_us", "100"},
                 {"time_mean_us", "100"},
                 {"time_stddev_us", "0"},
                 {"time_min_us", "100"},
                 {"samples", "[0-9]+"},
                 {"first_call_us", number},
                 {"setup_us", number},
                 {"upload_us", number},
                 {"download_us", number},
                 {"gflops", "0.204"},
                 {"gbytes_per_s", "0.58"},
                 {"memory_limit_us", "20.56"},
                 {"cpu_time_us", number},
                 {"speedup", number}});
  EXPECT_THAT(scratch.read("results/gpu1.xml"),
              testing::HasSubstr(R"(classname="gpu1.Potrf" name="Matches/vendor_d_L_n8_b100")"));
}

TEST_F(RecordedProperties, OfAWrongResult) {
  const std::string command =
      "FAKE_FAULTS='*_s_*=wrong' assay --tier perf --routine add -N 3 --gtest_output=xml:out.xml";
  expect_exit(1, command);
  const report::Properties wrong = case_in("out.xml", "Add.Matches/vendor_s_m3_n3").properties;
  expect_values(wrong, {{"error_ratio", "1e\\+300"}, {"error_limit", "0"}});
  EXPECT_EQ(wrong.text("time_us"), std::nullopt);
  expect_exit(0, command + R"( --known-issues "$DATA/known_issues/utf8.txt")");
  expect_values(case_in("out.xml", "Add.Matches/vendor_s_m3_n3").properties, {{"excused_time_us", "100"}});
}

TEST_F(RecordedProperties, OfACaseThatDoesNotFitTheCard) {
  expect_exit(3, "assay --routine add -N 4096 --gtest_output=xml:out.xml");
  const report::CaseResult skipped = case_in("out.xml", "Add.Matches/vendor_s_m4096_n4096");
  EXPECT_EQ(skipped.status, report::Status::skipped);
  expect_values(skipped.properties, {{"routine", "add"},
                                     {"implementation", "vendor"},
                                     {"precision", "s"},
                                     {"seed", "1"},
                                     {"skip_reason", ".+"},
                                     {"skip_detail", ".*[0-9].*"}});
}

TEST_F(RecordedProperties, OfTheBurnIn) {
  expect_exit(0,
              "ASSAY_DEV=1 assay-validate stress -N 8 --workers 1 --duration 2s "
              "--gtest_filter='*Stress.Holds/pow_d:*Stress.Holds/worker0'");
  expect_run(results("gpu1").properties);
  expect_values(results("gpu1").properties, {{"tier", "stress"},
                                             {"burn_in_seconds", number},
                                             {"filter", ".*pow_d.*"},
                                             {"shape_options", "-N 8"},
                                             {"series_temperature_c", "([0-9.]+:61 ?)+"},
                                             {"series_power_w", "([0-9.]+:690.5 ?)+"},
                                             {"series_sm_clock_mhz", "([0-9.]+:1755 ?)+"}});
  const report::Properties load = case_in("results/gpu1.xml", "Stress.Holds/pow_d").properties;
  const report::Properties worker = case_in("results/cpu.xml", "Stress.Holds/worker0").properties;
  for (const report::Properties& properties : {load, worker}) {
    expect_values(properties, {{"routine", "stress"},
                               {"seed", "1"},
                               {"iterations", "[1-9][0-9]*"},
                               {"wrong_words", "0"},
                               {"error_ratio", number},
                               {"error_limit", number},
                               {"time_us", number},
                               {"gflops", number},
                               {"check_share", number},
                               {"series_rate", series}});
  }
  expect_values(worker, {{"load", "Pow.Matches/host_d_n8_k50"}});
  expect_values(load, {{"load", "Pow.Matches/vendor_d_n8_k50"},
                       {"temperature_max_c", "61"},
                       {"power_mean_w", "690.5"},
                       {"power_max_w", "690.5"},
                       {"power_limit_w", "700"},
                       {"sm_clock_mean_mhz", "1755"},
                       {"sm_clock_min_mhz", "1755"},
                       {"memory_clock_min_mhz", "2619"},
                       {"throttle_reasons", "none"},
                       {"ecc_corrected", "0"},
                       {"ecc_uncorrected", "0"}});
}

TEST_F(RecordedProperties, OfTheBurnInInGoogleTestsOwnXml) {
  expect_exit(0,
              "assay --tier stress -N 8 --duration 1s --gtest_filter='*Stress.Holds/memory' "
              "--gtest_output=xml:out.xml");
  for (const char* text :
       {R"( device="run")", R"( gpu0.gpu_name="Model 0")", R"( gpu1.gpu_uuid="GPU-10000001")",
        R"( classname="gpu1/Stress")", R"( name="Holds/memory")", R"( name="gbytes_per_s")"})
    EXPECT_THAT(scratch.read("out.xml"), testing::HasSubstr(text));
}

}  // namespace
}  // namespace assay::self
