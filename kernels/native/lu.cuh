// What the LU kernels take. lu.cu reduces getrf, getrs and getri to it.
#pragma once

#include "kernels/native/jobs.cuh"
#include "kernels/native/steps.cuh"

namespace assay::native {

template <class E>
struct LuJob {
  Views<E> a;
  Views<int> pivots;
  int* info;
};

/// Each column x of `vectors` becomes op(A)^-1 x.
template <class E>
struct LuSolveJob {
  Views<E> factors;  ///< transposed if op transposes
  Views<int> pivots;
  Views<E> vectors;
  bool transposed = false;  ///< then the upper triangle has the unit diagonal, and the exchanges come last
  bool conjugated = false;
  int* info = nullptr;  ///< if it is not null, the vectors start as the identity and are not read
};

/// Factors and solves up to small_order.
template <class E>
void run_small_lu(const LuJob<E>& job, Stream stream);
template <class E>
void run_small_lu_solve(const LuSolveJob<E>& job, Stream stream);

/// The most columns that run_lu_panels() takes, from column `first` on.
template <class E>
int most_lu_panel_cols(const LuJob<E>& job, int first);

/// Factors `cols` from the diagonal down, and exchanges rows only within them.
template <class E>
void run_lu_panels(const LuJob<E>& job, Range cols, Stream stream);

}  // namespace assay::native
