#include "ctest/report/rank.hpp"

#include <fmt/format.h>

#include <cmath>

#include "ctest/report/escape.hpp"
#include "ctest/report/speed.hpp"

namespace assay::report {
namespace {

/// Standard errors in a 95% confidence interval.
constexpr double errors_in_interval = 2;

struct Entrant {
  std::string implementation;
  CaseTime time;
};

bool are_level(const CaseTime& a, const CaseTime& b) {
  return std::abs(a.median_us - b.median_us) <= errors_in_interval * std::hypot(a.error_us, b.error_us);
}

std::string rows_of(const std::string& problem, std::vector<Entrant> entrants) {
  std::ranges::stable_sort(
      entrants, {}, [](const Entrant& one) { return std::pair(!one.time.timed(), one.time.median_us); });
  std::string rows;
  std::size_t leader = 0;  // the fastest of those that share the current place
  for (std::size_t i = 0; i < entrants.size(); ++i) {
    const auto& [implementation, time] = entrants[i];
    if (!are_level(entrants[leader].time, time)) leader = i;
    const std::string noise =
        time.error_is_measured ? fmt::format("{:.2g}", errors_in_interval * time.error_us) : "unknown";
    const std::string figures = time.timed()
                                    ? fmt::format("{} | {:.5g} | {} | {:.3f}", leader + 1, time.median_us,
                                                  noise, time.median_us / entrants.front().time.median_us)
                                    : fmt::format("{} | | |", name_of(time.status));
    rows += fmt::format("| {} | {} | {} |\n", markdown_span(problem), markdown_span(implementation), figures);
  }
  return rows;
}

std::string rows_of(const Fleet& fleet, const CardRecord& card) {
  std::vector<std::string> order;
  std::map<std::string, std::vector<Entrant>> problems;
  for (std::size_t id = 0; id < fleet.cases().size(); ++id) {
    const CaseFacts& facts = fleet.cases()[id];
    const auto implementation = facts.identity.text(property::implementation);
    if (!implementation || card.time_of(id).state == CaseTime::State::absent) continue;
    const auto [entry, is_new] = problems.try_emplace(facts.routine() + " " + label_of(facts.identity));
    if (is_new) order.push_back(entry->first);
    entry->second.push_back({*implementation, card.time_of(id)});
  }
  std::string rows;
  for (const std::string& problem : order) {
    const std::vector<Entrant>& entrants = problems.at(problem);
    if (std::ranges::any_of(entrants, &CaseTime::timed, &Entrant::time)) rows += rows_of(problem, entrants);
  }
  return rows;
}

}  // namespace

std::string rank_tables(const Fleet& fleet) {
  std::string text;
  for (const CardRecord& card : fleet.cards()) {
    const std::string rows = rows_of(fleet, card);
    if (rows.empty()) continue;
    text += fmt::format(
        "{}\n\n| Case | Implementation | Place | Time, us | ±, us | Times the best "
        "|\n|---|---|--:|--:|--:|--:|\n{}\n",
        markdown_span(card.title()), rows);
  }
  if (text.empty()) throw std::runtime_error("no case of a routine was timed");
  return text;
}

}  // namespace assay::report
