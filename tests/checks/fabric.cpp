// Do the nodes of one job exchange data through NCCL, bit for bit and as fast as each other? Each node
// reports on itself.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>

#include "common/exit_status.hpp"
#include "common/median.hpp"
#include "common/parse.hpp"
#include "fixtures/device/gpu.hpp"
#include "fixtures/device/nccl.hpp"
#include "fixtures/fabric/exercise.hpp"
#include "fixtures/fabric/job.hpp"
#include "fixtures/run/watchdog.hpp"

namespace assay::fabric {
namespace {

constexpr Setting meeting_option{"meeting", "FOLDER", "A new folder that all nodes of a fabric job see"};
constexpr Setting sabotage_option{"sabotage", "corrupt|slow",
                                  "Make this node of a fabric job do that, which must then fail it"};
constexpr Setting exercise_option{"exercise", "TEXT",
                                  "The check fabric gives this to the processes that it starts"};

constexpr const char* advice = "Run it again with NCCL_DEBUG=INFO to see which ports NCCL uses";

struct Place {
  Rank rank;
  int world_size;
};

Place place_in_job() {
  constexpr int most_nodes = 4096;
  const bool is_plain = std::getenv("RANK") != nullptr || std::getenv("WORLD_SIZE") != nullptr;
  const auto number = [](const char* name) {
    const char* const text = std::getenv(name);
    if (text == nullptr)
      throw UsageError("start the tier fabric on each node with srun, or with RANK and WORLD_SIZE set");
    return static_cast<int>(parse_number(name, text, most_nodes));
  };
  const Place place{number(is_plain ? "RANK" : "SLURM_PROCID"),
                    number(is_plain ? "WORLD_SIZE" : "SLURM_NTASKS")};
  if (place.world_size < 2 || place.rank >= place.world_size)
    throw UsageError(
        fmt::format("this is rank {} of {}, but a fabric job needs 2 nodes or more, with ranks from 0",
                    place.rank, place.world_size));
  return place;
}

Sabotage sabotage_in(const Options& options) {
  const std::string text = options.settings.text(sabotage_option.name);
  if (text.empty()) return Sabotage::none;
  if (text != "corrupt" && text != "slow")
    throw UsageError(
        fmt::format("{} {}: it is corrupt or slow", options.settings.origin(sabotage_option.name), text));
  return text == "slow" ? Sabotage::slow : Sabotage::corrupt;
}

void validate(const Options& options) {
  place_in_job();
  sabotage_in(options);
  if (options.settings.text(meeting_option.name).empty())
    throw UsageError("the tier fabric needs --meeting: a new folder that all nodes see");
}

std::vector<NodeCase> cases(const Node& node) {
  const std::vector<DeviceInfo> cards = node.gpus();
  if (cards.empty()) return {};
  std::vector<NodeCase> all{{cards.front(), "ports", true}, {cards.front(), "pairs", true}};
  for (const char* name : collective_names) all.push_back({cards.front(), name, true});
  for (const DeviceInfo& card : cards) all.push_back({card, "took_part"});
  return all;
}

Arrival arrival_of(const std::vector<DeviceInfo>& cards, int world_size, const Ports& ports,
                   Properties& of_node) {
  constexpr double most_bytes = 0x1p28;
  const double memory = std::ranges::min(cards, {}, &DeviceInfo::memory_bytes).memory_bytes;
  Arrival arrival{host_name(),
                  world_size,
                  cards.front().name,
                  static_cast<int>(cards.size()),
                  static_cast<Index>(std::min(most_bytes, memory / 16) / sizeof(Word)),
                  ports.rates};
  try {
    of_node.emplace_back(property::nccl_version, NcclGroup::version());
  } catch (const Unsupported& absence) {
    arrival.obstacle = fmt::format("NCCL cannot be loaded: {}", absence.what());
  }
  return arrival;
}

void leave_undecided(CheckResult& result, const std::string& message) {
  result.fail("fabric", message);
  result.measurements.emplace_back(property::undecided, 1);
}

/// The node's own rank, and for each encounter the partner's with the all-reduce's rate or what went wrong.
std::string pair_rates(const JobResult& job, Rank own) {
  std::string text = std::to_string(own);
  for (const Encounter& one : job.encounters) {
    if (!one.has(own)) continue;
    const std::string outcome = one.kind == Encounter::Kind::corrupt ? "corrupt" : "failed";
    text +=
        fmt::format(" {}={}", one.partner_of(own),
                    one.kind == Encounter::Kind::right ? fmt::format("{:.4g}", one.rates.front()) : outcome);
  }
  return text;
}

void add_news_of_others(const JobResult& job, Rank own, CheckResult& result) {
  for (const Rank rank : job.gone) {
    const auto arrival = job.arrivals.find(rank);
    const char* const fate = arrival == job.arrivals.end()      ? "never arrived"
                             : arrival->second.obstacle.empty() ? "stopped answering"
                                                                : "could not take part";
    result.add_caveat(fmt::format("In the fabric job, {} {}.", job.name_of(rank), fate));
  }
  for (const auto& [rank, charge] : job.charges) {
    if (rank != own && charge.is_proven)
      result.add_caveat(fmt::format("The fabric job found a fault of {}.", job.name_of(rank)));
  }
}

/// NCCL falls back on sockets in silence, and then all nodes are equally slow.
bool misses_infiniband(const JobResult& job, const Ports& ports) {
  constexpr double least_share = 0.25;
  const char* const disabled = std::getenv("NCCL_IB_DISABLE");
  if (!ports.are_infiniband || (disabled != nullptr && std::string_view(disabled) == "1")) return false;
  const double port_gbytes_per_s =
      std::ranges::max_element(ports.rates, {}, &PortRates::value_type::second)->second / 8;
  return std::ranges::all_of(job.encounters, [&](const Encounter& one) {
    return one.rates.front() < least_share * port_gbytes_per_s;
  });
}

CheckResult judge_pairs(const JobResult& job, const Place& place, const Ports& ports) {
  CheckResult result;
  std::vector<std::string> names;
  names.reserve(static_cast<std::size_t>(place.world_size));
  for (Rank rank = 0; rank < place.world_size; ++rank) names.push_back(job.name_of(rank));
  result.measurements = {{property::fabric_nodes, fmt::format("{}", fmt::join(names, " "))},
                         {property::pair_rates, pair_rates(job, place.rank)}};
  add_news_of_others(job, place.rank, result);
  const auto right = std::ranges::count_if(job.encounters, [&](const Encounter& one) {
    return one.has(place.rank) && one.kind == Encounter::Kind::right;
  });
  result.summary = fmt::format("{} right", right);
  if (!timed_nodes(job.encounters).contains(place.rank) && !job.charges.contains(place.rank))
    result.not_checked = "the speed of a node that met no two others of its build";

  if (const auto found = job.charges.find(place.rank); found != job.charges.end()) {
    const Charge& charge = found->second;
    const std::string detail = fmt::format("{}. {}", charge.evidence, advice);
    charge.is_proven ? result.add_fault("fabric", "the node " + charge.clause, detail)
                     : leave_undecided(result, fmt::format("the node {}. {}", charge.clause, detail));
    if (charge.kind == Charge::Kind::corrupt) result.measurements.emplace_back(property::wrong_result, 1);
  } else if (right == 0) {
    leave_undecided(result, "the node met no healthy partner");
  } else if (misses_infiniband(job, ports)) {
    leave_undecided(result, fmt::format("no pair of nodes reached a quarter of an InfiniBand port's rate, so "
                                        "NCCL seems not to use the ports. {}",
                                        advice));
  }
  return result;
}

/// The median all-reduce of the pairs that were right.
double usual_rate_of_pairs(const JobResult& job) {
  std::vector<double> rates;
  for (const Encounter& one : job.encounters) {
    if (one.kind == Encounter::Kind::right) rates.push_back(one.rates.front());
  }
  return lower_median(rates).value_or(0);
}

CheckResult judge_collective(const JobResult& job, Rank own, const std::string& name) {
  CheckResult result;
  if (job.of_all) {
    const double rate = job.of_all->at(std::ranges::find(collective_names, name) - collective_names.begin());
    result.measurements = {{property::gbytes_per_s, rate}};
    result.summary = fmt::format("{:.4g} GB/s of bus bandwidth", rate);
    // An all-reduce keeps much of its bus bandwidth at any size. The others' messages shrink with the job.
    constexpr double least_share = 0.125;
    if (const double of_pairs = usual_rate_of_pairs(job);
        name == collective_names.front() && rate < least_share * of_pairs)
      leave_undecided(
          result,
          fmt::format("all nodes together reach {:.3g} GB/s in {}, and their pairs {:.3g}. Look for a "
                      "slow or congested link between switches. {}",
                      rate, name, of_pairs, advice));
  } else if (job.charges.contains(own) || job.failure_of_all.empty()) {
    result.leave_unchecked("the collectives of all nodes", "the pairs left this node in no group");
  } else if (job.saw_wrong_data) {
    result.add_fault("fabric", "the node gets wrong data in NCCL with all others together",
                     fmt::format("{}. Any node may be the cause. {}", job.failure_of_all, advice));
    result.measurements = {{property::wrong_result, 1}};
  } else {
    leave_undecided(result, fmt::format("all nodes together failed, though their pairs did not. {}. {}",
                                        job.failure_of_all, advice));
  }
  return result;
}

/// A fault cannot be laid on one of a node's cards. So a card's own case only shows that it was there.
CheckResult judge_card(const JobResult& job, Rank own) {
  CheckResult result;
  if (std::ranges::none_of(job.encounters, [own](const Encounter& one) { return one.has(own); }))
    result.skip = {"the node met no other"};
  return result;
}

std::vector<PortRates> ports_of_like_nodes(const JobResult& job, Rank own) {
  std::vector<PortRates> all;
  for (const auto& [rank, other] : job.arrivals) {
    if (rank != own && other.model == job.arrivals.at(own).model) all.push_back(other.ports);
  }
  return all;
}

CheckResult judge_node(const JobResult& job, const Place& place, const Ports& before,
                       const std::string& name) {
  if (name == "ports")
    return judge_ports(before, read_ports(system_root()), ports_of_like_nodes(job, place.rank));
  return name == "pairs" ? judge_pairs(job, place, before) : judge_collective(job, place.rank, name);
}

/// The command that makes this program take an assignment.
Strings exercise_command(const Options& options, const std::vector<DeviceInfo>& cards) {
  Strings uuids;
  std::ranges::transform(cards, std::back_inserter(uuids), &DeviceInfo::uuid);
  return {"/proc/self/exe",
          "--ignore-env",
          "--tier=fabric",
          fmt::format("--dev={}", fmt::join(uuids, ",")),
          "--gtest_brief=1",
          "--meeting=" + options.settings.text(meeting_option.name),
          "--sabotage=" + options.settings.text(sabotage_option.name),
          "--exercise"};
}

NodeResult run(const Node& node, const std::vector<NodeCase>& selected) {
  const Options& options = node.options;
  const std::filesystem::path folder = options.settings.text(meeting_option.name);
  const std::vector<DeviceInfo> cards = node.gpus();
  if (const auto text = options.settings.find(exercise_option.name))
    exercise_and_exit(decode<Assignment>(*text), folder, cards, sabotage_in(options));

  const Place place = place_in_job();
  const double seconds = options.timeout.value_or(default_timeout(0));
  const Ports before = read_ports(system_root());
  const auto exercise = [&](const Assignment& assignment) {
    return exercise_in_process(exercise_command(options, cards), assignment, folder, seconds);
  };
  NodeResult result;
  try {
    const JobResult job =
        run_job({folder, place.rank}, place.rank, arrival_of(cards, place.world_size, before, result.of_node),
                exercise, seconds);
    for (const NodeCase& one : selected) {
      result.cases.push_back(one.is_of_node ? judge_node(job, place, before, one.name)
                                            : judge_card(job, place.rank));
    }
  } catch (const std::runtime_error&
               obstacle) {  // such as a meeting that cannot be written, which is no fault of the node
    CheckResult undecided;
    leave_undecided(undecided, obstacle.what());
    result.cases.assign(selected.size(), undecided);
  }
  return result;
}

CardCheck check() {
  return {.suite = "Fabric",
          .tiers = {Tier::fabric},
          .options = {meeting_option, sabotage_option, exercise_option},
          .validate = validate,
          .test = NodeTest{.cases = cases, .run = run, .on_cpu = false}};
}

const bool registered = add_check(check);

}  // namespace
}  // namespace assay::fabric
