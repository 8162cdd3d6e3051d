// How `vendor` and `native` compose one routine from the launches of several.
#pragma once

#include <string>
#include <vector>

#include "kernels/api/registry.hpp"

namespace assay::cuda {

/// A launch, and its part of the property `route`.
struct Step {
  std::string route;  ///< empty for a step that is not worth naming
  Launch launch = [] {};
};

/// One step that runs `steps` in turn. Its route lists theirs.
inline Step in_sequence(const std::vector<Step>& steps, const char* separator = " + ") {
  std::string route;
  for (const Step& step : steps) route += (route.empty() || step.route.empty() ? "" : separator) + step.route;
  return {route, [steps] {
            for (const Step& step : steps) step.launch();
          }};
}

}  // namespace assay::cuda
