#include "cholesky.hpp"
#include "kernels/api/registry.hpp"
#include "kernels/api/routines.hpp"

const bool on_host = assay::implement<assay::PotrfArgs>(
    "naive", assay::Memory::host, assay::real_precisions, [](const auto& args, assay::Context&) {
      assay::support_only(args.uplo == assay::Uplo::lower, "the lower triangle");
      return [args] {
        for (assay::Index i = 0; i < args.a.count; ++i) args.info[i] = cholesky(args.a[i]);
      };
    });
