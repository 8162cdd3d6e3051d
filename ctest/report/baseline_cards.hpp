// Which of a baseline's cards a card is compared with, and which of them are gone.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "ctest/report/fleet.hpp"

namespace assay::report {

/// Several of a baseline's cards, with their times pooled as if they were one card's.
class PooledCards {
 public:
  PooledCards(std::vector<const CardRecord*> cards, std::size_t cases);

  [[nodiscard]] const std::vector<const CardRecord*>& cards() const { return cards_; }

  /// The median time of a case, by the baseline's id. Its error is at least the spread between the cards. The
  /// result counts as wrong only if it was right on no card.
  [[nodiscard]] CaseTime time_of(std::size_t id) const { return times_.at(id); }

  /// Those of the cards that are this one: by UUID, or without one by node and device.
  [[nodiscard]] std::vector<const CardRecord*> records_of(const CardRecord& card) const;

 private:
  std::vector<const CardRecord*> cards_;
  std::map<std::string, std::vector<const CardRecord*>> by_identity_;
  std::vector<CaseTime> times_;
};

/// The baseline's cards, pooled by the name of their model.
std::map<std::string, PooledCards> models_of(const Fleet& baseline);

/// The baseline's results of this very card, matched by UUID, or for a CPU by its node.
std::vector<const CardRecord*> same_card_in(const CardRecord& card, const PooledCards& model);

struct Absentees {
  std::vector<const CardRecord*> cards;  ///< the cards that are gone from nodes that now have fewer GPUs
  std::vector<std::string> nodes;        ///< the nodes that have no results now, although others do
};

Absentees absentees(const Fleet& baseline, const Fleet& fleet);

}  // namespace assay::report
