// `host` BLAS routines, on OpenBLAS.
#include "kernels/api/routines.hpp"
#include "kernels/host/blas.hpp"

namespace assay::host {
namespace {

/// A core takes one wide panel of C: each call packs all of A, so narrow panels would waste that work.
template <class T>
void matmul(const MatmulArgs<T>& args) {
  constexpr Index narrowest_panel = 64;
  const Index width = std::max(narrowest_panel, ceil_div(args.c.cols, thread_count()));
  parallel_pieces(args.c.cols, width, [&](Index begin, Index end) {
    gemm<T>(Op::none, Op::none, 1, args.a,
            {args.b.data + begin * args.b.ld, args.b.rows, end - begin, args.b.ld}, 0,
            {args.c.data + begin * args.c.ld, args.c.rows, end - begin, args.c.ld});
  });
}

const bool matmul_registered =
    implement<MatmulArgs>("host", Memory::host, real_precisions,
                          [](const auto& args, Context&) { return [args] { matmul(args); }; });

const bool gemm_registered = implement_batched<GemmArgs>([](const auto& args, Index i) {
  gemm(args.op_a, args.op_b, args.alpha, args.a[i], args.b[i], args.beta, args.c[i]);
});
const bool syrk_registered = implement_batched<SyrkArgs>([](const auto& args, Index i) { syrk(args, i); });
const bool trmm_registered = implement_batched<TrmmArgs>([](const auto& args, Index i) { trmm(args, i); });
const bool trsm_registered = implement_batched<TrsmArgs>([](const auto& args, Index i) { trsm(args, i); });

}  // namespace
}  // namespace assay::host
