// Which of a baseline's cards a card is held to, and which of them are gone.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "ctest/report/fleet.hpp"

namespace assay::report {

/// Some of a baseline's cards, as one.
class PooledCards {
 public:
  PooledCards(std::vector<const Card*> cards, std::size_t cases);

  [[nodiscard]] const std::vector<const Card*>& cards() const { return cards_; }

  /// By the baseline's id. The median time, whose error is at least how far the cards lie apart. The result
  /// counts as wrong only if it was right on none.
  [[nodiscard]] CaseTime time_of(std::size_t id) const { return times_.at(id); }

 private:
  std::vector<const Card*> cards_;
  std::vector<CaseTime> times_;
};

/// By the model's name.
std::map<std::string, PooledCards> models_of(const Fleet& baseline);

/// Those of its model's cards that are this very card: by UUID, or for a CPU by its node.
std::vector<const Card*> past_of(const Card& card, const PooledCards& model);

struct Absentees {
  std::vector<const Card*> cards;  ///< of nodes that have fewer GPUs than in the baseline
  std::vector<std::string> nodes;  ///< that have no results now, although others of the baseline do
};

Absentees absentees(const Fleet& baseline, const Fleet& fleet);

}  // namespace assay::report
