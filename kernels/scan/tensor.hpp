// The operands of the tensor cores, as each lane holds them.
//
// In every format but FP64, a line of k is 8 words. With g = lane / 4 and t = lane % 4, a lane has of A (16
// rows) the words (g, t), (g + 8, t), (g, t + 4) and (g + 8, t + 4); of B's column g the words t and t + 4;
// and of each 8 columns of the result the elements (g, 2 t), (g, 2 t + 1), (g + 8, 2 t) and (g + 8, 2 t + 1).
// In FP64, A is 8 x 4. A lane has its element (g, t), B's (t, g), and the result's (g, 2 t) and (g, 2 t + 1).
#pragma once

#include "kernels/scan/ranges.hpp"

namespace assay::scan {

enum class TensorInput : std::uint8_t { fp16, bf16, tf32, fp64, int8, e4m3, e5m2 };

ASSAY_HOST_DEVICE constexpr TensorInput input_of(Unit unit) {
  switch (unit) {
    case Unit::fp16:
    case Unit::wgmma_fp16: return TensorInput::fp16;
    case Unit::bf16:
    case Unit::wgmma_bf16: return TensorInput::bf16;
    case Unit::tf32:
    case Unit::wgmma_tf32: return TensorInput::tf32;
    case Unit::fp64_tensor: return TensorInput::fp64;
    case Unit::e4m3:
    case Unit::wgmma_e4m3: return TensorInput::e4m3;
    case Unit::e5m2:
    case Unit::wgmma_e5m2: return TensorInput::e5m2;
    default: return TensorInput::int8;
  }
}

/// As it is stored: TF32 in a word of FP32. Not for int8.
ASSAY_HOST_DEVICE constexpr Format format_of(TensorInput input) {
  switch (input) {
    case TensorInput::fp16: return binary16();
    case TensorInput::bf16: return bfloat16();
    case TensorInput::fp64: return binary64();
    case TensorInput::e4m3: return e4m3();
    case TensorInput::e5m2: return e5m2();
    default: return binary32();
  }
}

ASSAY_HOST_DEVICE inline Range byte_range(Draws& choices) {
  const U64 varying = (U64{1} << clamped(choices.between(2, 12), 0, 8)) - 1;
  return Range::repeated(8, choices.between(0, 1) == 0 ? 0 : 0xff & ~varying, varying);
}

ASSAY_HOST_DEVICE inline ProductRanges tensor_ranges(Lane& lane, TensorInput input) {
  if (input == TensorInput::int8)
    return {byte_range(lane.choices), byte_range(lane.choices),
            Range::repeated(32, 0, ~U32{0} >> lane.choices.between(0, 24))};
  const Format in = format_of(input);
  const Format out = input == TensorInput::fp64 ? binary64() : binary32();
  if (lane.round.is_exact()) return {whole_numbers(in), whole_numbers(in), whole_numbers(out)};
  // The model is confirmed only where no sum leaves the normal range.
  return product_ranges(lane.choices, in, out, input == TensorInput::fp64 ? 440 : 40);
}

/// For `mma`. A step takes every pair of 4 tiles of A and 8 of B, and adds the same C to each product.
template <TensorInput input>
struct MmaOperands {
  static constexpr int a_tiles = 4;
  static constexpr int b_tiles = 8;
  static constexpr int width = input == TensorInput::fp64 ? 2 : 1;

  ASSAY_HOST_DEVICE explicit MmaOperands(Lane& lane) : ranges(tensor_ranges(lane, input)) {
    ASSAY_UNROLL
    for (int i = 0; i < 16; ++i) {
      a[i / 4][i % 4] = ranges.a.value(i % width, lane.values.next());
      b[i / 2][i % 2] = ranges.b.value(i % width, lane.values.next());
      if (i < 4) c[i] = ranges.c.value(i % width, lane.values.next());
    }
  }

  /// A and B take turns, which is enough to make every product new.
  ASSAY_HOST_DEVICE void refresh(Lane& lane, int step) {
    const U32 salt = lane.values.next();
    ASSAY_UNROLL
    for (int i = 0; i < 16; ++i) {
      if (step % 2 == 0) ranges.a.refresh(i % width, a[i / 4][i % 4], salt);
      if (step % 2 == 1) ranges.b.refresh(i % width, b[i / 2][i % 2], salt);
      if (step % 2 == 1 && i < 4) ranges.c.refresh(i % width, c[i], salt);
    }
  }

  /// `multiply(i, j, d)` gives the lane's four words of a[i] b[j] + c.
  template <class Multiply>
  ASSAY_HOST_DEVICE static void fold_step(Lane& lane, int step, const Multiply& multiply) {
    ASSAY_UNROLL
    for (int tile = 0; tile < a_tiles * b_tiles; ++tile) {
      U32 d[4];
      multiply(tile / b_tiles, tile % b_tiles, d);
      if constexpr (width == 2) {
        lane.fold(tile == 0 ? lane.with_fault(step, joined(d[0], d[1])) : joined(d[0], d[1]));
        lane.fold(joined(d[2], d[3]));
      } else {
        lane.fold((tile == 0 ? lane.with_fault(step, d[0]) : d[0]) ^ d[1] ^ d[2] ^ d[3]);
      }
      if (tile % 4 == 3) lane.stir();
    }
  }

  ProductRanges ranges;
  U32 a[a_tiles][4];
  U32 b[b_tiles][2];
  U32 c[4];
};

/// For `wgmma`. The four warps of a group have the same A, so that each quadrant gets the same results. B has
/// 128 columns, and lies in shared memory for the whole round.
template <TensorInput input>
struct WgmmaOperands {
  static constexpr int columns = 128;
  static constexpr int words_per_column = 8;
  static constexpr int sums = 64;

  ASSAY_HOST_DEVICE explicit WgmmaOperands(Lane& lane)
      : ranges(tensor_ranges(lane, input)), b_salt(lane.choices.next()) {
    ASSAY_UNROLL
    for (U32& word : a) word = ranges.a.value(0, lane.values.next());
  }

  [[nodiscard]] ASSAY_HOST_DEVICE U32 b(int column, int word) const {
    return ranges.b.value(0, mix(b_salt + static_cast<U32>(column * words_per_column + word) * golden));
  }

  ASSAY_HOST_DEVICE void refresh(Lane& lane) {
    const U32 salt = lane.values.next();
    ASSAY_UNROLL
    for (U32& word : a) ranges.a.refresh(0, word, salt);
  }

  /// The instruction adds to its last result, in chains of four.
  ASSAY_HOST_DEVICE static bool accumulates(int step) { return step % 4 != 0; }

  ASSAY_HOST_DEVICE void fold_step(Lane& lane, int step) const {
    ASSAY_UNROLL
    for (int i = 0; i < sums; ++i) {
      lane.fold(i == 0 ? lane.with_fault(step, d[i]) : d[i]);
      if (i % 16 == 15) lane.stir();
    }
  }

  ProductRanges ranges;
  U32 b_salt;
  U32 a[4];
  U32 d[sums] = {};
};

}  // namespace assay::scan
