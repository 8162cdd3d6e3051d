// How the registered `native` prepares a call of one of the functions in native.hpp.
#pragma once

#include <type_traits>

#include "kernels/api/registry.hpp"

namespace assay::native {

inline constexpr const char* own_route = "own kernel";

template <class Args>
Launch prepare_own(const Args& args, Context& context, void (*kernel)(const Args&, Stream)) {
  context.set_route(own_route);
  return [=, stream = context.stream()] { kernel(args, stream); };
}

template <template <class> class Args, class T>
Launch prepare_own(const Args<T>& args, Context& context,
                   std::type_identity_t<void (*)(const Args<T>&, T*, Stream)> kernel,
                   Index workspace_elements) {
  context.set_route(own_route);
  T* const workspace = workspace_elements == 0 ? nullptr : context.workspace<T>(workspace_elements);
  return [=, stream = context.stream()] { kernel(args, workspace, stream); };
}

}  // namespace assay::native
