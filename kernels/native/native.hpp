// assay's own kernels. Each call queues its work on `stream` and returns; none allocates or synchronises.
// Arguments that do not fit together throw std::invalid_argument, and a failed launch std::runtime_error.
#pragma once

#include "kernels/api/routines.hpp"

namespace assay::native {

template <class T>
void add(const AddArgs<T>& args, Stream stream);

template <class T>
void pow_loop(const PowArgs<T>& args, Stream stream);

/// Writes the full spectrum of real input from `half`, the first rows / 2 + 1 rows of its forward transform.
template <class R>
void mirror_spectrum(const Fft2Args<R>& args, const std::complex<R>* half, Stream stream);

template <class T>
void potrf(const PotrfArgs<T>& args, Stream stream);

}  // namespace assay::native
