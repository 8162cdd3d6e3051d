// `host` QR and SVD, on LAPACKE.
#include <cmath>
#include <vector>

#include "kernels/host/blas.hpp"

namespace assay::host {
namespace {

template <class T>
void geqrf(Matrix<T> a, T* tau) {
  if (a.rows == 0 || a.cols == 0) return;
  constexpr Index block_size = 64;
  std::vector<T> work(static_cast<std::size_t>(a.cols * block_size));
  by_precision<T>(LAPACKE_sgeqrf_work, LAPACKE_dgeqrf_work, nullptr, nullptr)(
      LAPACK_COL_MAJOR, to_int(a.rows), to_int(a.cols), a.data, to_int(a.ld), tau, work.data(),
      to_int(std::ssize(work)));
}

template <class T>
void tsqrt(const TsqrtArgs<T>& args, Index i) {
  std::vector<T> tau(static_cast<std::size_t>(args.cols[i]));
  geqrf(args.a[i].corner(args.rows[i], args.cols[i]), tau.data());
}

/// By divide and conquer. LAPACK's Jacobi SVD is many times slower, and would flatter every speed-up.
template <class T>
int svd(const GesvjArgs<T>& args, Index i) {
  const Index m = args.a.rows;
  const Index n = args.a.cols;
  const Index k = std::min(m, n);
  if (k == 0) return 0;
  std::vector<T> a(static_cast<std::size_t>(m * n));
  for (Index col = 0; col < n; ++col) std::copy_n(&args.a[i](0, col), m, &a[col * m]);
  if (!std::ranges::all_of(a, [](T x) { return std::isfinite(x); }))
    return 1;  // LAPACK takes that for a bad argument

  std::vector<T> vt(static_cast<std::size_t>(k * n));
  const int info = by_precision<T>(LAPACKE_sgesdd, LAPACKE_dgesdd, nullptr, nullptr)(
      LAPACK_COL_MAJOR, 'S', to_int(m), to_int(n), a.data(), to_int(m), args.s[i].data, args.u[i].data,
      to_int(args.u.ld), vt.data(), to_int(k));
  for (Index col = 0; col < k && args.want_v; ++col) {
    for (Index row = 0; row < n; ++row) args.v[i](row, col) = vt[col + row * k];
  }
  return info;
}

const bool geqrf_registered = implement_batched<GeqrfArgs>(
    [](const auto& args, Index i) { geqrf(args.a[i], args.tau[i].data); }, real_precisions);
const bool tsqrt_registered =
    implement_batched<TsqrtArgs>([](const auto& args, Index i) { tsqrt(args, i); }, real_precisions);
const bool gesvj_registered = implement_batched<GesvjArgs>(
    [](const auto& args, Index i) { args.info[i] = svd(args, i); }, real_precisions);

}  // namespace
}  // namespace assay::host
