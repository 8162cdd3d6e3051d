#include <fmt/format.h>

#include "ctest/report/peers.hpp"

namespace assay::report {
namespace {

using FiguresByNode = std::map<std::string, std::vector<double>>;

/// The rates of the links between cards, by model and topology.
using RatesOfPairs = std::map<std::pair<std::string, std::string>, FiguresByNode>;

/// Each node's median, beside the other nodes' medians.
std::map<std::string, Standing> standings_by_node(FiguresByNode nodes) {
  std::vector<double> medians;
  for (auto& [node, figures] : nodes) medians.push_back(median_of(figures));
  std::map<std::string, Standing> standings;
  for (auto node = nodes.begin(); const Standing& standing : standings_of(medians))
    standings[node++->first] = standing;
  return standings;
}

Suspect slow_node(const std::string& node, std::string cause) {
  return {node, "", node, Suspect::Kind::slow, std::move(cause), Suspect::Proof::fault};
}

bool is_to_another_card(const CardRecord& card, const Properties& link) {
  return link.text(property::peer).value_or(card.device) != card.device;
}

/// Leaves out the links that the check `links` has marked as faulty, because it reports those itself.
RatesOfPairs rates_between_cards(const Fleet& fleet) {
  RatesOfPairs kinds;
  for (const CardRecord& card : fleet.cards()) {
    for (const auto& [id, status, link] : card.readings) {
      const double rate = link.number(property::gbytes_per_s).value_or(0);
      if (is_to_another_card(card, link) && rate > 0 && status == Status::passed &&
          !link.has(property::link_fault))
        kinds[{card.model(), link.text(property::topology).value_or("")}][card.node].push_back(rate);
    }
  }
  return kinds;
}

/// The counts of active NVLinks, by model. A card that is alone in its node, as in many VMs, needs none.
std::map<std::string, FiguresByNode> nvlinks_up(const Fleet& fleet) {
  std::map<std::string, FiguresByNode> models;
  for (const CardRecord& card : fleet.cards()) {
    const auto has_peer = [&](const CheckReading& one) { return is_to_another_card(card, one.properties); };
    if (card.nvlinks_up && std::ranges::any_of(card.readings, has_peer))
      models[card.model()][card.node].push_back(*card.nvlinks_up);
  }
  return models;
}

}  // namespace

std::vector<Suspect> slow_nodes(const Fleet& fleet) {
  const RatesOfPairs rates = rates_between_cards(fleet);
  std::vector<Suspect> found;
  for (const auto& [kind, nodes] : rates) {
    for (const auto& [node, links] : standings_by_node(nodes)) {
      if (links.median / links.own > most_link_slowdown)
        found.push_back(slow_node(
            node, fmt::format("its cards' {} links move {:.4g} {} against {:.4g} on the other nodes",
                              kind.second, links.own, property::gbytes_per_s.unit, links.median)));
    }
  }
  for (const auto& [model, nodes] : nvlinks_up(fleet)) {
    const bool may_lack_bridges = !rates.contains({model, "nvswitch"});
    for (const auto& [node, links] : standings_by_node(nodes)) {
      if (links.own < links.median && (links.own > 0 || !may_lack_bridges))
        found.push_back(
            slow_node(node, fmt::format("its cards have {:g} NVLinks up against {:g} on the other nodes",
                                        links.own, links.median)));
    }
  }
  return found;
}

}  // namespace assay::report
