// gemm, syrk, trmm and trsm, reduced to the jobs of the kernels.
#include "kernels/api/validate.hpp"
#include "kernels/native/jobs.cuh"
#include "kernels/native/native.hpp"

namespace assay::native {
namespace {

/// op(A) as a factor of a product, or its transpose if `transposed`.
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

/// Validates `args`, and handles an empty B and an alpha of 0. Returns whether nothing is left to do.
template <class T>
bool is_trivial(const TriangularArgs<T>& args, Stream stream) {
  validate(args);
  if (args.alpha == T{0})
    run_product(ProductJob<Element<T>>{.a = {}, .b = {}, .c = views_of(args.b), .alpha = {}}, stream);
  return args.alpha == T{0} || args.b.empty();
}

template <class T>
ProductJob<Element<T>> job_of(const GemmArgs<T>& args) {
  validate(args);
  return {factors_of(args.a, args.op_a, false), factors_of(args.b, args.op_b, true), views_of(args.c),
          to_element(args.alpha), to_element(args.beta)};
}

template <class T>
ProductJob<Element<T>> job_of(const SyrkArgs<T>& args) {
  validate(args);
  const auto a = factors_of(args.a, args.op, false);
  return {a, a, lower_views(args.c, args.uplo), to_element(args.alpha), to_element(args.beta), true};
}

/// The caller has validated `args`.
template <class T>
ProductJob<Element<T>> job_of(const TrmmArgs<T>& args) {
  const auto [m, vectors] = canonical(args, Uplo::upper);
  return triangular_job(m, to_element(args.alpha), vectors);
}

template <class T>
void run_through(T* workspace, const ProductJob<Element<T>>& job, Stream stream) {
  auto* const partials = checked_workspace(workspace, deep_product_workspace(job));
  if (partials == nullptr) return run_product(job, stream);
  run_deep_product(job, partials, stream);
}

/// The elements of trmm's workspace. It needs one only with so few vectors that a block for each tile of them
/// would leave multiprocessors idle.
template <class E>
Index trmm_stage_size(const ProductJob<E>& job) {
  const bool staged = job.c.rows > tuning::most_order_unstaged && !is_zero(job.alpha) &&
                      job.c.count * ceil_div(job.c.cols, tuning::DeepTile<E>::cols) < multiprocessor_count();
  return staged ? staged_product_workspace(job) : 0;
}

/// `stage` is null, or has trmm_stage_size() elements.
template <class E>
void run_trmm(const ProductJob<E>& job, E* stage, Stream stream) {
  if (stage != nullptr) return run_staged_product(job, stage, stream);
  if (job.c.rows <= tuning::most_tiny_triangle && job.c.count * job.c.cols <= tuning::most_thin_elements)
    return run_tiny_product_in_place(job, stream);
  if (!is_small_product(job.a.views)) return run_product_in_place(job, stream);
  const Triangles<E> adjoint{job.a.views.transposed_if(true), job.unit, !job.a.conjugated};
  run_small(SmallJob<E>{.l = adjoint, .vectors = job.b.views, .alpha = job.alpha, .multiply_adjoint = true},
            stream);
}

}  // namespace

template <class T>
void gemm(const GemmArgs<T>& args, Stream stream) {
  run_product(job_of(args), stream);
}

template <class T>
Index gemm_workspace(const GemmArgs<T>& args) {
  return deep_product_workspace(job_of(args));
}

template <class T>
void gemm(const GemmArgs<T>& args, T* workspace, Stream stream) {
  run_through(workspace, job_of(args), stream);
}

template <class T>
void syrk(const SyrkArgs<T>& args, Stream stream) {
  run_product(job_of(args), stream);
}

template <class T>
Index syrk_workspace(const SyrkArgs<T>& args) {
  return deep_product_workspace(job_of(args));
}

template <class T>
void syrk(const SyrkArgs<T>& args, T* workspace, Stream stream) {
  run_through(workspace, job_of(args), stream);
}

template <class T>
void trmm(const TrmmArgs<T>& args, Stream stream) {
  if (!is_trivial(args, stream)) run_trmm<Element<T>>(job_of(args), nullptr, stream);
}

template <class T>
Index trmm_workspace(const TrmmArgs<T>& args) {
  validate(args);
  return trmm_stage_size(job_of(args));
}

template <class T>
void trmm(const TrmmArgs<T>& args, T* workspace, Stream stream) {
  if (is_trivial(args, stream)) return;
  const auto job = job_of(args);
  run_trmm(job, checked_workspace(workspace, trmm_stage_size(job)), stream);
}

template <class T>
void trsm(const TrsmArgs<T>& args, Stream stream) {
  if (is_trivial(args, stream)) return;
  using E = Element<T>;
  const auto [l, vectors] = canonical(args, Uplo::lower);
  if (l.views.rows <= small_order<E> && !has_few_vectors(vectors)) {
    run_small(SmallJob<E>{.l = l, .vectors = vectors, .alpha = to_element(args.alpha), .solve = true},
              stream);
  } else {
    run_solve(l, to_element(args.alpha), vectors, stream);
  }
}

#define ASSAY_INSTANTIATE(T)                          \
  template void gemm(const GemmArgs<T>&, Stream);     \
  template void syrk(const SyrkArgs<T>&, Stream);     \
  template void trmm(const TrmmArgs<T>&, Stream);     \
  template Index gemm_workspace(const GemmArgs<T>&);  \
  template void gemm(const GemmArgs<T>&, T*, Stream); \
  template Index syrk_workspace(const SyrkArgs<T>&);  \
  template void syrk(const SyrkArgs<T>&, T*, Stream); \
  template Index trmm_workspace(const TrmmArgs<T>&);  \
  template void trmm(const TrmmArgs<T>&, T*, Stream); \
  template void trsm(const TrsmArgs<T>&, Stream);
ASSAY_FOR_ALL_PRECISIONS(ASSAY_INSTANTIATE)

}  // namespace assay::native
