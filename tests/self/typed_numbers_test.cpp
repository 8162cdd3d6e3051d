// Times and numbers as people type them are read as meant, or refused plainly.
#include <gmock/gmock.h>

#include <cmath>

#include "common/exit_status.hpp"
#include "common/parse.hpp"

namespace assay {
namespace {

auto is_refused_briefly(const std::string& cause) {
  return testing::ThrowsMessage<UsageError>(
      testing::AllOf(testing::HasSubstr(cause), testing::SizeIs(testing::Lt(180U))));
}

TEST(TypedNumbers, ATimeIsReadAsMeant) {
  for (const auto& [text, seconds] : std::vector<std::pair<std::string, double>>{{"90", 90},
                                                                                 {".5m", 30},
                                                                                 {"1.500s", 1.5},
                                                                                 {"10 min", 600},
                                                                                 {"10\xc2\xa0min", 600},
                                                                                 {"1 hour", 3600},
                                                                                 {"1h30m", 5400},
                                                                                 {"1 Hour 30 Minutes", 5400},
                                                                                 {"8H", 28800},
                                                                                 {" 8h\r\n", 28800},
                                                                                 {"1,5h", 5400},
                                                                                 {"2 days", 172800},
                                                                                 {"1000d", 86400000},
                                                                                 {"Forever", INFINITY}})
    EXPECT_EQ(parse_duration("--duration", text), seconds) << text;
}

TEST(TypedNumbers, AnUnclearTimeIsRefusedWithItsCause) {
  for (const char* text : {"", "0", "0h0m", "-1h", "h", "1:30", "30m1h", "1h1h", "5ms", "1 month", "1e3",
                           "inf", "nan", "1.2.3s", "1 000 s", "1h,"})
    EXPECT_THAT([&] { parse_duration("--duration", text); }, is_refused_briefly("not a time above 0"))
        << text;
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"1h30", "the last number has no unit"},
           {"1,500s", "decimals or thousands"},
           {"1000d1s", "above the limit of 1000 days"},
           {std::string(308, '9') + "d", "above the limit of 1000 days"},
           {std::string(400, '9'), "above the limit of 1000 days"},
           {"0." + std::string(400, '0') + "1", "not a time above 0"}})
    EXPECT_THAT([&given = text] { parse_duration("--duration", given); }, is_refused_briefly(cause)) << text;
}

TEST(TypedNumbers, BlanksAroundANumberAreIgnoredAndOtherSpellingsAreRefused) {
  EXPECT_EQ(parse_number("--seed", " 7\r", 9), 7U);
  EXPECT_THAT(parse_range("--range", "2 : 8 * 2"), testing::ElementsAre(2, 4, 8));
  EXPECT_THAT(parse_dimensions("-N", "3: 4"), testing::ElementsAre(3, 4));
  for (const char* text : {"1,000", "1 000", "1.000", "1e3", "4k", "0x10", " "})
    EXPECT_THAT([&] { parse_number("--seed", text, 9999); }, is_refused_briefly("in digits alone")) << text;
  EXPECT_THAT([] { parse_number("--seed", std::string(400, '9'), 9); }, is_refused_briefly("the limit of 9"));
}

}  // namespace
}  // namespace assay
