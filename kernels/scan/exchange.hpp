// The units through which lanes exchange values. What a lane sends is a function of its index, so the host
// can work out what another lane receives without running all of them in step.
#pragma once

#include "kernels/scan/ranges.hpp"

namespace assay::scan {

/// A word for each index, in a range of magnitudes that the round chooses.
struct Sent {
  U32 salt = 0;
  int shift = 0;
  U32 complement = 0;

  ASSAY_HOST_DEVICE U32 operator()(int index) const {
    return mix(salt + static_cast<U32>(index) * golden) >> shift ^ complement;
  }
};

template <class Ops>
ASSAY_HOST_DEVICE void shuffle_round(Lane& lane, Ops& ops) {
  const int shift = lane.choices.between(0, 1) * lane.choices.between(0, 24);
  ASSAY_NO_UNROLL
  for (int step = 0; step < lane.round.steps; ++step) {
    const Sent sent{lane.choices.next(), shift};
    const int distance = static_cast<int>(sent.salt % lanes);
    const U32 results[] = {
        lane.with_fault(step, ops.shuffle(sent, static_cast<int>(lane.values.next() % lanes))),
        ops.shuffle_xor(sent, distance), ops.shuffle_up(sent, distance), ops.shuffle_down(sent, distance),
        ops.ballot_odd(sent)};
    lane.fold_each(results);
  }
}

enum class Space : std::uint8_t { shared, global };

/// Each lane has a cell of its own, whose old values are certain. The even lanes also share one cell and the
/// odd lanes another, of which only the last value is.
template <Space space, class Ops>
ASSAY_HOST_DEVICE void atomic_step(Lane& lane, Ops& ops, const Sent& sent, int fault_step) {
  const auto cell = ops.template own_cell<space>();
  const Range single = Range::repeated(32, 0x3c000000, 0x83ffffff);  // 2^-7 to 2, so no sum is subnormal
  const U32 start = lane.values.next() >> sent.shift;
  cell.exchange(start);
  const U32 results[] = {
      lane.with_fault(fault_step, cell.compare_and_swap(start ^ (lane.values.next() & 1), sent(lane.index))),
      cell.add(lane.values.next() >> sent.shift),
      cell.exclusive_or(lane.values.next() >> sent.shift),
      cell.maximum(lane.values.next() >> sent.shift),
      cell.exchange(single.value(0, lane.values.next())),
      cell.add_single(single.value(0, lane.values.next())),
      cell.exchange(0),
      ops.template contended_sum<space>(sent)};
  lane.fold_each(results);
}

template <class Ops>
ASSAY_HOST_DEVICE void atomics_round(Lane& lane, Ops& ops) {
  const int shift = lane.choices.between(0, 24);
  ASSAY_NO_UNROLL
  for (int step = 0; step < lane.round.steps; ++step) {
    atomic_step<Space::shared>(lane, ops, {lane.choices.next(), shift}, step);
    atomic_step<Space::global>(lane, ops, {lane.choices.next(), shift}, -1);
  }
}

/// Fills the warp's part of shared memory, and has other lanes read it in another order. Every second step
/// writes the complement of the one before, so that each cell holds both values.
template <class Ops>
ASSAY_HOST_DEVICE void shared_memory_round(Lane& lane, Ops& ops) {
  const int rows = lane.round.shared_rows;
  Sent sent;
  ASSAY_NO_UNROLL
  for (int step = 0; step < lane.round.steps; ++step) {
    sent = step % 2 == 0 ? Sent{lane.choices.next(), lane.choices.between(0, 1) * lane.choices.between(0, 31)}
                         : Sent{sent.salt, sent.shift, ~U32{0}};
    ops.fill_shared(sent, rows);
    const int column = lane.index ^ lane.choices.between(1, lanes - 1);
    for (int row = rows - 1; row >= 0; --row) {
      const U32 word = ops.read_shared(sent, row * lanes + column);
      lane.fold(row == 0 ? lane.with_fault(step, word) : word);
      lane.stir();
    }
  }
}

}  // namespace assay::scan
