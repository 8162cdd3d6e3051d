// `host` Cholesky routines, on LAPACKE.
#include "kernels/api/routines.hpp"
#include "kernels/host/blas.hpp"

namespace assay::host {
namespace {

const bool potrf_registered =
    implement<PotrfArgs>("host", Memory::host, all_precisions, [](const auto& args, Context&) {
      return for_each_matrix(args.a, [args](Index i) { args.info[i] = potrf(args.uplo, args.a[i]); });
    });

}  // namespace
}  // namespace assay::host
