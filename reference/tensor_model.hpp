// Every bit of a tensor core's result, after the measurements of Khattak and Mikaitis, and MMA-Sim. One step
// adds a block of products to an accumulator:
//
//   1. A product is exact and is not normalised: its exponent is the sum of its factors' exponents.
//   2. E is the largest exponent among the products and the accumulator, leaving out zeros.
//   3. Each term is cut toward zero to a multiple of 2^(E - kept_bits).
//   4. The terms are added exactly, and the sum is cut toward zero to `sum_bits` fraction bits. A zero is +0.
#pragma once

#include <span>

#include "kernels/scan/tensor.hpp"
#include "reference/float_formats.hpp"

namespace assay::reference {

struct TensorModel {
  int input_bits;  ///< of the fraction
  int kept_bits;
  int sum_bits;

  /// Decodes a word of operands, from its lowest bits up. TF32 loses its low 13 bits.
  static void unpack(scan::TensorInput input, std::uint32_t word, std::span<Decoded> elements);

  /// c + the sum of a[i] b[i], as bits of FP32. The result must not overflow.
  [[nodiscard]] std::uint32_t step(std::span<const Decoded> a, std::span<const Decoded> b,
                                   std::uint32_t c) const;
};

/// Hopper's tensor core, for FP16, BF16, TF32 and FP8. There a step is a whole instruction.
TensorModel hopper_model(scan::TensorInput input);

}  // namespace assay::reference
