#include "ctest/report/verdict.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "ctest/report/escape.hpp"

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
  int gpus_judged = 0;
  for (const Card& card : cards) {
    if (card.properties.has(property::incomplete))
      return no_pass(cards, "FAILED, and the run is incomplete.");
    all.passed += card.counts.passed;
    all.failed += card.counts.failed;
    if (card.is_gpu() && card.counts.passed > 0) ++gpus_judged;
  }
  if (all.failed > 0)
    return no_pass(cards, fmt::format("FAILED, with {} failure{}.", all.failed, all.failed == 1 ? "" : "s"));
  if (all.passed == 0) return undecided("FAILED, because nothing was judged.");
  for (const Card& card : cards) {
    if (const auto cause = unjudged(card)) return undecided(fmt::format("FAILED, because {}.", *cause));
  }
  if (gpus_judged == 0)
    return {Verdict::Outcome::passed_without_gpu, "PASSED on the CPU alone; no GPU was validated."};
  return {Verdict::Outcome::passed,
          fmt::format("PASSED on {} GPU{}.", gpus_judged, gpus_judged == 1 ? "" : "s")};
}

Verdict verdict_on_suspects(std::span<const Suspect> suspects) {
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
  if (evidence.comparison->regressions() > 0) return failure("FAILED against the baseline.");
  if (evidence.fleet == nullptr) return {Verdict::Outcome::passed, "PASSED against the baseline."};
  return on_cases;
}

constexpr std::size_t most_remarks = 8;

std::string name_before_fault(const Card& card) {
  return card.device == no_device ? "" : card.short_title() + " ";
}

std::vector<std::string> named_faults(std::span<const Card> cards) {
  const bool with_node = are_of_several_nodes(cards);
  std::vector<std::string> remarks;
  for (const Card& card : cards) {
    if (card.findings.fault_is_named && remarks.size() < most_remarks)
      remarks.push_back(fmt::format("{}{}{}.", with_node ? card.node + " " : "", name_before_fault(card),
                                    card.findings.fault));
  }
  return remarks;
}

std::vector<std::string> limits_of_pass(std::span<const Card> cards) {
  std::set<std::string> not_checked;
  std::set<std::string> caveats;
  for (const Card& card : cards) {
    not_checked.insert(card.findings.not_checked.begin(), card.findings.not_checked.end());
    caveats.insert(card.findings.caveats.begin(), card.findings.caveats.end());
    for (const auto& [name, coverage] : card.findings.coverage) {
      if (const auto caveat = coverage.caveat()) caveats.insert(*caveat);
    }
  }
  std::vector<std::string> remarks(caveats.begin(), caveats.end());
  if (remarks.size() > most_remarks) {
    remarks.resize(most_remarks);
    remarks.push_back(fmt::format("There are {} more such limits.", caveats.size() - most_remarks));
  }
  if (!not_checked.empty()) remarks.push_back(fmt::format("Not checked: {}.", fmt::join(not_checked, ", ")));
  return remarks;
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

std::string line_of(const Verdict& verdict, std::span<const Card> cards, bool results_lost) {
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
      verdict.remarks.empty() ? "" : " ", fmt::join(verdict.remarks, " "));
}

}  // namespace

Verdict decide_verdict(const Evidence& evidence) {
  std::span<const Card> cards;
  if (evidence.fleet != nullptr) cards = evidence.fleet->cards();
  Verdict verdict = weigh(evidence, cards);
  verdict.remarks = verdict.passed() ? limits_of_pass(cards) : named_faults(cards);
  verdict.line = line_of(verdict, cards, evidence.results_lost);
  return verdict;
}

std::string Verdict::text() const {
  return printable(fmt::format("{}{}{}", sentence, remarks.empty() ? "" : " ", fmt::join(remarks, " ")));
}

}  // namespace assay::report
