// A known issue excuses one check, in some cases, on some versions, and nothing else.
#include <gmock/gmock.h>

#include "common/exit_status.hpp"
#include "common/text.hpp"
#include "fixtures/suite/issues_file.hpp"
#include "tests/self/named.hpp"

namespace assay::self {
namespace {

std::vector<KnownIssue> table() {
  return {{"lib", "1.2.3", "1.10.0", "Potrf.Matches/vendor_*_nanpivot", "bad_pivot", "why", false,
           infinite_ratio}};
}

bool covers(const char* name, const char* library, const char* version) {
  std::vector<KnownIssue> in_its_own_versions = table();
  in_its_own_versions[0].ceiling.reset();
  return !issues_covering(in_its_own_versions, traits_named(name), {{library, version}}).empty();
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
  std::vector<KnownIssue> sporadic = table();
  sporadic[0].sporadic = true;
  EXPECT_EQ(apply_issues(sporadic, {}).passes_again, "");
}

TEST(Excuses, OurOwnTableNeverCoversNativeAndOnlyTheEdgesOfQr) {
  const std::map<std::string, std::string> versions{{"cublas", "13.1.0"}, {"cusolver", "12.0.4"}};
  const auto count = [&](const char* name) {
    return issues_covering(known_issues(), traits_named(name), versions).size();
  };
  EXPECT_EQ(count("Geqrf.Matches/vendor_s_m7_n5_b7_tiny"), 2U);
  EXPECT_EQ(count("Tsqrt.Matches/vendor_d_m7_n5_b7_huge"), 1U);
  EXPECT_EQ(count("Gesvj.Matches/vendor_d_m160_n160_b100"), 1U);
  for (const char* name : {"Geqrf.Matches/vendor_s_m7_n5_b7", "Gesvj.Matches/vendor_d_m7_n5_b7_tiny",
                           "Gesvj.Matches/vendor_d_m96_n96_b100", "Geqrf.Matches/native_s_m7_n5_b7_tiny",
                           "Gesvj.Matches/native_s_m7_n5_b7_nan"})
    EXPECT_EQ(count(name), 0U) << name;
}

TEST(Conditions, HoldForTheCasesThatTheyDescribe) {
  Traits traits = traits_named("Gemm.Matches/vendor_c_TN_m40_n7_k128_b3_aStride0_tiny");
  for (const char* text :
       {"routine=gemm|syrk,implementation=VEND*", "k%64=0,m>=40,n<8,batch>2", "op_a=transpose,variant=TN",
        "inputs!=huge,layout=packed", "spacing=*Stride0", "route=any", "Gemm.*_tiny"})
    EXPECT_TRUE(Condition(text).holds(traits)) << text;
  traits["route"] = "cublas gemm";
  for (const char* text :
       {"routine=gem", "k%64!=0", "m>40", "n<=6", "uplo!=lower", "inputs>0", "route=any", "k=128,m=4"})
    EXPECT_FALSE(Condition(text).holds(traits)) << text;
}

TEST(ExcusesFile, ReadsTheSameHoweverItWasSaved) {
  const std::string plain = "# ours\nlib 1.2 1.10 Potrf.Matches/vendor_* bad_pivot<=inf it is wrong\n";
  std::string utf16 = "\xff\xfe";
  for (const char letter : plain) utf16 += {letter, '\0'};
  for (const std::string& text :
       {plain, replace_all(plain, "\n", "\r\n"), replace_all(plain, "\n", "\r"), "\xef\xbb\xbf" + plain,
        utf16, replace_all(plain, "\n", "\n \n\n"), replace_all(plain, " ", " \t"),
        replace_all(plain, " ", "\xc2\xa0"),
        std::string("  LIB 1.2 1.10 potrf.matches/VENDOR_* Bad_Pivot<=inf it is wrong")}) {
    const auto covering = issues_covering(parse_known_issues(text, "f"),
                                          traits_named("Potrf.Matches/vendor_s_L_n1_b1"), {{"lib", "1.9"}});
    EXPECT_EQ(apply_issues(covering, {.failures = {{"bad_pivot", ""}}}).reason, "lib: it is wrong") << text;
  }
  for (const char* half_a_letter : {"x", "\x3d\xd8"})
    EXPECT_THROW(parse_known_issues(utf16 + half_a_letter, "f"), UsageError);
}

TEST(ExcusesFile, ABadLineIsNamed) {
  for (const auto& [line, cause] : std::vector<std::pair<std::string, std::string>>{
           {"lib 1 2 Potrf.* info", "5 of 6 fields"},
           {"lib,1,2,Potrf.*,info,why", "1 of 6 fields"},
           {"lib, 1, 2, Potrf.*, info, why", "'lib,' is not a library's name"},
           {"lib any 2 Potrf.* info why", "'any' is not a version"},
           {"lib 1.10 1.9 Potrf.* info why", "the versions end at 1.9"},
           {"lib 1 2 info it is wrong", "'info' is not a pattern"},
           {"lib 1 2 order>64 info why", "'order' is nothing that a case has"},
           {"lib 1 2 n>many info why", "'n>many' is no comparison"},
           {"lib 1 2 n%0=1 info why", "'n%0=1' is no comparison"},
           {"lib 1 2 n=>1 info why", "'n=>1' is no comparison"},
           {"lib 1 2 routine=potrf, n>1 info why", "'routine=potrf,' is not a pattern"},
           {"lib 1 2 Potrf.* * why", "'*' is not the name of one check"}}) {
    EXPECT_THAT([&given = line] { parse_known_issues("# ours\r\n\r\n" + given, "mine.txt"); },
                testing::ThrowsMessage<UsageError>(testing::StartsWith("mine.txt:3: " + cause)));
  }
}

}  // namespace
}  // namespace assay::self
