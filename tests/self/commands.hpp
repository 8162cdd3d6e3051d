// For the tests that type assay's commands as the manual shows them.
#pragma once

#include "tests/self/machine.hpp"

namespace assay::self {

/// A machine with two made-up cards and all routines. In a command, `assay` is assay-fake, which takes $SIZE
/// in place of the tier's sizes if that is set, and $DATA is the folder of stored files, format_1.
class Commands : public Machine {
 protected:
  void SetUp() override {
    Machine::SetUp();
    scratch.write("assay", "#!/bin/sh\nexec \"$BUILD/assay-fake\" \"$@\" ${SIZE:+-N $SIZE}\n");
    ASSERT_EQ(scratch.run(R"(chmod +x assay && mv assay bin && cp -f "$BUILD/assay-validate" bin)").status,
              0);
  }

  /// The cards' models differ so that they are not peers: a busy machine could make one look slow.
  [[nodiscard]] Ran run(const std::string& command) const {
    return scratch.run(
        R"(unset SIZE; export PATH=$PWD/bin:$PATH DATA=$SOURCE/tests/self/format_1 )"
        R"(ASSAY_RESULTS=results )"
        "FAKE_GPUS=2 FAKE_MODEL='Model #' OMP_NUM_THREADS=1; set -o pipefail; exec </dev/null; " +
        command);
  }

  /// Runs a command that must exit with `status`, and returns what it printed.
  std::string expect_exit(int status, const std::string& command) {
    const Ran ran = run(command);
    EXPECT_EQ(ran.status, status) << command << "\n" << ran.output;
    return ran.output;
  }

  [[nodiscard]] bool has_python() const { return run("python3 -c ''").status == 0; }

  /// Throws if the file has no such case.
  [[nodiscard]] report::CaseResult case_in(const std::string& file, const std::string& name) const {
    for (const report::CaseResult& one : report::read_results(scratch / file).cases) {
      if (one.full_name() == name) return one;
    }
    throw std::runtime_error(file + " has no case " + name);
  }
};

}  // namespace assay::self
