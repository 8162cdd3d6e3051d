// The 1-D DFT of any length in n log(n) steps. Internal to reference/.
#pragma once

#include <unsupported/Eigen/FFT>

#include <algorithm>
#include <bit>
#include <complex>
#include <numbers>
#include <vector>

#include "kernels/api/types.hpp"

namespace assay::reference {

/// Eigen's FFT takes n p steps for a prime factor p. Where that is large, the DFT is done as a convolution
/// with a chirp (Bluestein), through transforms whose length is a power of two. For one thread.
template <class R>
class LineTransform {
 public:
  using Complex = std::complex<R>;

  LineTransform(Index length, Direction direction) : length_(length), direction_(direction) {
    if (has_large_factor(length)) plan_convolution();
    spectrum_.resize(std::max(static_cast<std::size_t>(length), padded_.size()));
  }

  void operator()(Complex* line) {
    if (!chirp_.empty()) return convolve(line);
    if (direction_ == Direction::forward) {
      fft_.fwd(spectrum_.data(), line, length_);
    } else {
      fft_.inv(spectrum_.data(), line, length_);
    }
    std::ranges::copy(spectrum_, line);
  }

 private:
  static bool has_large_factor(Index length) {
    constexpr Index largest_direct = 150;
    for (Index factor = 2; factor <= largest_direct; ++factor) {
      while (length % factor == 0) length /= factor;
    }
    return length > 1;
  }

  /// With c(k) = w^(k^2 / 2), w^(j k) is c(j) c(k) / c(k - j).
  void plan_convolution() {
    const bool forward = direction_ == Direction::forward;
    const auto order = static_cast<long double>(length_);
    const long double angle = (forward ? -1 : 1) * std::numbers::pi_v<long double> / order;
    const auto size = static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(2 * length_)));
    padded_.resize(static_cast<std::size_t>(size));
    for (Index k = 0; k < length_; ++k) {
      const std::complex<long double> turn =
          std::polar(1.0L, angle * static_cast<long double>(k * k % (2 * length_)));
      chirp_.emplace_back(turn);
      padded_[k] = padded_[(size - k) % size] = static_cast<Complex>(std::conj(turn) / (forward ? 1 : order));
    }
    fft_.fwd(filter_, padded_);
  }

  void convolve(Complex* line) {
    std::ranges::fill(padded_, Complex{});
    for (Index k = 0; k < length_; ++k) padded_[k] = line[k] * chirp_[k];
    fft_.fwd(spectrum_, padded_);
    for (std::size_t k = 0; k < filter_.size(); ++k) spectrum_[k] *= filter_[k];
    fft_.inv(padded_, spectrum_);
    for (Index k = 0; k < length_; ++k) line[k] = padded_[k] * chirp_[k];
  }

  Index length_;
  Direction direction_;
  Eigen::FFT<R> fft_;
  std::vector<Complex> chirp_;   ///< empty if Eigen takes the length as it is
  std::vector<Complex> filter_;  ///< the spectrum of 1 / chirp
  std::vector<Complex> padded_;
  std::vector<Complex> spectrum_;
};

}  // namespace assay::reference
