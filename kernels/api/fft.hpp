// The arguments of fft. Each routine's rules in routines.hpp hold here too.
#pragma once

#include "kernels/api/tensor.hpp"
#include "kernels/api/validate.hpp"

namespace assay {

/// The length of the last axis of a signal's spectrum. That of a real signal is symmetric, so only its first
/// half is kept.
template <class T>
constexpr Index spectrum_length(Index m) {
  return is_complex<T> || m == 0 ? m : m / 2 + 1;
}

/// A batch of DFTs over the last three axes of (batch, k, n, m); with k = 1 they are 2-D, and with n = 1 too
/// 1-D. The forward one reads the signal and writes the spectrum, and the inverse does the opposite. Neither
/// changes what it reads. As in cuFFT and FFTW neither is scaled, so both in turn multiply by m n k.
///
/// The strides of an operand's last three axes are positive, and each is a multiple of the next. The spectrum
/// that goes to a real inverse is that of a real signal.
template <class T>
struct FftArgs {
  Direction direction = Direction::forward;
  Tensor<T, 4> signal;
  Tensor<ComplexOf<T>, 4> spectrum;  ///< its last axis has spectrum_length<T>(m) elements

  [[nodiscard]] Index count() const { return signal.extents[0]; }
  [[nodiscard]] Index length() const { return signal.extents[1] * signal.extents[2] * signal.extents[3]; }
  [[nodiscard]] bool empty() const { return count() == 0 || length() == 0; }
};

template <class T>
void validate(const FftArgs<T>& args) {
  const auto require_layout = [&](const auto& x, Index last_extent, const char* operand) {
    for (int axis = 0; axis < 4; ++axis) {
      detail::require(x.extents[axis] >= 0, operand, "has a negative size");
      detail::require(x.extents[axis] == (axis == 3 ? last_extent : args.signal.extents[axis]), operand,
                      "does not have the size that the routine needs");
    }
    detail::require_array(x.data, args.empty() ? 0 : 1, operand);
    if (args.empty()) return;
    detail::require(x.strides[3] > 0, operand, "has a stride that is not positive");
    for (const int axis : {2, 1}) {
      const Index inner = x.strides[axis + 1];
      detail::require(x.strides[axis] % inner == 0 && x.strides[axis] / inner >= x.extents[axis + 1], operand,
                      "has a stride that is no multiple of the next, or too small for that axis");
    }
  };
  require_layout(args.signal, args.signal.extents[3], "the signal");
  require_layout(args.spectrum, spectrum_length<T>(args.signal.extents[3]), "the spectrum");
}

}  // namespace assay
