// What a node and its cards are called: ASSAY_NODE, and the UUIDs in replay commands.
#include <fmt/format.h>

#include "fixtures/record/replay.hpp"
#include "tests/self/healthy_node.hpp"

namespace assay::self {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Naming : public HealthyNode {
 protected:
  static std::string replay_in(const Ran& ran) {
    const std::size_t start = ran.output.find("replay: ") + std::string_view("replay: ").size();
    return ran.output.substr(start, ran.output.find('\n', start) - start);
  }

  [[nodiscard]] std::string node_in_results() const {
    return results("gpu0").properties.text(property::host_name).value_or("");
  }
};

TEST_F(Naming, EachCommandTakesTheNodesName) {
  EXPECT_EQ(health("ASSAY_RESULTS=results ASSAY_NODE=other", "--node Node-7.rack_2").status, 0);
  EXPECT_EQ(node_in_results(), "Node-7.rack_2");

  const Ran ran = ctest(node_with(R"(ASSAY_NODE=$' from-a-file\r' ASSAY_SHAPES='-N 2')"), "-L '^add$'");
  EXPECT_EQ(ran.status, 0);
  EXPECT_THAT(ran.output, Not(HasSubstr("Ignored")));
  EXPECT_EQ(node_in_results(), "from-a-file");

  EXPECT_EQ(
      scratch
          .run(node_with("ASSAY_RESULTS=results") +
               R"(cp "$BUILD/assay-validate" bin && bin/assay-validate stress --node hot --duration 0.2 )"
               "--workers 0 -N 48 --gtest_filter='*pow_d' </dev/null")
          .status,
      0);
  EXPECT_EQ(node_in_results(), "hot");
}

TEST_F(Naming, AnEmptyNameIsTheHosts) {
  EXPECT_EQ(ctest(node_with("ASSAY_NODE= ASSAY_SHAPES='-N 2'"), "-L '^add$'").status, 0);
  EXPECT_EQ(node_in_results() + "\n", scratch.run("uname -n").output);
}

TEST_F(Naming, ABadNameIsRefusedBeforeAnyWork) {
  for (const std::string& name :
       std::vector<std::string>{"a b", "a,b", "../a", "-a", "$(NODE)", "node[1-2]", std::string(254, 'a')}) {
    const Ran ran = health("ASSAY_RESULTS=results ASSAY_NODE='" + name + "'");
    EXPECT_EQ(ran.status, 2) << name;
    EXPECT_THAT(ran.output, HasSubstr("the node's name '" + name + "'"));
    EXPECT_FALSE(std::filesystem::exists(scratch / "results/gpu0.xml"));
  }
  expect_failure(ctest(node_with("ASSAY_NODE=a/b")), "run", "the node's name 'a/b'");
}

TEST_F(Naming, AReplayFindsItsCardAtAnotherIndex) {
  const std::string node = node_with("FAKE_GPUS=3 FAKE_FAULTS='gpu1/*_d_*=wrong'");
  for (const std::string device : {"--dev 1", "--dev=gpu1"}) {
    const std::string replay =
        replay_in(scratch.run(fmt::format("{}bin/assay --routine add -N 4 {}", node, device)));
    EXPECT_EQ(replay,
              "bin/assay --dev GPU-10000001 --ignore-env --routine add -N 4 "
              "--gtest_filter=Add.Matches/vendor_d_m4_n4");
    EXPECT_THAT(scratch.run(fmt::format("{}FAKE_VISIBLE=1,2 {}", node, replay)).output,
                HasSubstr("0 passed, 1 failed"));

    const Ran hidden =
        scratch.run(fmt::format("{}CUDA_VISIBLE_DEVICES=0,2 FAKE_VISIBLE=0,2 {}", node, replay));
    EXPECT_EQ(hidden.status, 2);
    EXPECT_THAT(hidden.output, AllOf(HasSubstr("no such device"), HasSubstr("CUDA_VISIBLE_DEVICES='0,2'")));
  }
}

TEST_F(Naming, AReplayOfTheDefaultCardOrOfACrashNamesItToo) {
  EXPECT_THAT(replay_in(scratch.run(node_with("FAKE_GPUS=3 FAKE_VISIBLE=2 FAKE_FAULTS='gpu2/*=wrong'") +
                                    "bin/assay --routine add -N 4")),
              HasSubstr(" --dev GPU-10000002 "));
  EXPECT_THAT(replay_in(ctest(node_with("FAKE_GPUS=2 ASSAY_SHAPES='-N 2' FAKE_FAULTS='gpu1/*_d_*=abort'"),
                              "-L '^add$'")),
              HasSubstr(" --dev GPU-10000001 "));
}

TEST_F(Naming, AReplayOfAWholeNodesCaseFindsItsCardAtAnotherIndex) {
  const std::string node = node_with("FAKE_GPUS=2 FAKE_NVML=1:rows_failed=1");
  const std::string replay = replay_in(
      scratch.run(node + "bin/assay --tier stress --duration 0.1 --gtest_filter='*state_before' </dev/null"));
  EXPECT_THAT(replay, AllOf(HasSubstr(" --dev GPU-10000000,GPU-10000001 "),
                            testing::EndsWith("=GPU-10000001/Stress.Holds/state_before")));
  EXPECT_THAT(scratch.run(node + "FAKE_VISIBLE=1,0 " + replay + " </dev/null").output,
              AllOf(HasSubstr("gpu0/Stress.Holds/state_before"), HasSubstr("0 passed, 1 failed")));
}

TEST(ReplayCommand, TellsTheSecondCardFromTheEleventh) {
  const Replay replay({"my assay"}, {}, {{1, "", "GPU-aaaaaaaa"}, {10, "", "GPU-bbbbbbbb"}}, true);
  EXPECT_EQ(
      replay.command_for("gpu10/Pair.Holds/to_gpu1"),
      "'my assay' --dev GPU-aaaaaaaa,GPU-bbbbbbbb --gtest_filter=GPU-bbbbbbbb/Pair.Holds/to_GPU-aaaaaaaa");
  EXPECT_EQ(replay.with_labels("GPU-bbbbbbbb/*_GPU-aaaaaaaa:-*x"), "gpu10/*_gpu1:-*x");
}

}  // namespace
}  // namespace assay::self
