// A fleet of 64 nodes with 8 cards each, from assay-health to the list of nodes to drain.
#include <fmt/format.h>

#include <random>

#include "common/text.hpp"
#include "ctest/report/ledger.hpp"
#include "tests/self/machine.hpp"

namespace assay::self {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

struct PlantedFault {
  int node;
  const char* environment;  ///< of the made-up machine
  const char* card;         ///< empty for the node itself
  const char* reason;
};

constexpr std::array planted_faults{
    PlantedFault{60, "FAKE_FAULTS='gpu3/Silicon*fp16=hashwrong'", "gpu3",
                 "multiprocessor 1 computes fp16 wrongly"},
    PlantedFault{2, "FAKE_FAULTS='gpu0/Silicon*fp64=slow'", "gpu0",
                 "multiprocessor 2 needs 24% more cycles for fp64"},
    PlantedFault{9, "FAKE_FAULTS='gpu7/Memory*=stuck'", "gpu7",
                 "has memory that changes what is written to it"},
    PlantedFault{17, "FAKE_NVML=4:rows_failed=1", "gpu4", "failed to remap"},
    PlantedFault{23, "FAKE_NVML=1:width=8", "gpu1", "has a PCIe link of generation 5 x8"},
    PlantedFault{31, "FAKE_NVML=6:throttle=0x20", "gpu6", "keeps slowing its clocks (thermal)"},
    PlantedFault{38, "FAKE_FAULTS='gpu2/Floors*=time120'", "gpu2",
                 "is slower than the other cards of its model"},
    PlantedFault{44, "FAKE_GPUS=7", "", "7 of 8 GPUs"},
    PlantedFault{51, "FAKE_LINKS='g*-gpu5=corrupt'", "gpu5", "has corrupt links with 7 cards"},
    PlantedFault{64, "FAKE_NVML=0:processes=2", "gpu0", "is in use by another process"},
};

class Acceptance : public Machine {
 protected:
  static constexpr int nodes = 64;

  void SetUp() override {
    Machine::SetUp();
    scratch.write("rates",
                  "fp32 80 TFLOP/s Made-up GPU\nfp64 80 TFLOP/s Made-up GPU\ncopy 4 GB/s Made-up GPU\n");
  }

  static std::string name_of_node(int node) { return fmt::format("node{:02}", node); }

  /// Turing has the fewest units, so it is the quickest to play.
  [[nodiscard]] std::vector<report::DeviceResults> health_of_node(const std::string& environment) const {
    const Ran ran = scratch.run(
        R"(unset CUDA_VISIBLE_DEVICES; ln -sf "$BUILD/assay-fake" bin/assay && cp -u "$BUILD/assay-health" bin &&
        rm -rf results && ASSAY_FLOORS=rates ASSAY_RESULTS=results FAKE_CAPABILITY=75 FAKE_GPUS=8 )" +
        environment + " bin/assay-health");
    EXPECT_LE(ran.status, 1) << ran.output;
    return report::read_all({scratch / "results"});
  }

  /// As the results of another node, whose cards differ from the first's by up to 2%.
  void store_as(int node, std::vector<report::DeviceResults> devices) {
    const std::string name = name_of_node(node);
    std::filesystem::remove_all(scratch / "nodes" / name);
    std::filesystem::create_directories(scratch / "nodes" / name);
    for (report::DeviceResults& device : devices) {
      report::Properties own;
      own.add(property::host_name, name);
      own.add(property::run_id, name);
      if (device.is_gpu()) own.add(property::gpu_uuid, fmt::format("GPU-{:04}{}", node, device.device));
      own.absorb(device.properties);
      device.properties = own;
      const double speed = std::uniform_real_distribution(0.98, 1.02)(random_);
      for (report::CaseResult& result : device.cases) scale(result.properties, speed);
      report::write_results(device, scratch / "nodes" / name / (device.device + ".xml"));
    }
  }

  [[nodiscard]] Ran peers() const {
    return scratch.run("bin/assay-report peers nodes --gpus 8 -o fleet --drain drain.txt");
  }

 private:
  static void scale(report::Properties& properties, double speed) {
    report::Properties scaled;
    for (const auto& [key, factor] : {std::pair(&property::time_us, 1 / speed),
                                      {&property::gflops, speed},
                                      {&property::gbytes_per_s, speed}}) {
      if (const auto value = properties.number(*key)) scaled.add(*key, fmt::format("{}", *value * factor));
    }
    scaled.absorb(properties);
    properties = scaled;
  }

  std::mt19937 random_{nodes};  // NOLINT(bugprone-random-generator-seed): the same fleet each time
};

TEST_F(Acceptance, TenPlantedFaultsGiveExactlyTenSuspectsAndWithoutThemTheFleetPasses) {
  const std::vector<report::DeviceResults> healthy = health_of_node("");
  for (int node = 1; node <= nodes; ++node) store_as(node, healthy);
  const Ran passed = peers();
  EXPECT_EQ(passed.status, 0);
  EXPECT_THAT(passed.output, StartsWith("Verdict: PASSED on 512 GPUs in 64 nodes."));
  EXPECT_EQ(std::filesystem::file_size(scratch / "drain.txt"), 0U);

  std::vector<testing::Matcher<std::string>> printed{
      StartsWith("Verdict: FAILED on 10 of 64 nodes and 9 of 511 GPUs.")};
  std::vector<testing::Matcher<std::string>> drained;
  for (const auto& [node, environment, card, reason] : planted_faults) {
    store_as(node, health_of_node(environment));
    printed.emplace_back(AllOf(StartsWith(name_of_node(node) + " " + card), HasSubstr(reason)));
    drained.emplace_back(AllOf(StartsWith(name_of_node(node) + "\tFAILED: " + card), HasSubstr(reason),
                               testing::Not(HasSubstr("also suspect"))));
  }
  const Ran failed = peers();
  EXPECT_EQ(failed.status, 1);
  EXPECT_THAT(split(failed.output, "\n"), testing::UnorderedElementsAreArray(printed));
  EXPECT_THAT(split(scratch.read("drain.txt"), "\n"), testing::UnorderedElementsAreArray(drained));
  EXPECT_EQ(report::read_results(scratch / "fleet/fleet.xml").count(report::Status::failed), 10);
}

}  // namespace
}  // namespace assay::self
