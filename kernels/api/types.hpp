// The scalar types and the BLAS options that every routine shares.
#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>

#ifdef __CUDACC__
#define ASSAY_HOST_DEVICE __host__ __device__
#else
#define ASSAY_HOST_DEVICE
#endif

// cudaStream_t is a pointer to this type, so the API can name a stream without CUDA's headers.
struct CUstream_st;

namespace assay {

using Index = std::int64_t;
using Stream = CUstream_st*;

enum class Side : std::uint8_t { left, right };
enum class Uplo : std::uint8_t { lower, upper };
enum class Op : std::uint8_t { none, transpose, adjoint };
enum class Diag : std::uint8_t { non_unit, unit };
enum class Direction : std::uint8_t { forward, inverse };

/// Each value is the precision's BLAS letter.
enum class Precision : char { s = 's', d = 'd', c = 'c', z = 'z' };

template <class T>
struct ScalarTraits {
  using Real = T;
};
template <class R>
struct ScalarTraits<std::complex<R>> {
  using Real = R;
};

template <class T>
using Real = typename ScalarTraits<T>::Real;
template <class T>
using ComplexOf = std::complex<Real<T>>;
template <class T>
inline constexpr bool is_complex = !std::is_same_v<T, Real<T>>;
template <class T>
inline constexpr bool is_single = std::is_same_v<Real<T>, float>;

/// Picks one of four values by T, in the BLAS order. It turns a family of C functions into a template.
template <class T, class S, class D, class C, class Z>
constexpr auto by_precision(S s, D d, C c, Z z) {
  if constexpr (std::is_same_v<T, float>) {
    return s;
  } else if constexpr (std::is_same_v<T, double>) {
    return d;
  } else if constexpr (std::is_same_v<T, std::complex<float>>) {
    return c;
  } else {
    static_assert(std::is_same_v<T, std::complex<double>>, "not one of the four BLAS precisions");
    return z;
  }
}

template <class T>
inline constexpr Precision precision_of =
    by_precision<T>(Precision::s, Precision::d, Precision::c, Precision::z);

/// A list of scalar types.
template <class... T>
struct Precisions {};
inline constexpr Precisions<float, double> real_precisions;
inline constexpr Precisions<float, double, std::complex<float>, std::complex<double>> all_precisions;

/// Expands `X(type)` for each precision, for explicit instantiations.
#define ASSAY_FOR_REAL_PRECISIONS(X) X(float) X(double)
#define ASSAY_FOR_ALL_PRECISIONS(X) X(float) X(double) X(std::complex<float>) X(std::complex<double>)

ASSAY_HOST_DEVICE constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }

}  // namespace assay
