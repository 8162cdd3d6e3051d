// `host` Cholesky routines, on LAPACKE.
#include "kernels/api/routines.hpp"
#include "kernels/host/blas.hpp"

namespace assay::host {
namespace {

/// LAPACK's potrs is these two calls, but has no right side.
template <class T>
void potrs(const PotrsArgs<T>& args, Index i) {
  for (const TrsmArgs<T>& solve : args.solves()) trsm(solve, i);
}

const bool potrf_registered = implement_batched<PotrfArgs>(
    [](const auto& args, Index i) { args.info[i] = potrf(args.uplo, args.a[i]); });
const bool lauum_registered =
    implement_batched<LauumArgs>([](const auto& args, Index i) { lauum(args.uplo, args.a[i]); });
const bool trtri_registered = implement_batched<TrtriArgs>(
    [](const auto& args, Index i) { args.info[i] = trtri(args.uplo, args.diag, args.a[i]); });
const bool potri_registered = implement_batched<PotriArgs>(
    [](const auto& args, Index i) { args.info[i] = potri(args.uplo, args.a[i]); });
const bool potrs_registered = implement_batched<PotrsArgs>([](const auto& args, Index i) { potrs(args, i); });

const bool poti_registered = implement_batched<PotiArgs>([](const auto& args, Index i) {
  args.info[i] = potrf(args.uplo, args.a[i]);
  if (args.info[i] == 0) args.info[i] = potri(args.uplo, args.a[i]);
});

const bool posv_registered = implement_batched<PosvArgs>([](const auto& args, Index i) {
  args.info[i] = potrf(args.uplo, args.a[i]);
  if (args.info[i] == 0) potrs(args.potrs(), i);
});

}  // namespace
}  // namespace assay::host
