// The part of a matrix that a routine refers to.
#pragma once

#include <algorithm>
#include <optional>

#include "kernels/api/types.hpp"

namespace assay {

/// The rows [begin, end) of one column.
struct RowRange {
  Index begin = 0;
  Index end = 0;
};

/// The whole matrix, or a triangle. A unit triangle leaves the diagonal out.
struct Region {
  std::optional<Uplo> triangle{};
  Diag diag = Diag::non_unit;

  [[nodiscard]] constexpr RowRange rows_in(Index col, Index rows) const {
    if (!triangle) return {0, rows};
    const Index skip = diag == Diag::unit ? 1 : 0;
    if (*triangle == Uplo::lower) return {std::min(rows, col + skip), rows};
    return {0, std::min(rows, col + 1 - skip)};
  }

  [[nodiscard]] constexpr bool contains(Index row, Index col) const {
    const RowRange range = rows_in(col, row + 1);
    return range.begin <= row && row < range.end;
  }
};

}  // namespace assay
