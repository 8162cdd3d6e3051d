// The units in which each lane works alone. No result feeds a later operation, so one wrong bit stays one.
#pragma once

#include "kernels/scan/ranges.hpp"

namespace assay::scan {

/// `count` values of one range, of 32 or 64 bits each.
template <class Bits, int count>
class Operands {
 public:
  ASSAY_HOST_DEVICE Operands(Range range, Draws& values) : range_(range) {
    ASSAY_UNROLL
    for (int i = 0; i < words; ++i) words_[i] = range_.value(i % width, values.next());
  }

  ASSAY_HOST_DEVICE void refresh(U32 salt) {
    ASSAY_UNROLL
    for (int i = 0; i < words; ++i) range_.refresh(i % width, words_[i], salt);
  }

  ASSAY_HOST_DEVICE Bits operator[](int i) const {
    if constexpr (width == 2) {
      return joined(words_[2 * i], words_[2 * i + 1]);
    } else {
      return words_[i];
    }
  }

 private:
  static constexpr int width = sizeof(Bits) / 4;
  static constexpr int words = count * width;

  Range range_;
  U32 words_[words];
};

/// `Math` has the type `Bits`, and fma, add and multiply on it. A step takes every pair of 8 a and 8 b, so
/// that making operands costs little beside using them.
template <class Math>
ASSAY_HOST_DEVICE void floating_round(Lane& lane, Format format) {
  constexpr int side = 8;
  using Tile = Operands<typename Math::Bits, side>;
  const ProductRanges ranges = product_ranges(lane.choices, format, format, format.bias());
  Tile a(ranges.a, lane.values);
  Tile b(ranges.b, lane.values);
  Tile c(ranges.c, lane.values);
  ASSAY_NO_UNROLL
  for (int step = 0; step < lane.round.steps; ++step) {
    const U32 salt = lane.values.next();
    a.refresh(salt);
    b.refresh(salt);
    c.refresh(salt);
    ASSAY_UNROLL
    for (int i = 0; i < side; ++i) {
      ASSAY_UNROLL
      for (int j = 0; j < side; ++j) {
        const auto result = Math::fma(a[i], b[j], c[(i + j) % side]);
        lane.fold(i + j == 0 ? lane.with_fault(step, result) : result);
      }
      lane.fold(i % 2 == 0 ? Math::add(c[i], c[i + 1]) : Math::multiply(a[i], b[i]));
      lane.stir();
    }
  }
}

template <class Ops>
ASSAY_HOST_DEVICE void integer_round(Lane& lane) {
  using Signed = std::int32_t;
  const int a_shift = lane.choices.between(0, 16);
  const int b_shift = lane.choices.between(0, 30);
  ASSAY_NO_UNROLL
  for (int step = 0; step < lane.round.steps; ++step) {
    const U32 c = lane.values.next();
    const auto signed_a = static_cast<Signed>(lane.values.next()) >> a_shift;
    const auto a = static_cast<U32>(signed_a);
    const U32 drawn = lane.values.next() >> b_shift;
    const U32 b = drawn == 0 ? 1 : drawn;
    const auto signed_b = static_cast<Signed>(b / 2 | 1);
    const U64 wide = joined(c, a);
    const U32 results[] = {lane.with_fault(step, a * b + c),
                           high_word(U64{a} * b),
                           a + b + c,
                           a - b,
                           a / b,
                           c % b,
                           static_cast<U32>(signed_a / signed_b),
                           static_cast<U32>(static_cast<Signed>(c) % signed_b),
                           a << c % 32,
                           static_cast<U32>(signed_a >> b % 32),
                           high_word(wide << b % 32),
                           (a & b) | (~a & c),
                           a < c ? a : c,
                           static_cast<U32>(signed_a > signed_b ? signed_a : signed_b),
                           Ops::count_ones(a),
                           Ops::leading_zeros(b)};
    lane.fold_each(results);
    const U64 divisor = U64{b} << c % 32;
    const U64 wide_results[] = {wide * divisor, wide + divisor, wide / divisor, wide % divisor};
    lane.fold_each(wide_results);
  }
}

template <class Ops>
ASSAY_HOST_DEVICE void convert_round(Lane& lane) {
  // Half of the rounds stay where FP16 and the integers have their limits.
  const int reach = lane.choices.between(0, 1) == 0 ? 32 : 160;
  Operands<U32, 1> single(range_near(lane.choices, binary32(), lane.choices.between(-reach, reach)),
                          lane.values);
  Operands<U64, 1> wide(range_near(lane.choices, binary64(), lane.choices.between(-2 * reach, 2 * reach)),
                        lane.values);
  Operands<U32, 1> half(range_near(lane.choices, binary16(), lane.choices.between(-15, 15)), lane.values);
  const int shift = lane.choices.between(0, 24);
  ASSAY_NO_UNROLL
  for (int step = 0; step < lane.round.steps; ++step) {
    const U32 salt = lane.values.next();
    single.refresh(salt);
    wide.refresh(salt);
    half.refresh(salt);
    const std::int32_t whole = static_cast<std::int32_t>(salt) >> shift;
    const U64 results[] = {
        lane.with_fault(step, Ops::double_to_single(wide[0])),
        Ops::single_to_double(single[0]),
        Ops::single_to_half(single[0]),
        Ops::single_to_bfloat(single[0]),
        Ops::half_to_single(half[0] & 0xffff),
        Ops::int_to_single(whole),
        Ops::single_to_int(single[0]),
        Ops::long_to_double(static_cast<std::int64_t>(joined(mix(salt), static_cast<U32>(whole)))),
        Ops::double_to_long(wide[0])};
    lane.fold_each(results);
  }
}

/// The approximations of the special function unit. An exact round takes them at powers of two and at 0.
template <class Ops>
ASSAY_HOST_DEVICE void special_round(Lane& lane) {
  const int reach = lane.choices.between(0, 1) == 0 ? 8 : 127;
  Operands<U32, 1> any(range_near(lane.choices, binary32(), lane.choices.between(-reach, reach)),
                       lane.values);
  const bool exact = lane.round.is_exact();
  ASSAY_NO_UNROLL
  for (int step = 0; step < lane.round.steps; ++step) {
    const U32 salt = lane.values.next();
    any.refresh(salt);
    const int power = static_cast<int>(salt % 64) * 2 - 64;
    const U32 positive = exact ? static_cast<U32>(127 + power) << 23 : any[0] & 0x7fffffff;
    const U32 angle = exact ? 0 : any[0];
    // The functions may miss even a round result by a few last places, so an exact round drops its low 8
    // bits.
    const auto kept = [exact](U32 result) { return exact ? (result + 0x80) & ~U32{0xff} : result; };
    const U32 results[] = {
        lane.with_fault(step, kept(Ops::exp2(exact ? Ops::int_to_single(power) : any[0]))),
        kept(Ops::log2(exact ? positive + (1U << 23) : positive)),  // never of 1, which gives about 0
        kept(Ops::reciprocal(positive)),
        kept(Ops::rsqrt(positive)),
        kept(Ops::sqrt(positive)),
        kept(Ops::sin(angle)),
        kept(Ops::cos(angle)),
        kept(Ops::tanh(angle))};
    lane.fold_each(results);
  }
}

/// Values that are carried from step to step must stay in registers. With the loop's own, a block of 512
/// threads then uses nearly the whole register file.
ASSAY_HOST_DEVICE inline void registers_round(Lane& lane) {
  constexpr int count = 104;
  Operands<U32, count> held({0, ~U64{0}}, lane.values);
  ASSAY_NO_UNROLL
  for (int step = 0; step < lane.round.steps; ++step) {
    held.refresh(lane.values.next());
    ASSAY_UNROLL
    for (int i = 0; i < count; ++i) {
      lane.fold(i == 0 ? lane.with_fault(step, held[i]) : held[i]);
      if (i % 8 == 7) lane.stir();
    }
  }
}

}  // namespace assay::scan
