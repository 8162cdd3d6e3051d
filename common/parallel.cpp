#include "common/parallel.hpp"

#include <omp.h>
#include <sys/resource.h>

#include <atomic>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <utility>

#include "common/control_groups.hpp"

namespace assay {
namespace {

/// Set on a thread that keeps its loops to itself, and on any within the body of a loop that has taken the
/// cores.
thread_local bool serial = false;
/// Set on the threads of with_background.
thread_local bool shares_team = false;

std::atomic<int> thread_limit = 0;
std::atomic<bool> helpers_give_way = false;

/// OpenMP makes new threads whenever a team grows, so each looks when it starts on a loop. On Linux a thread
/// has a priority of its own.
void set_own_priority() {
  constexpr int niceness = 10;
  thread_local bool is_set = false;
  if (helpers_give_way && omp_get_thread_num() != 0 && !std::exchange(is_set, true))
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + niceness);
}

/// OpenMP counts the cores that the process may run on, but knows nothing of a quota of time on them.
int usable_threads() {
  const int threads = omp_get_max_threads();
  const char* const wanted = std::getenv("OMP_NUM_THREADS");
  if (wanted != nullptr && *wanted != '\0') return threads;
  return std::min(threads, cores_in_quota().value_or(threads));
}

int team_size() { return thread_limit > 0 ? std::min<int>(thread_limit, thread_count()) : thread_count(); }

/// Carries an exception out of OpenMP, which lets none through.
class Errors {
 public:
  template <class Work>
  void guard(const Work& work) noexcept {
    try {
      work();
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      error_ = std::current_exception();
    }
  }

  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  std::mutex mutex_;
  std::exception_ptr error_;
};

}  // namespace

int thread_count() {
  // Read once: OpenBLAS's OpenMP build changes OpenMP's setting along with its own.
  static const int threads = usable_threads();
  return threads;
}

void adopt_this_thread() { omp_set_num_threads(1); }

void keep_loops_on_this_thread() { serial = true; }

int limit_threads(int threads) { return thread_limit.exchange(threads); }

void lower_helpers_priority() { helpers_give_way = true; }

void with_background(const std::function<void(const Spawn&)>& foreground) {
  Errors errors;
  // NOLINTNEXTLINE(performance-unnecessary-value-param): the task copies it, and outlives this call
  const Spawn spawn = [shared = &errors](std::function<void()> job) {
    Errors* const own = shared;
#pragma omp task firstprivate(job, own)
    own->guard(job);
  };
#pragma omp parallel num_threads(team_size())
  {
    set_own_priority();
    shares_team = true;
    if (omp_get_thread_num() == 0) errors.guard([&] { foreground(spawn); });
#pragma omp barrier
    shares_team = false;
  }
  errors.rethrow();
}

bool detail::may_fork() { return !serial && (shares_team || omp_in_parallel() == 0); }

void detail::fork(Index count, const std::function<void(Index)>& body) {
  constexpr Index chunks_per_thread = 16;
  constexpr Index least_threads_to_nest = 4;  // for each item
  const int threads = team_size();
  const Index chunk = std::max<Index>(1, count / (chunks_per_thread * threads));
  const bool nests = count * least_threads_to_nest <= threads;
  if (nests && !shares_team) return with_background([&](const Spawn&) { fork(count, body); });
  std::atomic<Index> next = 0;
  Errors errors;
  const auto take_chunks = [&] {
    const bool was_serial = std::exchange(serial, !nests);
    for (Index begin = next.fetch_add(chunk); begin < count; begin = next.fetch_add(chunk)) {
      for (Index i = begin; i < std::min(count, begin + chunk); ++i) errors.guard([&] { body(i); });
    }
    serial = was_serial;
  };
  if (shares_team) {
    // The caller takes chunks too, so it never waits for a thread that is busy with another job.
#pragma omp taskgroup
    {
      for (Index helper = 1; helper < std::min<Index>(count, threads); ++helper) {
#pragma omp task shared(take_chunks)
        take_chunks();
      }
      take_chunks();
    }
  } else {
#pragma omp parallel num_threads(threads)
    {
      set_own_priority();
      take_chunks();
    }
  }
  errors.rethrow();
}

}  // namespace assay
