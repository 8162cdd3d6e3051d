// The judges of factorisations, solves and inverses. Each multiplies the result back, and adds the checks
// "finite" and "residual" (LAPACK's ratio). On well-conditioned input it adds "element", which one wrong
// element cannot hide from.
#pragma once

#include <cstdint>

#include "common/finding.hpp"
#include "reference/stored.hpp"

namespace assay::reference {

enum class Conditioning : std::uint8_t { well, ill };

/// ||L L^H - A|| / (n ||A|| u), and "diagonal": the factor's diagonal is real and positive.
template <class T>
void check_cholesky(Uplo uplo, Matrix<const T> a, Matrix<const T> factor, Conditioning conditioning,
                    Judgement& judgement);

/// ||L U - P A|| / (n ||A|| u); "pivots": each exchanges its row with itself or a later one; and
/// "multipliers": no element of a column was larger than its pivot. "element" holds at any condition.
template <class T>
void check_lu(Matrix<const T> a, Matrix<const T> factors, Matrix<const int> pivots, Judgement& judgement);

/// ||alpha B - A X|| / (||A|| ||X|| u) for each right-hand side; X A for the right side.
template <class T>
void check_solution(Side side, const Stored<T>& a, T alpha, Matrix<const T> b, Matrix<const T> x,
                    Conditioning conditioning, Judgement& judgement);

/// ||I - A X|| / (n ||A|| ||X|| u).
template <class T>
void check_inverse(const Stored<T>& a, const Stored<T>& x, Conditioning conditioning, Judgement& judgement);

/// The same from getrf's result for A, where an algorithm bounds either I - A X or I - X A. One of them must
/// pass.
template <class T>
void check_either_inverse(Stored<T> a, Matrix<const T> x, Conditioning conditioning, Judgement& judgement);

/// Adds the check "info", or "bad_pivot" for a matrix that should have been rejected.
void check_info(int got, int wanted, Judgement& judgement);

}  // namespace assay::reference
