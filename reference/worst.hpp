#pragma once

#include <mutex>

#include "common/finding.hpp"
#include "common/parallel.hpp"

namespace assay::reference {

/// Makes `finding` describe this element if it is the worst so far.
inline void note_element(Finding& finding, double ratio, Index row, Index col, std::complex<double> got,
                         std::complex<double> wanted) {
  if (ratio <= finding.ratio) return;
  finding.ratio = ratio;
  finding.row = row;
  finding.col = col;
  finding.got = got;
  finding.wanted = wanted;
}

/// Runs `visit(finding, row, col)` over a matrix on all cores, and returns the worst element noted.
/// Among equals it is the first in memory, whatever the thread count.
template <class Visit>
Finding worst_element(const Finding& blank, Index rows, Index cols, const Visit& visit) {
  Finding worst = blank;
  std::mutex mutex;
  parallel_columns(rows, cols, [&](Index col, Index begin, Index end) {
    Finding local = blank;
    for (Index row = begin; row < end; ++row) visit(local, row, col);
    const std::scoped_lock lock(mutex);
    const bool earlier = std::pair(local.col, local.row) < std::pair(worst.col, worst.row);
    if (local.ratio > worst.ratio || (local.ratio == worst.ratio && earlier)) worst = local;
  });
  return worst;
}

}  // namespace assay::reference
