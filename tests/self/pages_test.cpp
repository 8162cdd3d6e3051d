// The reports in the programs that will read them: Chromium, junitparser, and Python's CSV and JSON parsers.
#include <gmock/gmock.h>

#include "ctest/report/escape.hpp"
#include "ctest/report/junit.hpp"
#include "tests/self/browser.hpp"
#include "tests/self/made_up.hpp"

namespace assay::report {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr const char* hostile =
    "=1+1 </script><img src=x onerror=\"document.title='taken'\"> <!-- ``` | & \\ \xc3\xa9";

class Pages : public testing::Test {
 protected:
  void SetUp() override {
    std::vector<CaseResult> cases{
        {"Gemm", hostile, Status::failed, std::string(hostile) + "\x1b\xff\nreplay: assay --again"},
        {"Gemm", "s", Status::skipped, hostile}};
    for (const char* implementation : {"vendor", "native"}) {
      for (const char* size : {"8", "16", "32", "4096", "128"}) {
        CaseResult& result = cases.emplace_back(
            timed_case("Potrf", std::string(implementation) + "_d_L_n" + size + "_b100", 100));
        for (const auto& [name, value] : Settings{{"gflops", size},
                                                  {"gbytes_per_s", "1500"},
                                                  {"cpu_time_us", "900"},
                                                  {"error_ratio", "3"},
                                                  {"error_limit", "30"}})
          result.properties.add(name, value);
      }
    }
    cases.push_back(timed_check("Scan", "bf16", 70));
    cases.back().properties.add("gbytes_per_s", "5.5");
    cases.back().properties.add("series_rate", "0:5 1:6");
    const Settings settings{
        {"gpu_name", hostile}, {"copy_gbytes_per_s", "3000"}, {"series_power_w", "0:100 1:700"}};
    scratch.write("new/.keep", "");
    write_results(made_up_card("node", 0, cases, settings), scratch / "new/gpu0.xml");
    write_results(made_up_card("node", 0, {timed_case("Potrf", "native_d_L_n8_b100", 50)}, settings),
                  scratch / "old.xml");
  }

  [[nodiscard]] self::Ran report(const std::string& arguments) const {
    return scratch.run(R"("$BUILD/assay-report" )" + arguments);
  }
  [[nodiscard]] bool lacks(const std::string& probe) const { return scratch.run(probe).status != 0; }

  self::Scratch scratch;
};

TEST_F(Pages, ChromiumShowsEverySectionAndNamesAsText) {
  if (self::lacks_chromium(scratch)) GTEST_SKIP() << "it needs chromium";
  ASSERT_EQ(report("html new --baseline old.xml -o report.html").status, 0);
  const std::string page = self::shown_page(scratch, "report.html");
  EXPECT_THAT(page, HasSubstr(R"(<main><h1 class="failed">FAILED on 1 GPU.</h1>)"));
  for (const char* part :
       {">assay --again</pre>", "Cases by device", ">✗ 1<", "slower: 50 us -&gt; 100 us",
        R"(aria-label="Power")", R"(aria-label="Scan.Holds/bf16")", "6 GB/s at 1", "700 W at 1",
        "<td>Scan.Holds/bf16</td>", "native: 128 GFLOP/s at 128", "vendor: 8 GFLOP/s at 8",
        "vendor: 4,100 GFLOP/s at 4,096", "host: 14.2 GFLOP/s at 128", "<td>50%</td><td>10%</td>",
        "&lt;/script&gt;&lt;img src=x"}) {
    EXPECT_NE(page.find(part), std::string::npos) << part;
  }
  EXPECT_EQ(page.find("<img"), std::string::npos);
}

TEST_F(Pages, PythonReadsTheJunitCsvAndJson) {
  if (lacks("/usr/bin/python3 -c 'import junitparser'")) GTEST_SKIP() << "it needs python3-junitparser";
  scratch.write("read.py", R"(import csv, json, junitparser
xml = junitparser.JUnitXml.fromfile("new/gpu0.xml")
stated = xml.tests, xml.failures, xml.skipped
xml.update_statistics()
print(stated, (xml.tests, xml.failures, xml.skipped))
rows = list(csv.DictReader(open("out.csv", encoding="utf-8", newline="")))
print(len(rows), rows[0]["status"], rows[2]["time_us"], rows[0]["gpu_name"])
cases = json.load(open("out.json", encoding="utf-8"))["devices"][0]["cases"]
print(len(cases), cases[2]["properties"]["time_us"] + 1, cases[1]["message"])
)");
  EXPECT_EQ(
      report(
          R"(csv new >out.csv && "$BUILD/assay-report" json new -o out.json && PYTHONUTF8=1 /usr/bin/python3 read.py)")
          .output,
      std::string("(13, 1, 1) (13, 1, 1)\n13 failed 100.000000 '") + hostile + "\n13 101 " + hostile + "\n");
}

TEST_F(Pages, MarkdownKeepsTextInCode) {
  EXPECT_EQ(markdown_span("a`b|c\n@all"), "`` a`b¦c @all ``");
  EXPECT_EQ(markdown_block("```\n<b>"), "``````text\n```\n<b>\n``````\n");
  EXPECT_THAT(report("markdown new --baseline old.xml").output,
              AllOf(testing::StartsWith("## assay: FAILED"), HasSubstr("replay: assay --again\n``````"),
                    HasSubstr("+100.0%"), Not(HasSubstr("\x1b"))));
}

TEST_F(Pages, OnlyWholePrintableCharactersPass) {
  EXPECT_EQ(printable("a\t\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80\n"),
            "a\t\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80\n");
  for (const std::string bad :
       {"\r", "\x7f", "\xc2\x9b", "\xc0\xaf", "\xe2\x82", "\xed\xa0\x80", "\xef\xbf\xbf", "\xf4\x90\x80\x80"})
    EXPECT_EQ(printable(bad), std::string(bad.size(), '?'));
  for (const std::string formula : {"=A1", "+1", "-1", "@x", " =A1"})
    EXPECT_EQ(csv_field(formula), "'" + formula);
}

TEST_F(Pages, ABadFileIsNamedAndFailsEveryCommand) {
  const std::string good = scratch.read("old.xml");
  std::string newer = good;
  newer.replace(newer.find(R"("format_version" value="1")"), 26, R"("format_version" value="2")");
  for (const std::string& bad :
       {good.substr(0, good.size() / 2), std::string(R"(<testsuites tests="0" failures="0"/>)"), newer}) {
    scratch.write("new/gpu1.xml", bad);
    for (const std::string command : {"summary", "peers", "speed", "compare old.xml", "html -o out",
                                      "markdown -o out", "csv -o out", "json -o out"}) {
      scratch.write("out", "kept");
      const self::Ran ran = report(command + " new");
      EXPECT_EQ(ran.status, 1) << command;
      EXPECT_THAT(ran.output, HasSubstr("new/gpu1.xml: "));
      const bool is_page = command.starts_with("html") || command.starts_with("markdown");
      EXPECT_THAT(scratch.read("out"), HasSubstr(is_page ? "new/gpu1.xml: " : "kept"));
    }
  }
  EXPECT_THAT(report("csv old.xml -o old.xml").output, HasSubstr("is one of the inputs"));
}

}  // namespace
}  // namespace assay::report
