#include "ctest/report/verdict.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "ctest/report/escape.hpp"
#include "ctest/report/remarks.hpp"
#include "ctest/report/spread.hpp"
#include "ctest/report/triage.hpp"

namespace assay::report {
namespace {

RunVerdict failure(std::string sentence) { return {RunVerdict::Kind::failed, std::move(sentence)}; }

RunVerdict undecided(std::string sentence) { return {RunVerdict::Kind::undecided, std::move(sentence)}; }

bool is_faulty(const CardRecord& card) { return !card.findings.fault.empty(); }

RunVerdict no_pass(std::span<const CardRecord> cards, std::string sentence) {
  return std::ranges::any_of(cards, is_faulty) ? failure(std::move(sentence))
                                               : undecided(std::move(sentence));
}

/// How many of the cards and nodes are suspect.
class Extent {
 public:
  Extent(std::span<const CardRecord> cards, const std::vector<Concern>& concerns) {
    for (const CardRecord& card : cards) {
      if (card.is_gpu()) gpus_.insert(card.identity());
      if (!card.node.empty()) nodes_.insert(card.node);
    }
    for (const auto& [suspect, card] : concerns) {
      if (card != nullptr && card->is_gpu()) bad_gpus_.insert(card->identity());
      if (!suspect.node.empty()) bad_nodes_.insert(suspect.node);
      has_bad_cpu_ |= suspect.device == "cpu";
    }
    nodes_.insert(bad_nodes_.begin(), bad_nodes_.end());
  }

  [[nodiscard]] bool is_of_nodes() const { return nodes_.size() > 1 && !bad_nodes_.empty(); }
  [[nodiscard]] bool has_gpus() const { return !bad_gpus_.empty(); }

  /// Such as "3 of 64 nodes and 2 of 511 GPUs".
  [[nodiscard]] std::string text() const {
    std::vector<std::string> parts;
    if (is_of_nodes()) parts.push_back(fmt::format("{} of {} nodes", bad_nodes_.size(), nodes_.size()));
    if (has_gpus())
      parts.push_back(gpus_.size() == 1
                          ? "1 GPU"
                          : fmt::format("{} of {}", bad_gpus_.size(), count_of(gpus_.size(), "GPU")));
    if (has_bad_cpu_ && !is_of_nodes()) parts.emplace_back("the CPU");
    return fmt::format("{}", fmt::join(parts, " and "));
  }

 private:
  std::set<std::string> gpus_;
  std::set<std::string> bad_gpus_;
  std::set<std::string> nodes_;
  std::set<std::string> bad_nodes_;
  bool has_bad_cpu_ = false;
};

RunVerdict verdict_on_cases(std::span<const CardRecord> cards) {
  Counts all;
  std::set<std::string> judged;
  std::set<std::string> nodes;
  for (const CardRecord& card : cards) {
    if (card.is_incomplete()) return no_pass(cards, "FAILED, and the run is incomplete.");
    all.passed += card.counts.passed;
    all.failed += card.counts.failed;
    if (!card.is_gpu() || card.counts.passed == 0) continue;
    judged.insert(card.identity());
    nodes.insert(card.node);
  }
  if (all.failed > 0) return no_pass(cards, fmt::format("FAILED, with {}.", count_of(all.failed, "failure")));
  if (all.passed == 0) return undecided("FAILED, because nothing was judged.");
  if (const auto own = own_counts(cards); own && own->judged() == 0)
    return undecided("FAILED, because none of the suite's own implementations was judged.");
  for (const CardRecord& card : cards) {
    if (const auto cause = unjudged(card)) return undecided(fmt::format("FAILED, because {}.", *cause));
  }
  if (judged.empty())
    return {RunVerdict::Kind::passed_without_gpu, "PASSED on the CPU alone; no GPU was validated."};
  return {RunVerdict::Kind::passed,
          fmt::format("PASSED on {}{}.", count_of(judged.size(), "GPU"),
                      nodes.size() > 1 ? fmt::format(" in {} nodes", nodes.size()) : "")};
}

RunVerdict verdict_on_suspects(std::span<const Suspect> suspects) {
  if (std::ranges::any_of(suspects, [](const Suspect& one) { return one.kind >= Suspect::Kind::unreadable; }))
    return undecided("FAILED, because some results are unreadable or stale.");
  std::set<std::string> titles;
  for (const Suspect& suspect : suspects) titles.insert(suspect.title);
  return failure(fmt::format("FAILED, because {} of the cards and nodes {} missing, slow or out of date.",
                             titles.size(), titles.size() == 1 ? "is" : "are"));
}

// The sentence counts the suspect nodes, or one node's faulty GPUs. Otherwise it names the gravest cause,
// and the causes below are in order of gravity.
RunVerdict weigh(const Review& review) {
  const std::span cards(review.fleet.cards());
  if (review.results_lost) return no_pass(cards, "FAILED, because the results were not stored.");
  const Extent extent(cards, triage(review));
  const auto counted = [&](RunVerdict verdict) {
    const bool is_plain_fault =
        verdict.kind == RunVerdict::Kind::failed && std::ranges::none_of(cards, &CardRecord::is_incomplete);
    if (extent.is_of_nodes() || (is_plain_fault && extent.has_gpus()))
      verdict.sentence = fmt::format("FAILED on {}.", extent.text());
    return verdict;
  };
  RunVerdict on_cases = verdict_on_cases(cards);
  if (!on_cases.passed() && !cards.empty()) return counted(on_cases);
  if (!review.suspects_or_gaps().empty()) return counted(verdict_on_suspects(review.suspects_or_gaps()));
  if (!review.comparison) return on_cases;
  if (review.comparison->refusal) return undecided("FAILED, because the baseline cannot be used.");
  if (review.comparison->regressions() > 0) {
    const std::string where = extent.text();
    return failure(fmt::format("FAILED against the baseline{}{}.", where.empty() ? "" : ", on ", where));
  }
  return on_cases;
}

std::string line_of_failure(const RunVerdict& verdict, std::span<const CardRecord> cards) {
  const auto first = std::ranges::find_if(cards, is_faulty);
  if (first == cards.end()) return verdict.sentence;
  std::vector<std::string> others;
  for (const CardRecord& card : std::span(first + 1, cards.end())) {
    if (is_faulty(card) && card.device != no_device) others.push_back(card.device);
  }
  return fmt::format("FAILED: {}{}{}{}", name_before_fault(*first), first->findings.fault,
                     others.empty() ? "" : "; also faulty: ", fmt::join(others, ", "));
}

std::string line_of(const RunVerdict& verdict, std::span<const CardRecord> cards, const Remarks& limits,
                    bool results_lost) {
  if (verdict.kind == RunVerdict::Kind::failed) return line_of_failure(verdict, cards);
  if (verdict.kind == RunVerdict::Kind::passed_without_gpu) return "UNKNOWN: no GPU was tested";
  if (verdict.kind == RunVerdict::Kind::undecided) {
    const auto first =
        std::ranges::find_if(cards, [](const CardRecord& card) { return !card.findings.doubt.empty(); });
    if (first == cards.end())
      return results_lost ? "UNKNOWN: the results were not stored" : "UNKNOWN: a card was not judged";
    return fmt::format("UNKNOWN: {}{}", first->device == no_device ? "" : first->short_title() + ": ",
                       first->findings.doubt);
  }
  std::vector<std::string> judged;
  std::int64_t warnings = 0;
  for (const CardRecord& card : cards) {
    if (card.is_gpu()) judged.push_back(card.device);
    warnings += card.findings.warnings;
  }
  const bool is_passive =
      std::ranges::any_of(cards, [](const CardRecord& card) { return card.tiers.contains("passive"); });
  const std::string names = fmt::format("{}", fmt::join(judged, ", "));
  return fmt::format("PASSED: {}{}.{}{}",
                     is_passive ? "a passive look found no fault in " + names
                                : names + (judged.size() == 1 ? " is healthy" : " are healthy"),
                     warnings == 0 ? "" : ", with " + count_of(warnings, "warning"),
                     limits.empty() ? "" : " ", fmt::join(limits, " "));
}

}  // namespace

Review review_fleet(Fleet fleet, const Expectation& expectation) {
  std::vector<Suspect> found = suspects(fleet, expectation);
  Outliers outliers = outliers_of(fleet, found);
  std::ranges::move(outliers.failed, std::back_inserter(found));
  return {.fleet = std::move(fleet), .suspects = std::move(found), .watched = std::move(outliers.watched)};
}

RunVerdict decide_verdict(const Review& review) {
  const std::span cards(review.fleet.cards());
  const Remarks limits = limits_of(review.fleet);
  RunVerdict verdict = weigh(review);
  const auto add = [&](const Remarks& remarks) {
    std::ranges::copy(remarks, std::back_inserter(verdict.remarks));
  };
  if (!verdict.passed()) add(faults_of(cards, review.suspects_or_gaps()));
  verdict.remarks_on_faults = verdict.remarks.size();
  add(watch_list(review.watched));
  add(review.history);
  add(limits);
  add(scope_of(cards));
  if (review.comparison) add(review.comparison->remarks());
  verdict.line = line_of(verdict, cards, limits, review.results_lost);
  return verdict;
}

std::string RunVerdict::text() const {
  return printable(fmt::format("{}{}{}", sentence, remarks.empty() ? "" : " ", fmt::join(remarks, " ")));
}

}  // namespace assay::report
