#pragma once

#include <limits>
#include <string>

#include "kernels/api/registry.hpp"
#include "kernels/api/types.hpp"

namespace assay {

/// A size for a library with 32-bit arguments. One that does not fit is refused, never wrapped.
inline int to_int(Index value) {
  if (value > std::numeric_limits<int>::max()) {
    throw Unsupported("the size " + std::to_string(value) + " does not fit the library's 32-bit arguments");
  }
  return static_cast<int>(value);
}

}  // namespace assay
