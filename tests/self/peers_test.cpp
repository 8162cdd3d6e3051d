// Cards against their peers.
#include "ctest/report/peers.hpp"
#include "ctest/report/compare.hpp"
#include "tests/self/machine.hpp"
#include "tests/self/made_up.hpp"

namespace assay::report {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// Three long cases of one routine and a short one, whose times are multiplied by the factors.
DeviceResults card(const std::string& host, int index, std::vector<double> factors = {1, 1, 1, 1},
                   const Settings& settings = {}) {
  return made_up_card(
      host, index,
      {timed_case("Gemm", "a", 100 * factors[0]), timed_case("Gemm", "b", 200 * factors[1]),
       timed_case("Gemm", "c", 900 * factors[2]), timed_case("Add", "short", 10 * factors[3])},
      settings);
}

std::vector<std::string> found(const std::vector<DeviceResults>& cards, const Expectation& expectation = {}) {
  std::vector<std::string> lines;
  for (const Suspect& suspect : suspects(Fleet(cards), expectation))
    lines.push_back(suspect.title + " " + name_of(suspect.kind) + ": " + suspect.cause);
  return lines;
}

TEST(Peers, ASlowCardIsNamedEvenBesideOnlyOneOther) {
  EXPECT_THAT(found({card("a", 0), card("a", 1, {3, 3, 3, 3})}),
              ElementsAre("a gpu1 (GPU-a1) slow: beside its peers, gemm takes 200% longer"));
  EXPECT_THAT(found({card("a", 0), card("b", 0, {1.12, 1.12, 1, 1}), card("c", 0)}),
              ElementsAre(HasSubstr("b gpu0 (GPU-b0) slow")));
}

TEST(Peers, AChecksCasesCountAsARoutinesDo) {
  const auto with_scan = [](int index, double time) {
    return made_up_card("a", index, {timed_check("Scan", "x", time), timed_case("Gemm", "a", 100)});
  };
  EXPECT_THAT(found({with_scan(0, 100), with_scan(1, 150)}),
              ElementsAre("a gpu1 (GPU-a1) slow: beside its peers, scan takes 50% longer"));
}

TEST(Peers, NoiseAndOtherModelsFailNoCard) {
  EXPECT_THAT(found({card("a", 0), card("b", 0, {1.09, 1.09, 1.09, 1}), card("c", 0, {5, 1, 1, 4}),
                     card("d", 0, {2, 2, 2, 2}, {{"gpu_name", "X50"}})}),
              IsEmpty());
}

TEST(Peers, ADegradedLinkIsNamed) {
  const auto with_upload = [](int index, const char* rate) {
    return card("a", index, {1, 1, 1, 1}, {{"upload_gbytes_per_s", rate}});
  };
  EXPECT_THAT(found({with_upload(0, "55"), with_upload(1, "45"), with_upload(2, "27"), with_upload(3, "55")}),
              ElementsAre("a gpu2 (GPU-a2) slow: beside its peers, upload moves 27 GB/s against 55"));
}

/// A node of two cards, whose cases pass even if they mark their link.
std::vector<DeviceResults> with_linked_node(std::vector<DeviceResults> cards, const std::string& host,
                                            double rate, const Settings& more = {}) {
  for (const int index : {0, 1}) {
    CaseResult link = timed_check("Links", "pair", 1e5 / rate);
    for (const auto& [name, value] : more) link.properties.add(name, value);
    link.properties.add(property::peer, "gpu" + std::to_string(1 - index));
    link.properties.add(property::topology, "nvlink");
    link.properties.add(property::gbytes_per_s, std::to_string(rate));
    cards.push_back(card(host, index));
    cards.back().cases.push_back(link);
  }
  return cards;
}

TEST(Peers, ACardIsNotSlowBecauseOfItsLinkToAnother) {
  const auto others = with_linked_node({}, "a", 370);
  const auto marked = with_linked_node(others, "b", 100, {{"link_fault", "slow"}});
  EXPECT_THAT(found(marked), IsEmpty());
  EXPECT_EQ(compare(Fleet(with_linked_node(others, "b", 370)), Fleet(marked), 5).regressions(), 0);
}

TEST(Peers, ANodeWhoseLinksAreAllSlowIsNamed) {
  const auto others = with_linked_node({}, "a", 370);
  EXPECT_THAT(found(with_linked_node(others, "b", 185)),
              ElementsAre("b slow: its cards' nvlink links move 185 GB/s against 370 on the other nodes"));
  EXPECT_THAT(found(with_linked_node(others, "b", 260)), IsEmpty());
  EXPECT_THAT(found(with_linked_node(others, "b", 40, {{"topology", "pcie"}})), IsEmpty());
}

TEST(Peers, ANodeWithFewerNvlinksUpIsNamedUnlessItMayHaveNoBridges) {
  const auto with_node = [](const auto& others, const char* host, const char* up, const char* topology) {
    return with_linked_node(others, host, 300, {{"nvlinks_up", up}, {"topology", topology}});
  };
  const auto switched = with_node(std::vector<DeviceResults>{}, "a", "18", "nvswitch");
  EXPECT_THAT(found(with_node(switched, "b", "18", "nvswitch")), IsEmpty());
  EXPECT_THAT(found(with_node(switched, "b", "13", "nvswitch")),
              ElementsAre("b slow: its cards have 13 NVLinks up against 18 on the other nodes"));
  EXPECT_THAT(found(with_node(switched, "b", "0", "pcie SYS")), ElementsAre(HasSubstr("have 0 NVLinks up")));
  const auto bridged = with_node(std::vector<DeviceResults>{}, "a", "12", "nvlink x12");
  EXPECT_THAT(found(with_node(bridged, "b", "8", "nvlink x8")), ElementsAre(HasSubstr("have 8 NVLinks up")));
  EXPECT_THAT(found(with_node(bridged, "b", "0", "pcie SYS")), IsEmpty());
}

TEST(Peers, WrongAndMissingCardsAreNamed) {
  DeviceResults wrong = card("b", 1);
  wrong.cases.push_back({"Gemm", "d", Status::failed, "why\nand more"});
  const std::vector<DeviceResults> cards{card("a", 0), card("a", 1), card("b", 0), wrong, card("c", 0)};
  EXPECT_THAT(found(cards, {{"a", "b", "c", "d"}}),
              ElementsAre("b gpu1 (GPU-b1) wrong: 1 failed, first Gemm.d: why",
                          "d missing: the node never answered: it left no results",
                          "c missing: the node has results of 1 of 2 GPUs"));
  EXPECT_THAT(found({card("a", 0)}, {.gpus_per_node = 8}), ElementsAre(HasSubstr("1 of 8 GPUs")));
  EXPECT_THAT(found({card("a", 0), made_up_card("a", 1, {{"Gemm", "a", Status::skipped}})}),
              ElementsAre(HasSubstr("(GPU-a1) missing")));
}

using PeersRun = self::Machine;

TEST_F(PeersRun, ANodeWithSeveralGpusComparesThemByItself) {
  expect_failure(ctest("FAKE_GPUS=3 FAKE_FAULTS='gpu1/Potrf*=time300'"), "gpu1",
                 "gpu1 (GPU-10000001) is slow: beside its peers, potrf takes 200% longer");
  EXPECT_THAT(failures("gpu0"), IsEmpty());
  for (const char* name : {"copy_gbytes_per_s", "upload_gbytes_per_s", "download_gbytes_per_s"})
    EXPECT_GT(results("gpu2").properties.number(name), 0) << name;
  expect_failure(ctest("FAKE_GPUS=3 FAKE_FAULTS='gpu2/stress=time200'"), "gpu2", "upload moves");
}

TEST_F(PeersRun, AFolderOfNodesMakesAFleetsReport) {
  ASSERT_EQ(ctest("FAKE_GPUS=2 ASSAY_RESULTS=nodes/a").status, 0);
  ASSERT_EQ(ctest("FAKE_GPUS=2 ASSAY_RESULTS=nodes/b FAKE_FAULTS='*Gemm*=time150'").status, 0);
  ASSERT_EQ(scratch.run("bin/assay-report peers nodes/a").status, 0);
  ASSERT_EQ(ctest("FAKE_GPUS=2 ASSAY_RESULTS=nodes/c").status, 0);
  const self::Ran ran = scratch.run("mkdir nodes/d && bin/assay-report peers nodes -o results");
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(failures("fleet"), ElementsAre(HasSubstr("b gpu0 (GPU-10000000) is slow"), HasSubstr("b gpu1"),
                                             HasSubstr("d is missing")));
  EXPECT_THAT(scratch.read("results/summary.md"),
              AllOf(HasSubstr("FAILED on 2 of 4 nodes and 2 of 2 GPUs."), HasSubstr("50% longer")));
}

}  // namespace
}  // namespace assay::report
