#include "ctest/report/triage.hpp"

#include <map>
#include <utility>

namespace assay::report {
namespace {

class Concerns {
 public:
  explicit Concerns(std::span<const CardRecord> cards) {
    for (const CardRecord& card : cards) {
      cards_.try_emplace(card.title(), &card);
      uncompared_.try_emplace({card.node, card.device}, &card);
    }
  }

  void add(Suspect suspect) {
    const auto found = cards_.find(suspect.title);
    const CardRecord* const card = suspect.device.empty() || found == cards_.end() ? nullptr : found->second;
    if (suspect.device == no_device) suspect.title = suspect.node.empty() ? "the run" : suspect.node;
    const auto [place, is_new] = places_.try_emplace(suspect.title, all_.size());
    if (is_new) {
      all_.push_back({std::move(suspect), card});
      return;
    }
    Concern& known = all_[place->second];
    if (known.card == nullptr) known.card = card;
    if (suspect.proof < known.suspect.proof) std::swap(suspect, known.suspect);
    known.suspect.cause += "; " + suspect.cause;
  }

  /// A card gets only its worst difference, and none if it is a suspect already.
  void add(const Difference& difference) {
    const std::string cause = "differs from the baseline in " + difference.name + ": " + difference.text();
    if (difference.device == no_device) {
      add(Suspect{difference.node, no_device, "", Suspect::Kind::missing, cause,
                  difference.name == difference.node ? Suspect::Proof::none : Suspect::Proof::fault, true});
      return;
    }
    const CardRecord* const card = std::exchange(uncompared_[{difference.node, difference.device}], nullptr);
    if (card == nullptr || places_.contains(card->title())) return;
    Suspect suspect = card->suspect(Suspect::Kind::slow, cause, Suspect::Proof::fault);
    suspect.cause_follows_name = true;
    add(std::move(suspect));
  }

  std::vector<Concern> worst_first() && {
    std::ranges::stable_sort(all_, {}, [](const Concern& one) {
      return std::tuple(one.suspect.proof, one.suspect.kind,
                        one.card == nullptr ? 0 : -one.card->counts.failed);
    });
    return std::move(all_);
  }

 private:
  std::map<std::string, const CardRecord*> cards_;                               ///< by title
  std::map<std::string, std::size_t> places_;                                    ///< in all_, by title
  std::map<std::pair<std::string, std::string>, const CardRecord*> uncompared_;  ///< by node and device
  std::vector<Concern> all_;
};

}  // namespace

std::vector<Concern> triage(const Review& review) {
  const std::span cards(review.fleet.cards());
  Concerns concerns(cards);
  std::set<std::string> given;
  for (const Suspect& suspect : review.suspects_or_gaps()) {
    given.insert(suspect.title);
    concerns.add(suspect);
  }
  for (const CardRecord& card : cards) {
    if (auto suspect = suspect_by_cases(card); suspect && !given.contains(suspect->title))
      concerns.add(std::move(*suspect));
  }
  if (review.comparison) {
    for (const Difference& difference : review.comparison->differences) {
      if (difference.fails()) concerns.add(difference);
    }
  }
  return std::move(concerns).worst_first();
}

}  // namespace assay::report
