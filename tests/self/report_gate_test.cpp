// Every measurement is compared: with the card's own past, with its peers, and with the floors.
#include "ctest/launcher/gates.hpp"
#include "tests/self/stored_fleet.hpp"

namespace assay::report {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

using Gate = StoredFleet;

CaseResult with_outcome(const std::string& name, Status status, const Settings& properties = {}) {
  CaseResult result{"Gemm", "Matches/" + name, status};
  result.properties.add(property::routine, "gemm");
  for (const auto& [key, value] : properties) result.properties.add(key, value);
  return result;
}

TEST_F(Gate, APercentageIsReadAsTyped) {
  for (const char* text : {"5", "5%", " 5 %", "5.0\n"}) EXPECT_EQ(parse_percentage(text), 5) << text;
  for (const char* text : {"", "%", "-5", "5,5", "5 5", "5%%", "nan", "five"})
    EXPECT_FALSE(parse_percentage(text)) << text;
  store_node("old", "a", 1);
  store("new", made_up_card("a", 0, gemm(1.1)));
  expect_exit(0, "R compare old new --threshold '12 %'");
  expect_exit(2, "R compare old new --threshold 12,5");
}

TEST_F(Gate, ARunThatFailedOrWasKilledFails) {
  store_node("old", "a", 1);
  store_node("new", "a", 1, {{"incomplete", "1"}});
  EXPECT_THAT(expect_exit(1, "R compare old new"), HasSubstr("Verdict: FAILED, and the run is incomplete."));
  DeviceResults card = made_up_card("a", 0, gemm());
  card.cases.push_back(with_outcome("new", Status::failed));
  store("new", card);
  EXPECT_THAT(expect_exit(1, "R compare old new"), HasSubstr("newly wrong: not judged -> failed"));
}

TEST_F(Gate, TheVerdictSaysThatTheBaselineFailedOrIsIncomplete) {
  store_node("new", "a", 1);
  store_node("old", "a", 1, {{"incomplete", "1"}});
  EXPECT_THAT(expect_exit(0, "R compare old new | tail -1"), HasSubstr("The baseline is incomplete"));
  store("old", made_up_card("a", 0, {gemm().front(), with_outcome("b", Status::failed)}));
  EXPECT_THAT(expect_exit(0, "R compare old new | tail -1"), HasSubstr("The baseline has 1 failure"));
}

TEST_F(Gate, AnUnusableBaselineIsRefusedBeforeTheRun) {
  store("untimed", made_up_card("a", 0, {with_outcome("a", Status::passed)}));
  store_node("nested", "a", 1);
  store_node("nested/results", "a", 1);
  store_node("cut", "a", 1);
  scratch.write("cut/gpu1.xml", "<testsuites>");
  scratch.write("empty/notes.txt", "");
  for (const auto& entry : Settings{{"absent", "does not exist"},
                                    {"untimed", "none of its cases has a time"},
                                    {"nested", "a second `cp -r`"},
                                    {"cut", "cut/gpu1.xml: "},
                                    {"empty", "holds no result files"}}) {
    EXPECT_THAT([&] { launcher::check_baseline({scratch / entry.first}); },
                testing::ThrowsMessage<std::runtime_error>(HasSubstr(entry.second)));
  }
  EXPECT_NO_THROW(launcher::check_baseline({scratch / "cut/gpu0.xml"}));
}

TEST_F(Gate, ACardIsHeldToItsOwnPast) {
  store_node("old", "a", 8);
  store("old", made_up_card("a", 3, gemm(1.08)));
  store("old", made_up_card("a", 5, gemm(0.94)));
  EXPECT_THAT(expect_exit(0, "R compare old old"), HasSubstr("16 same"));
  expect_exit(0, "cp -r old new");
  store("new", made_up_card("a", 3, gemm(1), {{"gpu_uuid", "GPU-replacement"}}));
  store("new", made_up_card("a", 4, gemm(1.08), {{"gpu_uuid", "GPU-a3"}}));
  expect_exit(0, "R compare old new");
  store("new", made_up_card("a", 5, gemm(1.04)));
  EXPECT_THAT(expect_exit(1, "R compare old new"), HasSubstr("2 slower. Worse or gone: a gpu5."));
}

TEST_F(Gate, RatesAreHeldToThePast) {
  const auto with = [&](int status, const char* name, const char* before, const char* now) {
    store_node("old", "a", 1, {{name, before}});
    store_node("new", "a", 1, {{name, now}});
    return expect_exit(status, "R compare old new");
  };
  EXPECT_THAT(with(1, "upload_gbytes_per_s", "55", "12"), HasSubstr("slower: 55 GB/s -> 12 GB/s"));
  with(0, "download_gbytes_per_s", "55", "26");
  with(1, "copy_gbytes_per_s", "3000", "2600");
  with(0, "copy_gbytes_per_s", "3000", "2950");
  store_node("new", "a", 1, {{"copy_gbytes_per_s", "5"}, {"filter", "Gemm.*"}});
  EXPECT_THAT(expect_exit(0, "R compare old new"), HasSubstr("The copy rates were not compared"));
}

TEST_F(Gate, CardsAndNodesThatAreGoneFail) {
  store_node("old/a", "a", 8);
  store_node("new/a", "a", 1);
  EXPECT_THAT(expect_exit(1, "R compare old/a new/a"),
              AllOf(HasSubstr("7 missing"), HasSubstr("a gpu7 (GPU-a7)")));
  expect_exit(0, "R compare old/a/gpu0.xml new/a");
  store_node("other", "c", 1);
  expect_exit(0, "R compare old/a other");

  store_node("new/a", "a", 8);
  store_node("old/b", "b", 8);
  EXPECT_THAT(expect_exit(1, "R compare old new"), HasSubstr("Worse or gone: b."));
  EXPECT_THAT(expect_exit(0, "R compare old new/a"), HasSubstr("lack 1 of the baseline's nodes"));
  expect_exit(0, "R peers new --nodes a --baseline old");

  std::vector<DeviceResults> run{made_up_card("a", 0, gemm()), {no_device}};
  launcher::hold_to_baseline(run, {scratch / "old"});
  EXPECT_EQ(run.back().count(Status::failed), 7);
}

TEST_F(Gate, AnUpgradeSaysWhatChanged) {
  const Settings known{{"known_issue", "cublas: a fault"}};
  const Settings known_in_release{{"skip_reason", "known issue in cublas: a fault"}};
  store("old", made_up_card("a", 0,
                            {timed_case("Gemm", "breaks", 100), with_outcome("untimed", Status::passed),
                             with_outcome("mended", Status::skipped, known_in_release),
                             with_outcome("known", Status::skipped, known_in_release),
                             with_outcome("stays", Status::failed), timed_case("Gemm", "slows", 100),
                             timed_case("Gemm", "gains", 100)}));
  store("new",
        made_up_card("a", 0,
                     {with_outcome("breaks", Status::failed), with_outcome("untimed", Status::skipped, known),
                      timed_case("Gemm", "mended", 100), with_outcome("known", Status::skipped, known),
                      with_outcome("stays", Status::failed), timed_case("Gemm", "slows", 120),
                      timed_case("Gemm", "gains", 80)}));
  EXPECT_THAT(
      expect_exit(1, "R compare old new"),
      AllOf(HasSubstr(
                "Since the baseline: 2 newly wrong, 1 newly right, 2 wrong before too, 1 slower, 1 faster."),
            HasSubstr("untimed  newly wrong: right -> excused by a known fault"),
            HasSubstr("stays  wrong before too: failed -> failed")));
  EXPECT_THAT(expect_exit(1, "R compare new new"), HasSubstr("Verdict: FAILED on 1 GPU."));
  store("known", made_up_card("a", 0, {gemm().front(), with_outcome("known", Status::skipped, known)}));
  EXPECT_THAT(expect_exit(0, "R compare known known"), HasSubstr("1 wrong before too"));
}

TEST_F(Gate, ALaterAttemptHidesNothing) {
  store_node("old", "a", 1);
  DeviceResults card =
      made_up_card("a", 0, {with_outcome("a", Status::failed), timed_case("Gemm", "b", 2000)});
  for (CaseResult& again : gemm()) {
    again.properties.add(property::attempt, "2");
    card.cases.push_back(again);
  }
  store("new", card);
  EXPECT_THAT(expect_exit(1, "R compare old new"), HasSubstr("Since the baseline: 1 newly wrong, 1 slower."));
}

TEST_F(Gate, ABurnInIsComparedByLoad) {
  const auto burn = [&](int index, double factor) {
    DeviceResults card = made_up_card("a", index, {});
    for (const std::string load : {"pow", "fft", "memory", "matmul_d", "matmul_s"}) {
      card.cases.push_back(timed_check("Stress", load, load.starts_with("matmul") ? 5000 * factor : 5000));
      card.cases.back().properties.add(property::load, load);
    }
    store("run", card);
  };
  burn(0, 1);
  burn(1, 1.12);
  verdict(0, "run");
  burn(1, 2);
  EXPECT_THAT(verdict(1, "run"),
              HasSubstr("Stress.Holds/matmul_d takes 100% longer, Stress.Holds/matmul_s takes"));
}

TEST_F(Gate, OnePrecisionOfARoutineCanBeSlow) {
  for (const int index : {0, 1}) {
    DeviceResults card = made_up_card("a", index, {});
    for (const std::string precision : {"s", "c", "d"}) {
      for (const char* size : {"_n1", "_n2", "_n3"})
        card.cases.push_back(
            timed_case("Gemm", "vendor_" + precision + size, precision == "d" && index == 1 ? 200 : 100));
    }
    store("run", card);
  }
  EXPECT_THAT(verdict(1, "run"), HasSubstr("vendor gemm in d takes 100% longer"));
}

TEST_F(Gate, ASlowMajorityFails) {
  for (const int slow : {5, 7}) {
    for (int i = 0; i < 8; ++i) store("run", made_up_card("a", i, gemm(i < slow ? 2 : 1)));
    EXPECT_THAT(verdict(1, "run"), AllOf(HasSubstr("FAILED on " + std::to_string(slow) + " of 8 GPUs."),
                                         Not(HasSubstr("gpu7"))));
  }
}

TEST_F(Gate, AFleetIsHeldToTheFloors) {
  const auto h100s = [&](const char* name, const char* rate) {
    store_node("perf", "a", 4, {{"gpu_name", "NVIDIA H100 80GB HBM3"}, {name, rate}});
    return "perf";
  };
  verdict(0, h100s("download_gbytes_per_s", "26"));
  EXPECT_THAT(verdict(1, h100s("upload_gbytes_per_s", "12")),
              HasSubstr("upload reaches 12 GB/s, below its floor"));
  verdict(1, h100s("copy_gbytes_per_s", "1500"));

  for (const auto& [rate, status] : {std::pair("26", 0), {"12", 1}}) {
    CaseResult link{"Floors", "Holds/download", Status::passed};
    for (const auto& [name, value] :
         Settings{{"routine", "floors"}, {"measure", "download"}, {"gbytes_per_s", rate}, {"floor", "30.72"}})
      link.properties.add(name, value);
    std::vector<DeviceResults> run{made_up_card("a", 0, {link}), made_up_card("a", 1, {link}), {no_device}};
    store("quick", run[0]);
    store("quick", run[1]);
    verdict(status, "quick");
    launcher::apply_gates(run);
    EXPECT_EQ(run[0].count(Status::failed), status);
  }
}

TEST_F(Gate, StoringABaselineCanBeRepeated) {
  store_node("first/a", "a", 2);
  store_node("first/b/results", "b", 2);
  store("second", made_up_card("a", 0, gemm(2)));
  scratch.write("base/notes.txt", "mine");
  expect_exit(0, "R baseline first -o base && R baseline first/ -o base/ && R compare base first");
  expect_exit(0, "R baseline second -o base && R compare base second");
  EXPECT_EQ(expect_exit(0, "LC_ALL=C ls -A base"), "baseline-files.txt\ngpu0.xml\nnotes.txt\n");
}

TEST_F(Gate, StoringABaselineLosesNothing) {
  store_node("good", "a", 1);
  store_node("killed", "a", 1, {{"incomplete", "1"}});
  expect_exit(0, "R baseline good -o base");
  EXPECT_THAT(expect_exit(1, "R baseline killed -o base"), HasSubstr("only with --force"));
  EXPECT_THAT(expect_exit(1, "R baseline good -o killed"),
              HasSubstr("killed/gpu0.xml was not stored by this command"));
  for (const std::string folder : {"good", "good/", "good/base"})
    EXPECT_THAT(expect_exit(1, "R baseline good -o " + folder), HasSubstr("within the results"));
  EXPECT_EQ(scratch.read("base/gpu0.xml"), scratch.read("good/gpu0.xml"));
  EXPECT_THAT(expect_exit(1, "mkdir base/.incoming-baseline && R compare base good"),
              HasSubstr("half stored"));
  expect_exit(0, "R baseline killed -o base --force && R compare base good");
  EXPECT_EQ(scratch.read("base/gpu0.xml"), scratch.read("killed/gpu0.xml"));
}

}  // namespace
}  // namespace assay::report
