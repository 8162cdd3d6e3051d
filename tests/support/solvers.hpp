// The tiers of the routines that KBLAS does not have, and that so need no dense sweep.
#pragma once

#include "tests/support/batched.hpp"

namespace assay {

/// Gives each shape with edge inputs, another layout or a large batch only two of the four precisions: a real
/// and a complex one, of which one is single. An outside project's suite still has all four.
Shapes in_alternate_precisions(const Shapes& shapes);

/// Of square matrices. The full tier has orders between and beyond those of the quick tier, and the perf tier
/// the powers of two from 8 to 512.
Shapes solver_shapes(Tier tier, const Family& family);

}  // namespace assay
