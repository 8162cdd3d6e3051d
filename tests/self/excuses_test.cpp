// A known issue excuses one check, in some cases, on some versions, and nothing else.
#include <gtest/gtest.h>

#include "fixtures/suite/known_issues.hpp"

namespace assay {
namespace {

std::vector<KnownIssue> table() {
  return {{"lib", "1.2.3", "1.10.0", "Potrf.Matches/vendor_*_nanpivot", "bad_pivot", "why"}};
}

bool covers(const char* name, const char* library, const char* version) {
  return !issues_covering(table(), name, {{library, version}}).empty();
}

TEST(Excuses, CoverOnlyTheirCasesAndVersions) {
  const char* const name = "Potrf.Matches/vendor_s_L_n7_b7_nanpivot";
  for (const char* version : {"1.2.3", "1.9.0", "1.10.0"})
    EXPECT_TRUE(covers(name, "lib", version)) << version;
  for (const char* version : {"1.2.2", "1.10.1", "2.0.0"})
    EXPECT_FALSE(covers(name, "lib", version)) << version;
  EXPECT_FALSE(covers(name, "other", "1.2.3"));
  EXPECT_FALSE(covers("Potrf.Matches/native_s_L_n7_b7_nanpivot", "lib", "1.2.3"));
}

TEST(Excuses, AnyOtherCheckStillFails) {
  const Excuse alone = apply_issues(table(), {.failures = {{"bad_pivot", ""}}});
  EXPECT_TRUE(alone.remaining.empty());
  EXPECT_EQ(alone.reason, "lib: why");
  const Excuse with_other = apply_issues(table(), {.failures = {{"bad_pivot", ""}, {"info", ""}}});
  ASSERT_EQ(with_other.remaining.size(), 1U);
  EXPECT_EQ(with_other.remaining[0].check, "info");
}

TEST(Excuses, SayWhenTheCasePassesAgain) {
  EXPECT_EQ(apply_issues(table(), {}).passes_again, "lib: why");
  EXPECT_EQ(apply_issues({}, {}).passes_again, "");
}

}  // namespace
}  // namespace assay
