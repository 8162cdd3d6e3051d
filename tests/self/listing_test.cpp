// How CTest finds the self-tests: add_tests.cmake and main.cpp.
#include <gmock/gmock.h>

#include "common/text.hpp"
#include "tests/self/shell.hpp"

namespace assay::self {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

class Listing : public testing::Test {
 protected:
  /// Runs CTest on the self-tests of a program, in a folder of its own.
  [[nodiscard]] Ran ctest(const std::string& program, const std::string& options = "") const {
    scratch.write("CTestTestfile.cmake", R"(include("$ENV{SOURCE}/tests/self/add_tests.cmake")
        assay_add_tests_of(")" + program + "\")\n");
    return scratch.run(R"(GTEST_FILTER='Add.*' "$CTEST" -L '^self$' --output-on-failure )" + options);
  }

  /// The same for a shell script.
  [[nodiscard]] Ran ctest_script(const std::string& code) const {
    scratch.write("program", "#!/bin/sh\n" + code);
    permissions(scratch / "program", std::filesystem::perms::owner_all);
    return ctest((scratch / "program").string());
  }

  Scratch scratch;
};

TEST_F(Listing, EveryTestOfThisProgramIsACtestTest) {
  const std::string listed = ctest("$ENV{BUILD}/assay-self", "-N").output;
  const testing::UnitTest& tests = *testing::UnitTest::GetInstance();
  for (int i = 0; i < tests.total_test_suite_count(); ++i) {
    const testing::TestSuite& suite = *tests.GetTestSuite(i);
    for (int j = 0; j < suite.total_test_count(); ++j) {
      const std::string name = "self." + lower_case(suite.name()) + "." + suite.GetTestInfo(j)->name();
      EXPECT_NE(listed.find(": " + name + "\n"), std::string::npos) << name;
    }
  }
}

TEST_F(Listing, AProgramThatListsNoTestsFails) {
  for (const Ran& ran : {ctest("absent"), ctest_script("exit 0"), ctest_script("kill -ABRT $$"),
                         ctest_script(R"(printf 'Half.\n  Listed\n'; [ $1 != --gtest_list_tests ])")}) {
    EXPECT_NE(ran.status, 0);
    EXPECT_THAT(ran.output, HasSubstr("listed no tests"));
  }
}

TEST_F(Listing, ABuildWithoutSelfTestsHasNoneAndOneWithHalfOfThemFails) {
  scratch.write("CTestTestfile.cmake", R"(include("$ENV{SOURCE}/tests/self/add_tests.cmake")
      assay_add_self_tests("$ENV{PWD}/first" "$ENV{PWD}/second")
      add_test(routine /bin/true))");
  EXPECT_EQ(scratch.run(R"("$CTEST")").status, 0);
  EXPECT_NE(scratch.run(R"("$CTEST" -L '^self$' --no-tests=error)").status, 0);
  scratch.write("second", "#!/bin/sh\nprintf 'Suite.\\n  Passes\\n'");
  EXPECT_THAT(scratch.run(R"(chmod +x second && "$CTEST")").output, HasSubstr("self.listing.first (Failed)"));
}

TEST_F(Listing, OnlyTheExitStatusMakesASkip) {
  const Ran ran = ctest_script(R"(case $1 in
      --gtest_list_tests) printf 'New.\n  Passes/0  # GetParam() = [;\n  Skips\n  FailsItsSetUp\n' ;;
      *=New.Passes/0) exit 0 ;;
      *=New.Skips) exit 77 ;;
      *) echo '[  SKIPPED ]'; exit 1 ;;
      esac)");
  EXPECT_NE(ran.status, 0);
  EXPECT_THAT(ran.output,
              AllOf(ContainsRegex("self.new.Passes/0 [. ]*Passed"), HasSubstr("self.new.Skips (Skipped)"),
                    HasSubstr("self.new.FailsItsSetUp (Failed)")));
}

TEST_F(Listing, AProgramThatRunsNoTestFailsAndOneThatOnlySkipsSaysSo) {
  EXPECT_EQ(scratch.run(R"("$BUILD/assay-self" --gtest_filter=Nothing)").status, 1);
  const Ran ran =
      scratch.run(R"(CUDA_VISIBLE_DEVICES= "$BUILD/assay-self-device" --gtest_filter='*RealGpu')");
  EXPECT_EQ(ran.status, 77);
  EXPECT_THAT(ran.output, HasSubstr("it needs a GPU"));
}

}  // namespace
}  // namespace assay::self
