// assay-report on made-up result files.
#pragma once

#include <gmock/gmock.h>

#include "ctest/report/junit.hpp"
#include "tests/self/made_up.hpp"
#include "tests/self/shell.hpp"

namespace assay::report {

class StoredFleet : public testing::Test {
 protected:
  static std::vector<CaseResult> gemm(double factor = 1) {
    return {timed_case("Gemm", "a", 100 * factor), timed_case("Gemm", "b", 900 * factor)};
  }

  void store(const std::string& folder, const DeviceResults& card) const {
    std::filesystem::create_directories(scratch / folder);
    write_results(card, scratch / folder / (card.device + ".xml"));
  }

  void store_node(const std::string& folder, const std::string& host, int gpus,
                  const Settings& settings = {}) const {
    for (int i = 0; i < gpus; ++i) store(folder, made_up_card(host, i, gemm(), settings));
  }

  /// `R` stands for assay-report. Returns the output.
  std::string expect_exit(int status, const std::string& command) const {
    const self::Ran ran = scratch.run(R"(R() { "$BUILD/assay-report" "$@"; }; )" + command);
    EXPECT_EQ(ran.status, status) << command << '\n' << ran.output;
    return ran.output;
  }

  /// The verdict, on which `summary`, `peers` and both pages must agree.
  std::string verdict(int status, const std::string& results) const {
    const auto line_of = [&](const std::string& command) {
      const std::string output = expect_exit(status, command + results);
      return output.substr(std::min(output.rfind("Verdict: "), output.size()));
    };
    std::string line = line_of("R summary ");
    EXPECT_EQ(line_of("R peers "), line);
    const std::size_t start = line.find(' ') + 1;
    for (const std::string page : {"html ", "markdown "}) {
      EXPECT_THAT(scratch.run(std::string(R"("$BUILD/assay-report" )").append(page).append(results)).output,
                  testing::HasSubstr(line.substr(start, line.find('.') - start)));
    }
    return line;
  }

  self::Scratch scratch;
};

}  // namespace assay::report
