// Inputs of a product whose magnitudes are far apart. An implementation that scales and splits its operands,
// as one on the tensor cores must, has to hold each or take another path.
#pragma once

#include <array>
#include <cmath>
#include <limits>

#include "fixtures/cases/shape.hpp"
#include "fixtures/inputs/entries.hpp"
#include "reference/product.hpp"
#include "tests/support/special_values.hpp"

namespace assay::edge {

// Each of these multiplies by powers of two from 2^-40 to 2^40.
inline constexpr Inputs wide_lines{"widelines"};  ///< the rows of A, and the columns of B
inline constexpr Inputs wide_inner{"wideinner"};  ///< a column of A, and by the inverse that row of B
inline constexpr Inputs wide_elements{"wideelements"};

/// One column of A is 2^40 times the rest, in a few of its rows, and meets a row of zeros in B.
inline constexpr Inputs spike{"spike"};
/// Nine elements in ten are 0.
inline constexpr Inputs sparse{"sparse"};

inline constexpr std::array wide_range{wide_lines, wide_inner, wide_elements, spike, sparse, special};

/// Where a few terms outweigh the rest, the partial sums do not stay small.
inline reference::Terms terms_of(Inputs inputs) {
  return inputs == wide_elements || inputs == wide_lines ? reference::Terms::any
                                                         : reference::Terms::zero_mean;
}

/// What the inputs make of the element of A in row `line` and column `step`, or of B in column `line` and row
/// `step`.
template <class T>
T widened(T value, Inputs inputs, Side side, Index line, Index step, const Random& random) {
  const bool left = side == Side::left;
  const auto exponent = [](Random own) { return static_cast<int>(own.bits() % 81) - 40; };
  const Random of_line = random.fork(left ? "A" : "B").fork(line);
  const auto times_two_to = [value](int power) { return value * std::ldexp(Real<T>{1}, power); };
  if (inputs == wide_lines) return times_two_to(exponent(of_line));
  if (inputs == wide_inner) return times_two_to((left ? 1 : -1) * exponent(random.fork(step)));
  if (inputs == wide_elements) return times_two_to(exponent(of_line.fork(step)));
  if (inputs == sparse) return of_line.fork(step).uniform() < 0.1 ? value : 0;
  if (inputs == spike && step == 7) return left ? times_two_to(line % 300 == 5 ? 40 : 0) : 0;
  if (inputs != special) return value;
  constexpr Real<T> infinity = std::numeric_limits<Real<T>>::infinity();
  if (left && line == 3 && step == 2) return infinity;
  if (left && line == 9 && step == 5) return std::numeric_limits<Real<T>>::quiet_NaN();
  if (!left && line == 1 && step == 2) return 0;
  if (!left && line % 4 == 2 && line < 40 && step == 4) return -infinity;
  return value;
}

/// `fill`, for the operand on this side of the product, and then what the inputs ask for.
template <class T>
Fill<T> with_wide_range(Fill<T> fill, Inputs inputs, Side side, Random random, Op op = Op::none) {
  if (std::ranges::count(wide_range, inputs) == 0) return fill;
  return [=](Index index, Matrix<T> x) {
    fill(index, x);
    parallel_columns(x.rows, x.cols, [&](Index col, Index begin, Index end) {
      for (Index row = begin; row < end; ++row)
        x(row, col) = (side == Side::left) == (op == Op::none)
                          ? widened(x(row, col), inputs, side, row, col, random)
                          : widened(x(row, col), inputs, side, col, row, random);
    });
  };
}

}  // namespace assay::edge
