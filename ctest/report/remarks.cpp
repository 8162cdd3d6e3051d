#include "ctest/report/remarks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/text.hpp"

namespace assay::report {
namespace {

constexpr std::size_t most_remarks = 8;
constexpr std::size_t most_names = 16;
constexpr std::size_t longest_setting = 200;

template <class Names>
std::string listed(const Names& names) {
  std::vector<std::string> shown(names.begin(), names.end());
  if (shown.size() > most_names) {
    shown.resize(most_names);
    shown.push_back(fmt::format("and {} more", names.size() - most_names));
  }
  return fmt::format("{}", fmt::join(shown, ", "));
}

Remarks bounded(Remarks remarks, const char* kind) {
  if (const std::size_t count = remarks.size(); count > most_remarks) {
    remarks.resize(most_remarks);
    remarks.push_back(fmt::format("There are {} more such {}.", count - most_remarks, kind));
  }
  return remarks;
}

/// Those that ran on none of a node's devices: a run can spread its routines over them.
std::set<std::string> routines_left_out(std::span<const CardRecord> cards) {
  std::map<std::string, Properties> nodes;
  for (const CardRecord& card : cards) {
    if (const auto names = card.properties.text(property::routines_left_out)) {
      Properties own;
      own.add(property::routines_left_out, *names);
      nodes[card.node].absorb(own);
    }
  }
  std::set<std::string> names;
  for (const auto& [node, properties] : nodes) {
    for (const std::string& name : split(properties.text(property::routines_left_out).value_or(""), " "))
      names.insert(name);
  }
  return names;
}

Remarks narrowings(const Fleet& fleet) {
  const bool with_node = are_of_several_nodes(fleet.cards());
  std::set<std::string> sentences;
  for (const CardRecord& card : fleet.cards()) {
    const auto text = [&](const Property& key) {
      const std::string value = card.properties.text(key).value_or("");
      return value.size() > longest_setting ? value.substr(0, longest_setting) + "..." : value;
    };
    if (const std::string filter = text(property::filter); !filter.empty() && filter != "*")
      sentences.insert(fmt::format("Narrowed by the filter {}.", filter));
    if (const std::string options = text(property::shape_options); !options.empty())
      sentences.insert(fmt::format("Narrowed by the options {}.", options));
    if (const auto words = card.properties.text(property::narrowed); words && !words->empty())
      sentences.insert(fmt::format("Narrowed: {}.", *words));
    if (const auto hidden = card.properties.text(property::hidden_gpus); hidden && !hidden->empty())
      sentences.insert(fmt::format("Hidden from CUDA{}, and not tested: {}.",
                                   with_node ? " on " + card.node : "", *hidden));
  }
  Remarks remarks = bounded({sentences.begin(), sentences.end()}, "limits");
  // An outside project's suite is about its own routines, and never has the others.
  const bool is_outside =
      std::ranges::any_of(fleet.cards(), [](const CardRecord& card) { return !card.own.empty(); });
  if (const auto names = routines_left_out(fleet.cards()); !names.empty() && !is_outside)
    remarks.push_back(fmt::format("Left out: {}.", fmt::join(names, ", ")));
  if (!fleet.not_given().empty())
    remarks.push_back(fmt::format("This is part of a run that also tested {}.", listed(fleet.not_given())));
  return remarks;
}

using NodesByValue = std::map<std::string, std::set<std::string>>;

void add_odd_nodes(const char* trait, const NodesByValue& nodes_with, Remarks& remarks) {
  const auto usual =
      std::ranges::max_element(nodes_with, {}, [](const auto& entry) { return entry.second.size(); });
  for (const auto& [value, nodes] : nodes_with) {
    if (nodes != usual->second)
      remarks.push_back(fmt::format(
          "Another {} on {}: {}, where {} {}.", trait, listed(nodes), value,
          usual->second.size() == 1 ? *usual->second.begin() + " has" : "others have", usual->first));
  }
}

}  // namespace

std::string name_before_fault(const CardRecord& card, bool with_node) {
  const std::string node = with_node ? card.node : "";
  if (card.device == no_device) return node.empty() ? "" : "On " + node + ", ";
  return (node.empty() ? "" : node + " ") + card.short_title() + " ";
}

Remarks faults_of(std::span<const CardRecord> cards, std::span<const Suspect> suspects) {
  const bool with_node = are_of_several_nodes(cards);
  Remarks remarks;
  std::vector<std::string> failing;
  std::set<std::string> explained;
  for (const CardRecord& card : cards) {
    const std::string node = with_node && !card.node.empty() ? card.node + " " : "";
    if (card.findings.fault_is_named && remarks.size() < most_remarks)
      remarks.push_back(name_before_fault(card, with_node) + card.findings.fault + ".");
    if (card.counts.failed == 0 && !card.is_incomplete() && !unjudged(card)) continue;
    explained.insert(card.title());
    if (card.device != no_device || !node.empty()) failing.push_back(node + card.short_title());
  }
  if (!failing.empty()) remarks.push_back(fmt::format("Failing: {}.", listed(failing)));
  Remarks others;
  for (const Suspect& suspect : suspects) {
    if (!explained.contains(suspect.title)) others.push_back(suspect.text() + ".");
  }
  std::ranges::move(bounded(std::move(others), "faults"), std::back_inserter(remarks));
  return remarks;
}

Remarks watch_list(std::span<const Suspect> watched) {
  Remarks remarks;
  for (const Suspect& one : watched) remarks.push_back(fmt::format("Watch: {}.", one.text()));
  return bounded(std::move(remarks), "outliers, which `assay-report peers` lists");
}

Remarks limits_of(const Fleet& fleet) {
  std::set<std::string> not_checked;
  std::set<std::string> caveats;
  std::set<std::string> known_faults;
  for (const CardRecord& card : fleet.cards()) {
    known_faults.insert(card.findings.known_faults.begin(), card.findings.known_faults.end());
    not_checked.insert(card.findings.not_checked.begin(), card.findings.not_checked.end());
    caveats.insert(card.findings.caveats.begin(), card.findings.caveats.end());
    for (const auto& [name, coverage] : card.findings.coverage) {
      if (const auto caveat = coverage.caveat()) caveats.insert(*caveat);
    }
  }
  Remarks remarks = bounded({caveats.begin(), caveats.end()}, "limits");
  remarks.insert(remarks.begin(), known_faults.begin(), known_faults.end());
  if (!not_checked.empty()) remarks.push_back(fmt::format("Not checked: {}.", fmt::join(not_checked, ", ")));
  std::ranges::move(narrowings(fleet), std::back_inserter(remarks));
  return remarks;
}

Remarks scope_of(std::span<const CardRecord> cards) {
  NodesByValue tiers;
  NodesByValue drivers;
  NodesByValue models;
  NodesByValue by_uuid;
  std::map<std::string, NodesByValue> firmware;
  for (const CardRecord& card : cards) {
    for (const auto& [tier, date] : card.tiers) tiers[tier].insert(card.node);
    if (!card.is_gpu()) continue;
    models[card.model()].insert(card.node);
    if (const auto driver = card.properties.text(property::driver_version))
      drivers[*driver].insert(card.node);
    if (const auto uuid = card.uuid()) by_uuid[*uuid].insert(card.node);
    if (const auto vbios = card.properties.text(property::vbios_version))
      firmware[card.model()][*vbios].insert(card.node);
  }
  Remarks remarks;
  if (are_of_several_nodes(cards)) {
    add_odd_nodes("tier", tiers, remarks);
    add_odd_nodes("driver", drivers, remarks);
    add_odd_nodes("model", models, remarks);
    for (const auto& [model, versions] : firmware) add_odd_nodes("VBIOS", versions, remarks);
    for (const auto& [uuid, nodes] : by_uuid) {
      if (nodes.size() > 1) remarks.push_back(fmt::format("{} is one card, in {}.", uuid, listed(nodes)));
    }
  }
  remarks = bounded(std::move(remarks), "differences");
  std::vector<std::string> names;
  std::ranges::transform(tiers, std::back_inserter(names), &NodesByValue::value_type::first);
  if (!names.empty())
    remarks.insert(remarks.begin(), fmt::format("Tier{}: {}.", names.size() == 1 ? "" : "s", listed(names)));
  return remarks;
}

}  // namespace assay::report
