// The list of nodes to drain that `assay-report peers` writes.
#include "tests/self/stored_fleet.hpp"

namespace assay::report {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

class DrainList : public StoredFleet {
 protected:
  void SetUp() override {
    for (const std::string node : {"a", "b", "c"}) store_node("nodes/" + node, node, 2);
    scratch.write("list", "old\tFAILED: an earlier run's\n");
  }

  void store_failure(const std::string& node, int index, const Property& key,
                     const std::string& value) const {
    CaseResult failure{"State", "Holds/x", Status::failed, "why\nand more"};
    failure.properties.add(key, value);
    store("nodes/" + node, made_up_card(node, index, {failure}));
  }

  [[nodiscard]] std::vector<std::string> lines() const { return split(scratch.read("list"), "\n"); }
  [[nodiscard]] bool has_list() const { return std::filesystem::exists(scratch / "list"); }
};

TEST_F(DrainList, APassLeavesItEmpty) {
  expect_exit(0, "R peers nodes --drain list && test -f list -a ! -s list");
}

TEST_F(DrainList, EachNodeHasOneLineWithItsWorstCard) {
  store("nodes/b", made_up_card("b", 0, gemm(2)));
  store_failure("b", 1, property::fault, "has a\tcorrupt\nInfoROM");
  store_failure("a", 0, property::undecided, "1");
  std::filesystem::remove(scratch / "nodes/c/gpu1.xml");
  expect_exit(1, "R peers nodes --gpus 2 --nodes a,b,c,d --drain list");
  EXPECT_THAT(lines(),
              ElementsAre("b\tFAILED: gpu1 (GPU-b1) has a corrupt InfoROM; also suspect: gpu0 (GPU-b0)",
                          "c\tFAILED: the node has results of 1 of 2 GPUs",
                          "a\tUNKNOWN: gpu0 (GPU-a0) was not judged: why",
                          AllOf(StartsWith("d\tUNKNOWN: "), HasSubstr("never answered"))));
}

TEST_F(DrainList, AnUnreadableNodeAndARegressionAreListed) {
  expect_exit(0, "cp -r nodes old");
  store("nodes/a", made_up_card("a", 1, gemm(1.08)));
  scratch.write("nodes/b/gpu0.xml", "<cut");
  expect_exit(1, "R peers nodes --baseline old --drain list");
  EXPECT_THAT(lines(), testing::UnorderedElementsAre(
                           StartsWith("a\tFAILED: gpu1 (GPU-a1) differs from the baseline in Gemm."),
                           AllOf(StartsWith("b\t"), HasSubstr("nodes/b/gpu0.xml"))));
}

TEST_F(DrainList, AFailureOfNoNodeLeavesNoList) {
  for (const std::string inputs : {"absent", "nodes absent", "nodes --baseline absent"}) {
    scratch.write("list", "");
    EXPECT_THAT(expect_exit(1, "R peers --drain list " + inputs), HasSubstr("list was not written"));
    EXPECT_FALSE(has_list()) << inputs;
  }
  store("nodes/b", made_up_card("b", 0, gemm(2)));
  EXPECT_THAT(expect_exit(1, "R peers nodes absent --drain list"), HasSubstr("list may lack nodes"));
  EXPECT_THAT(lines(), ElementsAre(StartsWith("b\tFAILED: gpu0 (GPU-b0) is slow")));
}

TEST_F(DrainList, ARefusedCommandRemovesTheListAndNothingElse) {
  expect_exit(0, "R peers --drain list --help && test -s list");
  for (const std::string line :
       {"nodes --gpus eight --drain list", "--drain list", "nodes --fast --drain list"}) {
    scratch.write("list", "");
    expect_exit(2, "R peers " + line);
    EXPECT_FALSE(has_list()) << line;
  }
  expect_exit(0, "mkdir folder && ln -s nodes/a/gpu1.xml link");
  for (const std::string file : {"nodes/a/gpu0.xml", "folder", "link", "''"})
    EXPECT_THAT(expect_exit(2, "R peers nodes --drain " + file), HasSubstr("--drain: "));
  expect_exit(0, "test -d folder -a -L link && R peers nodes --gpus 2");
  EXPECT_THAT(expect_exit(1, "R peers nodes --drain absent/list"),
              HasSubstr("absent/list: cannot be written"));
}

}  // namespace
}  // namespace assay::report
