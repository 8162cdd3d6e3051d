// What the host and a generated kernel both know. NVRTC reads this file, and so it includes nothing.
#pragma once

namespace assay::cusolverdx {

/// The argument of the kernel `solve`. Each array is packed and aligned to 16 bytes.
struct Arrays {
  static constexpr int most = 6;

  // Both are in the order of the library function's parameters, and null where one does not flow that way.
  const void* from[most]{};
  void* to[most]{};
  long long count = 0;  ///< of matrices
};

/// How to launch that kernel. It is the variable `geometry` beside it.
struct Geometry {
  int threads;
  int matrices;  ///< per block
  int shared_bytes;
};

}  // namespace assay::cusolverdx
