// The edge inputs that several routines share, and what each means.
#pragma once

#include <cmath>
#include <limits>

#include "common/scalar.hpp"
#include "fixtures/cases/shape.hpp"
#include "fixtures/inputs/planted.hpp"
#include "fixtures/run/problem.hpp"
#include "reference/residual.hpp"

namespace assay::edge {

inline constexpr Inputs tiny{"tiny"};             ///< scaled to near underflow
inline constexpr Inputs huge{"huge"};             ///< scaled to near overflow
inline constexpr Inputs alpha_zero{"alpha0"};     ///< with NaN in what alpha multiplies
inline constexpr Inputs beta_zero{"beta0"};       ///< with NaN in C
inline constexpr Inputs ill{"ill"};               ///< condition sqrt(0.1 / u)
inline constexpr Inputs very_ill{"veryill"};      ///< condition 0.1 / u
inline constexpr Inputs zero_pivot{"zeropivot"};  ///< a zeroed row and column
inline constexpr Inputs negative_pivot{"negpivot"};
inline constexpr Inputs nan_pivot{"nanpivot"};

/// Small whole numbers. TF32 holds them, and single precision holds any sum of up to 74,000 of their
/// products.
inline constexpr Inputs whole_numbers{"whole"};
inline constexpr double largest_whole_number = 15;

/// For a routine that factors. Not very_ill: at that condition, rounding may leave a pivot that is not
/// positive.
inline std::vector<Inputs> of_positive_definite() {
  return {ill, tiny, huge, zero_pivot, negative_pivot, nan_pivot};
}

/// LAPACK's test scales: a quarter of the smallest normal number over the precision, and the reciprocal.
template <class T>
double scale(const Shape& shape) {
  const double small =
      0.25 * static_cast<double>(std::numeric_limits<Real<T>>::min()) / (2 * unit_roundoff<T>);
  if (shape.inputs == tiny) return small;
  return shape.inputs == huge ? 1 / small : 1;
}

/// Generic values, which no implementation can take a shortcut on.
template <class T>
T generic(double re, double im) {
  if constexpr (is_complex<T>) {
    return static_cast<T>(std::complex(re, im));
  } else {
    return static_cast<T>(re);
  }
}
template <class T>
T alpha(const Shape& shape) {
  return shape.inputs == alpha_zero ? T{0} : generic<T>(0.83, -0.41);
}
template <class T>
T beta(const Shape& shape) {
  return shape.inputs == beta_zero ? T{0} : generic<T>(-1.17, 0.29);
}

/// Zero-mean entries, or NaN under the edge input `unread`.
template <class T>
Fill<T> entries_unless(Inputs unread, const Shape& shape, Random random, double size = 1) {
  return shape.inputs == unread ? poison_entries<T>() : zero_mean_entries<T>(random, size);
}

template <class T>
Planting planting(const Shape& shape, Index order) {
  Planting result{.order = order, .batch = shape.batch, .scale = scale<T>(shape)};
  if (shape.inputs == ill) result.condition = std::sqrt(0.1 / unit_roundoff<T>);
  if (shape.inputs == very_ill) result.condition = 0.1 / unit_roundoff<T>;
  return result;
}

inline reference::Conditioning conditioning(const Shape& shape) {
  return shape.inputs == ill || shape.inputs == very_ill ? reference::Conditioning::ill
                                                         : reference::Conditioning::well;
}

/// The `info` that matrix `index` must get. The first, middle and last matrix of the batch have their bad
/// pivot in the first, middle and last column.
inline int bad_pivot(const Shape& shape, Index order, Index index) {
  if (order == 0 ||
      (shape.inputs != zero_pivot && shape.inputs != negative_pivot && shape.inputs != nan_pivot))
    return 0;
  if (shape.variant.diag == Diag::unit) return 0;
  if (index == 0) return 1;
  if (index == shape.batch - 1) return static_cast<int>(order);
  return index == shape.batch / 2 ? static_cast<int>(order / 2 + 1) : 0;
}

/// Judges a matrix's `info`. Returns whether it had no bad pivot, and so has a result to judge.
inline bool judge_info(const Shape& shape, Index order, const Result& result, Operand<int> info,
                       Judgement& judgement) {
  const int wanted = bad_pivot(shape, order, result.index());
  reference::check_info(result.after(info)(0, 0), wanted, judgement);
  return wanted == 0;
}

/// `fill`, and then the bad pivots that the shape asks for.
template <class T>
Fill<T> with_bad_pivots(const Shape& shape, Fill<T> fill) {
  return [shape, fill = std::move(fill)](Index index, Matrix<T> a) {
    fill(index, a);
    const Index k = bad_pivot(shape, a.rows, index) - 1;
    if (k < 0) return;
    if (shape.inputs == zero_pivot) {
      for (Index i = 0; i < a.rows; ++i) a(i, k) = a(k, i) = 0;
    } else {
      a(k, k) = shape.inputs == nan_pivot ? T{std::numeric_limits<Real<T>>::quiet_NaN()} : -a(k, k);
    }
  };
}

}  // namespace assay::edge
