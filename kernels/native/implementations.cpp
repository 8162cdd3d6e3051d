// Registers `native`. It runs our own kernels, and hands the shapes of hand_off_rules.hpp to `vendor`.
#include <cstdint>
#include <memory>

#include "kernels/cuda/libraries.hpp"
#include "kernels/native/hand_off.hpp"
#include "kernels/native/hand_off_rules.hpp"
#include "kernels/native/missed_pivots.hpp"
#include "kernels/native/own_kernel.hpp"
#include "kernels/native/spectrum.hpp"

namespace assay::native {
namespace {

/// Every routine that has no overload below.
template <class Args>
Launch prepare(const Args& args, Context& context) {
  return suits_vendor(args) ? hand_to_vendor(args, context) : prepare_own(args, context);
}

/// cuFFT takes each real column as a complex one of half the length, and our passes do the rest.
template <class R>
Launch prepare(const Fft2Args<R>& args, Context& context) {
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

template <class T>
Launch prepare(const PowArgs<T>& args, Context& context) {
  context.set_route(own_route);
  constexpr Index per_block = tuning::elementwise_threads;
  std::uint16_t* const log = context.multiprocessor_log(ceil_div(args.count, per_block), per_block);
  return [=, stream = context.stream()] { pow_loop(args, stream, log); };
}

template <class T>
Launch prepare(const PotrfArgs<T>& args, Context& context) {
  if (!suits_vendor(args)) return prepare_own(args, context);
  return [args, factor = hand_to_vendor(args, context), stream = context.stream()] {
    factor();
    report_missed_pivots(args, stream);
  };
}

/// Runs routines one after the other, each on our kernels or on `vendor`'s as its own rule says.
template <class... Args>
Launch prepare_each(Context& context, const Args&... steps) {
  const cuda::Step all = cuda::in_sequence(
      {prepare_step([&steps](Context& inner) { return prepare(steps, inner); }, context)...}, ", then ");
  context.set_route(all.route);
  return all.launch;
}

template <class T>
Launch prepare(const PotriArgs<T>& args, Context& context) {
  if (args.a.rows <= tuning::most_order_kept_whole) return prepare_own(args, context);
  return prepare_each(context, TrtriArgs<T>{args.uplo, Diag::non_unit, args.a, args.info},
                      LauumArgs<T>{args.uplo, args.a});
}

template <class T>
Launch prepare(const PotiArgs<T>& args, Context& context) {
  if (args.a.rows <= tuning::most_order_kept_whole) return prepare_own(args, context);
  int* const unused_info = context.workspace<int>(args.a.count);
  return prepare_each(context, PotrfArgs<T>{args.uplo, args.a, args.info},
                      TrtriArgs<T>{args.uplo, Diag::non_unit, args.a, unused_info},
                      LauumArgs<T>{args.uplo, args.a});
}

template <class T>
Launch prepare(const PosvArgs<T>& args, Context& context) {
  if (args.a.rows <= tuning::most_order_kept_whole) return prepare_own(args, context);
  return prepare_each(context, args.potrf(), args.potrs());
}

template <template <class> class... Args, class List>
bool implement_all(List precisions) noexcept {
  const auto prepare_any = [](const auto& args, Context& context) { return prepare(args, context); };
  return (implement<Args>("native", Memory::device, precisions, prepare_any) && ...);
}

const bool single_registered = implement_all<MatmulArgs>(Precisions<float>{});
const bool real_registered =
    implement_all<Fft2Args, AddArgs, PowArgs, GeqrfArgs, OrgqrArgs, TsqrtArgs, Geqp2Args, GesvjArgs, AraArgs>(
        real_precisions);
const bool all_registered =
    implement_all<GemmArgs, SyrkArgs, TrmmArgs, TrsmArgs, PotrfArgs, LauumArgs, TrtriArgs, PotriArgs,
                  PotiArgs, PotrsArgs, PosvArgs, GetrfArgs, GetrsArgs, GetriArgs, SyevArgs>(all_precisions);

}  // namespace
}  // namespace assay::native
