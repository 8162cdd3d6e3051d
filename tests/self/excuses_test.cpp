// A known issue excuses one check, in some cases, on some versions, and nothing else.
#include <gmock/gmock.h>

#include "common/exit_status.hpp"
#include "common/text.hpp"
#include "fixtures/run/problem.hpp"
#include "fixtures/run/runner.hpp"
#include "fixtures/run/untimed.hpp"
#include "fixtures/suite/issues_file.hpp"
#include "tests/self/faulty_cublas.hpp"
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

TEST(Excuses, OrdinaryInputsOfLuAndSyevAreExcusedOnlyForTheOrderOfCloseEigenvalues) {
  const auto checks = [](const char* name, const char* route) {
    Traits traits = traits_named(name);
    traits["route"] = route;
    std::string all;
    for (const KnownIssue& issue :
         issues_covering(known_issues(), traits, {{"cublas", "13.1.0"}, {"cusolver", "12.0.4"}}))
      all += issue.check + " ";
    return all;
  };
  EXPECT_EQ(checks("Getrf.Matches/vendor_c_n7_b7", "cublas getrfBatched"), "");
  EXPECT_EQ(checks("Getrf.Matches/vendor_s_n7_b7_huge", "cublas getrfBatched"), "");
  EXPECT_EQ(checks("Getrf.Matches/vendor_c_n300_b3_huge", "cusolver getrf"), "");
  EXPECT_EQ(checks("Getrf.Matches/vendor_c_n7_b7_huge", "cublas getrfBatched"),
            "multipliers residual finite ");
  EXPECT_EQ(checks("Getri.Matches/vendor_d_n45_b7_zeropivot", "cublas getriBatched"), "");
  EXPECT_EQ(checks("Syev.Matches/vendor_d_L_n24_b7", "copy + cusolver XsyevBatched"), "order ");
  EXPECT_EQ(checks("Syev.Matches/native_d_L_n24_b7_tiny", ""), "");
}

TEST(Excuses, WhatTheHuntFoundIsCoveredOnlyOnItsRouteAndLayout) {
  const auto covers = [](const std::string& name, const std::string& route) {
    Traits traits = traits_named(name);
    traits["route"] = route;
    return std::ranges::any_of(issues_covering(known_issues(), traits, {{"cublas", "13.1.0"}}),
                               [&](const KnownIssue& issue) {
                                 return issue.narrows == nullptr || issue.narrows(host_case(name), traits);
                               });
  };
  const std::string int8 = "Gemmex.Matches/vendor_i8_";
  for (const auto& [found, route, near] : std::vector<std::array<std::string, 3>>{
           {int8 + "i32_NT_m4_n24_k1_cLd11_exact", "id 20, tile 11", int8 + "i32_NT_m4_n24_k1_padded_exact"},
           {int8 + "i32_NN_m1_n32_k1_spacious_exact", "id 20,", int8 + "i32_NN_m1_n16_k1_spacious_exact"},
           {int8 + "f32_NN_m2_n4_k2_bLd306783488_cLd0_exact", "id 11,",
            int8 + "f32_NN_m2_n4_k2_bLd306783488_exact"},
           {"Gemmex.Matches/vendor_f16_f16_NN_m6676_n3_k15_aLd153391808_cLd6678_exact", "id 11,",
            "Gemmex.Matches/vendor_f16_f16_NN_m6676_n3_k15_cLd6678_exact"},
           {"Geqrf.Matches/vendor_s_m7_n5_b1_constant", "cublas geqrfBatched",
            "Geqrf.Matches/vendor_s_m7_n5_b1_identity"},
           {"Syrk.Matches/vendor_s_LN_n1_k1_b2_scattered_alpha0", "cublas batched gemm + add triangle",
            "Syrk.Matches/vendor_s_LN_n1_k1_b2_padded_alpha0"},
           {"Syrk.Matches/vendor_s_LN_n1_k1_b1_alpha0beta0", "cublas syrk",
            "Syrk.Matches/vendor_s_LN_n1_k1_b1_beta0"}}) {
    EXPECT_TRUE(covers(found, route)) << found;
    EXPECT_FALSE(covers(found, "id 21, cublas gemm")) << found;
    EXPECT_FALSE(covers(near, route)) << near;
  }
}

TEST(Excuses, AMissedLastPivotIsCoveredAtTheEndOfItsPrecisionsBlocks) {
  const auto count = [](const std::string& name) {
    return issues_covering(known_issues(), traits_named("Potrf.Matches/vendor_" + name + "_b2_negpivot"),
                           {{"cusolver", "12.0.4"}})
        .size();
  };
  EXPECT_EQ(count("z_L_n96"), 1U);
  EXPECT_EQ(count("d_L_n128"), 1U);
  EXPECT_EQ(count("d_L_n96") + count("z_L_n80") + count("z_U_n96"), 0U);
}

TEST(Excuses, DroppedTermsAreRecognisedBesideARowMajorKernelToo) {
  const std::unique_ptr<Device> cpu = open_cpu();
  const std::string name = "Gemmex.Matches/vendor_bf16_f32_NT_m8_n8_k11528_exact";
  for (const bool is_row_major : {false, true}) {
    Case one = host_case(name);
    Implementation vendor = *one.implementation;
    vendor.prepare = [host = one.implementation](const Arguments& args, Context& context) {
      return like_cublas(args, context, host->prepare(args, context));
    };
    one.implementation = &vendor;
    one.beside_row_major = is_row_major;
    const auto problem = std::make_shared<const Problem>(make_problem(one, 1, &cpu->host_pool()));
    UntimedRun run = run_untimed(one, problem, *cpu, {1});
    ASSERT_FALSE(run.judge(reference_route_for(*cpu), one.arithmetic()).passed());
    Traits traits = traits_named(name);
    traits["route"] = run.route;
    const Problem misread = make_problem(one, 1, &cpu->host_pool());
    issues_covering(known_issues(), traits, {{"cublas", "13.1.0"}}).at(0).misreads(misread, traits);
    EXPECT_TRUE(judge(misread, run.outputs.at(0).evidence.output, reference_route_for(*cpu), one.arithmetic())
                    .passed())
        << run.route;
  }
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
           {"lib 1 2 routine=potrf&n>8 info why", "'routine=potrf&n>8' is not one comparison"},
           {"lib 1 2 routine=potrf|n=8 info why", "'routine=potrf|n=8' is not one comparison"},
           {"lib 1 2 routine!=ptorf info why", "no case has routine=ptorf"},
           {"lib 1 2 precision=s|float info why", "no case has precision=float"},
           {"lib 1 2 layout=strided info why", "no case has layout=strided"},
           {"lib 1 2 uplo=L info why", "no case has uplo=L; it can be lower, upper"},
           {"lib 1 2 n=1k info why", "no case has n=1k; it can be a whole number"},
           {"lib 1 2 inputs>3 info why", "inputs is no number"},
           {"lib, 1, 2, Potrf.*, info, why", "'lib,' is not a library's name"},
           {"lib any 2 Potrf.* info why", "'any' is not a version"},
           {"lib 1.10 1.9 Potrf.* info why", "the versions end at 1.9"},
           {"lib 1 2 info it is wrong", "'info' is not a pattern"},
           {"lib 1 2 order>64 info why", "'order' is nothing that a case has"},
           {"lib 1 2 n>many info why", "'n>many' is not one comparison"},
           {"lib 1 2 n%0=1 info why", "'n%0=1' is not one comparison"},
           {"lib 1 2 n=>1 info why", "'n=>1' is not one comparison"},
           {"lib 1 2 routine=potrf, n>1 info why", "'routine=potrf,' is not a pattern"},
           {"lib 1 2 Potrf.* * why", "'*' is not the name of one check"}}) {
    EXPECT_THAT([&given = line] { parse_known_issues("# ours\r\n\r\n" + given, "mine.txt"); },
                testing::ThrowsMessage<UsageError>(testing::StartsWith("mine.txt:3: " + cause)));
  }
}

}  // namespace
}  // namespace assay::self
