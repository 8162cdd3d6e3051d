#include "ctest/report/verdict.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "ctest/report/escape.hpp"
#include "ctest/report/remarks.hpp"
#include "ctest/report/triage.hpp"

namespace assay::report {
namespace {

Verdict failure(std::string sentence) { return {Verdict::Outcome::failed, std::move(sentence)}; }

Verdict undecided(std::string sentence) { return {Verdict::Outcome::undecided, std::move(sentence)}; }

bool is_faulty(const Card& card) { return !card.findings.fault.empty(); }

Verdict no_pass(std::span<const Card> cards, std::string sentence) {
  return std::ranges::any_of(cards, is_faulty) ? failure(std::move(sentence))
                                               : undecided(std::move(sentence));
}

std::string gpus_text(std::size_t count) { return fmt::format("{} GPU{}", count, count == 1 ? "" : "s"); }

std::string identity_of(const Card& card) {
  return card.properties.text(property::gpu_uuid).value_or(card.title());
}

/// How many of the cards and nodes are suspect.
class Extent {
 public:
  Extent(std::span<const Card> cards, const std::vector<Concern>& concerns) {
    for (const Card& card : cards) {
      if (card.is_gpu()) gpus_.insert(identity_of(card));
      if (!card.node.empty()) nodes_.insert(card.node);
    }
    for (const auto& [suspect, card] : concerns) {
      if (card != nullptr && card->is_gpu()) bad_gpus_.insert(identity_of(*card));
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
      parts.push_back(gpus_.size() == 1 ? gpus_text(1)
                                        : fmt::format("{} of {}", bad_gpus_.size(), gpus_text(gpus_.size())));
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

bool is_incomplete(const Card& card) { return card.properties.has(property::incomplete); }

Verdict verdict_on_cases(std::span<const Card> cards) {
  Counts all;
  std::set<std::string> judged;
  std::set<std::string> nodes;
  for (const Card& card : cards) {
    if (is_incomplete(card)) return no_pass(cards, "FAILED, and the run is incomplete.");
    all.passed += card.counts.passed;
    all.failed += card.counts.failed;
    if (!card.is_gpu() || card.counts.passed == 0) continue;
    judged.insert(identity_of(card));
    nodes.insert(card.node);
  }
  if (all.failed > 0)
    return no_pass(cards, fmt::format("FAILED, with {} failure{}.", all.failed, all.failed == 1 ? "" : "s"));
  if (all.passed == 0) return undecided("FAILED, because nothing was judged.");
  for (const Card& card : cards) {
    if (const auto cause = unjudged(card)) return undecided(fmt::format("FAILED, because {}.", *cause));
  }
  if (judged.empty())
    return {Verdict::Outcome::passed_without_gpu, "PASSED on the CPU alone; no GPU was validated."};
  return {Verdict::Outcome::passed,
          fmt::format("PASSED on {}{}.", gpus_text(judged.size()),
                      nodes.size() > 1 ? fmt::format(" in {} nodes", nodes.size()) : "")};
}

Verdict verdict_on_suspects(std::span<const Suspect> suspects) {
  if (std::ranges::any_of(suspects, [](const Suspect& one) { return one.kind >= Suspect::Kind::unreadable; }))
    return undecided("FAILED, because some results are unreadable or stale.");
  std::set<std::string> titles;
  for (const Suspect& suspect : suspects) titles.insert(suspect.title);
  return failure(fmt::format("FAILED, because {} of the cards and nodes {} missing or slow.", titles.size(),
                             titles.size() == 1 ? "is" : "are"));
}

// The sentence counts the suspect nodes, or one node's faulty GPUs. Otherwise it names the gravest cause,
// which is the first one here.
Verdict weigh(const Evidence& evidence, std::span<const Card> cards) {
  if (evidence.results_lost) return no_pass(cards, "FAILED, because the results were not stored.");
  const Extent extent(cards, triage(evidence));
  const auto counted = [&](Verdict verdict) {
    const bool is_plain_fault =
        verdict.outcome == Verdict::Outcome::failed && std::ranges::none_of(cards, is_incomplete);
    if (extent.is_of_nodes() || (is_plain_fault && extent.has_gpus()))
      verdict.sentence = fmt::format("FAILED on {}.", extent.text());
    return verdict;
  };
  Verdict on_cases = verdict_on_cases(cards);
  if (!on_cases.passed() && !cards.empty()) return counted(on_cases);
  if (!evidence.suspects.empty()) return counted(verdict_on_suspects(evidence.suspects));
  if (evidence.comparison == nullptr) return on_cases;
  if (evidence.comparison->refusal) return undecided("FAILED, because the baseline cannot be used.");
  if (evidence.comparison->regressions() > 0) {
    const std::string where = extent.text();
    return failure(fmt::format("FAILED against the baseline{}{}.", where.empty() ? "" : ", on ", where));
  }
  if (evidence.fleet == nullptr) return {Verdict::Outcome::passed, "PASSED against the baseline."};
  return on_cases;
}

std::string line_of_failure(const Verdict& verdict, std::span<const Card> cards) {
  const auto first = std::ranges::find_if(cards, is_faulty);
  if (first == cards.end()) return verdict.sentence;
  std::vector<std::string> others;
  for (const Card& card : std::span(first + 1, cards.end())) {
    if (is_faulty(card) && card.device != no_device) others.push_back(card.device);
  }
  return fmt::format("FAILED: {}{}{}{}", name_before_fault(*first), first->findings.fault,
                     others.empty() ? "" : "; also faulty: ", fmt::join(others, ", "));
}

std::string line_of(const Verdict& verdict, std::span<const Card> cards, const Remarks& limits,
                    bool results_lost) {
  if (verdict.outcome == Verdict::Outcome::failed) return line_of_failure(verdict, cards);
  if (verdict.outcome == Verdict::Outcome::passed_without_gpu) return "UNKNOWN: no GPU was tested";
  if (verdict.outcome == Verdict::Outcome::undecided) {
    const auto first =
        std::ranges::find_if(cards, [](const Card& card) { return !card.findings.doubt.empty(); });
    if (first == cards.end())
      return results_lost ? "UNKNOWN: the results were not stored" : "UNKNOWN: a card was not judged";
    return fmt::format("UNKNOWN: {}{}", first->device == no_device ? "" : first->short_title() + ": ",
                       first->findings.doubt);
  }
  std::vector<std::string> judged;
  std::int64_t warnings = 0;
  for (const Card& card : cards) {
    if (card.is_gpu()) judged.push_back(card.device);
    warnings += card.findings.warnings;
  }
  return fmt::format(
      "PASSED: {} {} healthy{}.{}{}", fmt::join(judged, ", "), judged.size() == 1 ? "is" : "are",
      warnings == 0 ? "" : fmt::format(", with {} warning{}", warnings, warnings == 1 ? "" : "s"),
      limits.empty() ? "" : " ", fmt::join(limits, " "));
}

}  // namespace

Verdict decide_verdict(Evidence evidence) {
  std::span<const Card> cards;
  Remarks limits;
  if (evidence.fleet != nullptr) {
    cards = evidence.fleet->cards();
    limits = limits_of(*evidence.fleet);
    if (evidence.suspects.empty()) evidence.suspects = evidence.fleet->gaps();
  }
  Verdict verdict = weigh(evidence, cards);
  const auto add = [&](const Remarks& remarks) {
    std::ranges::copy(remarks, std::back_inserter(verdict.remarks));
  };
  if (!verdict.passed()) add(faults_of(cards, evidence.suspects));
  verdict.remarks_on_faults = verdict.remarks.size();
  add(limits);
  add(scope_of(cards));
  if (evidence.comparison != nullptr) add(evidence.comparison->remarks());
  verdict.line = line_of(verdict, cards, limits, evidence.results_lost);
  return verdict;
}

std::string Verdict::text() const {
  return printable(fmt::format("{}{}{}", sentence, remarks.empty() ? "" : " ", fmt::join(remarks, " ")));
}

}  // namespace assay::report
