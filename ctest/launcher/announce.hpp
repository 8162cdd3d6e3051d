// What follows CTest's last test. CTest hides the output of a test that passes, and may leave out `begin` and
// `verdict`, or run nothing at all.
#pragma once

namespace assay::launcher {

/// Prints the verdict on each suite's run, and ends a run that has none. The caller's parent is CTest.
/// Returns false if CTest must fail although none of its tests may have.
bool announce();

}  // namespace assay::launcher
