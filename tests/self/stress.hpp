// A burn-in on made-up GPUs with made-up sensors.
#pragma once

#include "tests/self/machine.hpp"

namespace assay::self {

class Stress : public Machine {
 protected:
  void SetUp() override {
    Machine::SetUp();
    scratch.write("assay", "#!/bin/sh\nASSAY_RESULTS= exec \"$BUILD/assay-fake\" \"$@\" -N 48\n");
    ASSERT_EQ(scratch.run(R"(chmod +x assay && mv assay bin && cp "$BUILD/assay-validate" bin)").status, 0);
  }

  /// With two cards and one worker, unless the environment says otherwise. The cards' rates are those of
  /// threads on a busy machine, so each is a model of its own and has no peers.
  static std::string setting(const std::string& environment) {
    return R"(export ASSAY_RESULTS=results ASSAY_WORKERS=1 ASSAY_DURATION=1s OMP_NUM_THREADS=1 )"
           "FAKE_GPUS=2 FAKE_MODEL='Model #' " +
           environment + "; ";
  }

  [[nodiscard]] Ran burn(const std::string& environment, const std::string& options = "") const {
    return scratch.run(setting(environment) + "bin/assay-validate stress </dev/null " + options);
  }

  [[nodiscard]] report::Properties load(const std::string& device, const std::string& name) const {
    for (const report::CaseResult& one : results(device).cases) {
      if (one.name == "Holds/" + name) return one.properties;
    }
    return {};
  }

  /// Starts the program itself on gpu1's pow_d, and runs `then` once it has printed `text`.
  [[nodiscard]] Ran once_it_prints(const std::string& text, const std::string& options,
                                   const std::string& then) const {
    return scratch.run(setting("") + "bin/assay --tier stress --workers 0 --gtest_filter='gpu1*pow_d' " +
                       options + " >screen & until grep -qs '" + text +
                       "' screen || ((SECONDS > 100)); do sleep 0.05; done; " + then);
  }

  /// Shell code that waits until the file `screen` shows a rate in as many lines.
  static std::string until_running(int lines) {
    return "until (($(cat screen 2>&- | grep -c GFLOP/s) >= " + std::to_string(lines) +
           " || SECONDS > 100)); do sleep 0.1; done; ";
  }
};

}  // namespace assay::self
