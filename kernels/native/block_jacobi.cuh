// What the Jacobi kernels of large matrices take. blocked_svd.cu prepares it.
#pragma once

#include "kernels/api/batch.hpp"
#include "kernels/native/device/team.cuh"

namespace assay::native {

/// How far the work on one matrix is. It starts as zeros.
struct JacobiProgress {
  int finished_pairs;
  int rotating_rounds;  ///< the rounds up to the last one that rotated
  int converged;
};

/// The same for the batch.
struct JacobiQueue {
  unsigned long long next_ticket;
  unsigned long long converged_matrices;
};

template <class R>
struct BlockJacobiJob {
  static constexpr int band = 16;

  Batch<R> w;       ///< packed and square, of two or more whole bands, and aligned to two elements
  R* mean_squares;  ///< of each matrix's column norms
  JacobiProgress* progress;
  JacobiQueue* queue;
};

/// A pair is orthogonal at a cosine of sqrt(rows) u, or when the shorter column's part along the longer is
/// below the rounding errors of a typical column.
template <class A>
struct Tolerance {
  A relative;
  A absolute;

  template <class R>
  __device__ Tolerance(int rows, R mean_squares)
      : relative(A{unit_roundoff<R>} * unit_roundoff<R> * static_cast<A>(rows)),
        absolute(A{unit_roundoff<R>} * unit_roundoff<R> * mean_squares) {}

  /// The tolerance for half the cosine.
  [[nodiscard]] __device__ Tolerance halved() const {
    Tolerance half = *this;
    half.relative /= 4;
    half.absolute /= 4;
    return half;
  }

  [[nodiscard]] __device__ bool is_exceeded(A xx, A yy, A xy) const {
    return xy * xy > fmax(relative * xx * yy, absolute * fmax(fabs(xx), fabs(yy)));
  }
};

/// Rotates the columns of each matrix until none has a part along a longer one that rounding does not
/// explain.
template <class R>
void run_block_jacobi(const BlockJacobiJob<R>& job, Stream stream);

/// The same, up to tuning::most_lane_jacobi_order.
template <class R>
void run_lane_jacobi(const BlockJacobiJob<R>& job, Stream stream);

}  // namespace assay::native
