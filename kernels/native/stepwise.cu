// The triangular routines on large matrices. The kernels of blocked.cu give a matrix one block at most, so
// here they get only the blocks on the diagonal, and the rest of each step is a product over the whole card.
//
// The steps are right-looking, which keeps their sums short and their tiles many.
#include "kernels/native/jobs.cuh"
#include "kernels/native/steps.cuh"

namespace assay::native {
namespace {

/// How many columns a step takes: all of them if the order is small. `blocks` is how many thread blocks one
/// launch for the whole order would have.
int step_width(int order, Index blocks) {
  if (order > tuning::most_order_in_one_idle_launch && 2 * blocks <= multiprocessor_count())
    return tuning::narrow_step;
  return order > tuning::most_order_in_one_launch ? tuning::wide_step : order;
}

/// A solve in one launch.
template <class E>
void solve_block(const Triangles<E>& l, E alpha, const Views<E>& vectors, Stream stream) {
  if (l.views.rows <= tuning::most_order_by_vector<E> && has_few_vectors(vectors)) {
    run_vector_solve(l, alpha, vectors, stream);
  } else {
    run_blocked_solve(l, alpha, vectors, stream);
  }
}

}  // namespace

template <class E>
void run_factor(const Views<E>& a, int* info, Stream stream) {
  in_steps(a.rows, step_width(a.rows, a.count), [&](Range before, Range own, Range after) {
    const Views<E> diagonal = part(a, own, own);
    const Views<E> below = part(a, after, own);
    run_blocked_factor(diagonal, info, before.count, stream);
    if (after.count == 0) return;
    solve_block(Triangles<E>{diagonal, false, true}, one<E>, below, stream);
    run_product(ProductJob<E>{.a = {below},
                              .b = {below, true},
                              .c = part(a, after, after),
                              .alpha = minus_one<E>,
                              .beta = one<E>,
                              .lower = true,
                              .hermitian = true},
                stream);
  });
}

/// Forward substitution on L X = I. Left of the step, the rows below it hold their right-hand sides so far.
template <class E>
void run_inverse(const Triangles<E>& l, int* info, Stream stream) {
  in_steps(l.views.rows, step_width(l.views.rows, l.views.count), [&](Range before, Range own, Range after) {
    const Triangles<E> diagonal{part(l.views, own, own), l.unit};
    const Views<E> left = part(l.views, own, before).transposed_if(true);
    const Views<E> below = part(l.views, after, own);
    solve_block(diagonal, one<E>, left, stream);
    run_blocked_inverse(diagonal, info, before.count, stream);
    run_product(ProductJob<E>{.a = {below},
                              .b = {left},
                              .c = part(l.views, after, before),
                              .alpha = minus_one<E>,
                              .beta = one<E>},
                stream);
    const Triangles<E> upper{diagonal.views.transposed_if(true), l.unit};
    run_product_in_place(triangular_job(upper, minus_one<E>, below), stream);
  });
}

template <class E>
void run_solve(const Triangles<E>& l, E alpha, const Views<E>& vectors, Stream stream) {
  const Index blocks = ceil_div(vectors.count * ceil_div(vectors.rows, warp_size), tuning::solve_warps);
  const int width =
      has_few_vectors(vectors) ? tuning::most_order_by_vector<E> : step_width(l.views.rows, blocks);
  run_solve_in_steps(l, alpha, vectors, width, stream);
}

template <class E>
void run_solve_in_steps(const Triangles<E>& l, E alpha, const Views<E>& vectors, int width, Stream stream) {
  const Range all{0, vectors.rows};
  in_steps(l.views.rows, width, [&](Range before, Range own, Range after) {
    const E scale = before.count == 0 ? alpha : one<E>;  // the first update scales all the rest
    const Views<E> solved = part(vectors, all, own);
    solve_block(Triangles<E>{part(l.views, own, own), l.unit, l.conjugated}, scale, solved, stream);
    run_product(ProductJob<E>{.a = {solved},
                              .b = {part(l.views, after, own), l.conjugated},
                              .c = part(vectors, all, after),
                              .alpha = minus_one<E>,
                              .beta = scale},
                stream);
  });
}

/// Each step adds the share of its own rows of L to the rows above, and then replaces them.
template <class E>
void run_gram(const Views<E>& l, Stream stream) {
  in_steps(l.rows, step_width(l.rows, l.count), [&](Range before, Range own, Range /*after*/) {
    const Views<E> diagonal = part(l, own, own);
    const Views<E> left = part(l, own, before).transposed_if(true);
    run_product(ProductJob<E>{.a = {left, true},
                              .b = {left},
                              .c = part(l, before, before),
                              .beta = one<E>,
                              .lower = true,
                              .hermitian = true},
                stream);
    const Triangles<E> adjoint{diagonal.transposed_if(true), false, true};
    run_product_in_place(triangular_job(adjoint, one<E>, left), stream);
    run_product_in_place(gram_job(diagonal), stream);
  });
}

#define ASSAY_INSTANTIATE(E)                                                              \
  template void run_factor(const Views<E>&, int*, Stream);                                \
  template void run_inverse(const Triangles<E>&, int*, Stream);                           \
  template void run_solve(const Triangles<E>&, E, const Views<E>&, Stream);               \
  template void run_solve_in_steps(const Triangles<E>&, E, const Views<E>&, int, Stream); \
  template void run_gram(const Views<E>&, Stream);
ASSAY_FOR_ALL_ELEMENTS(ASSAY_INSTANTIATE)

}  // namespace assay::native
