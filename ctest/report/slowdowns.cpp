#include "ctest/report/slowdowns.hpp"

#include <cmath>
#include <map>

namespace assay::report {
namespace {

/// How many standard errors a change must exceed. With the threshold, three keep false alarms rare among
/// 10,000 cases.
constexpr double confidence = 3;

/// The cost of the timer's two events. A smaller difference says nothing about a kernel.
constexpr double resolution_us = 2;

// From one process to the next, times shift in ways that no spread of samples shows.
constexpr double drift_us = 0.5;       ///< all short calls do, by about this much
constexpr double lone_drift_us = 3.5;  ///< a call of many kernels may, by less than this

/// Each kernel's launch shifts too, for minutes at a time. On an H200, calls of 100 tiny kernels all took 8%
/// longer in one run of five. The host's time to queue a call tells how many kernels it has, and the shift
/// was 5% of that time.
constexpr double most_drift_of_launches = 0.08;
constexpr double drift_of_queueing = 0.05;

/// The share by which one of a tier's thousands of brief times may be short by chance.
constexpr double luck_when_brief = 0.15;

constexpr double shortest_witness_us = 30;
constexpr int least_witnesses = 5;

/// Only the host's work varies this much by chance.
constexpr double gross_ratio = 1.5;

/// A host that is busy, or has just woken, queues slowly. So the faster of the two runs counts.
double drift_of(const TimePair& pair) {
  const auto queueing_us = [](const CaseTime& time) {
    return time.queueing_percent / 100.0 * time.median_us;
  };
  return drift_us + std::min(most_drift_of_launches * pair.before.median_us,
                             drift_of_queueing * std::min(queueing_us(pair.before), queueing_us(pair.now)));
}

Change change_of(const TimePair& pair, double threshold) {
  const double difference = pair.now.median_us - pair.before.median_us;
  const double threshold_us = threshold * pair.before.median_us;
  const double tolerated = std::max(resolution_us, threshold_us);
  const double noise = confidence * std::hypot(pair.before.error_us, pair.now.error_us);
  if (std::abs(difference) > std::max({tolerated, threshold_us + drift_of(pair), noise}))
    return difference > 0 ? Change::slower : Change::faster;
  if (difference > tolerated) return Change::unconfirmed;
  return std::max(noise, -difference) > tolerated ? Change::too_noisy : Change::same;
}

/// A few samples that include the host's work prove nothing alone: on an H200, cuSOLVER's SVD from several
/// threads took 652 us in one process and 6,311 us in the next.
bool stands_alone(const TimePair& pair, double threshold) {
  using Care = CaseTime::Care;
  if (pair.now.care != Care::careful || pair.before.care == Care::on_host) return false;
  const double luck_us =
      pair.before.care == Care::brief ? luck_when_brief * pair.before.median_us + drift_of(pair) : 0;
  return pair.now.median_us - pair.before.median_us >
         std::max(lone_drift_us, threshold * pair.before.median_us + luck_us);
}

/// An implementation of a routine, and the same in one precision.
std::array<std::string, 2> families_of(const CaseFacts& facts) {
  const std::string whole =
      facts.routine() + " " + facts.identity.text(property::implementation).value_or("");
  return {whole, whole + " " + facts.identity.text(property::precision).value_or("")};
}

struct Witnesses {
  int all = 0;
  int slower = 0;
  int grossly_slower = 0;

  void add(const TimePair& pair, Change change) {
    ++all;
    if (change != Change::slower) return;
    ++slower;
    if (pair.ratio() > gross_ratio && pair.now.care != CaseTime::Care::on_host) ++grossly_slower;
  }
  [[nodiscard]] bool agree() const {
    return (slower >= least_witnesses && 2 * slower > all) || grossly_slower >= least_witnesses;
  }
};

}  // namespace

std::vector<Change> judge_times(std::span<const TimePair> pairs, double threshold_percent) {
  const double threshold = threshold_percent / 100;
  std::vector<Change> changes;
  for (const TimePair& pair : pairs) changes.push_back(change_of(pair, threshold));
  if (std::ranges::count(changes, Change::slower) == 0) return changes;

  std::map<std::string, Witnesses> families;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    if (pairs[i].before.median_us < shortest_witness_us) continue;
    for (const std::string& family : families_of(*pairs[i].facts)) families[family].add(pairs[i], changes[i]);
  }
  const auto agrees = [&](const std::string& family) { return families[family].agree(); };
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    if (changes[i] == Change::slower && !stands_alone(pairs[i], threshold) &&
        std::ranges::none_of(families_of(*pairs[i].facts), agrees))
      changes[i] = Change::unconfirmed;
  }
  return changes;
}

}  // namespace assay::report
