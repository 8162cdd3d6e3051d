// `host` QR, SVD and eigenvalues, on LAPACKE.
#include <cmath>
#include <vector>

#include "common/region.hpp"
#include "common/scalar.hpp"
#include "kernels/host/blas.hpp"

namespace assay::host {
namespace {

constexpr Index reflectors_per_block = 64;

template <class T>
void geqrf(Matrix<T> a, T* tau) {
  if (a.rows == 0 || a.cols == 0) return;
  std::vector<T> work(static_cast<std::size_t>(a.cols * reflectors_per_block));
  by_precision<T>(LAPACKE_sgeqrf_work, LAPACKE_dgeqrf_work, nullptr, nullptr)(
      LAPACK_COL_MAJOR, to_int(a.rows), to_int(a.cols), a.data, to_int(a.ld), tau, work.data(),
      to_int(std::ssize(work)));
}

template <class T>
void orgqr(Matrix<T> a, Matrix<const T> tau) {
  if (a.cols == 0) return;
  std::vector<T> work(static_cast<std::size_t>(a.cols * reflectors_per_block));
  by_precision<T>(LAPACKE_sorgqr_work, LAPACKE_dorgqr_work, nullptr, nullptr)(
      LAPACK_COL_MAJOR, to_int(a.rows), to_int(a.cols), to_int(tau.rows), a.data, to_int(a.ld), tau.data,
      work.data(), to_int(std::ssize(work)));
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

/// By divide and conquer, on a packed copy of the triangle.
template <class T>
int syev(const SyevArgs<T>& args, Index i) {
  const Index n = args.a.rows;
  if (n == 0) return 0;
  std::vector<T> a(static_cast<std::size_t>(n * n));
  for (Index col = 0; col < n; ++col) {
    const auto [begin, end] = Region{args.uplo}.rows_in(col, n);
    std::copy_n(&args.a[i](begin, col), end - begin, &a[begin + col * n]);
    a[col + col * n] = std::real(a[col + col * n]);
  }
  if (!std::ranges::all_of(a, is_finite<T>)) return 1;  // LAPACK takes that for a bad argument

  const int info = by_precision<T>(LAPACKE_ssyevd, LAPACKE_dsyevd, LAPACKE_cheevd, LAPACKE_zheevd)(
      LAPACK_COL_MAJOR, args.want_v ? 'V' : 'N', lapack(args.uplo), to_int(n), a.data(), to_int(n),
      args.w[i].data);
  for (Index col = 0; col < n && args.want_v; ++col) std::copy_n(&a[col * n], n, &args.v[i](0, col));
  return info;
}

const bool syev_registered =
    implement_batched<SyevArgs>([](const auto& args, Index i) { args.info[i] = syev(args, i); });
const bool orgqr_registered = implement_batched<OrgqrArgs>(
    [](const auto& args, Index i) { orgqr(args.a[i], args.tau[i]); }, real_precisions);
const bool geqrf_registered = implement_batched<GeqrfArgs>(
    [](const auto& args, Index i) { geqrf(args.a[i], args.tau[i].data); }, real_precisions);
const bool tsqrt_registered =
    implement_batched<TsqrtArgs>([](const auto& args, Index i) { tsqrt(args, i); }, real_precisions);
const bool gesvj_registered = implement_batched<GesvjArgs>(
    [](const auto& args, Index i) { args.info[i] = svd(args, i); }, real_precisions);

}  // namespace
}  // namespace assay::host
