// What users stored with a release opens whole, and serves every command. format_1/README.md lists the files.
#include <fmt/format.h>

#include "ctest/report/compare.hpp"
#include "ctest/report/ledger.hpp"
#include "tests/self/commands.hpp"

namespace assay::self {
namespace {

using report::Status;
using testing::AllOf;
using testing::HasSubstr;

class StoredResults : public Commands {
 protected:
  void SetUp() override {
    Commands::SetUp();
    // stress-cpu.xml.gz becomes stress/cpu.xml.
    expect_exit(0, R"(for file in "$DATA"/results/*.xml.gz; do
        name=$(basename "$file" .gz) && mkdir -p "${name%-*}" && gzip -dc "$file" >"${name%-*}/${name##*-}" || exit
        done)");
  }

  /// `command` writes `output`, which must hold all that Python finds in the file.
  void expect_whole(const std::string& command, const std::string& output) {
    if (!has_python()) GTEST_SKIP() << "it needs python3";
    for (const auto& [file, cases] : {std::pair("full/gpu0.xml", 11612),
                                      {"stress/gpu0.xml", 6},
                                      {"stress/cpu.xml", 8},
                                      {"raw/stress.xml", 11},
                                      {"health/gpu0.xml", 48},
                                      {"stress-thermal/gpu0.xml", 12},
                                      {"twice-1/gpu0.xml", 17098},
                                      {"twice-2/gpu0.xml", 17098}}) {
      EXPECT_EQ(expect_exit(0, fmt::format(R"(rm -rf {2} && assay-report {0} {1} -o {2} &&
                                           python3 "$DATA/check_export.py" {1} {2})",
                                           command, file, output)),
                fmt::format("{} cases\n", cases));
    }
  }

  /// Copies the burn-in's results as those of another node, on which every load took `factor` times as long.
  void copy_as_node(const std::string& node, int factor) {
    expect_exit(0, fmt::format(R"(mkdir -p nodes/{0} && awk -F '"' -v OFS='"' '
        $2 == "time_us" {{$4 *= {1}}} $2 == "host_name" || $2 == "gpu_uuid" {{$4 = $4 "{0}"}} 1
        ' stress/gpu0.xml >nodes/{0}/gpu0.xml)",
                               node, factor));
  }
};

TEST_F(StoredResults, AreRead) {
  const report::DeviceResults full = report::read_results(scratch / "full/gpu0.xml");
  EXPECT_EQ(full.device, "gpu0");
  EXPECT_EQ(full.count(Status::passed), 11583);
  EXPECT_EQ(full.count(Status::skipped), 29);
  EXPECT_EQ(full.count(Status::failed), 0);
  EXPECT_EQ(full.properties.text("driver_version"), "580.178.04");
  EXPECT_EQ(full.cases.at(0).full_name(), "Add.Matches/vendor_s_m4096_n4096");
  EXPECT_EQ(full.cases.at(0).properties.text("route"), "cublas geam");
}

TEST_F(StoredResults, ComeBackWholeAsJson) { expect_whole("json", "out.json"); }

TEST_F(StoredResults, ComeBackWholeAsCsv) { expect_whole("csv", "out.csv"); }

TEST_F(StoredResults, ComeBackWholeAsJunit) { expect_whole("merge", "merged"); }

TEST_F(StoredResults, KeepTheirVerdicts) {
  EXPECT_THAT(expect_exit(0, "assay-report summary full"),
              AllOf(HasSubstr("11583 passed, 0 failed, 29 skipped"), HasSubstr("Verdict: PASSED")));
  expect_exit(0, "assay-report summary stress/gpu0.xml stress/cpu.xml");
  EXPECT_THAT(expect_exit(1, "assay-report summary raw/stress.xml"),
              AllOf(HasSubstr("1 passed, 4 failed"), HasSubstr("Verdict: FAILED")));
  expect_exit(1, "assay-report peers raw");
  EXPECT_THAT(expect_exit(0, "assay-report summary health"), HasSubstr("46 passed, 0 failed, 2 skipped"));
  EXPECT_THAT(expect_exit(1, "assay-report summary stress-thermal/gpu0.xml"),
              AllOf(HasSubstr("11 passed, 1 failed"), HasSubstr("thermal")));
  for (const std::string run : {"twice-1", "twice-2"})
    EXPECT_THAT(expect_exit(0, "assay-report summary " + run),
                HasSubstr("16714 passed, 0 failed, 384 skipped"));
}

TEST_F(StoredResults, ServeAsBaselines) {
  EXPECT_THAT(expect_exit(0, "assay-report compare full full"), HasSubstr("11471 same"));
  expect_exit(0, "assay-report compare stress stress");
  expect_exit(1, "assay-report compare stress full");
  copy_as_node("slow", 2);
  expect_exit(1, "assay-report compare stress/gpu0.xml nodes/slow");
  expect_exit(0, "assay-report compare stress/gpu0.xml nodes/slow --threshold 150");
  expect_exit(0, "assay-report compare nodes/slow stress/gpu0.xml");
}

TEST_F(StoredResults, OfTwoRunsAreMatchedCaseByCase) {
  const auto compare = [&](const std::string& before, const std::string& after) {
    return report::compare(report::Fleet(report::read_all({scratch / before})),
                           report::Fleet(report::read_all({scratch / after})), 1000);
  };
  const report::Comparison quick = compare("twice-1", "twice-2");
  EXPECT_EQ(quick.count(report::Change::same), 16677);
  EXPECT_EQ(quick.count(report::Change::missing), 0);
  const report::Comparison health = compare("health", "health");
  EXPECT_EQ(health.count(report::Change::same), 4);
  EXPECT_EQ(health.count(report::Change::missing), 0);
}

TEST_F(StoredResults, ServeAsTheBaselineOfANewRun) {
  const std::string run_on_h100 =
      "export FAKE_GPUS=1 FAKE_MODEL='NVIDIA H100 80GB HBM3' ASSAY_BASELINE=full "
      "GTEST_FILTER='Potrf.*/vendor_d_L_n8_b100'; assay-validate full -L '^potrf$'";
  expect_exit(0, "export FAKE_FAULTS='*/Potrf*=time1'; " + run_on_h100);
  EXPECT_NE(run("export FAKE_FAULTS='*/Potrf*=time1000'; " + run_on_h100).status, 0);
  EXPECT_EQ(case_in("results/gpu0.xml", "Baseline.Keeps/Potrf.Matches/vendor_d_L_n8_b100").status,
            Status::failed);
}

TEST_F(StoredResults, ServeAsPeers) {
  expect_exit(0, "assay-report peers full");
  copy_as_node("a", 1);
  copy_as_node("b", 1);
  expect_exit(0,
              "assay-report peers nodes --nodes a,b --gpus 1 -o fleet && ls "
              "fleet/{fleet.xml,report.html,summary.md}");
  expect_exit(1, "assay-report peers nodes --nodes a,b,c");
  expect_exit(1, "assay-report peers nodes --gpus 2");
  copy_as_node("b", 2);
  EXPECT_THAT(expect_exit(1, "assay-report peers nodes/a nodes/b --output fleet"),
              HasSubstr("444444444444b"));
  expect_exit(1, "assay-report peers nodes/b --baseline nodes/a");
  expect_exit(0, "assay-report peers nodes/b --baseline nodes/a --threshold 150");
}

TEST_F(StoredResults, MakePages) {
  copy_as_node("slow", 2);
  for (const std::string page : {"assay-report html ", "assay-report markdown "}) {
    EXPECT_THAT(expect_exit(0, page + "full"),
                AllOf(HasSubstr("NVIDIA H100 80GB HBM3"), HasSubstr("PASSED on")));
    EXPECT_THAT(expect_exit(0, page + "raw -o page && cat page"), HasSubstr("Stress.Holds/fft2_z"));
    const std::string compared = page + "nodes/slow --baseline stress/gpu0.xml";
    EXPECT_THAT(expect_exit(0, compared), AllOf(HasSubstr("FAILED"), testing::Not(HasSubstr("PASSED on"))));
    EXPECT_THAT(expect_exit(0, compared + " --threshold 150 --output page && cat page"),
                HasSubstr("PASSED on"));
  }
}

using StoredKnownIssues = Commands;

TEST_F(StoredKnownIssues, AreReadInEachEncoding) {
  const std::string command =
      "FAKE_FAULTS='*/Add*_s_*=wrong' assay --routine add -N 3 --gtest_output=xml:out.xml";
  expect_exit(1, command);
  for (const char* encoding : {"utf8", "utf16le", "utf16be"}) {
    expect_exit(0, fmt::format(R"({} --known-issues "$DATA/known_issues/{}.txt")", command, encoding));
    EXPECT_THAT(case_in("out.xml", "Add.Matches/vendor_s_m3_n3").properties.text("skip_reason"),
                testing::Optional(HasSubstr("off by 2 µ on our cards")));
  }
  expect_exit(
      0,
      R"(assay --routine add -N 3 --gtest_output=xml:out.xml --known-issues "$DATA/known_issues/utf8.txt")");
  EXPECT_THAT(case_in("out.xml", "Add.Matches/vendor_s_m3_n3").properties.text("known_issue_passes"),
              testing::Optional(HasSubstr("our cards")));
}

TEST_F(StoredResults, BadFilesAndBadOptionsHaveTheirOwnStatuses) {
  expect_exit(0, "assay-report --help && head -c 5000 stress/gpu0.xml >cut.xml");
  for (const char* command : {"summary absent", "summary cut.xml", "json cut.xml", "speed stress"})
    expect_exit(1, std::string("assay-report ") + command);
  for (const char* command :
       {"", "nonsense", "summary", "merge stress", "compare stress stress --threshold x"})
    expect_exit(2, std::string("assay-report ") + command);
}

}  // namespace
}  // namespace assay::self
