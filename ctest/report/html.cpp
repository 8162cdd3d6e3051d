// The page is page/report.html with its style, its scripts and the data put in. The scripts build it from the
// data as text nodes, so that no name or message is ever parsed as HTML.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>

#include "ctest/report/baseline_cards.hpp"
#include "ctest/report/json.hpp"
#include "ctest/report/pages.hpp"
#include "ctest/report/triage.hpp"

namespace assay::report {
namespace {

constexpr std::string_view page =
#include "report_page.inc"
    ;
constexpr std::string_view data_mark = "{/* data */}";
constexpr std::size_t most_differences_shown = 2000;
constexpr std::size_t longest_message_shown = 8000;
constexpr std::size_t most_cases_of_suspects = 400000;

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

Json verdict_data(const RunVerdict& verdict) {
  constexpr std::array outcomes{"failed", "failed", "partial", "passed"};  // report.css has a class for each
  return {
      {"outcome", outcomes.at(static_cast<std::size_t>(verdict.kind))},
      {"sentence", printable(verdict.sentence)},
      {"remarks", printable(fmt::format(
                      "{}", fmt::join(std::span(verdict.remarks).subspan(verdict.remarks_on_faults), " ")))}};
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
Properties shown_properties(const CardRecord& card, const Details& details) {
  Properties shown;
  for (const auto& [name, value] : card.properties.entries()) {
    if (!details.cases.empty() || !details.with_series.empty() || !is_series(name)) shown.append(name, value);
  }
  return shown;
}

/// A card's speed in the routines' longer cases, as a share of the median card's of its model; NaN if it has
/// none.
double relative_speed(const CardRecord& card, const PooledCards& model, const Fleet& fleet) {
  std::vector<double> ratios;
  for (std::size_t id = 0; id < card.times.size(); ++id) {
    const double usual_us = model.time_of(id).median_us;
    if (card.times[id].timed() && usual_us > shortest_compared_us && !fleet.cases()[id].is_load)
      ratios.push_back(usual_us / card.times[id].median_us);
  }
  return ratios.empty() || model.cards().size() < 2 ? NAN : median_of(ratios);
}

/// The details of a suspect for which the fleet kept none. Its failed cases are always among them.
Details details_read_again(const CardRecord& card, const Fleet& fleet, bool with_every_case) {
  try {
    Details details = fleet.read_details(card);
    if (!with_every_case) {
      std::erase_if(details.cases, [](const CaseDetail& one) { return one.status != Status::failed; });
      details.cases.resize(std::min(details.cases.size(), card.failures.size()));
    }
    return details;
  } catch (const std::runtime_error&) {
    return {};  // its file has gone since it was judged, and the page says that it lacks the cases
  }
}

Json card_data(const CardRecord& card, const Details& details, double speed) {
  const auto text_row = [](const auto& of_case) {
    return Json::array({of_case.first, printable(of_case.second)});
  };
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
  const auto reading_row = [](const CheckReading& reading) {
    return Json::array({reading.id, static_cast<int>(reading.status), json_object(reading.properties)});
  };
  return {{"node", printable(card.node)},
          {"device", card.device},
          {"model", printable(card.model())},
          {"properties", json_object(shown_properties(card, details))},
          {"suites", array_of(card.suites, suite_row)},
          {"failures", array_of(card.failures, failure_row)},
          {"notes", array_of(card.notes, note_row)},
          {"speed", json_number(speed)},
          {"readings", array_of(card.readings, reading_row)},
          {"withSeries", array_of(details.with_series, series_row)},
          {"hunts", array_of(details.hunts, text_row)},
          {"errorMaps", array_of(details.error_maps, text_row)},
          {"cases", array_of(details.cases, detail_row)}};
}

Json suspect_data(const Concern& concern, const Fleet& fleet) {
  const Suspect& suspect = concern.suspect;
  return {{"node", printable(suspect.node)},
          {"title", printable(suspect.title)},
          {"reason", printable(suspect.reason())},
          {"proven", suspect.proof != Suspect::Proof::none},
          {"card", concern.card == nullptr ? Json() : Json(concern.card - fleet.cards().data())}};
}

void add_cards(const Fleet& fleet, const std::vector<Concern>& concerns, JsonStream& cards) {
  std::map<const CardRecord*, bool> gets_every_case;
  for (std::size_t cases = 0; const Concern& concern : concerns) {
    if (concern.card == nullptr) continue;
    gets_every_case[concern.card] = cases < most_cases_of_suspects;
    cases += concern.card->times.size();
  }
  const std::map<std::string, PooledCards> models = models_of(fleet);
  for (const CardRecord& card : fleet.cards()) {
    const double speed = card.is_gpu() ? relative_speed(card, models.at(card.model()), fleet) : NAN;
    const auto suspect = gets_every_case.find(&card);
    if (card.details) {
      cards.add(card_data(card, *card.details, speed));
    } else if (suspect != gets_every_case.end()) {
      cards.add(card_data(card, details_read_again(card, fleet, suspect->second), speed));
    } else {
      cards.add(card_data(card, {}, speed));
    }
  }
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
  const std::vector<Concern> concerns = triage(review);
  const auto of_suspect = [&](const Concern& concern) { return suspect_data(concern, review.fleet); };
  const auto of_watched = [](const Suspect& one) {
    return Json{{"node", printable(one.node)}, {"device", one.device}, {"reason", printable(one.reason())}};
  };
  JsonStream cards(out << page.substr(0, mark),
                   {{"verdict", verdict_data(decide_verdict(review))},
                    {"properties", table_data()},
                    {"factNames", names_of(identifying_properties)},
                    {"facts", array_of(review.fleet.cases(), facts_row)},
                    {"figureNames", names_of(CaseDetail::properties)},
                    {"suspects", array_of(concerns, of_suspect)},
                    {"watched", array_of(review.watched, of_watched)},
                    {"comparison", review.comparison ? comparison_data(*review.comparison) : Json()}},
                   "cards");
  add_cards(review.fleet, concerns, cards);
  cards.close();
  out << page.substr(mark + data_mark.size());
}

}  // namespace assay::report
