// From the command line to the list of cases.
#include <gmock/gmock.h>

#include "common/exit_status.hpp"
#include "common/parse.hpp"
#include "fixtures/cases/options.hpp"
#include "fixtures/cases/routine.hpp"

namespace assay {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// The double-precision cases, without "host_d_".
std::vector<std::string> names(const char* routine, const std::vector<std::string>& arguments) {
  std::vector<std::string> found;
  for (const Case& c : cases_of(find_routine(routine), parse_options(arguments).selection, Memory::host)) {
    if (c.typed->formats.input == "d") found.push_back(c.routine->domain.name_of(c.point));
  }
  return found;
}

TEST(Options, RangesAreInclusive) {
  EXPECT_THAT(parse_range("--range", "2:8:3"), ElementsAre(2, 5, 8));
  EXPECT_THAT(parse_range("--range", "2:9+3"), ElementsAre(2, 5, 8));
  EXPECT_THAT(parse_range("--range", "3:24*2"), ElementsAre(3, 6, 12, 24));
  EXPECT_THAT(parse_range("--range", "7"), ElementsAre(7));
  EXPECT_THAT(parse_range("--range", "17179869184:17179869184*17179869184"), ElementsAre(largest_size));
}

TEST(Options, BadValuesNameTheirCause) {
  for (const auto& [arguments, cause] : std::vector<std::pair<std::vector<std::string>, std::string>>{
           {{"--range", "1:9"}, "the step is missing"},
           {{"--range", "1:9*1"}, "c of 2 or more"},
           {{"--range", "0:9*2"}, "a of 1 or more"},
           {{"--range", "1:x:2"}, "'x' is not a whole number"},
           {{"--range", "1:2000000000:1"}, "more than 10000 sizes"},
           {{"-N", "99999999999"}, "above the limit"},
           {{"--option", "uplo"}, "NAME=WORD"},
           {{"-N", "4:"}, "'' is not a whole number"},
           {{"--batchCount=-1"}, "'-1' is not a whole number"},
           {{"--seed", "18446744073709551616"}, "above the limit"},
           {{"--nruns", "0"}, "at least one run"},
           {{"quick"}, "quick"}}) {
    EXPECT_THAT([&given = arguments] { parse_options(given); }, ThrowsMessage<UsageError>(HasSubstr(cause)));
  }
}

TEST(Options, SizesReplaceTheTiersAndKeepItsVariants) {
  EXPECT_THAT(names("potrf", {"--tier", "full", "--range", "4:8*2", "--range", "8", "-c"}),
              ElementsAre("L_n4_b100", "L_n4_b100_pointers", "L_n8_b100", "L_n8_b100_pointers"));
  EXPECT_THAT(names("potrf", {"-N", "5", "-s", "--batchCount", "3"}), ElementsAre("L_n5_b3", "U_n5_b3"));
  EXPECT_THAT(names("gemm", {"-N", "2:3", "-s", "-NT", "-CN"}),
              ElementsAre("NT_m2_n3_k3_b100", "CN_m2_n3_k3_b100"));
  EXPECT_THAT(names("pow", {"-N", "9", "-N", "9:3"}), ElementsAre("n9_k50", "n9_k3"));
}

TEST(Options, EachVariantOfKblasHasItsFlag) {
  for (const std::string ops : {"NN", "NT", "TN", "TT", "NC", "CN", "CC", "TC", "CT"})
    EXPECT_THAT(names("gemm", {"-N", "2", "-s", "-" + ops}), ElementsAre(ops + "_m2_n2_k2_b100"));
  EXPECT_THAT(names("trsm", {"-N", "2", "-s", "-SL", "-L", "-NN", "-DN"}), ElementsAre("LLNN_m2_n2_b100"));
  EXPECT_THAT(names("trsm", {"-N", "2", "-s", "-SR", "-U", "-TN", "-DU"}), ElementsAre("RUTU_m2_n2_b100"));
}

TEST(Options, VariantsReplaceTheTiersAndKeepItsSizes) {
  const auto upper = names("potrf", {"--tier", "full", "-U", "-SR"});
  EXPECT_EQ(upper.size(), 75U);
  EXPECT_THAT(upper, Contains("U_n256_b100"));
}

TEST(Options, TheFullTierHoldsTheKblasSweep) {
  const auto variants = [](const char* routine) {
    return static_cast<double>(names(routine, {"--tier", "full"}).size()) / 75;
  };
  for (const char* routine : {"gemm", "trsm"}) EXPECT_EQ(variants(routine), 4) << routine;
  for (const char* routine : {"trmm", "syrk"}) EXPECT_EQ(variants(routine), 2) << routine;
  for (const char* routine : {"potrf", "lauum", "trtri", "potri", "poti", "potrs", "posv"})
    EXPECT_EQ(variants(routine), 1) << routine;
  EXPECT_THAT(names("trsm", {"--tier", "full"}), Contains("RLTN_m256_n256_b100"));
  EXPECT_THAT(names("posv", {"--tier", "full"}), Contains("RL_m2_n2_b100"));
}

TEST(Options, TheSweepHas5810Cases) {
  std::size_t cases = 0;
  for (const Routine* routine : all_routines()) {
    cases += std::ranges::count(cases_of(*routine, {.tier = Tier::full}, Memory::host), 100,
                                [](const Case& c) { return c.point.batch; });
  }
  EXPECT_EQ(cases, 5810U);
}

TEST(Options, TheQuickTierHoldsEveryVariant) {
  for (const Routine* routine : all_routines()) {
    const Points points = routine->points(Tier::quick);
    for (const Point& variant : routine->domain.with_all_options({}))
      EXPECT_NE(std::ranges::find(points, variant.options, &Point::options), points.end()) << routine->name;
  }
}

}  // namespace
}  // namespace assay
