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
  for (const std::filesystem::path& retest : retests) {
    const std::vector<Source> sources = find_sources({retest});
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
  review.history = std::move(history);
  return review;
}

}  // namespace assay::report
