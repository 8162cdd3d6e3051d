// The inputs of getrs and getri: factors and pivots as getrf leaves them.
#pragma once

#include <vector>

#include "tests/support/edges.hpp"

namespace assay::edge {

/// No row is exchanged.
inline constexpr Inputs in_order{"inorder"};
/// Each step exchanges its row with the last, so no two exchanges can be made at once or in another order.
inline constexpr Inputs last_row{"lastrow"};

/// L has condition 2, and U the shape's condition, scale and zero pivots.
template <class T>
Fill<T> lu_factors(const Shape& shape, Random random) {
  const Planting of_u = planting<T>(shape, shape.n);
  const Planting of_l{.order = shape.n, .batch = shape.batch, .structure = of_u.structure};
  const Fill<T> both = [upper = triangular<T>(random.fork("U"), of_u, Diag::non_unit),
                        lower = triangular<T>(random.fork("L"), of_l, Diag::unit)](Index index, Matrix<T> a) {
    std::vector<T> elements(static_cast<std::size_t>(a.rows * a.cols));
    const Matrix<T> l{elements.data(), a.rows, a.cols, a.rows};
    lower(index, l);
    upper(index, a);
    for (Index col = 0; col + 1 < a.cols; ++col)
      std::copy_n(&l(col + 1, col), a.rows - col - 1, &a(col + 1, col));
  };
  return with_bad_pivots(shape, both);
}

/// Adds the input "pivots". They are data like the factors, so `prepare` must not plan by them.
inline Operand<const int> add_pivots(Problem& problem, const Shape& shape) {
  problem.plans_by_integers = false;
  return problem.input<int>("pivots", {shape.n, 1}, [&](Index index, Matrix<int> pivots) {
    Random own = problem.random("pivots").fork(index);
    for (Index step = 0; step < shape.n; ++step) {
      Index row = step + static_cast<Index>(own.uniform() * static_cast<double>(shape.n - step));
      if (shape.inputs == in_order || shape.inputs == last_row)
        row = shape.inputs == in_order ? step : shape.n - 1;
      pivots(step, 0) = static_cast<int>(row + 1);
    }
  });
}

}  // namespace assay::edge
