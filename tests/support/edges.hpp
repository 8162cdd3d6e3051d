// The edge inputs that several routines share, and what each means.
#pragma once

#include <array>
#include <cmath>
#include <limits>
#include <span>

#include "common/scalar.hpp"
#include "fixtures/cases/shape.hpp"
#include "fixtures/inputs/planted.hpp"
#include "fixtures/run/problem.hpp"
#include "reference/residual.hpp"

namespace assay::edge {

inline constexpr Inputs tiny{"tiny",
                             "subnormals"};  ///< so near underflow that a few in a million are subnormal
inline constexpr Inputs huge{"huge"};        ///< scaled to near overflow
/// One operand of a product is subnormal, and the result is not. For a solve, A and B are the identity times
/// a number whose reciprocal overflows.
inline constexpr Inputs subnormal{"subnormal", "subnormals"};
inline constexpr Inputs identity{"identity"};
inline constexpr Inputs diagonal{"diagonal"};
inline constexpr Inputs constant{"constant"};
inline constexpr Inputs alpha_zero{"alpha0", "alpha"};    ///< with NaN in what alpha multiplies
inline constexpr Inputs beta_zero{"beta0", "beta"};       ///< with NaN in C
inline constexpr Inputs ill{"ill"};                       ///< condition sqrt(0.1 / u)
inline constexpr Inputs very_ill{"veryill"};              ///< condition 0.1 / u
inline constexpr Inputs zero_pivot{"zeropivot", "info"};  ///< a zeroed row and column
inline constexpr Inputs negative_pivot{"negpivot", "info"};
inline constexpr Inputs nan_pivot{"nanpivot", "info"};
inline constexpr Inputs two_pivots{"twopivots", "info"};  ///< zero_pivot, and the last row and column too

// The input's diagonal is positive, and the bad pivot appears only in the elimination.
inline constexpr Inputs late_zero_pivot{"latezero", "info"};     ///< a block [1 1; 1 1]
inline constexpr Inputs late_negative_pivot{"lateneg", "info"};  ///< a block like [1 2; 2 1]

/// The scalars that callers really pass, for which implementations have paths of their own.
struct Scalars {
  Inputs inputs;
  std::optional<std::complex<double>> alpha{};  ///< none for the generic value
  std::optional<std::complex<double>> beta{};
};
inline constexpr std::array special_scalars{
    Scalars{{"alpha1", "alpha"}, 1},
    Scalars{{"alphaminus1", "alpha"}, -1},
    Scalars{{"imaginary", "alpha beta"},
            std::complex(0., 1.),
            std::complex(0., -1.)},  // a real type takes the imaginary parts
    Scalars{{"beta1", "beta"}, {}, 1},
    Scalars{{"alpha1beta0", "alpha beta"}, 1, 0},
    Scalars{{"alpha1beta1", "alpha beta"}, 1, 1},
    Scalars{{"alphaminus1beta1", "alpha beta"}, -1, 1},
    Scalars{{"alpha0beta0", "alpha beta"}, 0, 0},
    Scalars{{"alpha0beta1", "alpha beta"}, 0, 1}};

/// The commonest first. A routine without a beta has the first three of the table. `others` follow them.
inline std::vector<Inputs> scalar_inputs(bool with_beta, const std::vector<Inputs>& others = {}) {
  std::vector<Inputs> inputs;
  for (const Scalars& scalars : std::span(special_scalars).first(with_beta ? special_scalars.size() : 3))
    inputs.insert(scalars.alpha == 1. && scalars.beta == 0. ? inputs.begin() : inputs.end(), scalars.inputs);
  inputs.insert(inputs.end(), others.begin(), others.end());
  return inputs;
}

/// Small whole numbers. TF32 holds them, and single precision holds any sum of up to 74,000 of their
/// products.
inline constexpr Inputs whole_numbers{"whole"};
inline constexpr double largest_whole_number = 15;

/// For a routine that factors. Not very_ill: at that condition, rounding may leave a pivot that is not
/// positive.
inline std::vector<Inputs> of_positive_definite() {
  return {ill, tiny, huge, zero_pivot, negative_pivot, nan_pivot};
}

inline std::vector<Inputs> lesser_of_positive_definite() {
  return {two_pivots, late_zero_pivot, late_negative_pivot, identity, diagonal, subnormal};
}

/// LAPACK's test scales: a quarter of the smallest normal number over the precision, and the reciprocal.
template <class T>
double scale(const Shape& shape) {
  const double small =
      0.25 * static_cast<double>(std::numeric_limits<Real<T>>::min()) / (2 * unit_roundoff<T>);
  if (shape.inputs == tiny) return small;
  if (shape.inputs == subnormal) return static_cast<double>(std::numeric_limits<Real<T>>::min()) / 4;
  return shape.inputs == huge ? 1 / small : 1;
}

/// For the other operand of a product, and for its result.
inline double counterweight(const Shape& shape) { return shape.inputs == subnormal ? 0x1p60 : 1; }

inline Structure structure(const Shape& shape) {
  if (shape.inputs == identity || shape.inputs == subnormal) return Structure::identity;
  if (shape.inputs == diagonal) return Structure::diagonal;
  return shape.inputs == constant ? Structure::constant : Structure::dense;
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
T special_or(T usual, const Shape& shape, std::optional<std::complex<double>> Scalars::* which) {
  const auto* const found = std::ranges::find(special_scalars, shape.inputs, &Scalars::inputs);
  const auto special = found != special_scalars.end() ? found->*which : std::nullopt;
  if (!special) return usual;
  const std::complex<double> value = *special;
  return is_complex<T> ? generic<T>(value.real(), value.imag()) : generic<T>(value.real() + value.imag(), 0);
}
template <class T>
T alpha(const Shape& shape) {
  if (const auto fixed = fixed_value(shape.scalars, "alpha")) return generic<T>(*fixed, 0);
  if (shape.inputs == subnormal) return 1;  // it may be applied first, and any other would round
  return shape.inputs == alpha_zero ? T{0} : special_or(generic<T>(0.83, -0.41), shape, &Scalars::alpha);
}
template <class T>
T beta(const Shape& shape) {
  if (const auto fixed = fixed_value(shape.scalars, "beta")) return generic<T>(*fixed, 0);
  return shape.inputs == beta_zero ? T{0} : special_or(generic<T>(-1.17, 0.29), shape, &Scalars::beta);
}

/// Zero-mean entries, or NaN if the shape has the zero of `unread`, which is alpha_zero or beta_zero.
template <class T>
Fill<T> entries_unless(Inputs unread, const Shape& shape, Random random, double size = 1) {
  const bool is_unread = shape.inputs == unread || (unread == alpha_zero && alpha<T>(shape) == T{0}) ||
                         (unread == beta_zero && beta<T>(shape) == T{0});
  return is_unread ? poison_entries<T>() : zero_mean_entries<T>(random, size);
}

template <class T>
Planting planting(const Shape& shape, Index order) {
  Planting result{
      .order = order, .batch = shape.batch, .scale = scale<T>(shape), .structure = structure(shape)};
  if (shape.inputs == ill) result.condition = std::sqrt(0.1 / unit_roundoff<T>);
  if (shape.inputs == very_ill) result.condition = 0.1 / unit_roundoff<T>;
  return result;
}

/// The B of a solve. If it is subnormal, any other than A itself would round.
template <class T>
Fill<T> right_hand_sides(const Shape& shape, Random random) {
  if (shape.inputs != subnormal) return entries_unless<T>(alpha_zero, shape, random, scale<T>(shape));
  return [value = static_cast<Real<T>>(scale<T>(shape))](Index, Matrix<T> b) {
    for (Index col = 0; col < b.cols; ++col) {
      for (Index row = 0; row < b.rows; ++row) b(row, col) = row % b.cols == col % b.rows ? value : 0;
    }
  };
}

inline reference::Conditioning conditioning(const Shape& shape) {
  return shape.inputs == ill || shape.inputs == very_ill ? reference::Conditioning::ill
                                                         : reference::Conditioning::well;
}

inline bool has_late_pivots(const Shape& shape) {
  return shape.inputs == late_zero_pivot || shape.inputs == late_negative_pivot;
}

/// The `info` that matrix `index` must get. The first, middle and last matrix of the batch have their bad
/// pivot in the first possible, the middle and the last column.
inline int bad_pivot(const Shape& shape, Index order, Index index) {
  const int first = has_late_pivots(shape) ? 2 : 1;
  const bool planted =
      has_late_pivots(shape) ||
      std::ranges::count(std::array{zero_pivot, negative_pivot, nan_pivot, two_pivots}, shape.inputs) > 0;
  if (order < first || !planted || shape.variant.diag == Diag::unit) return 0;
  if (index == 0) return first;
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
    const auto clear = [&](Index line) {
      for (Index i = 0; i < a.rows; ++i) a(i, line) = a(line, i) = 0;
    };
    if (shape.inputs == zero_pivot || shape.inputs == two_pivots) {
      clear(k);
      if (shape.inputs == two_pivots) clear(a.rows - 1);
    } else if (shape.inputs == late_zero_pivot) {
      clear(k - 1);
      clear(k);
      a(k - 1, k - 1) = a(k - 1, k) = a(k, k - 1) = a(k, k) = 1;
    } else if (shape.inputs == late_negative_pivot) {
      a(k - 1, k) = a(k, k - 1) = a(k - 1, k - 1) + a(k, k);
    } else {
      a(k, k) = shape.inputs == nan_pivot ? T{std::numeric_limits<Real<T>>::quiet_NaN()} : -a(k, k);
    }
  };
}

/// Positive definite but for those pivots. With `junk`, the diagonal has imaginary parts.
template <class T>
Fill<T> hermitian_inputs(const Shape& shape, Index order, Random random) {
  return [has_junk = shape.inputs == junk,
          fill = with_bad_pivots(shape, positive_definite<T>(random, planting<T>(shape, order)))](
             Index index, Matrix<T> a) {
    fill(index, a);
    for (Index i = 0; has_junk && i < a.rows; ++i) a(i, i) += generic<T>(0, 7);
  };
}

}  // namespace assay::edge
