// The judges of the DFTs.
#pragma once

#include <complex>
#include <vector>

#include "common/finding.hpp"
#include "kernels/api/batch.hpp"
#include "kernels/api/fft.hpp"

namespace assay::reference {

/// Column-major and contiguous.
using Spectrum = std::vector<std::complex<double>>;

/// NumPy's fft2 or ifft2, by Eigen's FFT module: in double, or for double input on the independent route in
/// long double.
template <class T>
Spectrum dft2(Matrix<const T> in, Direction direction, ReferenceRoute route);

/// Adds "norm" and "bin": the mean and the largest error, over u log2(N) times the mean magnitude of a bin.
template <class R>
void check_spectrum(const Spectrum& wanted, Matrix<const std::complex<R>> got, Judgement& judgement);

/// The same checks for one signal of a batch. The operand that the transform reads is as it was before.
template <class T>
void check_fft(Direction direction, Tensor<const T, 4> signal, Tensor<const ComplexOf<T>, 4> spectrum,
               Index index, Judgement& judgement);

}  // namespace assay::reference
