// What follows CTest's last test. CTest hides the output of a test that passes, and may leave out `begin` and
// `verdict`, or run nothing at all.
#pragma once

#include <exception>

#include "ctest/launcher/plan.hpp"

namespace assay::launcher {

/// Prints the verdict of a run under CTest, and first ends the run if it has none. Returns whether it had
/// one.
bool announce(const RunPlan& plan);

/// Announces each suite that plain CTest, the caller's parent, has run. CTest may also have run only other
/// tests, or listed them, and the results then stay as they were. Returns false if CTest must fail although
/// none of its tests may have.
bool announce_all();

/// Tells announce_all() that a run could not take its results folder, and so has no record.
void note_unclaimed(const RunPlan& plan, const std::exception& error);

}  // namespace assay::launcher
