// Seeded random input for the parsers, and random shapes through `host`. --gtest_random_seed=N takes another
// seed.
#include <gmock/gmock.h>

#include "common/exit_status.hpp"
#include "common/parse.hpp"
#include "ctest/report/junit.hpp"
#include "fixtures/cases/options.hpp"
#include "fixtures/run/runner.hpp"
#include "fixtures/suite/issues_file.hpp"
#include "fixtures/suite/known_issues.hpp"
#include "tests/self/scratch.hpp"

namespace assay {
namespace {

using testing::HasSubstr;

class Seeded : public testing::Test {
 protected:
  Index below(Index count) { return static_cast<Index>(random.bits() % static_cast<std::uint64_t>(count)); }

  template <class T>
  T one_of(const std::vector<T>& values) {
    return values[below(std::ssize(values))];
  }

  /// With a few bytes changed, dropped or doubled, or its end cut off.
  std::string mutated(std::string text) {
    for (Index edits = 1 + below(3); edits > 0 && !text.empty(); --edits) {
      const Index at = below(std::ssize(text));
      const Index kind = below(8);
      if (kind < 3) text[at] = static_cast<char>(below(256));
      if (kind == 3 || kind == 4) text.erase(at, 1 + below(4));
      if (kind == 5 || kind == 6) text.insert(at, text.substr(at, 1 + below(9)));
      if (kind == 7) text.resize(at);
    }
    return text;
  }

  Random random{static_cast<std::uint64_t>(GTEST_FLAG_GET(random_seed))};
};

TEST_F(Seeded, ARangeHoldsWhatItsLoopGives) {
  for (int trial = 0; trial < 2000; ++trial) {
    const Index first = 1 + below(300);
    const Index last = first + below(3000);
    const Index step = 2 + below(40);
    const char sign = one_of<char>({':', '+', '*'});
    std::vector<Index> wanted;
    for (Index n = first; n <= last; n = sign == '*' ? n * step : n + step) wanted.push_back(n);
    EXPECT_EQ(parse_range("--range",
                          std::to_string(first) + ":" + std::to_string(last) + sign + std::to_string(step)),
              wanted);
  }
}

TEST_F(Seeded, AnyCommandLineIsWithinTheLimitsOrAUsageError) {
  const std::vector<std::vector<std::string>> samples{{"--range", "2:64*2"},
                                                      {"--range", "1:17179869184:99999999"},
                                                      {"-N", "3:4:5"},
                                                      {"--batchCount", "1:9+4"},
                                                      {"--seed", "18446744073709551615"},
                                                      {"--nruns", "10"},
                                                      {"--timeout", "1.5m"},
                                                      {"--tier", "large"},
                                                      {"-SL"},
                                                      {"-TC"},
                                                      {"-s"}};
  int accepted = 0;
  int refused = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<std::string> arguments;
    for (Index count = 1 + below(3); count > 0; --count) {
      for (const std::string& word : one_of(samples))
        arguments.push_back(below(4) == 0 ? mutated(word) : word);
    }
    try {
      const Options options = parse_options(arguments);
      for (const auto& sizes : options.selection.sizes)
        EXPECT_THAT(sizes, testing::Each(testing::AllOf(testing::Ge(0), testing::Le(largest_size))));
      EXPECT_GT(options.timeout.value_or(1), 0);
      EXPECT_GT(options.runs.value_or(1), 0);
      ++accepted;
    } catch (const UsageError& error) {
      EXPECT_STRNE(error.what(), "");
      ++refused;
    }
  }
  EXPECT_GT(std::min(accepted, refused), 200);
}

TEST_F(Seeded, ADamagedIssuesFileGivesWholeRowsOrNamesItself) {
  const std::string good =
      "# ours\ncublas 13.1.0 13.2.0 Geqrf.*/vendor_* finite it overflows\n\ncufft 1 2 Fft2.* bin why\n";
  for (int trial = 0; trial < 5000; ++trial) {
    try {
      for (const KnownIssue& issue :
           parse_known_issues(mutated(trial % 9 == 0 ? "\xff\xfe" + good : good), "f")) {
        EXPECT_THAT(issue.check, testing::MatchesRegex("[a-z0-9_]+"));
        EXPECT_NE(issue.reason, "");
      }
    } catch (const UsageError& error) {
      EXPECT_THAT(error.what(), testing::StartsWith("f:"));
    }
  }
}

TEST_F(Seeded, ADamagedResultFileIsNamedOrKeepsItsFailure) {
  using report::Status;
  const self::Scratch scratch;
  report::write_results({"gpu0",
                         {},
                         {{"Add", "a", Status::passed},
                          {"Add", "b", Status::failed, "why"},
                          {"Add", "c", Status::skipped, "why"}}},
                        scratch / "good.xml");
  const std::string good = scratch.read("good.xml");
  for (int trial = 0; trial < 3000; ++trial) {
    const std::string damaged = mutated(good);
    scratch.write("bad.xml", damaged);
    try {
      EXPECT_EQ(report::read_results(scratch / "bad.xml").count(Status::failed), 1) << damaged;
    } catch (const std::runtime_error& error) {
      EXPECT_THAT(error.what(), HasSubstr("bad.xml: "));
    }
  }
}

TEST_F(Seeded, HostPassesOnRandomShapes) {
  const std::unique_ptr<Device> cpu = open_cpu();
  const LibraryVersions versions = library_versions();
  for (const Routine* routine : all_routines()) {
    const std::vector<Case> quick = cases_of(*routine, {}, Memory::host);
    for (int trial = 0; trial < 100; ++trial) {
      // The precision, layout and kind of input of one quick case, at any size and in any variant.
      Case test_case = one_of(quick);
      Point& point = test_case.point;
      const Point sized = routine->domain.sized({below(50), below(50), below(50)}, below(6));
      point = one_of(
          routine->domain.with_all_options({sized.sizes, {}, sized.batch, point.layout, point.inputs}));
      if (point.inputs.tag == "wide") point.sizes.back() = 0;
      if (test_case.typed->takes && !test_case.typed->takes(point)) continue;
      const std::uint64_t seed = random.bits();
      const Verdict verdict = Runner(*cpu, seed).run(test_case, {exact_sampling(1)}).verdict;
      const auto of_openblas = issues_covering(known_issues(), traits_of(test_case), versions);
      EXPECT_EQ(describe(apply_issues(of_openblas, verdict, versions).remaining), "")
          << test_case.full_name() << ", seed " << seed;
    }
  }
}

}  // namespace
}  // namespace assay
