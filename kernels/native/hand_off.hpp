// How the registered `native` leaves a shape to NVIDIA's libraries. hand_off_rules.hpp says when.
#pragma once

#include <any>
#include <functional>

#include "kernels/api/registry.hpp"
#include "kernels/cuda/step.hpp"

namespace assay::native {

/// Prepares the registered `vendor` for `args`, which holds an argument struct. The route becomes "handed to
/// vendor: " and vendor's own. The launch has vendor's faults, so the caller keeps those arguments from it or
/// mends its result.
Launch hand_to_vendor(const std::any& args, Context& context);

/// Calls `prepare`. The route that it sets goes into the step, and not to `context`.
cuda::Step prepare_step(const std::function<Launch(Context&)>& prepare, Context& context);

}  // namespace assay::native
