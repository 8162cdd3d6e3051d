// A made-up machine for whole runs, on which a fault can come just once.
#pragma once

#include "tests/self/machine.hpp"

namespace assay::self {

/// If the file `once/<device>-<routine>` exists, the next process of that test takes it away, and has the
/// faults that it holds.
class Runs : public Machine {
 protected:
  void SetUp() override {
    Machine::SetUp();
    scratch.write("assay", R"sh(#!/bin/bash
here=$(dirname "$0")
once=$here/../once/$2-$4
if [[ $1 == --dev ]] && mv "$once" "$once.taken" 2>/dev/null; then export FAKE_FAULTS=$(<"$once.taken"); fi
[[ " $* " != *[\ =]"stress "* ]] || exec "$BUILD/assay-fake" "$@"
exec "$here/fake" "$@"
)sh");
    ASSERT_EQ(scratch
                  .run(R"(mkdir once && mv bin/assay bin/fake && chmod +x assay && mv assay bin &&
                          cp "$SOURCE/ctest/assay-validate" bin)")
                  .status,
              0);
  }

  /// On two cards, with `V` for assay-validate.
  [[nodiscard]] Ran shell(const std::string& command) const {
    return scratch.run(R"(export FAKE_GPUS=2 ASSAY_RESULTS=results; exec </dev/null
        V() { bin/assay-validate "$@"; }; )" +
                       command);
  }

  /// Whether a CI job that collects the folder's reports could take any of them for a pass.
  [[nodiscard]] bool looks_green(const std::string& folder = "results") const {
    const std::vector<std::filesystem::path> files = report::files_in(scratch / folder, ".xml");
    const bool junit_passes = !files.empty() && std::ranges::all_of(files, [](const auto& file) {
      return report::read_results(file).count(report::Status::failed) == 0;
    });
    return junit_passes || scratch.read(folder + "/summary.md").find("PASSED") != std::string::npos;
  }

  /// After a run that passes, the command must fail for this cause and leave nothing green.
  void expect_refused(const std::string& command, const std::string& cause) const {
    SCOPED_TRACE(command);
    ASSERT_EQ(shell("FAKE_GPUS=1 V -L '^add$'").status, 0);
    ASSERT_TRUE(looks_green());
    const Ran ran = shell(command);
    EXPECT_NE(ran.status, 0);
    EXPECT_THAT(ran.output,
                testing::AllOf(testing::HasSubstr(cause), testing::Not(testing::HasSubstr("PASSED"))));
    EXPECT_FALSE(looks_green());
    EXPECT_FALSE(exists(scratch / "results/gpu0.xml")) << "a case ran";
  }
};

}  // namespace assay::self
