#include "cholesky.hpp"
#include "kernels/api/registry.hpp"
#include "kernels/api/routines.hpp"

template <class T>
__global__ void factor_each(assay::PotrfArgs<T> args) {
  const assay::Index i = assay::Index{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < args.a.count) args.info[i] = cholesky(args.a[i]);
}

const bool on_device = assay::implement<assay::PotrfArgs>(
    "naive", assay::Memory::device, assay::real_precisions, [](const auto& args, assay::Context& context) {
      assay::support_only(args.uplo == assay::Uplo::lower, "the lower triangle");
      assay::support_only(args.a.rows <= 70, "orders up to 70");
      const auto blocks = static_cast<unsigned>(args.a.count / 32 + 1);
      return [=, stream = context.stream()] { factor_each<<<blocks, 32, 0, stream>>>(args); };
    });
