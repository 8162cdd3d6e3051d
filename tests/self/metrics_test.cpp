// Prometheus's text format, for every property. scenarios/test_prometheus.py checks assay-health's file.
#include "ctest/launcher/metrics.hpp"

#include <gmock/gmock.h>

#include <iostream>

#include "ctest/launcher/child.hpp"
#include "tests/self/scratch.hpp"

namespace assay::self {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// A card that has every property, a hostile model name, and a case that ran twice.
report::DeviceResults card_with_every_property() {
  report::DeviceResults card{"gpu0"};
  card.properties.add(property::gpu_name, "a\"} 1\nb\\ \xff");
  card.cases.push_back({"Some", "Case", report::Status::failed});
  for (const Property* key : property::all) {
    if (key->of_file()) card.properties.add(*key, "2");
    if (key->of_case()) card.cases.back().properties.add(*key, "3");
  }
  card.cases.push_back({"Some", "Case", report::Status::passed});
  card.cases.push_back({"Some", "Skip", report::Status::skipped});
  return card;
}

TEST(Metrics, NumbersAreInBaseUnitsAndTextStaysText) {
  const std::string text = launcher::format_metrics({1, "FAILED", {card_with_every_property()}});
  const std::string labels = R"({gpu="gpu0",gpu_uuid="2",case="Some.Case"} )";
  for (const auto& [metric, value] : {std::pair("time_seconds", "3e-06"),
                                      {"flops", "3000000000"},
                                      {"bytes_per_second", "3000000000"},
                                      {"sm_clock_min_hertz", "3000000"},
                                      {"temperature_max_celsius", "3"},
                                      {"failed", "1"}})
    EXPECT_THAT(text, HasSubstr(std::string("\nassay_case_") + metric + labels + value + "\n"));
  EXPECT_THAT(text,
              AllOf(HasSubstr(R"(gpu_name="a\"} 1\nb\\ ?")"), Not(HasSubstr("Some.Skip")),
                    HasSubstr(R"(assay_card_upload_bytes_per_second{gpu="gpu0",gpu_uuid="2"} 2000000000)")));
}

TEST(Metrics, PromtoolAcceptsEveryProperty) {
  const Scratch scratch;
  scratch.write("all.prom", launcher::format_metrics({1, "\"\\", {card_with_every_property()}}));
  const launcher::Ending ending = launcher::run_child(
      {"/bin/bash", "-c", R"(promtool check metrics <"$0")", (scratch / "all.prom").string()},
      [](std::string_view output) { std::cout << output; });
  if (ending.status == 127) GTEST_SKIP() << "it needs promtool";
  EXPECT_EQ(ending.status, 0);
}

}  // namespace
}  // namespace assay::self
