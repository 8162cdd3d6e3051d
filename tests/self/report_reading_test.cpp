// A reader accounts for every file and every card, and its verdict says what was tested.
#include "tests/self/stored_fleet.hpp"

namespace assay::report {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

using Reading = StoredFleet;

TEST_F(Reading, AFolderMustHoldEveryDeviceOfItsRun) {
  store_node("run", "a", 2, {{"run_id", "1"}, {"run_devices", "gpu0 gpu1"}});
  scratch.write("run/.earlier/gpu0.xml", "not read");
  scratch.write("run/logs/gpu0.xml", "not read");
  scratch.write("run/notes/mine.txt", "no node");
  EXPECT_EQ(verdict(0, "run"), "Verdict: PASSED on 2 GPUs. Tier: perf.\n");
  EXPECT_THAT(verdict(0, "run/gpu0.xml"), HasSubstr("part of a run that also tested gpu1."));
  std::filesystem::remove(scratch / "run/gpu1.xml");
  EXPECT_THAT(verdict(1, "run"), HasSubstr("a gpu1 is missing"));
  for (const std::string command : {"csv", "json", "rank", "speed", "floors", "merge -o merged"})
    EXPECT_THAT(expect_exit(1, "R " + command + " run"), HasSubstr("a gpu1 is missing")) << command;
  verdict(1, "merged");
}

TEST_F(Reading, AFileOfAnotherRunIsStale) {
  for (const Settings& earlier : {Settings{{"run_id", "9"}, {"date", "2026-01-01T00:00:00Z"}}, Settings{}}) {
    store_node("run", "a", 3, earlier);
    store_node("run", "a", 2,
               {{"run_id", "1"}, {"run_devices", "gpu0 gpu1"}, {"date", "2026-01-02T00:00:00Z"}});
    EXPECT_THAT(verdict(1, "run"), AllOf(HasSubstr("run/gpu2.xml is stale"), Not(HasSubstr("gpu1.xml"))));
  }
}

TEST_F(Reading, TwoRunsOfOneNodeCanBeReadTogetherAndMerged) {
  store_node("one", "a", 2, {{"run_id", "1"}, {"run_devices", "gpu0 gpu1"}});
  store_node("two", "a", 3, {{"run_id", "2"}, {"run_devices", "gpu0 gpu1 gpu2"}, {"tier", "quick"}});
  EXPECT_EQ(verdict(0, "one two"), "Verdict: PASSED on 3 GPUs. Tiers: perf, quick.\n");
  expect_exit(0, "R merge one two -o both && R summary both");
}

TEST_F(Reading, NodesWithOneHostNameStayApart) {
  const auto store_as_vm = [&](const std::string& node, int gpus) {
    DeviceResults cpu{"cpu", {}, gemm()};
    cpu.properties.add(property::host_name, "vm");
    store(node, cpu);
    store_node(node, node, gpus, {{"host_name", "vm"}});
  };
  store_as_vm("a", 2);
  store_as_vm("b", 2);
  store_as_vm("c", 1);
  store_as_vm("d", 0);
  EXPECT_THAT(verdict(0, "a b"), HasSubstr("PASSED on 4 GPUs in 2 nodes."));
  EXPECT_THAT(verdict(1, "a c"), HasSubstr("vm#2 is missing: the node has results of 1 of 2 GPUs"));
  EXPECT_THAT(verdict(1, "c/*.xml a/*.xml"), HasSubstr("1 of 2 GPUs"));
  EXPECT_THAT(verdict(1, "a d"), HasSubstr("0 of 2 GPUs"));
}

TEST_F(Reading, ARefusedCommandAndALaterMergeLeaveNoEarlierReport) {
  store_node("two", "a", 2, {{"run_id", "1"}});
  store_node("one", "a", 1, {{"run_id", "2"}});
  store_node("other", "b", 1, {{"run_id", "3"}});
  expect_exit(0, "R peers two -o out && R peers --help -o out && test -s out/summary.md");
  expect_exit(2, "R peers two --gpus eight -o out");
  EXPECT_EQ(expect_exit(0, "ls out"), "");

  expect_exit(0, "R merge two -o merged");
  expect_exit(1, "R merge one other -o merged");
  EXPECT_THAT(verdict(1, "merged"), HasSubstr("FAILED"));
  EXPECT_EQ(expect_exit(0, "R merge one -o merged && ls merged"), "gpu0.xml\ngpu1.xml.kept\nrun.xml.kept\n");
}

TEST_F(Reading, ABaselineThatHoldsTheRunOrOnlySomeCasesSaysWhatItGates) {
  store("runs/old", made_up_card("a", 0, gemm(), {{"run_id", "1"}}));
  store("runs/new", made_up_card("a", 0, gemm(2), {{"run_id", "2"}}));
  EXPECT_THAT(expect_exit(1, "R compare runs runs/new"), HasSubstr("2 slower"));
  store("narrow", made_up_card("a", 0, {gemm().front()}));
  EXPECT_THAT(expect_exit(0, "R compare narrow runs/old"), HasSubstr("lacks 1 of this run's times"));
}

TEST_F(Reading, ACardCountsOnceAndACopyIsNoNode) {
  store_node("nodes/a", "a", 2, {{"run_id", "1"}});
  store_node("nodes/b", "a", 2, {{"run_id", "2"}});
  EXPECT_THAT(verdict(0, "nodes"),
              AllOf(HasSubstr("on 2 GPUs in 2 nodes."), HasSubstr("GPU-a0 is one card, in a, b.")));
  EXPECT_THAT(expect_exit(1, "R peers nodes --nodes a,b"),
              HasSubstr("b is missing: the node has results of 0 of 2"));
  EXPECT_THAT(expect_exit(1, "ln -s gone nodes/d; R peers nodes; status=$?; rm nodes/d; exit $status"),
              HasSubstr("d is missing"));
  EXPECT_THAT(expect_exit(1, "cp -r nodes/a twins; sed -i s/GPU-a1/GPU-a0/ twins/*; R peers twins --gpus 2"),
              HasSubstr("1 of 2 GPUs"));
  expect_exit(0, "cp -r nodes/a nodes/c");
  EXPECT_THAT(verdict(1, "nodes"), HasSubstr("c is missing: its results are a copy of those of a"));
}

TEST_F(Reading, AFleetsReportIsNeverItsInput) {
  store_node("nodes/a", "a", 1);
  store_node("nodes/b", "b", 1);
  expect_exit(0,
              "mkdir nodes/report && for to in nodes/report nodes nodes/report nodes; do R peers nodes -o "
              "$to || exit; done");
  store("nodes/b", made_up_card("b", 0, gemm(2)));
  EXPECT_THAT(expect_exit(1, "R peers nodes -o nodes"), HasSubstr("b gpu0 (GPU-b0) is slow"));
  EXPECT_THAT(verdict(1, "nodes"), HasSubstr("b gpu0 (GPU-b0) is slow"));
  EXPECT_THAT(verdict(1, "nodes/report"), HasSubstr("holds no result files"));
}

TEST_F(Reading, BadInputReplacesAGreenReport) {
  store_node("nodes/a", "a", 2);
  store_node("nodes/b", "b", 2);
  for (const std::string inputs : {"absent", "nodes --baseline absent", "nodes"}) {
    expect_exit(0, "R peers nodes -o fleet");
    if (inputs == "nodes") scratch.write("nodes/b/gpu1.xml", scratch.read("nodes/b/gpu1.xml").substr(0, 500));
    expect_exit(1, "R peers -o fleet " + inputs);
    EXPECT_THAT(scratch.read("fleet/summary.md"), testing::StartsWith("## assay: FAILED"));
    EXPECT_EQ(read_results(scratch / "fleet/fleet.xml").count(Status::failed), 1);
  }
  EXPECT_THAT(verdict(1, "nodes"), HasSubstr("b is unreadable: nodes/b/gpu1.xml: "));
}

TEST_F(Reading, JoinedFilesAreRefusedByName) {
  store_node("run", "a", 2);
  expect_exit(0, R"(cat run/*.xml >cat.xml &&
      { echo '<testsuites tests="4" failures="0">'; grep -hvE 'testsuites|<.xml' run/*.xml; echo '</testsuites>'; } >merged.xml)");
  EXPECT_THAT(verdict(1, "cat.xml"), HasSubstr("cat.xml: it is several files joined"));
  EXPECT_THAT(verdict(1, "merged.xml"), HasSubstr("merged.xml: it holds the results of several devices"));
}

TEST_F(Reading, ResultsAreFoundAtAnyDepth) {
  store_node("nodes/a", "a", 1);
  store_node("nodes/b/results", "b", 1);
  std::filesystem::create_directory_symlink("..", scratch / "nodes/a/up");
  expect_exit(0, "R peers nodes --nodes a,b");
  store("nodes/b/results", made_up_card("b", 0, {{"Gemm", "a", Status::failed, "why"}}));
  EXPECT_THAT(verdict(1, "nodes"),
              HasSubstr("FAILED on 1 of 2 nodes and 1 of 2 GPUs. Failing: b gpu0 (GPU-b0)."));
  store_node("nodes", "c", 1);
  verdict(1, "nodes");
}

TEST_F(Reading, ANodeThatDiffersIsNamed) {
  const Settings usual{{"driver_version", "580"}, {"vbios_version", "96.1"}};
  for (const std::string node : {"a", "b"}) store_node("nodes/" + node, node, 2, usual);
  EXPECT_THAT(verdict(0, "nodes"), Not(HasSubstr("Another")));
  for (const auto& [key, trait] : Settings{{"driver_version", "driver"},
                                           {"vbios_version", "VBIOS"},
                                           {"gpu_name", "model"},
                                           {"tier", "tier"}}) {
    Settings odd = usual;
    odd[key] = "odd";
    store_node("nodes/c", "c", 2, odd);
    EXPECT_THAT(verdict(0, "nodes"), HasSubstr("Another " + trait + " on c: odd, where others have"));
  }
}

TEST_F(Reading, TheVerdictSaysWhatWasNarrowed) {
  DeviceResults card = made_up_card("a", 0, gemm(),
                                    {{"filter", "Gemm.*"},
                                     {"shape_options", "-N 4"},
                                     {"routines_left_out", "add pow"},
                                     {"narrowed", "CTest ran 1 of 23 tests"},
                                     {"hidden_gpus", "GPU-7"}});
  card.cases.front().properties.add(property::caveat, "A fault is known.");
  const auto says_all =
      AllOf(HasSubstr("A fault is known."), HasSubstr("filter Gemm.*"), HasSubstr("options -N 4"),
            HasSubstr("Left out: add, pow."), HasSubstr("CTest ran 1 of 23 tests"),
            HasSubstr("Hidden from CUDA, and not tested: GPU-7."), HasSubstr("Tier: perf."));
  store("run", card);
  EXPECT_THAT(verdict(0, "run"), AllOf(testing::StartsWith("Verdict: PASSED on 1 GPU. "), says_all));
  card.cases.back().status = Status::failed;
  store("run", card);
  EXPECT_THAT(verdict(1, "run"), AllOf(HasSubstr("Failing: gpu0 (GPU-a0)."), says_all));
}

TEST_F(Reading, ARoutineThatRanOnOneCardWasNotLeftOut) {
  store("run", made_up_card("a", 0, gemm(), {{"routines_left_out", "add pow"}}));
  store("run", made_up_card("a", 1, gemm(), {{"routines_left_out", "fft2 pow"}}));
  EXPECT_THAT(verdict(0, "run"), HasSubstr("Left out: pow."));
}

TEST_F(Reading, NamesStayTextInTheSpeedTable) {
  std::vector<CaseResult> cases;
  for (const char* implementation : {"<img>", "a|b"}) {
    cases.push_back(timed_case("<img>|", implementation, 100));
    cases.back().properties.add(property::implementation, implementation);
    cases.back().properties.add(property::inputs, "<img>|");
  }
  store("run", made_up_card("a", 0, cases, {{"gpu_name", "<img>"}}));
  for (const std::string flag : {"", " --cases"}) {
    const std::string table = expect_exit(0, "R speed run --of '<img>' --over 'a|b'" + flag);
    EXPECT_THAT(table, HasSubstr("| ` <img>¦ ` |"));
    EXPECT_THAT(table, Not(testing::ContainsRegex("(^|[^`] |\\()<img|>\\||a\\|b")));
  }
}

// GitLab takes files under 30 MB, 100 MB of them from a job, and only the first case of each name.
TEST_F(Reading, BriefJunitOfSixteenCardsFitsGitLab) {
  expect_exit(0,
              R"(mkdir run && gzip -dc "$SOURCE/tests/self/format_1/results/full-gpu0.xml.gz" >run/gpu0.xml &&
      R merge run --brief -o junit && grep -q 'merge --brief' "$SOURCE/ci/templates/gitlab-ci.yml")");
  EXPECT_LT(16 * std::filesystem::file_size(scratch / "junit/gpu0.xml"), 30'000'000U);
  EXPECT_EQ(read_results(scratch / "junit/gpu0.xml").cases.size(), 11612U);
  EXPECT_THAT(expect_exit(1, "R merge run --brief -o run"), HasSubstr("would strip"));

  DeviceResults retried = made_up_card("a", 0, {{"Add", "x", Status::passed}, {"Add", "x", Status::failed}});
  retried.cases.back().properties.add(property::attempt, "2");
  store("run", retried);
  expect_exit(0, "R merge run --brief -o junit");
  EXPECT_EQ(read_results(scratch / "junit/gpu0.xml").cases.back().name, "x (attempt 2)");
}

TEST_F(Reading, EachCiTemplateGatesAndJenkinsKeepsTheTimings) {
  expect_exit(0,
              R"(cd "$SOURCE/ci/templates" && grep -q 'junit .*keepProperties: true' Jenkinsfile &&
      for file in Jenkinsfile github-actions.yml gitlab-ci.yml; do
      grep -q ASSAY_BASELINE "$file" && grep -q 'assay-report baseline' "$file" || exit; done)");
}

}  // namespace
}  // namespace assay::report
