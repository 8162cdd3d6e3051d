// With FAKE_WRONG_DGEMM set, OpenBLAS's cblas_dgemm gets one element wrong.
// With FAKE_UNKNOWN_CPU and OPENBLAS_CORETYPE=Prescott, OpenBLAS seems to have chosen those kernels by
// itself.
#include <cblas.h>
#include <dlfcn.h>

#include <cstdlib>

namespace {

const bool coretype_forgotten =
    std::getenv("FAKE_UNKNOWN_CPU") != nullptr && unsetenv("OPENBLAS_CORETYPE") == 0;

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" void cblas_dgemm(CBLAS_ORDER order, CBLAS_TRANSPOSE op_a, CBLAS_TRANSPOSE op_b, blasint m,
                            blasint n, blasint k, double alpha, const double* a, blasint lda, const double* b,
                            blasint ldb, double beta, double* c, blasint ldc) {
  static const auto real = reinterpret_cast<decltype(&cblas_dgemm)>(dlsym(RTLD_NEXT, "cblas_dgemm"));
  static const bool wrong = std::getenv("FAKE_WRONG_DGEMM") != nullptr;
  real(order, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
  if (wrong) c[0] += 1;
}
