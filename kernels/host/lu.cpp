// `host` LU routines, on LAPACKE.
#include <vector>

#include "kernels/host/blas.hpp"

namespace assay::host {
namespace {

template <class T>
int getrf(Matrix<T> a, int* pivots) {
  return by_precision<T>(LAPACKE_sgetrf_work, LAPACKE_dgetrf_work, LAPACKE_cgetrf_work, LAPACKE_zgetrf_work)(
      LAPACK_COL_MAJOR, to_int(a.rows), to_int(a.cols), a.data, to_int(a.ld), pivots);
}

template <class T>
void getrs(const GetrsArgs<T>& args, Index i) {
  const char op = "NTC"[static_cast<int>(args.op)];
  by_precision<T>(LAPACKE_sgetrs_work, LAPACKE_dgetrs_work, LAPACKE_cgetrs_work, LAPACKE_zgetrs_work)(
      LAPACK_COL_MAJOR, op, to_int(args.b.rows), to_int(args.b.cols), args.a[i].data, to_int(args.a.ld),
      args.pivots[i].data, args.b[i].data, to_int(args.b.ld));
}

/// LAPACK inverts in place, so it gets a copy of the factors.
template <class T>
int getri(const GetriArgs<T>& args, Index i) {
  constexpr Index block_size = 64;
  const Index n = args.a.rows;
  if (n == 0) return 0;
  const Matrix<T> x = args.inverse[i];
  for (Index col = 0; col < n; ++col) std::copy_n(&args.a[i](0, col), n, &x(0, col));
  std::vector<T> work(static_cast<std::size_t>(n * std::min(n, block_size)));
  return by_precision<T>(LAPACKE_sgetri_work, LAPACKE_dgetri_work, LAPACKE_cgetri_work, LAPACKE_zgetri_work)(
      LAPACK_COL_MAJOR, to_int(n), x.data, to_int(x.ld), args.pivots[i].data, work.data(),
      to_int(std::ssize(work)));
}

const bool getrf_registered = implement_batched<GetrfArgs>(
    [](const auto& args, Index i) { args.info[i] = getrf(args.a[i], args.pivots[i].data); });
const bool getrs_registered = implement_batched<GetrsArgs>([](const auto& args, Index i) { getrs(args, i); });
const bool getri_registered =
    implement_batched<GetriArgs>([](const auto& args, Index i) { args.info[i] = getri(args, i); });

}  // namespace
}  // namespace assay::host
