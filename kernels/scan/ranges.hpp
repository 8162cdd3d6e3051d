// The range of an operand's values in one round. Faults depend on the magnitudes, so each round has its own.
#pragma once

#include "kernels/api/formats.hpp"
#include "kernels/scan/stream.hpp"

namespace assay::scan {

/// What the scan needs of a floating-point format.
struct Format {
  int exponent_bits;
  int fraction_bits;

  [[nodiscard]] ASSAY_HOST_DEVICE constexpr int bits() const { return 1 + exponent_bits + fraction_bits; }
  [[nodiscard]] ASSAY_HOST_DEVICE constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
};

template <class T>
ASSAY_HOST_DEVICE constexpr Format fields_of() {
  return {format_of<T>().exponent_bits, format_of<T>().fraction_bits};
}

// Functions, because device code cannot refer to a constant of class type.
ASSAY_HOST_DEVICE constexpr Format binary64() { return fields_of<double>(); }
ASSAY_HOST_DEVICE constexpr Format binary32() { return fields_of<float>(); }
ASSAY_HOST_DEVICE constexpr Format binary16() { return fields_of<F16>(); }
ASSAY_HOST_DEVICE constexpr Format bfloat16() { return fields_of<Bf16>(); }
ASSAY_HOST_DEVICE constexpr Format e4m3() { return fields_of<E4m3>(); }
ASSAY_HOST_DEVICE constexpr Format e5m2() { return fields_of<E5m2>(); }

ASSAY_HOST_DEVICE constexpr int clamped(int value, int low, int high) {
  if (value < low) return low;
  return value > high ? high : value;
}

/// Bit masks over 64 bits, which hold as many values as fit. A 32-bit word takes the half `word % 2`.
struct Range {
  U64 fixed = 0;
  U64 varying = 0;

  /// From the masks of one value.
  ASSAY_HOST_DEVICE static Range repeated(int bits, U64 fixed, U64 varying) {
    for (; bits < 64; bits *= 2) {
      fixed |= fixed << bits;
      varying |= varying << bits;
    }
    return {fixed, varying};
  }

  [[nodiscard]] ASSAY_HOST_DEVICE U32 value(int word, U32 random) const {
    return half(fixed, word) | (random & half(varying, word));
  }

  /// The next value, in two instructions. The even factor makes the map one-to-one, so operands that share a
  /// salt stay different.
  ASSAY_HOST_DEVICE void refresh(int word, U32& value, U32 salt) const {
    value ^= (value * 0x2c9277b6 + salt) & half(varying, word);
  }

 private:
  ASSAY_HOST_DEVICE static U32 half(U64 mask, int word) {
    return word % 2 == 0 ? low_word(mask) : high_word(mask);
  }
};

/// Any fraction, with 1 to 16 neighbouring exponents near this one, and mostly either sign. It includes the
/// subnormals, and never an infinity or a NaN.
ASSAY_HOST_DEVICE inline Range range_near(Draws& choices, Format format, int exponent) {
  // With few fraction bits, a sum of products rounds only if their exponents are far apart.
  const bool coarse = format.fraction_bits < 8;
  const int most_doublings = clamped(format.exponent_bits - (coarse ? 1 : 3), 2, coarse ? 4 : 3);
  const int exponents = 1 << choices.between(coarse ? 2 : 0, most_doublings);
  const int field = clamped(exponent + format.bias(), 0, 2 * format.bias() + 1 - exponents) & -exponents;
  const U64 sign = choices.between(0, 3) == 0 ? 0 : U64{1} << (format.bits() - 1);
  return Range::repeated(format.bits(), static_cast<U64>(field) << format.fraction_bits,
                         sign | ((static_cast<U64>(exponents) << format.fraction_bits) - 1));
}

/// 2, 3, 4 and 6, with either sign. Every tensor core sums their products exactly.
ASSAY_HOST_DEVICE inline Range whole_numbers(Format format) {
  return Range::repeated(format.bits(), static_cast<U64>(format.bias() + 1) << format.fraction_bits,
                         U64{1} << (format.bits() - 1) | U64{3} << (format.fraction_bits - 1));
}

/// Of a b + c.
struct ProductRanges {
  Range a;
  Range b;
  Range c;
};

/// The exponents of a and b are at most `reach` from 0. Their product can underflow but seldom overflows, and
/// c is near enough to it that both matter.
ASSAY_HOST_DEVICE inline ProductRanges product_ranges(Draws& choices, Format in, Format out, int reach) {
  reach = clamped(reach, 0, in.bias());
  const int a = choices.between(-reach, reach);
  const int product = clamped(a + choices.between(-reach, reach), -out.bias() - 4, out.bias() - 8);
  const int apart = in.bits() == 8 ? 6 : out.fraction_bits;  // a sum of FP8 products keeps only 13 bits
  const int c = product + choices.between(-apart, apart);
  return {range_near(choices, in, a), range_near(choices, in, product - a), range_near(choices, out, c)};
}

}  // namespace assay::scan
