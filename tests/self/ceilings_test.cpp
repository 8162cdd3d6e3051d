// A known issue carries over to other versions, and excuses no more than its fault explains.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "common/exit_status.hpp"
#include "fixtures/suite/issues_file.hpp"
#include "tests/self/named.hpp"
#include "tests/self/spoil.hpp"
#include "tests/support/edges.hpp"
#include "tests/support/orthogonal.hpp"

namespace assay::self {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

LibraryVersions future_versions() {
  return {{"cublas", "14.0.0"}, {"cusolver", "13.0.0"}, {"openblas", "0.4.0"}};
}

Excuse by_our_table(const std::string& name, const Verdict& verdict,
                    const LibraryVersions& versions = future_versions()) {
  return apply_issues(issues_covering(known_issues(), traits_named(name), versions), verdict, versions);
}

/// A potrf that gives these `info`s to its first and last matrix, which have a NaN pivot.
Verdict with_infos(int first, int last) {
  using Args = PotrfArgs<double>;
  return run_spoiled<Args>("potrf", {.n = 7, .batch = 7, .inputs = edge::nan_pivot},
                           [=](const Args& args) {
                             args.info[0] = first;
                             args.info[6] = last;
                           })
      .verdict;
}

TEST(Ceilings, OpenBlasIsExcusedInEveryVersionAndANewOneIsNamed) {
  const auto in_version = [](const char* version) {
    return by_our_table("Potrf.Matches/host_d_L_n7_b7_nanpivot", with_infos(0, 0), {{"openblas", version}});
  };
  for (const char* version : {"0.3.20", "0.3.21", "0.3.29", "0.3.32", "0.3.35.dev"}) {
    EXPECT_THAT(in_version(version).remaining, IsEmpty()) << version;
    EXPECT_THAT(in_version(version).reason, HasSubstr("openblas: potrf")) << version;
  }
  EXPECT_EQ(in_version("0.3.29").caveat, "");
  EXPECT_THAT(in_version("0.4.0").caveat, HasSubstr("openblas 0.4.0, where it had not been seen"));
}

TEST(Ceilings, AMissedNegativePivotIsExcusedOnlyWhere64DividesTheOrder) {
  const auto remaining = [](const char* name) { return by_our_table(name, with_infos(0, 0)).remaining; };
  EXPECT_THAT(remaining("Potrf.Matches/vendor_d_L_n64_b2_negpivot"), IsEmpty());
  EXPECT_THAT(remaining("Posv.Matches/vendor_z_LL_m64_n128_b2_lateneg"), IsEmpty());
  EXPECT_THAT(remaining("Poti.Matches/vendor_s_L_n192_b3_negpivot"), IsEmpty());
  EXPECT_THAT(remaining("Posv.Matches/vendor_z_RL_m64_n65_b2_lateneg"), Not(IsEmpty()));
  EXPECT_THAT(remaining("Potrf.Matches/vendor_d_L_n7_b7_negpivot"), Not(IsEmpty()));
  EXPECT_THAT(remaining("Potrf.Matches/native_d_L_n64_b2_negpivot"), Not(IsEmpty()));
}

TEST(Ceilings, AnotherWrongInfoInOneMatrixIsNotExcused) {
  for (const auto& [first, last] : {std::pair(0, 3), {-1, 0}}) {
    EXPECT_THAT(by_our_table("Potrf.Matches/vendor_d_L_n7_b7_nanpivot", with_infos(first, last)).remaining,
                Contains(Field(&Failure::message, HasSubstr("explains only the value 0"))));
  }
}

TEST(Ceilings, TheWorstRatiosOfAnH100AreExcusedInOtherVersionsAndTenTimesThoseAreNot) {
  for (const auto& [name, ratio] :
       std::vector<std::pair<std::string, double>>{{"Gesvj.Matches/vendor_s_m13_n11_b5003", 114},
                                                   {"Gesvj.Matches/vendor_s_m45_n38_b7_parallel", 415},
                                                   {"Gesvj.Matches/vendor_s_m416_n416_b100", 7277},
                                                   {"Gesvj.Matches/vendor_s_m512_n512_b2_well", 1009},
                                                   {"Tsqrt.Matches/vendor_s_m7_n5_b7_tiny", 1.72e7},
                                                   {"Tsqrt.Matches/vendor_d_m45_n38_b7_tiny", 9.01e15}}) {
    const Excuse seen = by_our_table(name, {.failures = {{"element", "", 2 * ratio}}});
    EXPECT_THAT(seen.remaining, IsEmpty()) << name;
    EXPECT_THAT(seen.caveat, HasSubstr("had not been seen")) << name;
    EXPECT_THAT(by_our_table(name, {.failures = {{"element", "", 10 * ratio}}}).remaining,
                Contains(Field(&Failure::message, HasSubstr("explains only a ratio up to"))))
        << name;
    for (const char* check : {"host", "guard", "padding", "unjoined", "rate"})
      EXPECT_THAT(by_our_table(name, {.failures = {{check, "", 1}}}).remaining, Not(IsEmpty())) << check;
  }
}

TEST(Ceilings, TheDriftOfJacobisMethodExcusesNoOtherSvd) {
  const auto is_excused = [](char precision, Index n) {
    const std::string name = fmt::format("Gesvj.Matches/vendor_{0}_m{1}_n{1}_b100", precision, n);
    return by_our_table(name, {.failures = {{"element", "", 1000}}}).remaining.empty();
  };
  EXPECT_TRUE(is_excused('d', 159));
  EXPECT_FALSE(is_excused('d', 160));
  EXPECT_TRUE(is_excused('s', 160));
}

TEST(Ceilings, AnSvdWithAnElementOffByATenthOfAPercentFails) {
  using Args = GesvjArgs<float>;
  for (const auto& [m, n] : {std::pair(7, 5), {19, 30}, {45, 38}, {64, 32}}) {
    for (const auto factor : {&Args::u, &Args::v}) {
      const Shape shape{.m = m, .n = n, .batch = 3, .inputs = edge::well};
      const Outcome outcome =
          run_spoiled<Args>("gesvj", shape, [&](const Args& args) { nudge((args.*factor)[1]); });
      EXPECT_THAT(by_our_table(fmt::format("Gesvj.Matches/vendor_s_m{}_n{}_b3_well", m, n), outcome.verdict)
                      .remaining,
                  Contains(Field(&Failure::check, "element")))
          << m;
    }
  }
}

TEST(Ceilings, ALaunchThatIsTimedUnderAnExcuseIsStillHeldToIt) {
  using Args = GemmArgs<float>;
  const std::vector<KnownIssue> issues =
      parse_known_issues("lib 1 1 * element<=1e5 why\nlib 1 1 * norm<=inf why", "f");
  const auto with_one_launch_off_by = [&](float error) {
    int launches = 0;
    const Outcome outcome = run_spoiled<Args>(
        "gemm", {.m = 8, .n = 8, .k = 8, .batch = 1},
        [&](const Args& args) { args.c[0](0, 0) *= 1 + (++launches == 12 ? error : 1e-3F); },
        {.sampling = exact_sampling(20), .excused = {"element", "norm"}});
    EXPECT_FALSE(outcome.verdict.passed());
    return apply_issues(issues, outcome.verdict).remaining;
  };
  EXPECT_THAT(with_one_launch_off_by(2e-3F), IsEmpty());
  EXPECT_THAT(with_one_launch_off_by(100), Contains(Field(&Failure::message, HasSubstr("but in launch"))));
}

TEST(Ceilings, AFixEndsTheCarryingOverOfEveryRow) {
  const auto covers = [](const std::string& rows, const char* version) {
    return !issues_covering(parse_known_issues(rows, "f"), traits_named("Add.Matches/vendor_s_m1_n1"),
                            {{"lib", version}})
                .empty();
  };
  const std::string open = "lib 2 3 Add.* exact<=9 why\n";
  const std::string fixed = open + "lib 2 <5 */vendor_* exact fixed\n";
  EXPECT_TRUE(covers(open, "1") && covers(open, "10"));
  EXPECT_TRUE(covers(fixed, "4.9"));
  EXPECT_FALSE(covers(fixed, "5") || covers(fixed, "10"));
  EXPECT_TRUE(covers(open + "lib 2 <5 Add.* guard fixed", "5"));
  EXPECT_TRUE(covers(fixed + "lib 7 7 Add.* exact<=9 it came back", "7"));
}

TEST(Ceilings, OneIsReadWithAnySpacing) {
  for (const std::string typed : {"exact<=9", "exact <= 9", "exact<= 9", "exact <=9", "exact ≤ 9", "exact≤9",
                                  "exact<9", "exact < 9", "exact <9", "exact< 9", "exact =< 9"}) {
    const KnownIssue issue = parse_known_issues("lib 1 2 Add.* " + typed + " why not", "f").at(0);
    EXPECT_EQ(std::tuple(issue.check, issue.ceiling, issue.reason), std::tuple("exact", 9.0, "why not"))
        << typed;
  }
}

TEST(Ceilings, ARowWithoutOneLoadsAndExcusesNothing) {
  for (const std::string reason : {"why", "5 ticket 12", "<=5", "<unknown> cause", "up to 5"}) {
    const std::vector<KnownIssue> issues = parse_known_issues("lib 1 2 Add.* exact " + reason, "f");
    EXPECT_EQ(issues.at(0).reason, reason);
    EXPECT_THAT(apply_issues(issues, {.failures = {{"exact", "", 2}}}).remaining,
                Contains(Field(&Failure::message, HasSubstr("without a ceiling"))));
  }
}

TEST(Ceilings, ABadOneIsNamed) {
  for (const char* check : {"exact<=", "exact<=0", "exact<=nan", "exact<=4,000", "exact<=1e999"}) {
    EXPECT_THAT([&] { parse_known_issues(std::string("lib 1 2 Add.* ") + check + " why", "f"); },
                testing::ThrowsMessage<UsageError>(AllOf(HasSubstr("f:1: "), HasSubstr("not a ceiling"))));
  }
  for (const char* row : {"lib 1 2 Add.* exact>9 why", "lib 1 2 Add.* <=9 why", "lib 1 < Add.* exact why"})
    EXPECT_THROW(parse_known_issues(row, "f"), UsageError) << row;
}

}  // namespace
}  // namespace assay::self
