// Faults of a made-up card that come the same way in every launch. An unknown fault has no effect.
#pragma once

#include <any>
#include <string>

#include "kernels/api/gemmex.hpp"
#include "kernels/api/routines.hpp"

namespace assay::self {

/// "local" makes one element 2% too large, as one multiprocessor might. "biased" does that to all. "huge"
/// does it to all above 2^60, and "overrun" writes behind the last.
template <class T>
void spoil_elements(const std::string& fault, T* result, Index count) {
  constexpr auto factor = static_cast<Real<T>>(1.02);
  if (fault == "local") result[count - 2] *= factor;
  if (fault == "overrun") result[count] = {};
  if (fault != "biased" && fault != "huge") return;
  for (Index i = 0; i < count; ++i) {
    if (fault == "biased" || std::abs(result[i]) > static_cast<Real<T>>(0x1p60)) result[i] *= factor;
  }
}

/// For the routines of the burn-in, with packed results.
inline void spoil_result(const std::string& fault, const std::any& args) {
  const auto spoil = [&](auto matrix) { spoil_elements(fault, matrix.data, matrix.rows * matrix.cols); };
  if (const auto* const own = std::any_cast<MatmulArgs<float>>(&args)) spoil(own->c);
  if (const auto* const own = std::any_cast<MatmulArgs<double>>(&args)) spoil(own->c);
  if (const auto* const own = std::any_cast<GemmexArgs<Formats<Bf16, float>>>(&args)) spoil(own->d[0]);
  if (const auto* const own = std::any_cast<GemmexArgs<Formats<E4m3, float>>>(&args)) spoil(own->d[0]);
  if (const auto* const own = std::any_cast<Fft2Args<std::complex<double>>>(&args))
    spoil_elements(fault, own->out, own->rows * own->cols);
  if (const auto* const own = std::any_cast<PowArgs<double>>(&args))
    spoil_elements(fault, own->c, own->count);
}

}  // namespace assay::self
