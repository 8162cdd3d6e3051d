#include "ctest/report/baseline_cards.hpp"

#include <cmath>

namespace assay::report {
namespace {

CaseTime pooled(const std::vector<const CardRecord*>& cards, std::size_t id) {
  constexpr double sigmas_per_deviation = 1.48;
  std::vector<double> medians;
  std::vector<double> errors;
  CaseTime untimed;
  CaseTime::Care care = CaseTime::Care::careful;
  std::uint8_t queueing_percent = 0;
  for (const CardRecord* card : cards) {
    const CaseTime time = card->time_of(id);
    if (time.timed()) {
      medians.push_back(time.median_us);
      errors.push_back(time.error_us);
      care = std::min(care, time.care);
      queueing_percent = std::max(queueing_percent, time.queueing_percent);
    } else if (time.state != CaseTime::State::absent && untimed.status != Status::passed &&
               (time.status == Status::passed || !untimed.wrong)) {
      untimed = time;
    }
  }
  if (medians.empty()) return untimed;
  const double median = median_of(medians);
  for (double& value : medians) value = std::abs(value - median);
  const double error = std::max(median_of(errors), sigmas_per_deviation * median_of(medians));
  return {static_cast<float>(median), static_cast<float>(error),
          CaseTime::State::timed,     Status::passed,
          queueing_percent,           care};
}

struct NodeCards {
  std::vector<const CardRecord*> gpus;
  std::set<std::string> labels;
  std::set<std::string> uuids;
  std::size_t left_out = 0;  ///< the GPUs that the run left out on purpose
};

std::map<std::string, NodeCards> cards_by_node(const Fleet& fleet) {
  std::map<std::string, NodeCards> nodes;
  for (const CardRecord& card : fleet.cards()) {
    if (card.device == no_device) continue;
    NodeCards& node = nodes[card.node];
    if (!card.is_gpu()) continue;
    node.left_out = static_cast<std::size_t>(card.properties.number(property::gpus_left_out).value_or(0));
    node.gpus.push_back(&card);
    node.labels.insert(card.device);
    if (const auto uuid = card.uuid()) node.uuids.insert(*uuid);
  }
  return nodes;
}

}  // namespace

PooledCards::PooledCards(std::vector<const CardRecord*> cards, std::size_t cases) : cards_(std::move(cards)) {
  for (const CardRecord* card : cards_) by_identity_[card->identity()].push_back(card);
  times_.reserve(cases);
  for (std::size_t id = 0; id < cases; ++id) times_.push_back(pooled(cards_, id));
}

std::vector<const CardRecord*> PooledCards::records_of(const CardRecord& card) const {
  const auto found = by_identity_.find(card.identity());
  return found == by_identity_.end() ? std::vector<const CardRecord*>() : found->second;
}

std::map<std::string, PooledCards> models_of(const Fleet& baseline) {
  std::map<std::string, std::vector<const CardRecord*>> cards;
  for (const CardRecord& card : baseline.cards()) {
    if (card.device != no_device) cards[card.model()].push_back(&card);
  }
  std::map<std::string, PooledCards> models;
  for (auto& [name, same] : cards) models.try_emplace(name, std::move(same), baseline.cases().size());
  return models;
}

std::vector<const CardRecord*> same_card_in(const CardRecord& card, const PooledCards& model) {
  std::vector<const CardRecord*> same = model.records_of(card);
  // A baseline that holds this very run beside earlier ones would make any change look like noise.
  const auto is_this_run = [run = card.properties.text(property::run_id)](const CardRecord* other) {
    return other->properties.text(property::run_id) == run;
  };
  if (!std::ranges::all_of(same, is_this_run)) std::erase_if(same, is_this_run);
  return same;
}

Absentees absentees(const Fleet& baseline, const Fleet& fleet) {
  const std::map<std::string, NodeCards> nodes = cards_by_node(fleet);
  std::map<std::string, const NodeCards*> by_uuid;
  for (const auto& [name, node] : nodes) {
    for (const std::string& uuid : node.uuids) by_uuid.emplace(uuid, &node);
  }
  // The cards of a run whose files were not given are not gone.
  const auto not_given = static_cast<std::size_t>(
      std::ranges::count_if(fleet.not_given(), [](const std::string& device) { return device != "cpu"; }));

  Absentees absent;
  bool is_same_fleet = false;
  for (const auto& [name, before] : cards_by_node(baseline)) {
    const NodeCards* now = nodes.contains(name) ? &nodes.at(name) : nullptr;
    const auto kept =
        std::ranges::find_if(before.uuids, [&](const auto& uuid) { return by_uuid.contains(uuid); });
    if (kept != before.uuids.end() && (now == nullptr || !now->uuids.contains(*kept)))
      now = by_uuid.at(*kept);
    if (now == nullptr) {
      absent.nodes.push_back(name);
      continue;
    }
    is_same_fleet = true;
    if (now->labels.size() + now->left_out + not_given >= before.labels.size()) continue;
    std::ranges::copy_if(before.gpus, std::back_inserter(absent.cards), [&](const CardRecord* card) {
      const auto uuid = card->uuid();
      return uuid ? !now->uuids.contains(*uuid) : !now->labels.contains(card->device);
    });
  }
  if (!is_same_fleet) absent.nodes.clear();
  return absent;
}

}  // namespace assay::report
