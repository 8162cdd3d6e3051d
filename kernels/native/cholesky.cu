// The Cholesky routines, reduced to the jobs of the kernels. A small matrix takes one launch for all its
// steps. A large one takes a launch or more per step, because each step wants its own shape of grid.
#include "kernels/api/validate.hpp"
#include "kernels/native/jobs.cuh"
#include "kernels/native/native.hpp"

namespace assay::native {
namespace {

template <class T>
bool is_small(const Batch<T>& a) {
  return a.rows <= small_order<std::remove_const_t<T>>;
}

/// Whether lauum has so few matrices that a block for each would leave most of the card idle.
template <class E>
bool lauum_is_staged(const Views<E>& l) {
  return l.rows > tuning::most_order_unstaged && l.rows <= tuning::most_staged_lauum &&
         2 * l.count <= multiprocessor_count();
}

/// An upper triangle stands for the conjugate of A, and so does a system from the right.
template <class T>
SmallJob<Element<T>> small_potrs(const PotrsArgs<T>& args) {
  const bool right = args.side == Side::right;
  return {.l = {lower_views(args.a, args.uplo), false, (args.uplo == Uplo::upper) != right},
          .vectors = views_of(args.b).transposed_if(!right),
          .solve = true,
          .solve_adjoint = true};
}

}  // namespace

template <class T>
void potrf(const PotrfArgs<T>& args, Stream stream) {
  validate(args);
  const auto a = lower_views(args.a, args.uplo);
  if constexpr (std::is_same_v<T, float>) {
    if (a.row_stride == 1 && a.rows >= tuning::least_row_factor_order &&
        a.rows <= tuning::most_row_factor_order)
      return run_row_factor(a, args.info, stream);
  }
  if (is_small(args.a)) {
    run_small(SmallJob<Element<T>>{.l = {a}, .info = args.info, .factor = true}, stream);
  } else {
    run_factor(a, args.info, stream);
  }
}

template <class T>
void lauum(const LauumArgs<T>& args, Stream stream) {
  validate(args);
  const auto l = lower_views(args.a, args.uplo);
  if (is_small_product(l)) {
    run_small(SmallJob<Element<T>>{.l = {l}, .multiply_adjoint = true}, stream);
  } else {
    run_gram(l, stream);
  }
}

template <class T>
Index lauum_workspace(const LauumArgs<T>& args) {
  validate(args);
  const auto l = lower_views(args.a, args.uplo);
  return lauum_is_staged(l) ? staged_product_workspace(gram_job(l)) : 0;
}

template <class T>
void lauum(const LauumArgs<T>& args, T* workspace, Stream stream) {
  auto* const stage = checked_workspace(workspace, lauum_workspace(args));
  if (stage == nullptr) return lauum(args, stream);
  run_staged_product(gram_job(lower_views(args.a, args.uplo)), stage, stream);
}

template <class T>
void trtri(const TrtriArgs<T>& args, Stream stream) {
  validate(args);
  const Triangles<Element<T>> l{lower_views(args.a, args.uplo), args.diag == Diag::unit};
  if (is_small(args.a)) {
    run_small(SmallJob<Element<T>>{.l = l, .info = args.info, .solve = true}, stream);
  } else {
    run_inverse(l, args.info, stream);
  }
}

template <class T>
void potri(const PotriArgs<T>& args, Stream stream) {
  validate(args);
  const auto l = lower_views(args.a, args.uplo);
  if (is_small(args.a)) {
    run_small(SmallJob<Element<T>>{.l = {l}, .info = args.info, .solve = true, .multiply_adjoint = true},
              stream);
  } else {
    run_inverse<Element<T>>({l}, args.info, stream);
    run_gram(l, stream);
  }
}

template <class T>
void poti(const PotiArgs<T>& args, Stream stream) {
  validate(args);
  const auto a = lower_views(args.a, args.uplo);
  if (is_small(args.a)) {
    run_small_hermitian_inverse(a, args.info, stream);
  } else {
    run_factor(a, args.info, stream);
    run_inverse<Element<T>>({a}, nullptr, stream);
    run_gram(a, stream);
  }
}

template <class T>
void potrs(const PotrsArgs<T>& args, Stream stream) {
  validate(args);
  if (is_small(args.a)) {
    run_small(small_potrs(args), stream);
  } else {
    for (const TrsmArgs<T>& solve : args.solves()) trsm(solve, stream);
  }
}

template <class T>
void posv(const PosvArgs<T>& args, Stream stream) {
  validate(args);
  SmallJob<Element<T>> job = small_potrs(args.potrs());
  if (is_small(args.a) && job.vectors.rows <= args.a.rows) {
    job.factor = true;
    job.info = args.info;
    run_small(job, stream);
  } else {
    potrf(args.potrf(), stream);
    potrs(args.potrs(), stream);
  }
}

#define ASSAY_INSTANTIATE(T)                            \
  template void potrf(const PotrfArgs<T>&, Stream);     \
  template void lauum(const LauumArgs<T>&, Stream);     \
  template Index lauum_workspace(const LauumArgs<T>&);  \
  template void lauum(const LauumArgs<T>&, T*, Stream); \
  template void trtri(const TrtriArgs<T>&, Stream);     \
  template void potri(const PotriArgs<T>&, Stream);     \
  template void poti(const PotiArgs<T>&, Stream);       \
  template void potrs(const PotrsArgs<T>&, Stream);     \
  template void posv(const PosvArgs<T>&, Stream);
ASSAY_FOR_ALL_PRECISIONS(ASSAY_INSTANTIATE)

}  // namespace assay::native
