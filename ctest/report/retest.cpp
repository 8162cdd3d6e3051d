#include "ctest/report/retest.hpp"

#include <fmt/format.h>

#include "ctest/report/remarks.hpp"
#include "ctest/report/triage.hpp"

namespace assay::report {
namespace {

using NamesByNode = std::map<std::string, std::set<std::string>>;

/// Adds the cases of routines and checks that were judged, each with its device.
void add_judged_cases(const Fleet& fleet, const std::set<std::string>& nodes, NamesByNode& names) {
  for (const CardRecord& card : fleet.cards()) {
    if (!nodes.contains(card.node)) continue;
    for (std::size_t id = 0; id < card.times.size(); ++id) {
      const CaseFacts& facts = fleet.cases()[id];
      if (card.times[id].status != Status::skipped && facts.identity.has(property::routine))
        names[card.node].insert(card.device + " " + facts.name);
    }
  }
}

/// By node, the date of its latest run.
std::map<std::string, std::string> dates_of(const Fleet& fleet) {
  std::map<std::string, std::string> dates;
  for (const CardRecord& card : fleet.cards()) {
    for (const auto& [tier, date] : card.tiers) dates[card.node] = std::max(dates[card.node], date);
  }
  return dates;
}

std::string outcome_of(const std::string& node, const std::vector<Concern>& concerns) {
  const auto worst = std::ranges::find(concerns, node, [](const Concern& one) { return one.suspect.node; });
  return worst == concerns.end() ? "it had passed" : worst->suspect.text();
}

}  // namespace

Review review_with_retests(std::vector<Source> round, const std::vector<std::filesystem::path>& retests,
                           const Expectation& expectation) {
  Review review = review_fleet(Fleet(round), expectation);
  std::vector<std::string> history;
  std::set<std::string> retested;
  NamesByNode owed;
  std::vector<Suspect> too_early;
  for (const std::filesystem::path& retest : retests) {
    std::vector<Source> sources = find_sources({retest});
    // The order of the arguments says which results count. The clock may only object to it.
    std::map<std::string, std::string> before = dates_of(review.fleet);
    for (const auto& [node, date] : dates_of(Fleet(sources))) {
      if (date.empty() || date >= before[node]) continue;
      std::erase_if(sources, [&name = node](const Source& source) { return source.node == name; });
      too_early.push_back(
          {node, "", node, Suspect::Kind::stale,
           fmt::format("its retest in {} is of {}, before the results of {} that it would replace",
                       retest.string(), date, before[node])});
    }
    std::set<std::string> nodes;
    for (const Source& source : sources) nodes.insert(source.node);
    if (nodes.erase("") > 0) {
      // Its own results, or why it has none, belong to no node and so replace none.
      round.push_back({retest, "", true, false, "a retest must hold a results folder for each of its nodes"});
    }
    const std::vector<Concern> concerns = triage(review);
    for (const std::string& node : nodes)
      history.push_back(
          fmt::format("Retested in {}: {}. Before: {}.", retest.string(), node, outcome_of(node, concerns)));
    add_judged_cases(review.fleet, nodes, owed);
    retested.insert(nodes.begin(), nodes.end());
    std::erase_if(round, [&](const Source& source) { return nodes.contains(source.node); });
    std::ranges::copy_if(sources, std::back_inserter(round),
                         [](const Source& source) { return !source.node.empty(); });
    review = review_fleet(Fleet(round), expectation);
  }

  NamesByNode judged;
  add_judged_cases(review.fleet, retested, judged);
  for (auto& [node, names] : owed) {
    for (const std::string& name : judged[node]) names.erase(name);
    if (names.empty()) continue;
    review.suspects.push_back({node, "", node, Suspect::Kind::missing,
                               fmt::format("its retest did not judge {} that it had before, such as {}",
                                           count_of(names.size(), "case"), *names.begin())});
  }
  std::ranges::move(too_early, std::back_inserter(review.suspects));
  review.history = std::move(history);
  return review;
}

}  // namespace assay::report
