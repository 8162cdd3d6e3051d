#include "common/parallel.hpp"

#include <omp.h>

#include <exception>
#include <mutex>

namespace assay {

namespace {

thread_local bool serial = false;

}  // namespace

int thread_count() {
  // Read once: OpenBLAS's OpenMP build changes OpenMP's setting along with its own.
  static const int threads = omp_get_max_threads();
  return threads;
}

void adopt_this_thread() { omp_set_num_threads(1); }

void keep_loops_on_this_thread() { serial = true; }

bool detail::may_fork() { return !serial && omp_in_parallel() == 0; }

void detail::fork(Index count, const std::function<void(Index)>& body) {
  constexpr Index chunks_per_thread = 16;
  const Index chunk = std::max<Index>(1, count / (chunks_per_thread * thread_count()));
  std::exception_ptr error;
  std::mutex error_mutex;
#pragma omp parallel for schedule(dynamic, chunk) num_threads(thread_count())
  for (Index i = 0; i < count; ++i) {
    try {
      body(i);
    } catch (...) {
      const std::scoped_lock lock(error_mutex);
      error = std::current_exception();
    }
  }
  if (error) std::rethrow_exception(error);
}

}  // namespace assay
