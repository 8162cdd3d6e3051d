// The real CTest, discovery script, launcher and program, on a made-up machine. fake_gpu.cpp lists its
// settings.
#pragma once

#include <gmock/gmock.h>

#include "ctest/report/junit.hpp"
#include "tests/self/shell.hpp"

namespace assay::self {

class Machine : public testing::Test {
 protected:
  void SetUp() override {
    const Ran ran = scratch.run(
        R"(mkdir -p bin share/assay && cp "$BUILD"/ctest/install/*.cmake . && cp "$SOURCE"/ctest/*.cmake share/assay &&
        ln -s "$BUILD/assay-launch" "$BUILD/assay-report" bin && cp "$SOURCE/tests/self/fake_assay" bin/assay)");
    ASSERT_EQ(ran.status, 0) << ran.output;
  }

  [[nodiscard]] Ran ctest(const std::string& environment, const std::string& options = "") const {
    return scratch.run(environment + R"( "$CTEST" -j 16 --no-tests=error )" + options);
  }

  [[nodiscard]] report::DeviceResults results(const std::string& device) const {
    return report::read_results(scratch / ("results/" + device + ".xml"));
  }

  /// "Suite.name: message" of each failure.
  [[nodiscard]] std::vector<std::string> failures(const std::string& device) const {
    std::vector<std::string> found;
    for (const report::CaseResult& one : results(device).cases) {
      if (one.status == report::Status::failed)
        found.push_back(one.suite + "." + one.name + ": " + one.message);
    }
    return found;
  }

  void expect_failure(const Ran& ran, const std::string& device, const std::string& cause) const {
    EXPECT_NE(ran.status, 0);
    EXPECT_THAT(ran.output, testing::HasSubstr("Verdict: FAILED"));
    EXPECT_THAT(ran.output, testing::HasSubstr(cause));
    EXPECT_THAT(failures(device), testing::ElementsAre(testing::HasSubstr(cause)));
  }

  Scratch scratch;
};

}  // namespace assay::self
