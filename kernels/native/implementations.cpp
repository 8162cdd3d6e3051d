// Registers the kernels of native.hpp as the implementation `native`, but for those in linear_algebra.cpp.
#include <cstdint>
#include <memory>

#include "kernels/cuda/libraries.hpp"
#include "kernels/native/hand_off.hpp"
#include "kernels/native/native.hpp"
#include "kernels/native/own_kernel.hpp"
#include "kernels/native/spectrum.hpp"
#include "kernels/native/tuning.hpp"

namespace assay::native {
namespace {

/// cuFFT takes each real column as a complex one of half the length, and our passes do the rest.
template <class R>
Launch prepare_fft2(const Fft2Args<R>& args, Context& context) {
  const bool aligned = reinterpret_cast<std::uintptr_t>(args.in) % sizeof(std::complex<R>) == 0;
  if (!aligned || !has_row_passes(args.rows, args.cols)) return hand_to_vendor(args, context);
  context.set_route("cufft on the columns + own kernels on the rows");
  const auto plan = std::make_shared<cuda::FftPlan>(
      args.rows / 2, args.cols, is_single<R> ? CUFFT_C2C : CUFFT_Z2Z, context, cuda::FftAxes::columns);
  auto* const workspace = context.workspace<std::complex<R>>(row_passes_workspace(args.rows, args.cols));
  return [=, stream = context.stream()] {
    plan->run(args.in, args.out, Direction::forward);
    run_row_passes(args, workspace, stream);
  };
}

const bool fft2_registered =
    implement<Fft2Args>("native", Memory::device, real_precisions,
                        [](const auto& args, Context& context) { return prepare_fft2(args, context); });

const bool add_registered =
    implement<AddArgs>("native", Memory::device, real_precisions,
                       [](const auto& args, Context& context) { return prepare_own(args, context, add); });

const bool pow_registered =
    implement<PowArgs>("native", Memory::device, real_precisions, [](const auto& args, Context& context) {
      context.set_route(own_route);
      constexpr Index per_block = tuning::elementwise_threads;
      return [args, stream = context.stream(),
              log = context.multiprocessor_log(ceil_div(args.count, per_block), per_block)] {
        pow_loop(args, stream, log);
      };
    });

const bool geqp2_registered = implement<Geqp2Args>(
    "native", Memory::device, real_precisions,
    [](const auto& args, Context& context) { return prepare_own(args, context, geqp2); });

const bool gesvj_registered =
    implement<GesvjArgs>("native", Memory::device, real_precisions, [](const auto& args, Context& context) {
      return prepare_own(args, context, gesvj, gesvj_workspace(args));
    });

const bool ara_registered = implement<AraArgs>(
    "native", Memory::device, real_precisions,
    [](const auto& args, Context& context) { return prepare_own(args, context, ara, ara_workspace(args)); });

}  // namespace
}  // namespace assay::native
