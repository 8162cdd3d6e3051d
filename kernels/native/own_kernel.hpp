// Which function of native.hpp runs each routine, and how the registered `native` prepares a call of it.
#pragma once

#include <type_traits>

#include "kernels/api/registry.hpp"
#include "kernels/native/native.hpp"

namespace assay::native {

inline constexpr const char* own_route = "own kernel";

/// A function that takes a workspace, and the function that returns how many elements that needs.
template <template <class> class Args, class T>
struct WithWorkspace {
  void (*run)(const Args<T>&, T*, Stream);
  Index (*elements)(const Args<T>&);
};

template <class Args>
inline constexpr auto own_kernel = nullptr;
template <>
inline constexpr auto own_kernel<MatmulArgs<float>> =
    WithWorkspace<MatmulArgs, float>{matmul, matmul_workspace};
template <class T>
inline constexpr auto own_kernel<AddArgs<T>> = &add<T>;
template <class T>
inline constexpr auto own_kernel<GemmArgs<T>> = WithWorkspace<GemmArgs, T>{gemm, gemm_workspace};
template <class T>
inline constexpr auto own_kernel<SyrkArgs<T>> = WithWorkspace<SyrkArgs, T>{syrk, syrk_workspace};
template <class T>
inline constexpr auto own_kernel<TrmmArgs<T>> = WithWorkspace<TrmmArgs, T>{trmm, trmm_workspace};
template <class T>
inline constexpr auto own_kernel<TrsmArgs<T>> = &trsm<T>;
template <class T>
inline constexpr auto own_kernel<PotrfArgs<T>> = &potrf<T>;
template <class T>
inline constexpr auto own_kernel<LauumArgs<T>> = WithWorkspace<LauumArgs, T>{lauum, lauum_workspace};
template <class T>
inline constexpr auto own_kernel<TrtriArgs<T>> = &trtri<T>;
template <class T>
inline constexpr auto own_kernel<PotriArgs<T>> = &potri<T>;
template <class T>
inline constexpr auto own_kernel<PotiArgs<T>> = &poti<T>;
template <class T>
inline constexpr auto own_kernel<PotrsArgs<T>> = &potrs<T>;
template <class T>
inline constexpr auto own_kernel<PosvArgs<T>> = &posv<T>;
template <class T>
inline constexpr auto own_kernel<GetrfArgs<T>> = &getrf<T>;
template <class T>
inline constexpr auto own_kernel<GetrsArgs<T>> = &getrs<T>;
template <class T>
inline constexpr auto own_kernel<GetriArgs<T>> = &getri<T>;
template <class T>
inline constexpr auto own_kernel<GeqrfArgs<T>> = &geqrf<T>;
template <class T>
inline constexpr auto own_kernel<OrgqrArgs<T>> = WithWorkspace<OrgqrArgs, T>{orgqr, orgqr_workspace};
template <class T>
inline constexpr auto own_kernel<TsqrtArgs<T>> = &tsqrt<T>;
template <class T>
inline constexpr auto own_kernel<Geqp2Args<T>> = &geqp2<T>;
template <class T>
inline constexpr auto own_kernel<GesvjArgs<T>> = WithWorkspace<GesvjArgs, T>{gesvj, gesvj_workspace};
template <class T>
inline constexpr auto own_kernel<SyevArgs<T>> = WithWorkspace<SyevArgs, T>{syev, syev_workspace};
template <class T>
inline constexpr auto own_kernel<AraArgs<T>> = WithWorkspace<AraArgs, T>{ara, ara_workspace};

template <template <class> class Args, class T>
Launch prepare_own(const Args<T>& args, Context& context) {
  context.set_route(own_route);
  constexpr auto kernel = own_kernel<Args<T>>;
  if constexpr (std::is_pointer_v<decltype(kernel)>) {
    return [=, stream = context.stream()] { kernel(args, stream); };
  } else {
    const Index elements = kernel.elements(args);
    T* const workspace = elements == 0 ? nullptr : context.workspace<T>(elements);
    return [=, stream = context.stream()] { kernel.run(args, workspace, stream); };
  }
}

}  // namespace assay::native
