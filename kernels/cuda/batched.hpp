// The batched routines of cuBLAS and cuSOLVER, each prepared as a launch. `vendor` is composed from these.
#pragma once

#include "kernels/api/registry.hpp"
#include "kernels/api/routines.hpp"

namespace assay::cuda {

template <class T>
Launch prepare_gemm(const GemmArgs<T>& args, Context& context);

template <class T>
Launch prepare_trsm(const TrsmArgs<T>& args, Context& context);

/// It may write to the other triangle.
template <class T>
Launch prepare_potrf(const PotrfArgs<T>& args, Context& context);

/// Sets each `info` to 0. The libraries have nothing to say of an empty matrix, where LAPACK reports success.
Launch prepare_success(int* info, Index count, Context& context);

}  // namespace assay::cuda
