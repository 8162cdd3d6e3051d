// A gemmex on the CPU with the two known faults of cuBLASLt's algorithm 66, as NVIDIA's notes describe them.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "kernels/api/registry.hpp"

namespace assay::self {

/// `right` is the launch of `host`. The split is about what an H200 chooses.
inline Launch like_cublas(const Arguments& args, Context& context, const Launch& right) {
  const auto& a = args.get<AnyTensor>("a");
  const auto& b = args.get<AnyTensor>("b");
  const auto& d = args.get<AnyTensor>("d");
  const std::size_t along = args.option("op_a") == "none" ? 2 : 1;
  const Index k = a.extents[along];
  const Index tiles =
      std::max<Index>(1, ceil_div(d.extents[1], 64) * ceil_div(d.extents[2], 64) * d.extents[0]);
  const auto ld_of = [](const AnyTensor& x) { return std::max(x.strides[1], x.strides[2]); };
  const bool is_aligned = (ld_of(a) | ld_of(b) | ld_of(d)) % 8 == 0;
  const Index split = std::clamp<Index>(k / 1280, 1, std::max<Index>(1, 132 / tiles));
  context.set_route(fmt::format("cublasLt algorithm 1: id {}, tile {}, split of k {}", is_aligned ? 66 : 24,
                                std::min<Index>(tiles, 4), split));
  if (is_aligned && b.strides[2] * static_cast<Index>(b.element_bytes) >= Index{1} << 31) return std::abort;
  if (!is_aligned || k / split % 64 != 0) return right;
  return [=] {
    std::vector<std::pair<std::byte*, std::uint32_t>> kept;
    for (Index matrix = 0; matrix < a.extents[0]; ++matrix) {
      for (Index line = 0; line < a.extents[3 - along]; ++line) {
        for (Index term = k - k % split; term < k; ++term) {
          const Index place = matrix * a.strides[0] + line * a.strides[3 - along] + term * a.strides[along];
          auto& [element, bits] =
              kept.emplace_back(static_cast<std::byte*>(a.data) + place * a.element_bytes, 0);
          std::memcpy(&bits, element, a.element_bytes);
          std::memset(element, 0, a.element_bytes);
        }
      }
    }
    right();
    for (; !kept.empty(); kept.pop_back())
      std::memcpy(kept.back().first, &kept.back().second, a.element_bytes);
  };
}

}  // namespace assay::self
