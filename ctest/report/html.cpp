// The page is page/report.html with its style, its scripts and the data put in. The scripts build it from the
// data as text nodes, so that no name or message is ever parsed as HTML.
#include <fmt/format.h>
#include <fmt/ranges.h>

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
constexpr std::size_t longest_message_shown = 8000;

/// An array of `element_of(item)`. Rows are arrays, and not objects, to keep the page small.
template <class Items, class ElementOf>
Json array_of(const Items& items, const ElementOf& element_of) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(element_of(item));
  return array;
}

Json names_of(std::span<const Property* const> properties) {
  return array_of(properties, [](const Property* one) { return one->name; });
}

Json table_data() {
  Json table = Json::object();
  for (const Property* one : property::all)
    table[std::string(one->name)] = {{"unit", one->unit}, {"series", one->type == Property::Type::series}};
  return table;
}

Json verdict_data(const Verdict& verdict) {
  constexpr std::array outcomes{"failed", "failed", "partial", "passed"};  // report.css has a class for each
  return {{"outcome", outcomes.at(static_cast<std::size_t>(verdict.outcome))},
          {"sentence", printable(verdict.sentence)},
          {"remarks", printable(fmt::format("{}", fmt::join(verdict.remarks, " ")))}};
}

Json facts_row(const CaseFacts& facts) {
  Json row = Json::array({printable(facts.name)});
  for (const Property* column : identifying_properties) {
    const std::optional<std::string> value = facts.identity.text(*column);
    row.push_back(value ? json_value(column->name, *value) : Json());
  }
  return row;
}

Json detail_row(const CaseDetail& detail) {
  Json row = Json::array({detail.id, static_cast<int>(detail.status)});
  for (const double figure : detail.figures) row.push_back(json_number(figure));
  return row;
}

/// A fleet's time series would outweigh all else, so only the cards with details have them.
Properties shown_properties(const Card& card) {
  Properties shown;
  for (const auto& [name, value] : card.properties.entries()) {
    if (!card.details.empty() || !is_series(name)) shown.append(name, value);
  }
  return shown;
}

Json card_data(const Card& card) {
  const auto suite_row = [](const auto& suite) {
    const auto& [name, counts] = suite;
    return Json::array({printable(name), counts.passed, counts.failed, counts.skipped});
  };
  const auto failure_row = [](const CaseResult& result) {
    return Json::array(
        {printable(result.full_name()), printable(result.message.substr(0, longest_message_shown))});
  };
  const auto note_row = [](const auto& note) { return Json::array({printable(note.first), note.second}); };
  const auto series_row = [](const CaseResult& result) {
    return Json::array({printable(result.full_name()), json_object(result.properties)});
  };
  return {{"node", printable(card.node)},
          {"device", card.device},
          {"model", printable(card.model())},
          {"properties", json_object(shown_properties(card))},
          {"suites", array_of(card.suites, suite_row)},
          {"failures", array_of(card.failures, failure_row)},
          {"notes", array_of(card.notes, note_row)},
          {"withSeries", array_of(card.with_series, series_row)},
          {"cases", array_of(card.details, detail_row)}};
}

Json suspect_row(const Suspect& suspect) {
  return Json::array({printable(suspect.node), suspect.device, printable(suspect.title),
                      name_of(suspect.kind), printable(suspect.cause)});
}

Json comparison_data(const Comparison& comparison) {
  const auto row = [](const Difference& one) {
    return Json::array(
        {printable(one.node + " " + one.device), printable(one.name), one.text(), one.fails()});
  };
  const std::span all(comparison.differences);
  return {{"tally", comparison.tally()},
          {"changes", array_of(comparison.changes, printable)},
          {"differences", array_of(all.first(std::min(all.size(), most_differences_shown)), row)}};
}

}  // namespace

void write_html(const Review& review, std::ostream& out) {
  const std::size_t mark = page.find(data_mark);
  JsonStream cards(out << page.substr(0, mark),
                   {{"verdict", verdict_data(review.verdict())},
                    {"properties", table_data()},
                    {"factNames", names_of(identifying_properties)},
                    {"facts", array_of(review.fleet.cases(), facts_row)},
                    {"figureNames", names_of(CaseDetail::properties)},
                    {"suspects", array_of(review.suspects, suspect_row)},
                    {"comparison", review.comparison ? comparison_data(*review.comparison) : Json()}},
                   "cards");
  for (const Card& card : review.fleet.cards()) cards.add(card_data(card));
  cards.close();
  out << page.substr(mark + data_mark.size());
}

}  // namespace assay::report
