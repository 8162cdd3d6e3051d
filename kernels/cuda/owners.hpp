// Owners for CUDA's handles.
#pragma once

#include <memory>
#include <type_traits>

#include "kernels/cuda/error.hpp"

/// An Owner of a new handle, from a function that takes only its address.
#define ASSAY_CREATE(Handle, create, destroy)           \
  [] {                                                  \
    Handle made = nullptr;                              \
    ASSAY_CHECK(create(&made));                         \
    return ::assay::cuda::Owner<Handle, destroy>(made); \
  }()

namespace assay::cuda {

template <class Handle, auto destroy>
struct Destroy {
  void operator()(Handle handle) const { destroy(handle); }
};

template <class Handle, auto destroy>
using Owner = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy<Handle, destroy>>;

using OwnedStream = Owner<cudaStream_t, cudaStreamDestroy>;
using OwnedEvent = Owner<cudaEvent_t, cudaEventDestroy>;

inline OwnedStream make_stream() { return ASSAY_CREATE(cudaStream_t, cudaStreamCreate, cudaStreamDestroy); }
inline OwnedEvent make_event() { return ASSAY_CREATE(cudaEvent_t, cudaEventCreate, cudaEventDestroy); }

}  // namespace assay::cuda
