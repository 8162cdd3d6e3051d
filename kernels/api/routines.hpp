// One argument struct per routine. Its type is the key under which implementations register.
//
// Every pointer is in the implementation's memory space and aligned to its element. Any size may be zero.
// Operands do not overlap. What a routine does not name (padding, the other triangle) is neither read nor
// written.
#pragma once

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

/// C = A + B.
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
/// e is `second`, or 1 / b where `second` is null.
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

/// A = L L^H (lower) or U^H U (upper), in place. `info[i]` is 0, or the 1-based index of the first pivot that
/// is not positive (a NaN is not); that matrix's triangle is then unspecified.
template <class T>
struct PotrfArgs {
  Uplo uplo = Uplo::lower;
  Batch<T> a;
  int* info = nullptr;
};

}  // namespace assay
