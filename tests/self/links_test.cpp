// The check `links` on made-up nodes. fake_transport.cpp, fake_nvml.cpp and fake_nccl.cpp list the faults.
#include <fmt/format.h>

#include "common/text.hpp"
#include "tests/self/machine.hpp"

namespace assay::self {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;
using testing::Not;
using testing::Pair;

class Links : public Machine {
 protected:
  using Faults = std::map<std::string, std::string>;

  /// Runs the check alone, by default on 8 cards, and returns the first fault of each card that failed.
  Faults faults(const std::string& environment, const std::string& options = "--tier health",
                const std::string& program = R"("$BUILD/assay-fake" --routine links)") {
    ran = scratch.run("rm -f out.xml; FAKE_GPUS=8 " + environment + " " + program +
                      " --gtest_output=xml:out.xml " + options);
    cards.clear();
    Faults found;
    for (report::DeviceResults& card : report::split_by_device(report::read_results(scratch / "out.xml"))) {
      for (const report::CaseResult& one : card.cases) {
        if (one.status == report::Status::failed)
          found.try_emplace(card.device, one.properties.text("fault").value_or(one.message));
      }
      cards.emplace(card.device, std::move(card));
    }
    EXPECT_EQ(ran.status != 0, !found.empty()) << ran.output;
    return found;
  }

  [[nodiscard]] const report::CaseResult& result(const std::string& card, const std::string& name) const {
    const std::vector<report::CaseResult>& cases = cards.at(card).cases;
    return cases.at(std::ranges::find(cases, "Holds/" + name, &report::CaseResult::name) - cases.begin());
  }

  [[nodiscard]] std::string text(const std::string& card, const std::string& name,
                                 const char* property) const {
    return result(card, name).properties.text(property).value_or("");
  }

  /// Matches the faults of a node on which this card failed, for this cause, and no other card did.
  static testing::Matcher<Faults> only(const std::string& card, const std::string& cause = "") {
    return ElementsAre(Pair(card, HasSubstr(cause)));
  }

  const std::string no_nvlink = "FAKE_NVML='*:nvlinks=no' ";
  Ran ran;
  std::map<std::string, report::DeviceResults> cards;
};

TEST_F(Links, EveryOrderedPairOfAHealthyNodeIsMeasuredAloneAndTogether) {
  EXPECT_THAT(faults(""), IsEmpty());
  EXPECT_THAT(ran.output, Not(HasSubstr("warning")));
  for (int from = 0; from < 8; ++from) {
    const std::string card = "gpu" + std::to_string(from);
    EXPECT_EQ(cards.at(card).count(report::Status::passed), 12);
    for (int to = 0; to < 8; ++to) {
      if (to == from) continue;
      const report::Properties& pair = result(card, "to_gpu" + std::to_string(to)).properties;
      EXPECT_EQ(pair.text("peer"), "gpu" + std::to_string(to));
      EXPECT_EQ(pair.text("topology"), "nvswitch");
      EXPECT_NEAR(pair.number("gbytes_per_s").value_or(0), 370, 0.01);
      EXPECT_NEAR(pair.number("together_gbytes_per_s").value_or(0), 370, 0.01);
    }
    EXPECT_EQ(text(card, "upload", "topology"), "host 5x16");
    EXPECT_EQ(text(card, "nvlink", "nvlinks_up"), "18");
    EXPECT_EQ(text(card, "all_reduce", "wrong_words"), "0");
  }
  EXPECT_THAT(scratch.read("out.xml"), HasSubstr("2.27.7"));
}

TEST_F(Links, ACardAloneCopiesToItselfAndIsTheOnlyRank) {
  EXPECT_THAT(faults("FAKE_GPUS=1"), IsEmpty());
  EXPECT_EQ(text("gpu0", "to_gpu0", "topology"), "itself");
  EXPECT_EQ(result("gpu0", "all_reduce").status, report::Status::passed);
  EXPECT_THAT(faults("FAKE_GPUS=1 FAKE_LINKS=gpu0-gpu0=corrupt"), only("gpu0", "corrupt link to gpu0"));
}

TEST_F(Links, TheCardThatTheBadPairsHaveInCommonFailsAlone) {
  for (const auto& [fault, name] : {std::pair<std::string, std::string>("corrupt", "corrupt"),
                                    {"drop", "corrupt"},
                                    {"rate280", "slow"},
                                    {"missing", "missing"},
                                    {"throw", "missing"}}) {
    for (const std::string& links :
         {"gpu3-g*=" + fault, "g*-gpu3=" + fault, fmt::format("gpu3-g*={0} g*-gpu3={0}", fault)})
      EXPECT_THAT(faults("FAKE_LINKS='" + links + "'"), only("gpu3", name + " links with 7 cards")) << links;
    EXPECT_EQ(text("gpu0", "to_gpu3", "link_fault"), name);
    EXPECT_THAT(text("gpu0", "to_gpu3", "warning"), HasSubstr("have gpu3 in common"));
  }
  EXPECT_THAT(faults("FAKE_LINKS='g*-gpu[25]=corrupt'"),
              ElementsAre(Pair("gpu2", HasSubstr("with 7 cards")), Pair("gpu5", HasSubstr("with 7 cards"))));
  EXPECT_THAT(faults("FAKE_GPUS=3 FAKE_LINKS='g*-gpu1=rate200 gpu1-g*=rate200'"),
              only("gpu1", "slow links with 2 cards"));
  EXPECT_EQ(faults("FAKE_LINKS='g*-g*=corrupt'").size(), 8U);
}

TEST_F(Links, OneBadPairFailsItsSenderAndNamesBoth) {
  EXPECT_THAT(faults("FAKE_LINKS=gpu2-gpu6=corrupt"), only("gpu2", "corrupt link to gpu6"));
  EXPECT_THAT(result("gpu2", "to_gpu6").message, AllOf(HasSubstr("1 wrong word: word 100 is"),
                                                       HasSubstr("either card"), HasSubstr("GPU-10000006")));
  EXPECT_THAT(faults("FAKE_GPUS=2 FAKE_LINKS=gpu0-gpu1=rate200 FAKE_NVML=1:nvlinks_down=8"),
              only("gpu1", "has 10 NVLinks up, and gpu0 has 18"));
}

TEST_F(Links, EveryTransferIsVerified) {
  for (const char* link : {"gpu1-gpu0", "host-gpu1", "gpu1-host"}) {
    for (int copy = 1; copy <= 6; ++copy)
      EXPECT_THAT(faults(std::string("FAKE_GPUS=2 FAKE_LINKS=") + link + "=corrupt" + std::to_string(copy)),
                  only("gpu1", "corrupt link"))
          << link << " " << copy;
  }
}

TEST_F(Links, AFailureMovesOnlyToACaseThatIsSelected) {
  EXPECT_THAT(faults("FAKE_LINKS='g*-gpu3=rate100'", "--tier health --gtest_filter='gpu0/*to_gpu3'"),
              only("gpu0", "slow link to gpu3"));
}

TEST_F(Links, AHungTransferFailsItsCardAndTheRunEnds) {
  const std::string options = "--tier health --timeout 6s";
  EXPECT_THAT(faults("FAKE_LINKS='g*-gpu3=hang'", options), only("gpu3", "hung links with 2 cards"));
  EXPECT_THAT(faults("FAKE_LINKS='gpu3-g*=hang'", options), only("gpu3", "hung link to gpu0"));
  EXPECT_EQ(result("gpu0", "to_gpu3").status, report::Status::skipped);
  EXPECT_EQ(result("gpu0", "to_gpu7").status, report::Status::passed);
  EXPECT_EQ(result("gpu0", "all_reduce").status, report::Status::skipped);
}

TEST_F(Links, ACardThatIsLostLeavesTheOthersTested) {
  EXPECT_THAT(faults("FAKE_FAULTS=gpu4/open=throw"), only("gpu4", "made-up error"));
  EXPECT_EQ(result("gpu0", "to_gpu7").status, report::Status::passed);
  EXPECT_EQ(result("gpu0", "incoming").status, report::Status::skipped);
  EXPECT_THAT(faults("FAKE_LINKS=host-gpu4=poison"), only("gpu4", "missing link from the host"));
  EXPECT_THAT(faults("FAKE_FAULTS=gpu4/stress=noclock"), only("gpu4", "link"));
}

TEST_F(Links, AHostLinkIsHeldToThoseLikeIt) {
  const std::string slow = "FAKE_LINKS='gpu5-host=rate15 *host*=rate50' ";
  EXPECT_THAT(faults(slow), only("gpu5", "slow link to the host"));
  EXPECT_THAT(faults(slow + "FAKE_NVML=5:width=8"), IsEmpty());
  EXPECT_THAT(faults(slow, "--tier full"), IsEmpty());
  EXPECT_THAT(text("gpu5", "download", "warning"), HasSubstr("15 GB/s, against 50 GB/s"));
  EXPECT_THAT(faults("FAKE_LINKS='gpu5-host=rate26 *host*=rate55'"), IsEmpty());  // from the other socket
}

TEST_F(Links, HealthyNodesOfOtherBuildsPass) {
  const std::string two_sockets = no_nvlink + "FAKE_LINKS='gpu[0-3]-gpu[0-3]=pcie gpu[4-7]-gpu[4-7]=pcie ";
  EXPECT_THAT(faults(two_sockets + "g*-g*=rate6'"), IsEmpty());
  EXPECT_EQ(text("gpu0", "to_gpu1", "topology"), "pcie PXB");
  EXPECT_EQ(text("gpu0", "nvlink", "not_checked"), "NVLink");
  EXPECT_THAT(faults(two_sockets + "g*-g*=missing'"), IsEmpty());
  EXPECT_EQ(text("gpu0", "to_gpu4", "topology"), "pcie SYS, through the host");
  EXPECT_THAT(faults(no_nvlink + "FAKE_LINKS='g*-g*=missing'"), IsEmpty());
  EXPECT_THAT(faults("FAKE_GPUS=3 FAKE_BUSES=1 FAKE_NVML='*:bridged=1 *:nvlinks=12 2:nvlinks_down=12' "
                     "FAKE_LINKS='gpu2-g*=pcie g*-gpu2=pcie'"),
              IsEmpty());
  EXPECT_EQ(text("gpu1", "to_gpu0", "topology"), "nvlink x12");
  EXPECT_THAT(text("gpu2", "nvlink", "warning"), HasSubstr("no bridge"));
}

TEST_F(Links, ANodeWithNoNvlinkUpIsNoPlainPass) {
  EXPECT_THAT(faults("FAKE_GPUS=2 FAKE_NVML='*:nvlinks_down=18' FAKE_LINKS='g*-g*=missing'"), IsEmpty());
  EXPECT_THAT(text("gpu1", "nvlink", "warning"), HasSubstr("none of its 18 NVLinks up"));
  EXPECT_EQ(text("gpu1", "nvlink", "not_checked"), "NVLink");
}

TEST_F(Links, WithoutNvlinkStateAOneWayLinkOrACardThatIsCutOffIsMissing) {
  EXPECT_THAT(faults(no_nvlink + "FAKE_LINKS=gpu1-gpu2=missing"), only("gpu1", "missing link to gpu2"));
  EXPECT_THAT(faults(no_nvlink + "FAKE_LINKS='gpu6-g*=missing g*-gpu6=missing'"),
              only("gpu6", "missing links with 7 cards"));
  EXPECT_THAT(faults(no_nvlink + "FAKE_LINKS='gpu2-gpu[013]=rate10 g*-g*=pcie'"),
              only("gpu2", "slow links with 3 cards"));
}

TEST_F(Links, ANodeWhoseLinksAreAllSlowIsBelowTheFloor) {
  EXPECT_EQ(faults("FAKE_LINKS='g*-g*=rate100'").size(), 8U);
  EXPECT_THAT(result("gpu0", "to_gpu1").message, HasSubstr("below its floor of 144 GB/s"));
  scratch.write("rates", "nvlink 21 GB/s Made-up GPU\n");
  EXPECT_THAT(faults("FAKE_LINKS='g*-g*=rate200'"), IsEmpty());
  EXPECT_EQ(faults("FAKE_LINKS='g*-g*=rate200'", "--tier health --floors rates").size(), 8U);
}

TEST_F(Links, BesideAnotherProcessOnlyTheDataIsJudged) {
  const std::string busy = "FAKE_NVML=2:processes=2 FAKE_LINKS='gpu2-g*=rate100'";
  EXPECT_THAT(faults(busy), only("gpu2", "in use by another process"));
  EXPECT_THAT(faults(busy, "--tier health --shared"), IsEmpty());
  EXPECT_EQ(text("gpu2", "to_gpu0", "not_checked"), "speed");
  EXPECT_THAT(faults("FAKE_LINKS='gpu2-g*=rate100 gpu4-host=drop'", "--tier health --no-timing"),
              only("gpu4", "corrupt link to the host"));
}

TEST_F(Links, NvlinksThatAreDownOrCountErrorsFailTheirCard) {
  for (const auto& [state, clause] : {std::pair("nvlinks_down=1", "has 17 NVLinks up, and gpu0 has 18"),
                                      {"nvlinks_down=18", "has 0 NVLinks up"},
                                      {"nvlinks=no", "has 0 NVLinks up"},
                                      {"nvlinks_lost=2", "lost 2 of its NVLinks"},
                                      {"nvlink_recoveries=1", "had to retrain an NVLink"},
                                      {"nvlink_replays=101", "counted 101 NVLink packet errors"},
                                      {"nvlink_crc=102", "counted 102 NVLink packet errors"}})
    EXPECT_THAT(faults(std::string("FAKE_NVML=6:") + state), only("gpu6", clause));
  EXPECT_THAT(faults("FAKE_NVML='6:nvlink_replays=3 7:nvlink_replays=no'"), IsEmpty());
  EXPECT_THAT(text("gpu6", "nvlink", "warning"), HasSubstr("counted 3"));
  EXPECT_EQ(text("gpu7", "nvlink", "not_checked"), "NVLink errors");
}

TEST_F(Links, TheAllReduceMustGiveEachRankTheExactSum) {
  for (const char* fault : {"FAKE_NCCL=wrong5", "FAKE_NCCL=idle5"})
    EXPECT_THAT(faults(fault), only("gpu5", "wrong sum from an NCCL all-reduce"));
  EXPECT_THAT(faults("FAKE_NCCL=error5"), only("gpu5", "failed in an NCCL all-reduce"));
  EXPECT_EQ(result("gpu0", "all_reduce").status, report::Status::skipped);
  for (const char* fault : {"FAKE_GPUS=2 FAKE_NCCL=hang1", "FAKE_GPUS=2 FAKE_NCCL=hanginit"})
    EXPECT_THAT(faults(fault, "--tier health --timeout 2s"),
                AllOf(testing::SizeIs(2), Each(Pair(testing::_, "hung in an NCCL all-reduce"))));
}

TEST_F(Links, AnNcclThatIsAbsentOrDoesNotStartIsNoFaultOfACard) {
  ASSERT_EQ(scratch.run(R"(cp "$BUILD/assay-fake" . && mkdir fake-nccl && : >fake-nccl/libnccl.so.2)").status,
            0);
  EXPECT_THAT(faults("", "--tier health", "./assay-fake --routine links"), IsEmpty());
  EXPECT_EQ(text("gpu0", "all_reduce", "not_checked"), "NCCL");
  EXPECT_THAT(result("gpu0", "all_reduce").message, HasSubstr("libnccl.so.2"));
  for (const std::string fault : {"FAKE_NCCL=noinit", "FAKE_NCCL=noconnect0"}) {
    EXPECT_THAT(faults("FAKE_GPUS=1 " + fault), IsEmpty());
    EXPECT_THAT(faults("FAKE_GPUS=3 " + fault, "--tier health --timeout 2s"),
                AllOf(Not(IsEmpty()), Each(Pair(testing::_, HasSubstr("did not start")))));
    EXPECT_EQ(text("gpu1", "all_reduce", "undecided"), "1");
  }
}

TEST_F(Links, AssayHealthNamesTheCardInOneLine) {
  const auto verdict = [&](const std::string& environment) {
    ran = scratch.run(R"(ln -sf "$BUILD/assay-fake" bin/assay && cp "$BUILD/assay-health" bin &&
      FAKE_CAPABILITY=75 FAKE_GPUS=3 )" +
                      environment + " bin/assay-health --link 5x16");
    return split(ran.output, "\n").back();
  };
  EXPECT_EQ(verdict("FAKE_LINKS='g*-gpu2=corrupt'"),
            "FAILED: gpu2 (GPU-10000002) has corrupt links with 2 cards");
  EXPECT_THAT(verdict("FAKE_LINKS='g*-gpu2=corrupt' ASSAY_DEV=0,1"),
              testing::StartsWith("PASSED: gpu0, gpu1"));
  EXPECT_THAT(verdict("FAKE_NCCL=noinit"),
              AllOf(testing::StartsWith("UNKNOWN"), HasSubstr("NCCL did not start")));
  EXPECT_THAT(verdict("FAKE_NCCL=abort0 FAKE_LINKS='gpu1-g*=rate200'"),
              HasSubstr("gpu1 (GPU-10000001) has slow links"));
  EXPECT_EQ(ran.status, 1);
}

TEST_F(Links, UnderCTestItHoldsAllCardsAndOneCardsLabelDoesNotStartIt) {
  ASSERT_EQ(scratch.run(R"(ln -sf "$BUILD/assay-fake" bin/assay)").status, 0);
  const std::string node = "ASSAY_TIER=health FAKE_GPUS=3 ";
  expect_failure(ctest(node + "FAKE_LINKS='g*-gpu1=corrupt'", "-L links"), "gpu1",
                 "has corrupt links with 2 cards");
  EXPECT_THAT(failures("gpu0"), IsEmpty());
  EXPECT_THAT(ctest(node, "-N -L '^gpu$'").output, HasSubstr(": links"));
  EXPECT_THAT(ctest(node, "-N -L '^gpu1$'").output, Not(HasSubstr(": links")));
  EXPECT_THAT(ctest(node + "FAKE_GPUS=0", "-N").output, Not(HasSubstr(": links")));
}

TEST_F(Links, TheBurnInsLoadBlamesTheSameWay) {
  const auto burn = [&](const std::string& environment) {
    return faults("FAKE_GPUS=4 " + environment,
                  "--tier stress --duration 0.3s --gtest_filter='*/links' </dev/null",
                  R"("$BUILD/assay-fake")");
  };
  EXPECT_THAT(burn(""), IsEmpty());
  EXPECT_THAT(burn("FAKE_LINKS='g*-gpu2=corrupt'"), only("gpu2"));
  EXPECT_THAT(burn("FAKE_LINKS='gpu1-g*=drop'"), only("gpu1"));
  EXPECT_THAT(burn("FAKE_LINKS=gpu0-gpu3=corrupt2"), ElementsAre(Key("gpu0"), Key("gpu3")));
  EXPECT_THAT(ran.output, HasSubstr("gpu0 to gpu3 and back: 1 wrong"));
  EXPECT_THAT(burn("FAKE_LINKS=gpu3-host=corrupt2"), only("gpu3"));
  EXPECT_THAT(burn("FAKE_FAULTS=gpu1/open=throw"), only("gpu1"));
  EXPECT_THAT(burn("FAKE_LINKS=gpu0-gpu2=throw"), testing::Contains(Key("gpu0")));
  EXPECT_THAT(ran.output, HasSubstr("a copy to gpu2 or back failed"));
}

}  // namespace
}  // namespace assay::self
