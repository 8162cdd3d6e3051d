#include "ctest/report/retest.hpp"

#include <fmt/format.h>

#include "ctest/report/remarks.hpp"
#include "ctest/report/round.hpp"
#include "ctest/report/triage.hpp"

namespace assay::report {
namespace {

/// What a node's results cover.
struct Covered {
  std::set<std::string> cases;  ///< of routines and checks that were judged, each with its device
  double burn_in_seconds = 0;
  double date = 0;  ///< of the latest run, as credible_seconds_of gives it
};

using CoveredByNode = std::map<std::string, Covered>;

void add_covered(const Fleet& fleet, const std::set<std::string>& nodes, CoveredByNode& by_node) {
  for (const CardRecord& card : fleet.cards()) {
    if (!nodes.contains(card.node)) continue;
    Covered& covered = by_node[card.node];
    covered.burn_in_seconds =
        std::max(covered.burn_in_seconds, card.properties.number(property::burn_in_seconds).value_or(0));
    for (const auto& [tier, date] : card.tiers)
      covered.date = std::max(covered.date, credible_seconds_of(date));
    for (std::size_t id = 0; id < card.times.size(); ++id) {
      const CaseFacts& facts = fleet.cases()[id];
      if (card.times[id].status != Status::skipped && facts.identity.has(property::routine))
        covered.cases.insert(card.device + " " + facts.name);
    }
  }
}

/// The order of the arguments says which results count. The clock may only object to it.
std::optional<std::string> shortfall_of(const Covered& retest, Covered owed) {
  if (retest.date > 0 && retest.date < owed.date)
    return "its retest is older than the results that it would replace";
  if (retest.burn_in_seconds < least_share_of_burn_in * owed.burn_in_seconds)
    return fmt::format("its retest's burn-in lasted {:.0f} s, and the earlier one {:.0f} s",
                       retest.burn_in_seconds, owed.burn_in_seconds);
  for (const std::string& name : retest.cases) owed.cases.erase(name);
  if (owed.cases.empty()) return std::nullopt;
  return fmt::format("its retest did not judge {} that it had before, such as {}",
                     count_of(owed.cases.size(), "case"), *owed.cases.begin());
}

std::string outcome_of(const std::string& node, const std::vector<Concern>& concerns, bool had_results) {
  const auto worst = std::ranges::find(concerns, node, [](const Concern& one) { return one.suspect.node; });
  if (worst != concerns.end()) return worst->suspect.text();
  return had_results ? "it had passed" : "it had no results";
}

}  // namespace

Review review_with_retests(std::vector<Source> round, const std::vector<std::filesystem::path>& retests,
                           Expectation expectation, const Reviewer& review_of) {
  Review review = review_of(round, expectation);
  std::vector<std::string> history;
  CoveredByNode owed;
  for (const std::filesystem::path& retest : retests) {
    const std::vector<Source> sources = find_sources({retest});
    std::set<std::string> nodes;
    for (const Source& source : sources) nodes.insert(source.node);
    if (nodes.erase("") > 0) {
      // Its own results, or why it has none, belong to no node and so replace none.
      round.push_back({retest, "", true, false, "a retest must hold a results folder for each of its nodes"});
    }
    add_covered(review.fleet, nodes, owed);
    const std::vector<Concern> concerns = triage(review);
    for (const std::string& node : nodes)
      history.push_back(fmt::format("Retested in {}: {}. Before: {}.", retest.string(), node,
                                    outcome_of(node, concerns, owed.contains(node))));
    expectation.retested.insert(nodes.begin(), nodes.end());
    std::erase_if(round, [&](const Source& source) { return nodes.contains(source.node); });
    std::ranges::copy_if(sources, std::back_inserter(round),
                         [](const Source& source) { return !source.node.empty(); });
    review = review_of(round, expectation);
  }

  CoveredByNode covered;
  add_covered(review.fleet, expectation.retested, covered);
  for (const auto& [node, before] : owed) {
    if (auto cause = shortfall_of(covered[node], before))
      review.suspects.push_back({node, "", node, Suspect::Kind::missing, std::move(*cause)});
  }
  review.history = std::move(history);
  return review;
}

}  // namespace assay::report
