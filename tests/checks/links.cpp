// Do a node's links move data intact, and as fast as the others? Each card has a case for each direction of
// its host link, for the link to each other card, for its NVLinks' state, and for an NCCL all-reduce. One
// wrong word, a transfer that hangs or a link that is missing always fails. docs/hardware-checks.md has the
// method.
#include <fmt/format.h>

#include "fixtures/checks/card_use.hpp"
#include "fixtures/checks/error_counts.hpp"
#include "fixtures/checks/floor_table.hpp"
#include "fixtures/checks/own_past.hpp"
#include "fixtures/links/all_reduce.hpp"
#include "fixtures/links/link_results.hpp"
#include "tests/checks/shared_options.hpp"

namespace assay::links {
namespace {

constexpr const char* nvlink_case = "nvlink";
constexpr const char* all_reduce_case = "all_reduce";

/// The share of the best rate among the links of its kind that a link must reach.
double least_share(const Link& link) {
  if (link.way != Way::to_peer) return 0.4;  // host memory on the other socket more than halves the rate
  // What the host does moves a healthy rate over PCIe by tens of percent.
  return link.topology.nvlinks > 0 ? 0.8 : 0.5;
}

/// Only NVLink has a floor here; `floors` has those of the host link.
void set_floor(Link& link, const DeviceInfo& card, const Options& options) {
  constexpr double loose_gbytes_per_s = 8;  // the slowest NVLink, that of an RTX 3090, carries 14 each way
  constexpr double share_of_model = 0.8;
  const int count = link.topology.nvlinks;
  if (count == 0) return;
  const FloorMeasure& measure = *find_floor_measure("nvlink");
  const double of_model = gpu_model_named(card.name).nvlinks.gbytes_per_s;
  if (const auto row = users_floor_table(options).find(measure, card.name)) {
    link.floor = count * measure.floor_share() * row->rate;
    link.floor_source = row->source;
  } else {
    link.floor = count * (of_model > 0 ? share_of_model * of_model : loose_gbytes_per_s);
    link.floor_source = of_model > 0 ? from_assay : from_attributes;
  }
}

/// Says how a link is too slow, if it is. It is compared with the best of its kind and not with the median,
/// because one bad card of 4 spoils half of the pairs, and no link beats its wires.
std::optional<std::string> shortfall(const Link& link, const std::vector<Link>& links) {
  const double rate = link.tally.alone;
  if (rate == 0 || link.tally.is_broken()) return std::nullopt;
  double best = 0;
  for (const Link& other : links) {
    if (other.topology.kind == link.topology.kind && !other.tally.is_broken())
      best = std::max(best, other.tally.alone);
  }
  if (rate < best * least_share(link))
    return fmt::format("It moves {:.4g} GB/s, against {:.4g} GB/s for the best link like it", rate, best);
  if (rate < link.floor)
    return fmt::format("It moves {:.4g} GB/s, below its floor of {:.4g} GB/s", rate, link.floor);
  return std::nullopt;
}

/// A link that falls short is measured twice more before it counts as slow. Returns why rates cannot be
/// judged, if that is so.
std::optional<std::string> judge_rates(Survey& survey, const Options& options) {
  if (!options.timed) return "--no-timing was given";
  for (Link& link : survey.links) set_floor(link, survey.cards[link.card].info, options);
  const auto falls_short = [&](const Link& link) { return shortfall(link, survey.links).has_value(); };
  for (int attempt = 0; attempt < 2; ++attempt) {
    for (Link& link : survey.links) {
      if (falls_short(link)) survey.measure_alone(link);
    }
  }
  if (std::ranges::any_of(survey.links, falls_short)) {
    if (survey.finds_other_users()) return "a card has other work";
    if (std::ranges::any_of(survey.cards, is_full_of_file_cache, &SurveyedCard::info))
      return "the file cache leaves a card too little memory";
  }
  for (Link& link : survey.links) {
    if (auto evidence = shortfall(link, survey.links)) link.tally.note(LinkFault::slow, std::move(*evidence));
  }
  return std::nullopt;
}

/// As in `floors`, a slow link that the host may limit only warns in the tiers that people run on desktops.
bool fails(const Link& link, const Options& options) {
  return link.tally.is_broken() ||
         (link.tally.fault == LinkFault::slow && (link.topology.nvlinks > 0 || is_strict(options)));
}

constexpr const char* nvlink_advice =
    "See `nvidia-smi nvlink --status` and `--errorcounters`. Reset the card, and reseat it or its bridge if "
    "that does not help";

/// How many NVLinks the card's kind of board has up; 0 where the host decides that. A virtual machine may
/// have a part of a board, without its switches or without the other cards.
int nvlinks_of_board(const SurveyedCard& card, const std::vector<SurveyedCard>& cards) {
  constexpr int on_small_board = 4;
  constexpr int on_large_board = 8;
  const NvLinks wired = gpu_model_named(card.info.name).nvlinks;
  if (wired.board != NvLinks::Board::sxm) return card.most_up() > 0 ? wired.count : 0;
  const auto of_model =
      std::ranges::count(cards, card.info.name, [](const SurveyedCard& one) { return one.info.name; });
  const bool is_whole = card.before.count_to_switches() > 0 ||
                        of_model >= (card.most_up() > 0 ? on_small_board : on_large_board);
  return is_whole && !card.before.nvlinks.empty() ? wired.count : 0;
}

/// The count must be that of the card's siblings, of its board, and of its record.
void judge_nvlink_count(const SurveyedCard& card, const std::vector<SurveyedCard>& cards,
                        const Options& options, CheckResult& result) {
  const int up = card.most_up();
  const SurveyedCard* best = &card;
  int without_any = 0;
  for (const SurveyedCard& other : cards) {
    if (other.info.name != card.info.name) continue;
    if (other.most_up() > best->most_up()) best = &other;
    without_any += other.most_up() == 0 ? 1 : 0;
  }
  const auto beside = [&](const std::string& who, int count) {
    return fmt::format("has {} NVLinks up, and {} {}", up, who, count);
  };
  const std::string beside_best = beside(best->info.label() + " has", best->most_up());
  const bool may_lack_bridge = up == 0 && best->before.count_to_switches() == 0 &&
                               gpu_model_named(card.info.name).nvlinks.board != NvLinks::Board::sxm;
  if (best != &card && !may_lack_bridge) {
    result.add_fault("nvlink", beside_best, nvlink_advice);
  } else if (const int wired = nvlinks_of_board(card, cards); up < wired) {
    result.add_fault("nvlink", beside("its board has", wired), nvlink_advice);
  } else if (const int before = past_of(card.info, options).slot.nvlinks;
             up < before && !card.before.nvlinks.empty()) {
    result.add_fault("nvlink", beside("earlier it had", before),
                     fmt::format("{}. If the change is meant, run `{}`", nvlink_advice,
                                 clear_command(card.info, options)));
  } else if (best != &card && without_any > 1) {
    result.add_warning(beside_best, "That is right if it has no bridge to another card");
  }
  if (up > 0) {
    remember(card.info, options, result, [&](CardHistory& past) { past.slot.nvlinks = up; });
  } else if (cards.size() > 1) {
    result.not_checked = "NVLink";
  }
}

void judge_nvlink_errors(const CardLinks& before, const CardLinks& after, CheckResult& result) {
  std::optional<std::uint64_t> resent;
  std::uint64_t recoveries = 0;
  for (std::size_t i = 0; i < std::min(before.nvlinks.size(), after.nvlinks.size()); ++i) {
    if (const auto more = rise(before.nvlinks[i].packet_errors, after.nvlinks[i].packet_errors))
      resent = resent.value_or(0) + *more;
    recoveries += rise(before.nvlinks[i].recoveries, after.nvlinks[i].recoveries).value_or(0);
  }
  if (recoveries > 0)
    result.add_fault("nvlink", "had to retrain an NVLink during the transfers", nvlink_advice);
  if (!resent) {
    if (before.count_up() > 0) result.not_checked = "NVLink errors";
    return;
  }
  result.measurements.emplace_back(property::nvlink_errors, *resent + recoveries);
  judge_packet_errors("NVLink", *resent, nvlink_advice, result);
}

/// Judges what the driver says of a card's NVLinks before and after the transfers.
CheckResult judge_nvlinks(const SurveyedCard& card, const std::vector<SurveyedCard>& cards,
                          const Options& options) {
  CheckResult result;
  if (!card.after) return result.leave_unchecked("NVLink", "the card was lost");
  judge_nvlink_count(card, cards, options, result);
  if (card.before.nvlinks.empty())
    return result.leave_unchecked("NVLink", "the card has none, or does not report it");
  const int up = card.after->count_up();
  result.measurements.emplace_back(property::nvlinks_up, up);
  result.summary = fmt::format("{} of {} up", up, card.before.nvlinks.size());
  if (const int lost = card.before.count_up() - up; lost > 0)
    result.add_fault("nvlink", fmt::format("lost {} of its NVLinks during the transfers", lost),
                     nvlink_advice);
  judge_nvlink_errors(card.before, *card.after, result);
  return result;
}

/// Each rank must get the exact sum.
CheckResult judge_rank(const AllReduceRun& run, std::size_t rank) {
  constexpr const char* advice = "Run it again with NCCL_DEBUG=INFO to see what NCCL does";
  CheckResult result;
  if (run.not_tried) return result.leave_unchecked("NCCL", *run.not_tried);
  if (run.start_error) {
    // A container's small /dev/shm does this as well as a broken fabric. A single card has no fabric.
    if (run.ranks.size() == 1) return result.leave_unchecked("NCCL", *run.start_error);
    result.fail("all_reduce", fmt::format("NCCL did not start: {}. {}", *run.start_error, advice));
    result.measurements.emplace_back(property::undecided, 1);
    return result;
  }
  const TransferTally& tally = run.ranks[rank];
  result.measurements = tally.properties();
  if (tally.fault != LinkFault::none) {
    const char* const clause = tally.fault == LinkFault::corrupt ? "got a wrong sum from an NCCL all-reduce"
                               : tally.fault == LinkFault::hung  ? "hung in an NCCL all-reduce"
                                                                 : "failed in an NCCL all-reduce";
    result.add_fault("all_reduce", clause,
                     fmt::format("{}. Any rank may be the cause. {}", tally.evidence, advice));
    if (tally.fault == LinkFault::corrupt) result.wrong_result = clause;
  } else if (!run.all_ranks_answer()) {
    result.leave_unchecked("NCCL", "another rank failed");
  } else {
    result.summary = fmt::format("{:.4g} GB/s", tally.together);
  }
  return result;
}

std::vector<NodeCase> cases(const Node& node) {
  const std::vector<DeviceInfo> gpus = node.gpus();
  std::vector<NodeCase> all;
  for (const DeviceInfo& gpu : gpus) {
    for (const char* name : {upload_case, download_case, nvlink_case}) all.push_back({gpu, name});
    for (const DeviceInfo& peer : gpus) {
      if (peer.index != gpu.index || gpus.size() == 1) all.push_back({gpu, case_to(peer)});
    }
    if (gpus.size() > 1) all.push_back({gpu, incoming_case});
    all.push_back({gpu, all_reduce_case});
  }
  return all;
}

/// Every link is measured whatever is selected, because each is judged beside the others.
NodeResult run(const Node& node, const std::vector<NodeCase>& selected) {
  const auto survey = std::make_shared<Survey>(node.gpus(), node.options);
  for (Link& link : survey->links) survey->measure_alone(link);
  survey->measure_together();
  const std::optional<std::string> why_untimed = judge_rates(*survey, node.options);
  survey->read_links_again();

  CaseResults results;
  for (SurveyedCard& card : survey->cards) {
    const CheckResult& nvlinks = results[{card.info.index, nvlink_case}] =
        judge_nvlinks(card, survey->cards, node.options);
    card.failed_alone = card.failed_alone || !nvlinks.failures.empty();
  }
  for (Link& link : survey->links) link.fails = fails(link, node.options);
  add_link_results(survey->cards, survey->links, selected, why_untimed, results);

  NodeResult result;
  if (std::ranges::count(selected, all_reduce_case, &NodeCase::name) > 0) {
    for (const NodeCase& one : selected) {  // NCCL may take the process with it
      if (const CheckResult& so_far = results[{one.device.index, one.name}]; !so_far.failures.empty())
        node.record_early_failure(one, so_far);
    }
    const AllReduceRun sums = run_all_reduce(*survey);
    for (std::size_t rank = 0; rank < sums.ranks.size(); ++rank)
      results[{survey->cards[rank].info.index, all_reduce_case}] = judge_rank(sums, rank);
    if (!sums.nccl_version.empty()) result.of_node.emplace_back(property::nccl_version, sums.nccl_version);
  }
  for (const NodeCase& one : selected) result.cases.push_back(results.at({one.device.index, one.name}));
  if (survey->has_hung()) result.still_in_use = survey;
  return result;
}

CardCheck check() {
  return {.suite = "Links",
          .tiers = {Tier::health, Tier::full},
          .options = {check_option::shared, check_option::floors},
          .validate = [](const Options& options) { users_floor_table(options); },
          .test = NodeTest{.cases = cases, .run = run, .on_cpu = false},
          .turn = 5};
}

const bool registered = add_check(check);

}  // namespace
}  // namespace assay::links
