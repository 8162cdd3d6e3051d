#include "reference/scan_model.hpp"

#include <vector>

#include "kernels/scan/arithmetic.hpp"
#include "reference/scan_ops.hpp"
#include "reference/tensor_model.hpp"

namespace assay::reference {
namespace {

using namespace scan;
using namespace scan_ops;

using Warp = std::vector<Lane>;

/// A row of A or a column of B. kernels/scan/tensor.hpp says which lane holds which of its 8 words.
template <TensorInput input>
class Line {
 public:
  template <class WordAt>
  void load(const WordAt& word_at) {
    for (int word = 0; word < 8; ++word) {
      const std::span<Decoded> place = std::span(elements_).subspan(word * per_word, per_word);
      if constexpr (input == TensorInput::int8) {
        for (int i = 0; i < per_word; ++i)
          place[i].significand = static_cast<std::int32_t>(word_at(word) << (24 - 8 * i)) >> 24;
      } else {
        TensorModel::unpack(input, word_at(word), place);
      }
    }
  }

  [[nodiscard]] U32 multiply_add(const Line& column, U32 c, const TensorModel& model) const {
    if constexpr (input != TensorInput::int8) return model.step(elements_, column.elements_, c);
    for (std::size_t i = 0; i < elements_.size(); ++i)
      c += static_cast<U32>(elements_[i].significand * column.elements_[i].significand);
    return c;
  }

 private:
  static constexpr int per_word = input == TensorInput::int8 ? 4 : 32 / format_of(input).bits();

  std::array<Decoded, std::size_t{8} * per_word> elements_{};
};

/// `word_of(lane, i)` is the i-th of the lane's four words of A.
template <TensorInput input, class WordOf>
void load_rows(std::array<Line<input>, 16>& rows, const WordOf& word_of) {
  for (int row = 0; row < 16; ++row)
    rows[row].load([&](int word) { return word_of(row % 8 * 4 + word % 4, row / 8 + word / 4 * 2); });
}

/// The place of the i-th of a lane's four results.
constexpr int row_of(int lane, int i) { return lane / 4 + i / 2 * 8; }
constexpr int column_of(int lane, int i) { return lane % 4 * 2 + i % 2; }

template <TensorInput input>
void mma_round(Warp& warp, const TensorModel& model) {
  using Operands = MmaOperands<input>;
  std::vector<Operands> held(warp.begin(), warp.end());
  std::vector<std::array<Line<input>, 16>> a(Operands::a_tiles);
  std::vector<std::array<Line<input>, 8>> b(Operands::b_tiles);
  for (int step = 0; step < warp.front().round.steps; ++step) {
    for (Lane& lane : warp) held[lane.index].refresh(lane, step);
    for (int i = 0; i < Operands::a_tiles; ++i)
      load_rows(a[i], [&](int lane, int word) { return held[lane].a[i][word]; });
    for (int j = 0; j < Operands::b_tiles; ++j) {
      for (int column = 0; column < 8; ++column)
        b[j][column].load([&](int word) { return held[column * 4 + word % 4].b[j][word / 4]; });
    }
    for (Lane& lane : warp) {
      Operands::fold_step(lane, step, [&](int i, int j, U32(&d)[4]) {
        for (int e = 0; e < 4; ++e)
          d[e] = a[i][row_of(lane.index, e)].multiply_add(b[j][column_of(lane.index, e)],
                                                          held[lane.index].c[e], model);
      });
    }
  }
}

/// A chain of fused multiply-adds, in the order of k.
void fp64_mma_round(Warp& warp) {
  using Operands = MmaOperands<TensorInput::fp64>;
  std::vector<Operands> held(warp.begin(), warp.end());
  const auto value = [](const U32* words) { return joined(words[0], words[1]); };
  for (int step = 0; step < warp.front().round.steps; ++step) {
    for (Lane& lane : warp) held[lane.index].refresh(lane, step);
    for (Lane& lane : warp) {
      Operands::fold_step(lane, step, [&](int i, int j, U32(&d)[4]) {
        for (int word = 0; word < 4; word += 2) {
          U64 sum = value(&held[lane.index].c[word]);
          for (int k = 0; k < 4; ++k)
            sum = Fp64::fma(value(held[lane.index / 4 * 4 + k].a[i]),
                            value(held[column_of(lane.index, word / 2) * 4 + k].b[j]), sum);
          d[word] = low_word(sum);
          d[word + 1] = high_word(sum);
        }
      });
    }
  }
}

template <TensorInput input>
void wgmma_round(Warp& warp, const TensorModel& model) {
  using Operands = WgmmaOperands<input>;
  std::vector<Operands> held(warp.begin(), warp.end());
  std::array<Line<input>, 16> a;
  std::vector<Line<input>> b(Operands::columns);
  for (int column = 0; column < Operands::columns; ++column)
    b[column].load([&](int word) { return held.front().b(column, word); });
  for (int step = 0; step < warp.front().round.steps; ++step) {
    for (Lane& lane : warp) held[lane.index].refresh(lane);
    load_rows(a, [&](int lane, int word) { return held[lane].a[word]; });
    for (Lane& lane : warp) {
      Operands& own = held[lane.index];
      for (int i = 0; i < Operands::sums; ++i)
        own.d[i] = a[row_of(lane.index, i % 4)].multiply_add(
            b[i / 4 * 8 + column_of(lane.index, i % 4)], Operands::accumulates(step) ? own.d[i] : 0, model);
      own.fold_step(lane, step);
    }
  }
}

template <TensorInput input>
void tensor_round(Warp& warp, int fewer_bits) {
  TensorModel model = hopper_model(input);
  model.kept_bits -= fewer_bits;
  if (facts_of(warp.front().round.unit).is_wgmma()) return wgmma_round<input>(warp, model);
  mma_round<input>(warp, model);
}

void run_tensor_round(Warp& warp, int fewer_bits) {
  switch (input_of(warp.front().round.unit)) {
    case TensorInput::fp16: return tensor_round<TensorInput::fp16>(warp, fewer_bits);
    case TensorInput::bf16: return tensor_round<TensorInput::bf16>(warp, fewer_bits);
    case TensorInput::tf32: return tensor_round<TensorInput::tf32>(warp, fewer_bits);
    case TensorInput::int8: return tensor_round<TensorInput::int8>(warp, fewer_bits);
    case TensorInput::e4m3: return tensor_round<TensorInput::e4m3>(warp, fewer_bits);
    case TensorInput::e5m2: return tensor_round<TensorInput::e5m2>(warp, fewer_bits);
    case TensorInput::fp64: return fp64_mma_round(warp);
  }
}

void run_lane(Lane& lane) {
  WarpOps ops{lane.index};
  switch (lane.round.unit) {
    case Unit::fp32: return floating_round<Fp32>(lane, binary32());
    case Unit::fp64: return floating_round<Fp64>(lane, binary64());
    case Unit::fp16x2: return floating_round<Fp16x2>(lane, binary16());
    case Unit::integer: return integer_round<ScalarOps>(lane);
    case Unit::convert: return convert_round<ScalarOps>(lane);
    case Unit::special: return special_round<ScalarOps>(lane);
    case Unit::shuffle: return shuffle_round(lane, ops);
    case Unit::atomics: return atomics_round(lane, ops);
    case Unit::shared_memory: return shared_memory_round(lane, ops);
    default: return registers_round(lane);
  }
}

}  // namespace

Digest model_round(const Round& round, const ScanDeviation& deviation) {
  Warp warp;
  warp.reserve(lanes);
  for (int lane = 0; lane < lanes; ++lane)
    warp.emplace_back(round, lane, lane == InjectedFault::lane ? deviation.flip : 0);
  if (facts_of(round.unit).is_tensor()) {
    run_tensor_round(warp, deviation.fewer_tensor_bits);
  } else {
    std::ranges::for_each(warp, run_lane);
  }
  Digest sum;
  for (const Lane& lane : warp) sum.add(lane.digest());
  return sum;
}

}  // namespace assay::reference
