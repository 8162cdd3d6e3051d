// The page is page/report.html with its style, its scripts and the data put in. The scripts build it from the
// data as text nodes, so that no name or message is ever parsed as HTML.
#include <span>

#include "ctest/report/json.hpp"
#include "ctest/report/pages.hpp"

namespace assay::report {
namespace {

constexpr std::string_view page =
#include "report_page.inc"
    ;
constexpr std::string_view data_mark = "{/* data */}";
constexpr std::size_t most_differences_shown = 2000;

std::string failure_text(const CaseResult& failure) {
  constexpr std::size_t longest = 8000;
  return fmt::format("[{},{}]", json_string(failure.full_name()),
                     json_string(failure.message.substr(0, longest)));
}

std::string detail_text(const CaseDetail& detail) {
  std::string text = fmt::format("[{},{}", detail.id, static_cast<int>(detail.status));
  for (const double figure : detail.figures) text += "," + json_number(figure);
  return text + "]";
}

/// A fleet's time series would outweigh all else, so only the cards with details have them.
Properties shown_properties(const Card& card) {
  Properties shown;
  for (const auto& [name, value] : card.properties.entries()) {
    if (!card.details.empty() || !name.starts_with("series_")) shown.append(name, value);
  }
  return shown;
}

void write_card(std::ostream& out, const Card& card) {
  out << fmt::format(R"({{"node":{},"device":{},"model":{},"properties":{},"suites":)",
                     json_string(card.node), json_string(card.device), json_string(card.model()),
                     json_object(shown_properties(card)));
  write_array(out, card.suites, [](const auto& suite) {
    return fmt::format("[{},{},{},{}]", json_string(suite.first), suite.second.passed, suite.second.failed,
                       suite.second.skipped);
  });
  out << R"(,"failures":)";
  write_array(out, card.failures, failure_text);
  out << R"(,"notes":)";
  write_array(out, card.notes,
              [](const auto& note) { return fmt::format("[{},{}]", json_string(note.first), note.second); });
  out << R"(,"burnIn":)";
  write_array(out, card.burn_in, [](const CaseResult& load) {
    return fmt::format("[{},{}]", json_string(load.name), json_object(load.properties));
  });
  out << R"(,"cases":)";
  write_array(out, card.details, detail_text);
  out << '}';
}

void write_comparison(std::ostream& out, const Comparison& comparison) {
  out << fmt::format(R"({{"tally":{},"changes":)", json_string(comparison.tally()));
  write_array(out, comparison.changes, json_string);
  out << R"(,"differences":)";
  write_array(out,
              std::span(comparison.differences)
                  .first(std::min(comparison.differences.size(), most_differences_shown)),
              [](const Difference& one) {
                return fmt::format("[{},{},{},{}]", json_string(one.node + " " + one.device),
                                   json_string(one.name), json_string(one.text()), one.fails());
              });
  out << '}';
}

}  // namespace

void write_html(const Review& review, std::ostream& out) {
  const std::size_t mark = page.find(data_mark);
  out << page.substr(0, mark) << fmt::format(R"({{"verdict":{},"names":)", json_string(review.verdict()));
  write_array(out, review.fleet.case_names(), json_string);
  out << R"(,"figures":)";
  write_array(out, CaseDetail::properties, json_string);
  out << R"(,"suspects":)";
  write_array(out, review.suspects, [](const Suspect& one) {
    return fmt::format("[{},{},{},{},{}]", json_string(one.node), json_string(one.device),
                       json_string(one.title), json_string(one.kind), json_string(one.cause));
  });
  out << R"(,"cards":)";
  write_array(out, review.fleet.cards(), [&](const Card& card) {
    write_card(out, card);
    return "";
  });
  if (review.comparison) write_comparison(out << R"(,"comparison":)", *review.comparison);
  out << '}' << page.substr(mark + data_mark.size());
}

}  // namespace assay::report
