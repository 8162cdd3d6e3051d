// The batched routines of cuBLAS and cuSOLVER, each prepared as a launch. `vendor` is composed from these.
#pragma once

#include "kernels/api/registry.hpp"
#include "kernels/api/routines.hpp"

namespace assay::cuda {

template <class T>
Launch prepare_gemm(const GemmArgs<T>& args, Context& context);

/// It may write to the other triangle.
template <class T>
Launch prepare_potrf(const PotrfArgs<T>& args, Context& context);

}  // namespace assay::cuda
