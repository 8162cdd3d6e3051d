// A view of a tensor of any rank. It owns nothing, and can be passed to a kernel by value.
#pragma once

#include <concepts>
#include <cstddef>

#include "kernels/api/types.hpp"

namespace assay {

template <class T, std::size_t Rank>
struct Tensor {
  T* data = nullptr;
  Index extents[Rank]{};
  Index strides[Rank]{};  ///< in elements; 0 for an axis along which an input is broadcast

  template <std::integral... I>
    requires(sizeof...(I) == Rank)
  ASSAY_HOST_DEVICE T& operator()(I... index) const {
    Index place = 0;
    std::size_t axis = 0;
    ((place += static_cast<Index>(index) * strides[axis++]), ...);
    return data[place];
  }
};

}  // namespace assay
