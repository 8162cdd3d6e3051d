// One argument struct per routine. An implementation registers by that type, or by the routine's name.
//
// Every pointer is in the implementation's memory space and aligned to its element. Any size may be zero.
// Operands do not overlap, except where a routine says so. An input's batch may have a stride of 0, so that
// all share one matrix. What a routine does not name (padding, the other triangle, the imaginary part of a
// Hermitian diagonal) is neither read nor written.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/api/batch.hpp"
#include "kernels/api/types.hpp"

namespace assay {

/// C = A B.
template <class T>
struct MatmulArgs {
  Matrix<const T> a;
  Matrix<const T> b;
  Matrix<T> c;
};

/// C = A + B. C may be A or B.
template <class T>
struct AddArgs {
  Matrix<const T> a;
  Matrix<const T> b;
  Matrix<T> c;
};

/// The 2-D DFT of a contiguous column-major array, as NumPy's fft2 and ifft2: real input gives the full
/// complex spectrum, and the inverse is divided by rows * cols.
template <class T>
struct Fft2Args {
  Direction direction = Direction::forward;
  Index rows = 0;
  Index cols = 0;
  const T* in = nullptr;
  ComplexOf<T>* out = nullptr;
};

/// c = a^b, then `steps` steps that alternate c = c^e and c = c^b, element by element.
/// e is `second`, or 1 / b where `second` is null. c may be a.
template <class T>
struct PowArgs {
  Index count = 0;
  Index steps = 0;
  const T* a = nullptr;
  const T* b = nullptr;
  const T* second = nullptr;
  T* c = nullptr;

  /// The exponent of element i in a step; the first step is 0.
  [[nodiscard]] ASSAY_HOST_DEVICE T exponent(Index step, Index i) const {
    if (step % 2 == 1) return b[i];
    return second != nullptr ? second[i] : 1 / b[i];
  }
};

/// C = alpha op(A) op(B) + beta C. With beta 0, C is not read; with alpha 0, A and B are not.
template <class T>
struct GemmArgs {
  Op op_a = Op::none;
  Op op_b = Op::none;
  T alpha{1};
  Batch<const T> a;
  Batch<const T> b;
  T beta{0};
  Batch<T> c;
};

/// A triangle of C = alpha op(A) op(A)^T + beta C. It is symmetric also for complex types, so op is not
/// adjoint. With beta 0, C is not read; with alpha 0, A is not.
template <class T>
struct SyrkArgs {
  Uplo uplo = Uplo::lower;
  Op op = Op::none;
  T alpha{1};
  Batch<const T> a;
  T beta{0};
  Batch<T> c;
};

/// The arguments that trmm and trsm share. With alpha 0, B becomes 0 and nothing is read.
template <class T>
struct TriangularArgs {
  Side side = Side::left;
  Uplo uplo = Uplo::lower;
  Op op = Op::none;
  Diag diag = Diag::non_unit;
  T alpha{1};
  Batch<const T> a;
  Batch<T> b;
};

/// B = alpha op(A) B (left) or alpha B op(A) (right), for a triangular A.
template <class T>
struct TrmmArgs : TriangularArgs<T> {};

/// Solves op(A) X = alpha B (left) or X op(A) = alpha B (right), for a triangular A. X overwrites B.
template <class T>
struct TrsmArgs : TriangularArgs<T> {};

/// A = L L^H (lower) or U^H U (upper), in place. `info[i]` is 0, or the 1-based index of the first pivot that
/// is not positive (a NaN is not); that matrix's triangle is then unspecified.
template <class T>
struct PotrfArgs {
  Uplo uplo = Uplo::lower;
  Batch<T> a;
  int* info = nullptr;
};

/// A triangle of L^H L (lower) or U U^H (upper), in place. The diagonal is real.
template <class T>
struct LauumArgs {
  Uplo uplo = Uplo::lower;
  Batch<T> a;
};

/// The inverse of a triangle, in place. `info[i]` is 0, or the 1-based index of the first zero on the
/// diagonal; that matrix's triangle is then unspecified.
template <class T>
struct TrtriArgs {
  Uplo uplo = Uplo::lower;
  Diag diag = Diag::non_unit;
  Batch<T> a;
  int* info = nullptr;
};

/// From potrf's factor of A to the same triangle of the inverse of A, in place. `info` is as trtri's.
template <class T>
struct PotriArgs {
  Uplo uplo = Uplo::lower;
  Batch<T> a;
  int* info = nullptr;
};

/// From a triangle of A to that of its inverse, in place: potrf, then potri. `info` is as potrf's.
template <class T>
struct PotiArgs {
  Uplo uplo = Uplo::lower;
  Batch<T> a;
  int* info = nullptr;
};

/// Solves A X = B (left) or X A = B (right), where `a` holds potrf's factor of A. X overwrites B.
template <class T>
struct PotrsArgs {
  Side side = Side::left;
  Uplo uplo = Uplo::lower;
  Batch<const T> a;
  Batch<T> b;

  /// The two triangular solves that make it up, in order.
  [[nodiscard]] std::array<TrsmArgs<T>, 2> solves() const {
    const auto solve = [&](Op op) { return TrsmArgs<T>{{side, uplo, op, Diag::non_unit, T{1}, a, b}}; };
    if ((side == Side::left) == (uplo == Uplo::lower)) return {solve(Op::none), solve(Op::adjoint)};
    return {solve(Op::adjoint), solve(Op::none)};
  }
};

/// potrf, then potrs: the factor overwrites A, and X overwrites B. `info` is as potrf's; where it is not 0,
/// that matrix's B is unspecified too.
template <class T>
struct PosvArgs {
  Side side = Side::left;
  Uplo uplo = Uplo::lower;
  Batch<T> a;
  Batch<T> b;
  int* info = nullptr;

  [[nodiscard]] PotrfArgs<T> potrf() const { return {uplo, a, info}; }
  [[nodiscard]] PotrsArgs<T> potrs() const { return {side, uplo, a, b}; }
};

/// P A = L U for a square A, with partial pivoting and in LAPACK's layout: U on and above the diagonal, and L
/// below it without its unit diagonal. `info[i]` is 0, or the 1-based index of the first pivot that is
/// exactly 0; that matrix's factors and pivots are then unspecified.
template <class T>
struct GetrfArgs {
  Batch<T> a;
  Batch<int> pivots;  ///< n x 1: step k exchanged the rows k and pivots[k] - 1, and pivots[k] is above k
  int* info = nullptr;
};

/// Solves op(A) X = B, where `a` and `pivots` hold getrf's result for A. X overwrites B.
template <class T>
struct GetrsArgs {
  Op op = Op::none;
  Batch<const T> a;
  Batch<const int> pivots;
  Batch<T> b;
};

/// From getrf's result for A to the inverse of A. `info[i]` is 0, or the 1-based index of the first zero on
/// the diagonal of U; that matrix's inverse is then unspecified.
template <class T>
struct GetriArgs {
  Batch<const T> a;
  Batch<const int> pivots;
  Batch<T> inverse;
  int* info = nullptr;
};

/// Householder QR in LAPACK's layout: R on and above the diagonal, and below it the vectors v of the
/// reflectors I - tau v v^T, whose leading 1 is not stored.
template <class T>
struct GeqrfArgs {
  Batch<T> a;
  Batch<T> tau;  ///< min(m, n) x 1
};

/// From geqrf's result to Q, in place. A is m x n, and its first k columns hold reflectors below the
/// diagonal, with m >= n >= k. It becomes the first n columns of their product.
template <class T>
struct OrgqrArgs {
  Batch<T> a;
  Batch<const T> tau;  ///< k x 1
};

/// R of the QR factorisation of the leading rows[i] x cols[i] block of each matrix, which are at most a's own
/// sizes. R overwrites the block's upper triangle, with rows of either sign. The rest of the block is
/// unspecified.
template <class T>
struct TsqrtArgs {
  Batch<T> a;
  const int* rows = nullptr;
  const int* cols = nullptr;
};

/// A P = Q R with column pivoting. It stops at the rank k where the largest remaining column norm times
/// sqrt(n - k) is at most `tolerance`. The first k rows and columns are as geqrf leaves them, and the rest of
/// A is unspecified. If A holds a NaN or an infinity, so do those rows or columns.
template <class T>
struct Geqp2Args {
  Batch<T> a;
  T tolerance = 0;
  Batch<T> tau;       ///< min(m, n) x 1; 0 from k on
  Batch<int> pivots;  ///< n x 1: column j of A P is column pivots[j] of A, counted from 0
  int* ranks = nullptr;
};

/// The thin SVD A = U S V^T, with k = min(m, n). The singular vectors are orthonormal, also those of singular
/// values of 0. The values are accurate relative to the largest. `info[i]` is 0, or positive if that matrix
/// did not converge, as one with a NaN cannot.
template <class T>
struct GesvjArgs {
  Batch<const T> a;
  Batch<T> s;  ///< k x 1, descending
  Batch<T> u;  ///< m x k
  bool want_v = false;
  Batch<T> v;  ///< n x k; not used unless wanted
  int* info = nullptr;
};

/// A = V diag(w) V^H, from a triangle of a symmetric A, or a Hermitian one if complex. V is orthonormal, also
/// where eigenvalues are equal. The values are accurate relative to the largest in size. `info[i]` is 0, or
/// positive if that matrix did not converge, as one with a NaN cannot.
template <class T>
struct SyevArgs {
  Uplo uplo = Uplo::lower;
  Batch<const T> a;
  Batch<Real<T>> w;  ///< n x 1, ascending
  bool want_v = false;
  Batch<T> v;  ///< n x n; not used unless wanted
  int* info = nullptr;
};

/// Adaptive randomised approximation M ~ Q B^T of the leading rows[i] x cols[i] block of each matrix: Q is
/// orthonormal and B = M^T Q. Q grows by Gaussian samples of M's range, until several in a row add no more
/// than `tolerance` in norm or it has q.cols columns. Columns of Q and B from the rank on are unspecified. A
/// seed gives the same result each time.
///
/// If M holds a NaN or an infinity, the rank is not 0, and Q or B holds one too.
///
/// A tall M of full rank leaves no room for a sample that would make up for an unlucky one. assay's
/// implementations then take Q from M's own columns.
template <class T>
struct AraArgs {
  static constexpr int block_size = 32;  ///< samples drawn at a time
  static constexpr int negligible_to_stop = 10;

  Batch<const T> m;
  const int* rows = nullptr;
  const int* cols = nullptr;
  T tolerance = 0;
  std::uint64_t seed = 0;
  Batch<T> q;  ///< m.rows x the largest rank
  Batch<T> b;  ///< m.cols x the same
  int* ranks = nullptr;
};

}  // namespace assay
