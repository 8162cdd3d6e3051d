#include "ctest/report/verdict.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "ctest/report/escape.hpp"
#include "ctest/report/remarks.hpp"

namespace assay::report {
namespace {

Verdict failure(std::string sentence) { return {Verdict::Outcome::failed, std::move(sentence)}; }

Verdict undecided(std::string sentence) { return {Verdict::Outcome::undecided, std::move(sentence)}; }

bool is_faulty(const Card& card) { return !card.findings.fault.empty(); }

Verdict no_pass(std::span<const Card> cards, std::string sentence) {
  return std::ranges::any_of(cards, is_faulty) ? failure(std::move(sentence))
                                               : undecided(std::move(sentence));
}

Verdict verdict_on_cases(std::span<const Card> cards) {
  Counts all;
  std::set<std::string> judged;
  for (const Card& card : cards) {
    if (card.properties.has(property::incomplete))
      return no_pass(cards, "FAILED, and the run is incomplete.");
    all.passed += card.counts.passed;
    all.failed += card.counts.failed;
    if (card.is_gpu() && card.counts.passed > 0)
      judged.insert(card.properties.text(property::gpu_uuid).value_or(card.title()));
  }
  if (all.failed > 0)
    return no_pass(cards, fmt::format("FAILED, with {} failure{}.", all.failed, all.failed == 1 ? "" : "s"));
  if (all.passed == 0) return undecided("FAILED, because nothing was judged.");
  for (const Card& card : cards) {
    if (const auto cause = unjudged(card)) return undecided(fmt::format("FAILED, because {}.", *cause));
  }
  const std::size_t gpus_judged = judged.size();
  if (gpus_judged == 0)
    return {Verdict::Outcome::passed_without_gpu, "PASSED on the CPU alone; no GPU was validated."};
  return {Verdict::Outcome::passed,
          fmt::format("PASSED on {} GPU{}.", gpus_judged, gpus_judged == 1 ? "" : "s")};
}

Verdict verdict_on_suspects(std::span<const Suspect> suspects) {
  if (std::ranges::any_of(suspects, [](const Suspect& one) { return one.kind >= Suspect::Kind::unreadable; }))
    return undecided("FAILED, because some results are unreadable or stale.");
  std::set<std::string> titles;
  for (const Suspect& suspect : suspects) titles.insert(suspect.title);
  return failure(fmt::format("FAILED, because {} of the cards and nodes {} missing or slow.", titles.size(),
                             titles.size() == 1 ? "is" : "are"));
}

// Of several faults the sentence names the gravest, which is the first one here.
Verdict weigh(const Evidence& evidence, std::span<const Card> cards) {
  if (evidence.results_lost) return no_pass(cards, "FAILED, because the results were not stored.");
  Verdict on_cases = verdict_on_cases(cards);
  if (!on_cases.passed() && !cards.empty()) return on_cases;
  if (!evidence.suspects.empty()) return verdict_on_suspects(evidence.suspects);
  if (evidence.comparison == nullptr) return on_cases;
  if (evidence.comparison->refusal) return undecided("FAILED, because the baseline cannot be used.");
  if (evidence.comparison->regressions() > 0) return failure("FAILED against the baseline.");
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
