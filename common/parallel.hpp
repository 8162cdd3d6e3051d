// Loops over all cores. The outermost loop with enough items takes the cores and loops inside it run
// serially, so the same code serves a batch of many matrices and a few large ones.
#pragma once

#include <algorithm>
#include <functional>

#include "kernels/api/types.hpp"

namespace assay {

int thread_count();

/// A new thread calls this first: OpenBLAS's OpenMP build would spread each of its calls over all cores.
void adopt_this_thread();

/// From now on, the calling thread runs its loops by itself.
void keep_loops_on_this_thread();

/// Loops take at most this many threads from now on, to leave the others to other processes; with 0, all.
/// Returns the limit before.
int limit_threads(int threads);

/// From now on the threads that help with loops give way to all others.
void lower_helpers_priority();

/// Starts a job on the other cores. Its loops share them with the caller's.
using Spawn = std::function<void(std::function<void()> job)>;

/// Calls `foreground` on this thread, and returns when it and every job that it spawned have ended. An
/// exception of any of them reaches the caller.
void with_background(const std::function<void(const Spawn&)>& foreground);

namespace detail {
bool may_fork();
void fork(Index count, const std::function<void(Index)>& body);
}  // namespace detail

/// Calls `body(i)` for each i in [0, count), in any order. An exception reaches the caller.
template <class Body>
void parallel_for(Index count, const Body& body) {
  if (count > 1 && detail::may_fork()) {
    detail::fork(count, std::cref(body));
  } else {
    for (Index i = 0; i < count; ++i) body(i);
  }
}

/// Calls `body(begin, end)` on pieces of [0, count) that are `piece` long, but for the last.
template <class Body>
void parallel_pieces(Index count, Index piece, const Body& body) {
  parallel_for(ceil_div(count, piece), [&](Index i) { body(i * piece, std::min(count, (i + 1) * piece)); });
}

/// How many items of this many elements make a piece that is worth handing to another core.
constexpr Index items_per_piece(Index elements_per_item) {
  constexpr Index elements_per_piece = 16384;
  return std::max<Index>(1, elements_per_piece / std::max<Index>(1, elements_per_item));
}

/// Calls `body(col, row_begin, row_end)` until a rows x cols matrix is covered, whatever its proportions.
template <class Body>
void parallel_columns(Index rows, Index cols, const Body& body) {
  parallel_pieces(rows * cols, items_per_piece(1), [&](Index begin, Index end) {
    for (Index col = begin / rows; col * rows < end; ++col) {
      body(col, std::max<Index>(0, begin - col * rows), std::min(rows, end - col * rows));
    }
  });
}

}  // namespace assay
