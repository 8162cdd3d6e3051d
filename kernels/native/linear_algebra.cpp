// Registers matmul, QR, and the batched BLAS and Cholesky routines as `native`. Each takes our kernels, or
// hands its shape to `vendor`.
#include "kernels/native/hand_off.hpp"
#include "kernels/native/hand_off_rules.hpp"
#include "kernels/native/missed_pivots.hpp"
#include "kernels/native/native.hpp"
#include "kernels/native/own_kernel.hpp"

namespace assay::native {
namespace {

Launch prepare(const MatmulArgs<float>& args, Context& context) {
  return suits_vendor(args) ? hand_to_vendor(args, context)
                            : prepare_own(args, context, matmul, matmul_workspace(args));
}

template <class T>
Launch prepare(const GemmArgs<T>& args, Context& context) {
  if (suits_vendor(args)) return hand_to_vendor(args, context);
  return prepare_own(args, context, gemm, gemm_workspace(args));
}

template <class T>
Launch prepare(const SyrkArgs<T>& args, Context& context) {
  if (suits_vendor(args)) return hand_to_vendor(args, context);
  return prepare_own(args, context, syrk, syrk_workspace(args));
}

template <class T>
Launch prepare(const TrmmArgs<T>& args, Context& context) {
  if (suits_vendor(args)) return hand_to_vendor(args, context);
  return prepare_own(args, context, trmm, trmm_workspace(args));
}

template <class T>
Launch prepare(const TrsmArgs<T>& args, Context& context) {
  return suits_vendor(args) ? hand_to_vendor(args, context) : prepare_own(args, context, trsm<T>);
}

template <class T>
Launch prepare(const PotrfArgs<T>& args, Context& context) {
  if (!suits_vendor(args)) return prepare_own(args, context, potrf<T>);
  return [args, factor = hand_to_vendor(args, context), stream = context.stream()] {
    factor();
    report_missed_pivots(args, stream);
  };
}

template <class T>
Launch prepare(const LauumArgs<T>& args, Context& context) {
  return prepare_own(args, context, lauum, lauum_workspace(args));
}

template <class T>
Launch prepare(const TrtriArgs<T>& args, Context& context) {
  return suits_vendor(args) ? hand_to_vendor(args, context) : prepare_own(args, context, trtri<T>);
}

template <class T>
Launch prepare(const PotrsArgs<T>& args, Context& context) {
  return suits_vendor(args) ? hand_to_vendor(args, context) : prepare_own(args, context, potrs<T>);
}

template <class T>
Launch prepare(const GeqrfArgs<T>& args, Context& context) {
  return is_few_tall_matrices(args.a) ? hand_to_vendor(args, context) : prepare_own(args, context, geqrf<T>);
}

template <class T>
Launch prepare(const TsqrtArgs<T>& args, Context& context) {
  return is_few_tall_matrices(args.a) ? hand_to_vendor(args, context) : prepare_own(args, context, tsqrt<T>);
}

template <class... Args>
Launch prepare_each(Context& context, const Args&... steps) {
  return prepare_steps({[&steps](Context& inner) { return prepare(steps, inner); }...}, context);
}

/// Up to this order a routine of several steps has no choice to make in them, and may fuse them.
constexpr Index most_order_at_once = tuning::most_order_unstaged;

template <class T>
Launch prepare(const PotriArgs<T>& args, Context& context) {
  if (args.a.rows <= most_order_at_once) return prepare_own(args, context, potri<T>);
  return prepare_each(context, TrtriArgs<T>{args.uplo, Diag::non_unit, args.a, args.info},
                      LauumArgs<T>{args.uplo, args.a});
}

template <class T>
Launch prepare(const PotiArgs<T>& args, Context& context) {
  if (args.a.rows <= most_order_at_once) return prepare_own(args, context, poti<T>);
  int* const unused_info = context.workspace<int>(args.a.count);
  return prepare_each(context, PotrfArgs<T>{args.uplo, args.a, args.info},
                      TrtriArgs<T>{args.uplo, Diag::non_unit, args.a, unused_info},
                      LauumArgs<T>{args.uplo, args.a});
}

template <class T>
Launch prepare(const PosvArgs<T>& args, Context& context) {
  if (args.a.rows <= most_order_at_once) return prepare_own(args, context, posv<T>);
  return prepare_each(context, args.potrf(), args.potrs());
}

template <template <class> class... Args, class List>
bool implement_all(List precisions) noexcept {
  const auto prepare_any = [](const auto& args, Context& context) { return prepare(args, context); };
  return (implement<Args>("native", Memory::device, precisions, prepare_any) && ...);
}

const bool matmul_registered = implement_all<MatmulArgs>(Precisions<float>{});
const bool qr_registered = implement_all<GeqrfArgs, TsqrtArgs>(real_precisions);
const bool batched_registered =
    implement_all<GemmArgs, SyrkArgs, TrmmArgs, TrsmArgs, PotrfArgs, LauumArgs, TrtriArgs, PotriArgs,
                  PotiArgs, PotrsArgs, PosvArgs>(all_precisions);

}  // namespace
}  // namespace assay::native
