#include "kernels/cuda/batched.hpp"

#include <vector>

#include "kernels/api/narrow.hpp"
#include "kernels/cuda/libraries.hpp"

namespace assay::cuda {
namespace {

cublasOperation_t to_cublas(Op op) {
  if (op == Op::none) return CUBLAS_OP_N;
  return op == Op::transpose ? CUBLAS_OP_T : CUBLAS_OP_C;
}

cublasFillMode_t to_cublas(Uplo uplo) {
  return uplo == Uplo::lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
}

/// The batch as an array of pointers. For a strided batch it is built here, outside the timed launch.
template <class T>
auto pointer_array(const Batch<T>& batch, Context& context) {
  using Pointer = decltype(cast(batch.base));
  if (!batch.strided()) return reinterpret_cast<const Pointer*>(batch.pointers);
  std::vector<Pointer> pointers(static_cast<std::size_t>(batch.count));
  for (Index i = 0; i < batch.count; ++i) pointers[i] = cast(batch[i].data);
  return context.constant(pointers);
}

}  // namespace

template <class T>
Launch prepare_gemm(const GemmArgs<T>& args, Context& context) {
  if (args.c.empty()) return [] {};
  auto* const handle = cublas(context.stream());
  const int m = to_int(args.c.rows);
  const int n = to_int(args.c.cols);
  const int k = to_int(cols_of(args.op_a, args.a));
  const int lda = to_int(args.a.ld);
  const int ldb = to_int(args.b.ld);
  const int ldc = to_int(args.c.ld);
  const int count = to_int(args.c.count);
  const auto alpha = scalar(args.alpha);
  const auto beta = scalar(args.beta);
  if (args.a.strided() && args.b.strided() && args.c.strided()) {
    return [=] {
      const auto gemm_strided_batched = by_precision<T>(cublasSgemmStridedBatched, cublasDgemmStridedBatched,
                                                        cublasCgemmStridedBatched, cublasZgemmStridedBatched);
      ASSAY_CHECK(gemm_strided_batched(handle, to_cublas(args.op_a), to_cublas(args.op_b), m, n, k, &alpha,
                                       cast(args.a.base), lda, args.a.stride, cast(args.b.base), ldb,
                                       args.b.stride, &beta, cast(args.c.base), ldc, args.c.stride, count));
    };
  }
  const auto* const a = pointer_array(args.a, context);
  const auto* const b = pointer_array(args.b, context);
  const auto* const c = pointer_array(args.c, context);
  return [=] {
    const auto gemm_batched =
        by_precision<T>(cublasSgemmBatched, cublasDgemmBatched, cublasCgemmBatched, cublasZgemmBatched);
    ASSAY_CHECK(gemm_batched(handle, to_cublas(args.op_a), to_cublas(args.op_b), m, n, k, &alpha, a, lda, b,
                             ldb, &beta, c, ldc, count));
  };
}

template <class T>
Launch prepare_potrf(const PotrfArgs<T>& args, Context& context) {
  if (args.a.empty()) {
    // cuSOLVER has nothing to say of an empty matrix, where LAPACK reports success.
    return [args, stream = context.stream()] {
      ASSAY_CHECK(
          cudaMemsetAsync(args.info, 0, static_cast<std::size_t>(args.a.count) * sizeof(int), stream));
    };
  }
  auto* const handle = cusolver(context.stream());
  auto** const a = const_cast<Element<T>**>(pointer_array(args.a, context));
  return [=, n = to_int(args.a.rows), ld = to_int(args.a.ld), count = to_int(args.a.count)] {
    const auto potrf_batched = by_precision<T>(cusolverDnSpotrfBatched, cusolverDnDpotrfBatched,
                                               cusolverDnCpotrfBatched, cusolverDnZpotrfBatched);
    ASSAY_CHECK(potrf_batched(handle, to_cublas(args.uplo), n, a, ld, args.info, count));
  };
}

#define ASSAY_INSTANTIATE(T)                                  \
  template Launch prepare_gemm(const GemmArgs<T>&, Context&); \
  template Launch prepare_potrf(const PotrfArgs<T>&, Context&);
ASSAY_FOR_ALL_PRECISIONS(ASSAY_INSTANTIATE)

}  // namespace assay::cuda
