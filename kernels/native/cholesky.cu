// The Cholesky routines, reduced to the jobs of the kernels. A small matrix takes one launch for all its
// steps. A large one takes a launch per step, because each step wants its own shape of grid.
#include "kernels/api/validate.hpp"
#include "kernels/native/jobs.cuh"
#include "kernels/native/native.hpp"

namespace assay::native {
namespace {

template <class T>
bool is_small(const Batch<T>& a) {
  return a.rows <= small_order<std::remove_const_t<T>>;
}

/// L = L^H L.
template <class E>
void run_gram(const Views<E>& l, Stream stream) {
  const Views<E> transposed = l.transposed_if(true);
  run_product_in_place(
      ProductJob<E>{.a = {transposed, true}, .b = {transposed}, .c = l, .lower = true, .hermitian = true},
      stream);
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
  if (is_small(args.a)) {
    run_small(SmallJob<Element<T>>{.l = {a}, .info = args.info, .factor = true}, stream);
  } else {
    run_blocked_factor(a, args.info, stream);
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
void trtri(const TrtriArgs<T>& args, Stream stream) {
  validate(args);
  const Triangles<Element<T>> l{lower_views(args.a, args.uplo), args.diag == Diag::unit};
  if (is_small(args.a)) {
    run_small(SmallJob<Element<T>>{.l = l, .info = args.info, .solve = true}, stream);
  } else {
    run_blocked_inverse(l, args.info, stream);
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
    run_blocked_inverse<Element<T>>({l}, args.info, stream);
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
    run_blocked_factor(a, args.info, stream);
    run_blocked_inverse<Element<T>>({a}, nullptr, stream);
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

#define ASSAY_INSTANTIATE(T)                        \
  template void potrf(const PotrfArgs<T>&, Stream); \
  template void lauum(const LauumArgs<T>&, Stream); \
  template void trtri(const TrtriArgs<T>&, Stream); \
  template void potri(const PotriArgs<T>&, Stream); \
  template void poti(const PotiArgs<T>&, Stream);   \
  template void potrs(const PotrsArgs<T>&, Stream); \
  template void posv(const PosvArgs<T>&, Stream);
ASSAY_FOR_ALL_PRECISIONS(ASSAY_INSTANTIATE)

}  // namespace assay::native
