#include "ctest/report/floor_rows.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/floor_measures.hpp"
#include "common/text.hpp"
#include "ctest/report/escape.hpp"
#include "ctest/report/fleet.hpp"

namespace assay::report {
namespace {

std::string on_one_line(const std::string& text) {
  return fmt::format("{}", fmt::join(split(printable(text), " \t\r\n"), " "));
}

}  // namespace

void write_floor_rows(const std::vector<Source>& sources, std::ostream& out) {
  std::map<std::pair<std::string, const FloorMeasure*>, std::vector<double>> rates;
  std::string left_out;
  for_each_device(sources, [&](const std::string& node, const DeviceResults& device) {
    const auto model = device.properties.text(property::gpu_name);
    if (!model) return;
    if (const auto failure = std::ranges::find(device.cases, Status::failed, &CaseResult::status);
        failure != device.cases.end()) {
      left_out += on_one_line(fmt::format("# Left out: {} {}, which failed {}", node, device.device,
                                          failure->full_name())) +
                  "\n";
      return;
    }
    for (const CaseResult& result : device.cases) {
      const FloorMeasure* const measure =
          find_floor_measure(result.properties.text(property::measure).value_or(""));
      const double rate = measure != nullptr ? result.properties.number(*measure->rate).value_or(0) : 0;
      if (rate > 0) rates[{on_one_line(*model), measure}].push_back(rate);
    }
  });
  if (rates.empty())
    throw std::runtime_error(
        left_out.empty()
            ? "the results hold no rates of the check `floors`; run assay-health with ASSAY_RESULTS set"
            : "every card that has rates failed a check; if they are healthy, write their rows by hand");
  out << "# measure, the median rate, its unit, and the card's model\n" << left_out;
  for (auto& [key, values] : rates) {
    const auto& [model, measure] = key;
    out << fmt::format("{:<8} {:>10.6g} {:<7} {}  # of {}\n", measure->name, median_of(values),
                       measure->rate->unit, model, values.size());
  }
}

}  // namespace assay::report
