// assay-health on a made-up node whose cards pass, unless a test says otherwise.
#pragma once

#include "common/text.hpp"
#include "tests/self/machine.hpp"

namespace assay::self {

class HealthyNode : public Machine {
 protected:
  void SetUp() override {
    Machine::SetUp();
    ASSERT_EQ(scratch.run(R"(ln -sf "$BUILD/assay-fake" bin/assay && cp "$BUILD/assay-health" bin)").status,
              0);
  }

  /// Shell code that goes before a command. Turing has the fewest units, so it is the quickest to play.
  static std::string node_with(const std::string& environment) {
    return "unset CUDA_VISIBLE_DEVICES; export FAKE_CAPABILITY=75 FAKE_GPUS=1 " + environment + "; ";
  }

  [[nodiscard]] Ran health(const std::string& environment, const std::string& options = "") const {
    return scratch.run(node_with(environment) + "bin/assay-health " + options);
  }
};

}  // namespace assay::self
