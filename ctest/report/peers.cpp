#include "ctest/report/peers.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

namespace assay::report {
namespace {

constexpr double most_slowdown = 1.10;
constexpr double shortest_case_us = 50;

/// A link that has lost lanes or a generation has half the rate or less. Where the host's memory lies moves a
/// healthy one by tens of percent.
constexpr double most_link_slowdown = 1.5;

/// A measurement of the card as a whole.
struct Rate {
  const char* label;
  const Property* key;
  double most_slowdown;

  [[nodiscard]] double slowdown(double own, double others) const {
    return key->better == Property::Better::more ? others / own : own / others;
  }
};

constexpr std::array rates{Rate{"copy", &property::copy_gbytes_per_s, most_slowdown},
                           Rate{"upload", &property::upload_gbytes_per_s, most_link_slowdown},
                           Rate{"download", &property::download_gbytes_per_s, most_link_slowdown}};

Suspect suspect(const Card& card, Suspect::Kind kind, std::string cause) {
  return {card.node, card.device, card.title(), kind, std::move(cause)};
}

/// The median of `sorted` without one value that equals `own`. So of two cards, each is held to the other.
double median_of_others(const std::vector<double>& sorted, double own) {
  const auto place = static_cast<std::size_t>(std::ranges::lower_bound(sorted, own) - sorted.begin());
  const auto other = [&](std::size_t i) { return sorted[i < place ? i : i + 1]; };
  const std::size_t count = sorted.size() - 1;
  return (other((count - 1) / 2) + other(count / 2)) / 2;
}

/// Calls `visit(card's index, its value, the median of the others')` for each card whose `value_of` is above
/// 0.
template <class ValueOf, class Visit>
void against_the_others(const std::vector<const Card*>& cards, const ValueOf& value_of, const Visit& visit) {
  std::vector<double> sorted;
  for (const Card* card : cards) {
    if (const double value = value_of(*card); value > 0) sorted.push_back(value);
  }
  if (sorted.size() < 2) return;
  std::ranges::sort(sorted);
  for (std::size_t i = 0; i < cards.size(); ++i) {
    if (const double value = value_of(*cards[i]); value > 0) visit(i, value, median_of_others(sorted, value));
  }
}

void add_slow(const Fleet& fleet, const std::vector<const Card*>& cards, std::vector<Suspect>& found) {
  std::map<std::string, std::vector<std::size_t>> routines;
  for (std::size_t id = 0; id < fleet.cases().size(); ++id)
    routines[fleet.cases()[id].routine()].push_back(id);

  std::vector<std::vector<std::string>> causes(cards.size());
  for (const auto& [routine, ids] : routines) {
    std::vector<std::vector<double>> ratios(cards.size());
    for (const std::size_t id : ids) {
      against_the_others(
          cards, [id](const Card& card) { return card.time_of(id).median_us; },
          [&](std::size_t i, double own, double others) {
            if (others > shortest_case_us) ratios[i].push_back(own / others);
          });
    }
    for (std::size_t i = 0; i < cards.size(); ++i) {
      const double ratio = ratios[i].empty() ? 1 : median_of(ratios[i]);
      if (ratio > most_slowdown)
        causes[i].push_back(fmt::format("{} takes {:.0f}% longer", routine, 100 * (ratio - 1)));
    }
  }
  for (const Rate& rate : rates) {
    against_the_others(
        cards, [&](const Card& card) { return card.properties.number(*rate.key).value_or(0); },
        [&](std::size_t i, double own, double others) {
          if (rate.slowdown(own, others) > rate.most_slowdown)
            causes[i].push_back(
                fmt::format("{} moves {:.4g} {} against {:.4g}", rate.label, own, rate.key->unit, others));
        });
  }
  for (std::size_t i = 0; i < cards.size(); ++i) {
    if (!causes[i].empty())
      found.push_back(suspect(*cards[i], Suspect::Kind::slow,
                              fmt::format("beside its peers, {}", fmt::join(causes[i], ", "))));
  }
}

void add_wrong(const Card& card, std::vector<Suspect>& found) {
  if (card.counts.failed > 0) {
    const CaseResult& first = card.failures.front();
    found.push_back(suspect(
        card, card.properties.has(property::incomplete) ? Suspect::Kind::incomplete : Suspect::Kind::wrong,
        fmt::format("{} failed, first {}: {}", card.counts.failed, first.full_name(),
                    first.message.substr(0, first.message.find('\n')))));
  } else if (card.properties.has(property::incomplete)) {
    found.push_back(suspect(card, Suspect::Kind::incomplete, "its run did not end"));
  } else if (const auto cause = unjudged(card)) {
    found.push_back(suspect(card, Suspect::Kind::missing, *cause));
  }
}

struct Node {
  std::string model;
  std::vector<std::string> gpus{};
  std::int64_t judged = 0;
};

void add_missing(const Fleet& fleet, const Expectation& expectation, std::vector<Suspect>& found) {
  std::map<std::string, Node> nodes;
  for (const Card& card : fleet.cards()) {
    Node& node = nodes[card.node];
    node.judged += card.counts.passed + card.counts.failed;
    if (!card.is_gpu()) continue;
    node.model = card.model();
    node.gpus.push_back(card.device);
  }
  const auto add = [&](const std::string& node, const std::string& cause) {
    found.push_back({node, "", node, Suspect::Kind::missing, cause});
  };
  for (const std::string& name : std::set(expectation.nodes.begin(), expectation.nodes.end())) {
    if (!nodes.contains(name)) add(name, "the node never answered: it left no results");
  }

  // A node without a GPU has no model, and is held to all the others.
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
      add(name, fmt::format("the node has results of {} of {} GPUs", node.gpus.size(), wanted));
    } else if (node.judged == 0) {
      add(name, "nothing was judged on the node");
    }
  }
}

}  // namespace

const char* name_of(Suspect::Kind kind) {
  constexpr std::array names{"wrong", "incomplete", "missing", "slow"};
  return names.at(static_cast<std::size_t>(kind));
}

std::string Suspect::text() const { return fmt::format("{} is {}: {}", title, name_of(kind), cause); }

std::vector<Suspect> slow_cards(const Fleet& fleet) {
  std::map<std::string, std::vector<const Card*>> models;
  for (const Card& card : fleet.cards()) {
    if (card.is_gpu()) models[card.model()].push_back(&card);
  }
  std::vector<Suspect> found;
  for (const auto& [model, cards] : models) add_slow(fleet, cards, found);
  return found;
}

std::vector<Suspect> suspects(const Fleet& fleet, const Expectation& expectation) {
  std::vector<Suspect> found;
  for (const Card& card : fleet.cards()) add_wrong(card, found);
  add_missing(fleet, expectation, found);
  std::ranges::move(slow_cards(fleet), std::back_inserter(found));
  return found;
}

DeviceResults as_results(const Fleet& fleet, const std::vector<Suspect>& found) {
  std::map<std::string, std::string> messages;
  for (const Suspect& one : found) {
    std::string& message = messages[one.title];
    message += (message.empty() ? "" : "\n") + one.text();
  }
  DeviceResults results{"fleet"};
  for (const Card& card : fleet.cards()) {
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
    for (const Rate& rate : rates) copy(*rate.key);
    results.cases.push_back(std::move(result));
  }
  for (const auto& [node, message] : messages)
    results.cases.push_back({"Node", "Whole/" + node, Status::failed, message});
  return results;
}

}  // namespace assay::report
