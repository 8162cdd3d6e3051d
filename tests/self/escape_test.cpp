// Text from other programs stays text in each format. scenarios/test_pages.py checks whole reports.
#include "ctest/report/escape.hpp"

#include <gtest/gtest.h>

namespace assay::report {
namespace {

TEST(Escape, MarkdownKeepsTextInCode) {
  EXPECT_EQ(markdown_span("a`b|c\n@all"), "`` a`b¦c @all ``");
  EXPECT_EQ(markdown_block("```\n<b>"), "``````text\n```\n<b>\n``````\n");
}

TEST(Escape, OnlyWholePrintableCharactersPass) {
  EXPECT_EQ(printable("a\t\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80\n"),
            "a\t\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80\n");
  for (const std::string bad : {"\r", "\x1b", "\x7f", "\xff", "\xc2\x9b", "\xc0\xaf", "\xe2\x82",
                                "\xed\xa0\x80", "\xef\xbf\xbf", "\xf4\x90\x80\x80"})
    EXPECT_EQ(printable(bad), std::string(bad.size(), '?'));
  for (const std::string formula : {"=A1", "+1", "-1", "@x", " =A1"})
    EXPECT_EQ(csv_field(formula), "'" + formula);
}

}  // namespace
}  // namespace assay::report
