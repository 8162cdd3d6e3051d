// gemm, syrk, trmm and trsm, reduced to the jobs of the kernels.
#include "kernels/api/validate.hpp"
#include "kernels/native/jobs.cuh"
#include "kernels/native/native.hpp"

namespace assay::native {
namespace {

/// op(A), or its transpose.
template <class T>
Factors<Element<T>> factors_of(const Batch<const T>& a, Op op, bool transposed) {
  return {views_of(a).transposed_if((op != Op::none) != transposed), op == Op::adjoint};
}

/// trmm and trsm apply a triangular M to vectors: op(A) to the columns of B, or its transpose to the rows.
template <class E>
struct Applied {
  Triangles<E> m;
  Views<E> vectors;  ///< as rows
};

/// Where M is not the wanted kind of triangle, it and the vectors are read backwards.
template <class T>
Applied<Element<T>> canonical(const TriangularArgs<T>& args, Uplo wanted) {
  const bool right = args.side == Side::right;
  const bool transposed = (args.op != Op::none) != right;
  const bool backwards = (args.uplo != wanted) != transposed;
  Factors<Element<T>> m = factors_of(args.a, args.op, right);
  m.views = m.views.reversed_if(backwards);
  return {{m.views, args.diag == Diag::unit, m.conjugated},
          views_of(args.b).transposed_if(!right).cols_reversed_if(backwards)};
}

/// Handles an empty B and an alpha of 0. Returns whether that was all.
template <class T>
bool is_trivial(const TriangularArgs<T>& args, Stream stream) {
  validate(args);
  if (args.alpha == T{0})
    run_product(ProductJob<Element<T>>{.a = {}, .b = {}, .c = views_of(args.b), .alpha = {}}, stream);
  return args.alpha == T{0} || args.b.empty();
}

}  // namespace

template <class T>
void gemm(const GemmArgs<T>& args, Stream stream) {
  validate(args);
  run_product<Element<T>>({factors_of(args.a, args.op_a, false), factors_of(args.b, args.op_b, true),
                           views_of(args.c), to_element(args.alpha), to_element(args.beta)},
                          stream);
}

template <class T>
void syrk(const SyrkArgs<T>& args, Stream stream) {
  validate(args);
  const auto a = factors_of(args.a, args.op, false);
  run_product<Element<T>>(
      {a, a, lower_views(args.c, args.uplo), to_element(args.alpha), to_element(args.beta), true}, stream);
}

template <class T>
void trmm(const TrmmArgs<T>& args, Stream stream) {
  if (is_trivial(args, stream)) return;
  using E = Element<T>;
  const auto [m, vectors] = canonical(args, Uplo::upper);
  if (is_small_product(m.views)) {
    const Triangles<E> adjoint{m.views.transposed_if(true), m.unit, !m.conjugated};
    run_small(
        SmallJob<E>{
            .l = adjoint, .vectors = vectors, .alpha = to_element(args.alpha), .multiply_adjoint = true},
        stream);
  } else {
    run_product_in_place(ProductJob<E>{.a = {m.views, m.conjugated},
                                       .b = {vectors},
                                       .c = vectors.transposed_if(true),
                                       .alpha = to_element(args.alpha),
                                       .unit = m.unit},
                         stream);
  }
}

template <class T>
void trsm(const TrsmArgs<T>& args, Stream stream) {
  if (is_trivial(args, stream)) return;
  using E = Element<T>;
  const auto [l, vectors] = canonical(args, Uplo::lower);
  if (l.views.rows <= small_order<E>) {
    run_small(SmallJob<E>{.l = l, .vectors = vectors, .alpha = to_element(args.alpha), .solve = true},
              stream);
  } else {
    run_blocked_solve(l, to_element(args.alpha), vectors, stream);
  }
}

#define ASSAY_INSTANTIATE(T)                      \
  template void gemm(const GemmArgs<T>&, Stream); \
  template void syrk(const SyrkArgs<T>&, Stream); \
  template void trmm(const TrmmArgs<T>&, Stream); \
  template void trsm(const TrsmArgs<T>&, Stream);
ASSAY_FOR_ALL_PRECISIONS(ASSAY_INSTANTIATE)

}  // namespace assay::native
