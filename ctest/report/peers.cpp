#include "ctest/report/peers.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <set>

#include "common/text.hpp"
#include "ctest/report/rates.hpp"
#include "ctest/report/round.hpp"

namespace assay::report {
namespace {

struct Node {
  std::string model;
  std::set<std::string> gpus{};
  std::int64_t judged = 0;
};

void add_missing(const Fleet& fleet, const Expectation& expectation, std::vector<Suspect>& found) {
  std::map<std::string, Node> nodes;
  std::set<std::string> counted;  // a card is one of only one of the nodes that the user expects
  for (const CardRecord& card : fleet.cards()) {
    Node& node = nodes[card.node];
    node.judged += card.counts.judged();
    if (!card.is_gpu()) continue;
    node.model = card.model();
    const auto uuid = card.uuid();
    const bool is_expected = uuid && expectation.nodes.contains(card.node);
    if (!is_expected || counted.insert(*uuid).second) node.gpus.insert(uuid.value_or(card.device));
  }
  const auto add = [&](const std::string& node, const std::string& cause,
                       Suspect::Proof proof = Suspect::Proof::none) {
    if (std::ranges::count(fleet.gaps(), node, &Suspect::node) == 0)
      found.push_back({node, "", node, Suspect::Kind::missing, cause, proof});
  };
  for (const std::string& name : expectation.nodes) {
    if (!nodes.contains(name)) add(name, "the node never answered: it left no results");
  }

  // A node without a GPU has no model, and is compared with all the others.
  std::map<std::string, std::map<std::size_t, int>> nodes_with;
  for (const auto& [name, node] : nodes) {
    if (node.gpus.empty()) continue;
    ++nodes_with[node.model][node.gpus.size()];
    ++nodes_with[""][node.gpus.size()];
  }
  for (const auto& [name, node] : nodes) {
    if (name.empty() && node.gpus.empty()) continue;  // a run.xml that names no host
    std::pair<int, std::size_t> usual;
    for (const auto& [gpus, count] : nodes_with[node.model]) usual = std::max(usual, std::pair(count, gpus));
    const auto wanted =
        static_cast<std::size_t>(expectation.gpus_per_node.value_or(static_cast<int>(usual.second)));
    if (node.gpus.size() < wanted) {
      add(name, fmt::format("the node has results of {} of {} GPUs", node.gpus.size(), wanted),
          Suspect::Proof::fault);
    } else if (node.judged == 0) {
      add(name, "nothing was judged on the node");
    }
  }
}

/// The nodes of a fabric job say who else it had. A user's own list has the better name for one that never
/// arrived.
void add_missing_ranks(const Fleet& fleet, const Expectation& expectation, std::vector<Suspect>& found) {
  if (!fleet.is_of_nodes() || !expectation.nodes.empty()) return;
  std::set<std::string> lists;
  std::set<std::string> known;
  for (const CardRecord& card : fleet.cards()) {
    known.insert(card.properties.text(property::host_name).value_or(""));
    for (const CheckReading& reading : card.readings)
      lists.insert(reading.properties.text(property::fabric_nodes).value_or(""));
  }
  for (const std::string& list : lists) {
    for (const std::string& name : split(list, " ")) {
      if (!known.insert(name).second) continue;
      const bool is_named = !name.starts_with("rank:");
      found.push_back({is_named ? name : "", "", name, Suspect::Kind::missing,
                       is_named ? "it was in the fabric job, but left no results"
                                : "it never arrived in the fabric job"});
    }
  }
}

}  // namespace

std::vector<Standing> standings_of(const std::vector<double>& figures) {
  std::vector<double> sorted = figures;
  std::erase_if(sorted, [](double figure) { return std::isnan(figure); });
  if (sorted.size() < 2) return {};
  std::ranges::sort(sorted);
  const std::size_t others = sorted.size() - 1;
  std::vector<Standing> standings;
  for (std::size_t i = 0; i < figures.size(); ++i) {
    if (std::isnan(figures[i])) continue;
    const auto place =
        static_cast<std::size_t>(std::ranges::lower_bound(sorted, figures[i]) - sorted.begin());
    const auto other = [&](std::size_t rank) { return sorted[rank < place ? rank : rank + 1]; };
    standings.push_back(
        {i, figures[i], (other((others - 1) / 2) + other(others / 2)) / 2, other(others / 8)});
  }
  return standings;
}

std::optional<Suspect> suspect_by_cases(const CardRecord& card) {
  if (card.counts.failed == 0) {
    if (card.is_incomplete()) return card.suspect(Suspect::Kind::incomplete, "its run did not end");
    if (const auto cause = unjudged(card)) return card.suspect(Suspect::Kind::missing, *cause);
    return std::nullopt;
  }
  const CardFindings& findings = card.findings;
  const CaseResult& first = card.failures.front();
  Suspect suspect = card.suspect(
      card.is_incomplete() ? Suspect::Kind::incomplete : Suspect::Kind::wrong,
      fmt::format("{} failed, first {}: {}", card.counts.failed, first.full_name(), first.headline()));
  if (!findings.fault.empty())
    suspect.proof = findings.gave_wrong_results ? Suspect::Proof::wrong_results : Suspect::Proof::fault;
  if (findings.fault_is_named) {
    suspect.cause = findings.fault;
    suspect.cause_follows_name = card.device != no_device;
  } else if (findings.fault.empty()) {
    suspect.cause = "was not judged: " + findings.doubt;
    suspect.cause_follows_name = true;
  }
  return suspect;
}

std::vector<Suspect> suspects(const Fleet& fleet, const Expectation& expectation) {
  std::vector<Suspect> found = fleet.gaps();
  for (const CardRecord& card : fleet.cards()) {
    if (auto suspect = suspect_by_cases(card)) found.push_back(std::move(*suspect));
  }
  add_missing(fleet, expectation, found);
  add_missing_ranks(fleet, expectation, found);
  std::ranges::move(out_of_round(fleet, expectation), std::back_inserter(found));
  std::ranges::move(lacking_versions(fleet, expectation.versions), std::back_inserter(found));
  std::ranges::move(slow_cards(fleet), std::back_inserter(found));
  std::ranges::move(slow_nodes(fleet), std::back_inserter(found));
  return found;
}

std::vector<CaseResult> as_failures(const std::vector<Suspect>& gaps) {
  std::vector<CaseResult> failures;
  for (const Suspect& gap : gaps) {
    failures.push_back({"Assay", "AccountedFor/" + gap.title, Status::failed, gap.text()});
    failures.back().properties.add(property::undecided, "1");
  }
  return failures;
}

DeviceResults as_results(const Fleet& fleet, const std::vector<Suspect>& found) {
  std::map<std::string, std::string> messages;
  for (const Suspect& one : found) {
    std::string& message = messages[one.title];
    message += (message.empty() ? "" : "\n") + one.text();
  }
  DeviceResults results{fleet_device};
  for (const CardRecord& card : fleet.cards()) {
    CaseResult result{"Card", fmt::format("Healthy/{}/{}", card.node, card.device),
                      card.counts.passed > 0 ? Status::passed : Status::skipped};
    if (result.status == Status::skipped) result.message = "it judged nothing";
    if (auto message = messages.extract(card.title())) {
      result.status = Status::failed;
      result.message = std::move(message.mapped());
    }
    const auto copy = [&](const Property& key) {
      if (const auto value = card.properties.text(key)) result.properties.add(key, *value);
    };
    copy(property::gpu_name);
    copy(property::gpu_uuid);
    for (const CardRate& rate : card_rates) copy(*rate.key);
    results.cases.push_back(std::move(result));
  }
  for (const auto& [node, message] : messages)
    results.cases.push_back({"Node", "Whole/" + node, Status::failed, message});
  return results;
}

}  // namespace assay::report
