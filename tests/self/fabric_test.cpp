// The pairs of a fabric job, and whom their results charge.
#include <gmock/gmock.h>

#include "fixtures/fabric/rounds.hpp"
#include "fixtures/inputs/random.hpp"

namespace assay::fabric {
namespace {

using Spoil = std::function<void(Encounter&)>;

std::vector<Encounter> encounters_of(int nodes, const Spoil& spoil) {
  Ranks all;
  for (Rank rank = 0; rank < nodes; ++rank) all.insert(rank);
  std::vector<Encounter> encounters;
  for (int round = 0; round < rounds_for(all.size()); ++round) {
    Ranks busy;
    for (Encounter& pair : pairs_in_round(round, all, encounters)) {
      EXPECT_TRUE(busy.insert(pair.one).second && busy.insert(pair.other).second);
      pair.rates.fill(100);
      pair.build = "8 x H100";
      spoil(encounters.emplace_back(pair));
    }
  }
  return encounters;
}

Ranks charged(int nodes, const Spoil& spoil, bool is_proven = true, const Ranks& gone = {}) {
  std::map<Rank, std::string> names;
  for (Rank rank = 0; rank < nodes; ++rank) names[rank] = std::to_string(rank);
  Ranks ranks;
  for (const auto& [rank, charge] : charges_in(encounters_of(nodes, spoil), gone, names)) {
    if (charge.is_proven == is_proven) ranks.insert(rank);
  }
  return ranks;
}

Spoil with_bad_nodes(Rank corrupt, Rank failing, Rank slow) {
  return [=](Encounter& one) {
    if (one.has(slow)) one.rates.back() = 60;
    if (one.has(corrupt)) one.kind = Encounter::Kind::corrupt;
    if (one.has(failing)) one.kind = Encounter::Kind::failed;
  };
}

TEST(FabricRounds, OneBadNodeIsNamedAloneWhereverItIs) {
  for (int nodes = 3; nodes <= 18; ++nodes) {
    for (Rank bad = 0; bad < nodes; ++bad) {
      for (const Spoil& spoil :
           {with_bad_nodes(bad, -1, -1), with_bad_nodes(-1, bad, -1), with_bad_nodes(-1, -1, bad)})
        ASSERT_EQ(charged(nodes, spoil), Ranks{bad}) << nodes;
    }
  }
}

TEST(FabricRounds, ThreeBadNodesOfManyAreNamedInLogarithmicRounds) {
  EXPECT_EQ(rounds_for(64), 7);
  EXPECT_EQ(rounds_for(1000), 11);
  Random random(1);
  for (int trial = 0; trial < 60; ++trial) {
    const int nodes = trial < 50 ? 64 + trial % 3 : 300 + trial;
    // Half of the time they are among the first few, and so meet each other.
    const std::vector<Index> order = random.permutation(trial % 2 == 0 ? nodes : 5);
    const std::vector<Rank> bad(order.begin(), order.begin() + 3);
    const Spoil spoil = with_bad_nodes(bad[0], bad[1], bad[2]);
    ASSERT_EQ(charged(nodes, spoil), Ranks(bad.begin(), bad.end()));
    ASSERT_EQ(charged(nodes, spoil, false), Ranks{});
  }
}

TEST(FabricRounds, SlowWaysBetweenSwitchesChargeNoNode) {
  for (const int nodes : {64, 66, 67})
    EXPECT_EQ(charged(nodes, [](Encounter& one) { one.rates.fill(one.one / 8 == one.other / 8 ? 100 : 25); }),
              Ranks{});
}

TEST(FabricRounds, NodesOfAnotherBuildAreHeldToEachOther) {
  const auto with_slow = [](Rank slow) {
    return [=](Encounter& one) {
      const int older = (one.one < 8 ? 1 : 0) + (one.other < 8 ? 1 : 0);
      if (older > 0) one.rates.fill(one.has(slow) ? 10 : 25);
      if (older > 0) one.build = older == 2 ? "8 x A100" : "";
    };
  };
  EXPECT_EQ(charged(32, with_slow(-1)), Ranks{});
  EXPECT_EQ(charged(32, with_slow(3)), Ranks{3});
}

TEST(FabricRounds, OneBadPairClearsNeitherEnd) {
  const auto once = [](Encounter::Kind kind) {
    return [=](Encounter& one) { one.kind = one.has(4) && one.has(5) ? kind : one.kind; };
  };
  EXPECT_EQ(charged(16, once(Encounter::Kind::corrupt)), (Ranks{4, 5}));
  EXPECT_EQ(charged(16, once(Encounter::Kind::failed), false), (Ranks{4, 5}));
  EXPECT_EQ(charged(16, once(Encounter::Kind::failed), false, {5}), Ranks{});
}

TEST(FabricRounds, IfNoPairWorksNoNodeIsProvenFaulty) {
  const Spoil fail = [](Encounter& one) { one.kind = Encounter::Kind::failed; };
  EXPECT_EQ(charged(8, fail), Ranks{});
  EXPECT_EQ(charged(8, fail, false).size(), 8U);
}

}  // namespace
}  // namespace assay::fabric
