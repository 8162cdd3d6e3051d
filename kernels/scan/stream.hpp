// What all units of the scan share. A round is a seeded stream of operations for the 32 lanes of a warp,
// whose results are folded into a digest. A GPU and the host's model both take the stream from these headers,
// and bring their own arithmetic, the `Ops` of the templates. Values are passed as their bits.
#pragma once

#include <cstdint>

#include "kernels/api/types.hpp"
#include "kernels/scan/units.hpp"

#ifdef __CUDA_ARCH__
#define ASSAY_UNROLL _Pragma("unroll")
#define ASSAY_NO_UNROLL _Pragma("unroll 1")
#else
#define ASSAY_UNROLL
#define ASSAY_NO_UNROLL
#endif

namespace assay::scan {

using U32 = std::uint32_t;
using U64 = std::uint64_t;

inline constexpr int lanes = 32;
inline constexpr int quadrants_per_multiprocessor = 4;
inline constexpr U32 golden = 0x9e3779b9;

ASSAY_HOST_DEVICE constexpr U32 mix(U32 x) {
  x = (x ^ x >> 16) * 0x7feb352d;
  x = (x ^ x >> 15) * 0x846ca68b;
  return x ^ x >> 16;
}

ASSAY_HOST_DEVICE constexpr U32 low_word(U64 x) { return static_cast<U32>(x); }
ASSAY_HOST_DEVICE constexpr U32 high_word(U64 x) { return static_cast<U32>(x >> 32); }
ASSAY_HOST_DEVICE constexpr U64 joined(U32 low, U32 high) { return U64{high} << 32 | low; }

class Draws {
 public:
  ASSAY_HOST_DEVICE explicit Draws(U32 key) : state_(key) {}

  ASSAY_HOST_DEVICE U32 next() { return mix(state_ += golden); }

  /// Both ends are included.
  ASSAY_HOST_DEVICE int between(int low, int high) {
    return low + static_cast<int>(high_word(U64{next()} * static_cast<U32>(high - low + 1)));
  }

 private:
  U32 state_;
};

/// All that the values of a round depend on.
struct Round {
  U64 seed = 0;
  Unit unit = Unit::fp32;
  U32 number = 0;
  int steps = 0;
  int shared_rows = 0;  ///< a warp's part of shared memory, in rows of one word per lane

  /// Some rounds have inputs on which no operation rounds. The host knows their results on any card.
  [[nodiscard]] ASSAY_HOST_DEVICE bool is_exact() const { return number % 8 == 7; }

  /// The stream 0 chooses the ranges, and is the same in all lanes.
  [[nodiscard]] ASSAY_HOST_DEVICE Draws draws(int stream) const {
    const U32 run = mix(mix(low_word(seed) + golden) ^ high_word(seed));
    return Draws(mix(mix(mix(run + static_cast<U32>(unit)) ^ number) + static_cast<U32>(stream)));
  }
};

/// A summary of all results of one round on one warp.
struct Digest {
  U32 parity_low = 0;  ///< the XOR of all results, in which a wrong bit keeps its place
  U32 parity_high = 0;
  U32 hash = 0;  ///< also sees two errors that cancel in the parity

  /// Joins the digests of two sets of lanes.
  ASSAY_HOST_DEVICE void add(const Digest& other) {
    parity_low ^= other.parity_low;
    parity_high ^= other.parity_high;
    hash += other.hash;
  }

  bool operator==(const Digest&) const = default;
};

/// One lane's part of a round.
class Lane {
 public:
  /// `flip` is a mask for one result of the middle step, to inject a fault.
  ASSAY_HOST_DEVICE Lane(const Round& of_round, int lane, U64 flip)
      : round(of_round), index(lane), choices(round.draws(0)), values(round.draws(1 + lane)), flip_(flip) {}

  ASSAY_HOST_DEVICE void fold(U32 result) { digest_.parity_low ^= result; }
  ASSAY_HOST_DEVICE void fold(U64 result) {
    digest_.parity_low ^= low_word(result);
    digest_.parity_high ^= high_word(result);
  }

  /// The first result of each step passes through this.
  template <class Bits>
  [[nodiscard]] ASSAY_HOST_DEVICE Bits with_fault(int step, Bits result) const {
    return step == round.steps / 2 ? result ^ static_cast<Bits>(flip_) : result;
  }

  /// Takes the parity into the hash. It follows every few results, because doing so for each would leave the
  /// unit under test idle most of the time.
  ASSAY_HOST_DEVICE void stir() {
    const U32 rotated = digest_.hash << 5 | digest_.hash >> 27;
    digest_.hash = rotated * golden + digest_.parity_low + 3 * digest_.parity_high;
  }

  /// Folds the results in order, and stirs after each.
  template <class Bits, std::size_t count>
  ASSAY_HOST_DEVICE void fold_each(const Bits (&results)[count]) {
    ASSAY_UNROLL
    for (const Bits result : results) {
      fold(result);
      stir();
    }
  }

  [[nodiscard]] ASSAY_HOST_DEVICE Digest digest() const {
    return {digest_.parity_low, digest_.parity_high, mix(digest_.hash + static_cast<U32>(index) * golden)};
  }

  Round round;
  int index;
  Draws choices;
  Draws values;

 private:
  U64 flip_;
  Digest digest_;
};

}  // namespace assay::scan
