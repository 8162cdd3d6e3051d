// Runs the rounds of a unit on every quadrant of a device. A quadrant is one of a multiprocessor's four warp
// schedulers, with its arithmetic and its registers. Its index is 4 times the multiprocessor's, plus 0 to 3.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "kernels/scan/stream.hpp"

namespace assay::scan {

/// Flips one bit of one result of one round, in one lane of one quadrant.
struct InjectedFault {
  static constexpr int quadrant = 2;
  static constexpr int lane = 7;

  int multiprocessor = -1;  ///< none
  U32 round = 0;
  int bit = 0;

  [[nodiscard]] ASSAY_HOST_DEVICE U64 mask_for(int on_quadrant, U32 in_round, int in_lane) const {
    const bool here = on_quadrant == multiprocessor * quadrants_per_multiprocessor + quadrant &&
                      in_round == round && in_lane == lane;
    return here ? U64{1} << bit : 0;
  }
};

/// How a scanner runs a unit.
struct Schedule {
  int steps = 0;
  int shared_rows = 0;
  U32 rounds = 0;  ///< in a pass
  int passes = 0;

  [[nodiscard]] U32 all_rounds() const { return rounds * static_cast<U32>(passes); }

  /// The operations of one round on one quadrant.
  [[nodiscard]] double operations_in_round(const UnitFacts& unit) const {
    return steps * (unit.unit == Unit::shared_memory ? 2. * lanes * shared_rows : unit.warp_operations);
  }
};

/// What one pass gave. It is valid until the next pass.
struct Readout {
  std::span<const Digest> digests;   ///< by quadrant, and within that by round
  std::span<const U32> rounds_done;  ///< by quadrant; the ids of multiprocessors may have gaps
  std::span<const U64> cycles;       ///< by multiprocessor; empty if they say nothing of it
  double time_us = 0;
};

class Scanner {
 public:
  Scanner() = default;
  Scanner(const Scanner&) = delete;
  Scanner& operator=(const Scanner&) = delete;
  virtual ~Scanner() = default;

  [[nodiscard]] virtual int multiprocessors() const = 0;

  /// None if this build has no code for the unit on this card.
  [[nodiscard]] virtual std::optional<Schedule> schedule(Unit unit) = 0;

  /// Whether that is because this build's CUDA toolkit lacks the unit's instructions.
  [[nodiscard]] virtual bool needs_newer_toolkit(Unit /*unit*/) const { return false; }

  /// Runs as many rounds as the schedule has, from this one on.
  virtual Readout run_pass(const Round& first, const InjectedFault& fault) = 0;

  /// Starts the pass that the next run_pass() asks for, so that the card need not wait for the host.
  virtual void queue_pass(const Round& /*first*/, const InjectedFault& /*fault*/) {}
};

/// For the calling thread's current GPU. Only a build with CUDA has it.
std::unique_ptr<Scanner> make_gpu_scanner(Stream stream);

}  // namespace assay::scan
