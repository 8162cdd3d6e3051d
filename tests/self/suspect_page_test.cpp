// What report.html shows of the cards that someone must act on.
#include "tests/self/browser.hpp"
#include "tests/self/stored_fleet.hpp"

namespace assay::report {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class SuspectPage : public StoredFleet {
 protected:
  void SetUp() override {
    if (self::lacks_chromium(scratch)) GTEST_SKIP() << "it needs chromium";
  }

  static CaseResult checked(const std::string& check, const std::string& name, const Settings& properties) {
    CaseResult result{check, "Holds/" + name, properties.contains("fault") ? Status::failed : Status::passed};
    result.properties.add(property::routine, lower_case(check));
    for (const auto& [key, value] : properties) result.properties.add(key, value);
    if (result.status == Status::failed) result.message = "the evidence of " + name;
    return result;
  }

  static CaseResult burnt(const std::string& name, double time_us, const std::string& degrees) {
    return checked("Stress", name,
                   {{"load", name},
                    {"time_us", std::to_string(time_us)},
                    {"gflops", std::to_string(1e5 / time_us)},
                    {"series_rate", "0:5 1:6"},
                    {"temperature_max_c", degrees},
                    {"power_mean_w", "690"}});
  }

  /// The first card has so many series that no later one's are kept as the files are read. Of the later ones,
  /// b's is slow, and c's second computes wrongly and has a corrupt link.
  void store_suspects() const {
    const std::vector<CaseResult> many(2001, burnt("bf16", 100, "61"));
    store("nodes/a", made_up_card("a", 0, many));
    store("nodes/a", made_up_card("a", 1, {burnt("bf16", 100, "62")}));
    store("nodes/b", made_up_card("b", 0, {burnt("bf16", 100, "63")}));
    store("nodes/b", made_up_card("b", 1, {burnt("bf16", 200, "88")}, {{"series_power_w", "0:100 1:432"}}));
    const auto link = [](const std::string& peer, Settings more) {
      more.insert({{"peer", peer}, {"gbytes_per_s", "371"}, {"together_gbytes_per_s", "352"}});
      return checked("Links", "named anyhow", more);
    };
    store("nodes/c",
          made_up_card("c", 0, {burnt("bf16", 100, "64"), link("gpu1", {{"link_fault", "corrupt"}})}));
    store("nodes/c", made_up_card("c", 1,
                                  {checked("Silicon", "fp16",
                                           {{"fault", "computes <b>badly</b>"}, {"faulty_sms", "5,77"}}),
                                   checked("Silicon", "fp64", {{"slow_sms", "9"}}), link("gpu0", {})},
                                  {{"multiprocessors", "132"}, {"gpu_serial", "0165"}}));
    expect_exit(1, "R peers nodes -o fleet");
  }

  static std::string sheet_of(const std::string& page) {
    const std::size_t start = page.find("<article");
    return page.substr(start, page.find("</article>") - start);
  }
};

TEST_F(SuspectPage, OpensOnTheWorstWithItsMultiprocessorsAndLinks) {
  store_suspects();
  const std::string page = self::shown_page(scratch, "fleet/report.html");
  EXPECT_THAT(page, AllOf(HasSubstr(">FAILED on 2 of 3 nodes and 2 of 6 GPUs.</h1>"),
                          HasSubstr("b gpu1: 88 °C"), HasSubstr("a gpu1: 690 W"),
                          HasSubstr("b gpu1: 500 GFLOP/s"), HasSubstr("c gpu0 has no failure of its own")));
  EXPECT_THAT(sheet_of(page), AllOf(HasSubstr(">c gpu1 computes &lt;b&gt;badly"), HasSubstr("<dd>0165</dd>"),
                                    HasSubstr("the evidence of fp16"),
                                    HasSubstr(R"(class="bad" title="Multiprocessor 77: wrong in fp16")"),
                                    HasSubstr(R"(class="slow" title="Multiprocessor 9: slow in fp64")"),
                                    HasSubstr("Multiprocessor 131:"), Not(HasSubstr("Multiprocessor 132:")),
                                    testing::ContainsRegex(R"(<td class="bad"[^>]*>371<small>corrupt<)"),
                                    testing::ContainsRegex(R"(<td class="good"[^>]*>371<small>352<)")));
}

TEST_F(SuspectPage, ALateSuspectHasItsChartsAndEachPrintsOnOnePage) {
  store_suspects();
  EXPECT_THAT(sheet_of(self::shown_page(scratch, "fleet/report.html#b%20gpu1")),
              AllOf(HasSubstr(">b gpu1 is slow"), HasSubstr("432 W at 1"), HasSubstr("6 GFLOP/s at 1"),
                    HasSubstr("<td>-50%</td>")));
  EXPECT_EQ(self::printed_pages(scratch, "fleet/report.html"), 2);
}

TEST_F(SuspectPage, APlotWithOnePointIsLeftOut) {
  std::vector<CaseResult> cases{checked("Stress", "brief", {{"gflops", "5"}, {"series_rate", "0:5"}})};
  for (const auto& [suite, size] : {std::pair("Add", "8"), {"Potrf", "8"}, {"Potrf", "16"}}) {
    cases.push_back(timed_case(suite, std::string("native_d_n") + size, 100));
    cases.back().properties.add(property::gflops, size);
  }
  store("run", made_up_card("a", 0, cases, {{"series_power_w", "0:100"}}));
  expect_exit(0, "R html run -o report.html");
  EXPECT_THAT(self::shown_page(scratch, "report.html"),
              AllOf(HasSubstr(R"(aria-label="potrf")"), Not(HasSubstr(R"(aria-label="add")")),
                    Not(HasSubstr("Over time")), Not(HasSubstr("side by side")),
                    Not(HasSubstr("Multiprocessors")), Not(HasSubstr("Links"))));
}

}  // namespace
}  // namespace assay::report
