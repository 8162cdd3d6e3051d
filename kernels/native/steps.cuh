// What the routines share that go through a large matrix in steps of some columns.
#pragma once

#include <algorithm>

#include "kernels/native/device/view.cuh"

namespace assay::native {

/// A run of rows or columns.
struct Range {
  int first;
  int count;
};

template <class E>
Views<E> part(Views<E> views, Range rows, Range cols) {
  views.origin += Index{rows.first} * views.row_stride + Index{cols.first} * views.col_stride;
  views.rows = rows.count;
  views.cols = cols.count;
  return views;
}

/// Notes the first bad pivot of the block's matrix, unless the `done` columns before it had one.
__device__ inline void report_pivot(int* info, int done, int status) {
  if (info == nullptr || threadIdx.x != 0) return;
  if (done == 0 || (status != 0 && info[blockIdx.x] == 0)) info[blockIdx.x] = done + status;
}

/// Calls `step(before, own, after)` for each block of columns.
template <class Step>
void in_steps(int order, int width, const Step& step) {
  int first = 0;
  do {
    const int end = std::min(first + width, order);
    step(Range{0, first}, Range{first, end - first}, Range{end, order - end});
    first = end;
  } while (first < order);
}

template <class E>
inline constexpr E one = from_real<E>(1);
template <class E>
inline constexpr E minus_one = from_real<E>(-1);

}  // namespace assay::native
