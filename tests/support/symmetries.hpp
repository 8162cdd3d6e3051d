// The symmetries that several routines share, and the transposes that turn a row-major product into a
// column-major one.
#pragma once

#include <utility>

#include "fixtures/run/problem.hpp"

namespace assay {

/// For op(A) op(B), whose results and addends are `c`.
template <class A, class B, class... C>
void add_product_symmetries(Problem& problem, Op op_a, Operand<A> a, Op op_b, Operand<B> b, Operand<C>... c) {
  problem.add_sign_symmetry(a, c...);
  problem.add_sign_symmetry(b, c...);
  problem.add_line_symmetry({each_row(a, op_a), each_row(c)...});
  problem.add_line_symmetry({each_column(b, op_b), each_column(c)...});
  problem.add_line_symmetry({each_column(a, op_a), each_row(b, op_b)});
}

/// For a square A, or its inverse, that is applied to B in place from this side.
template <class A, class B>
void add_sided_symmetries(Problem& problem, Side side, Operand<A> a, Operand<B> b) {
  const Op op = side == Side::left ? Op::none : Op::transpose;
  problem.add_sign_symmetry(b);
  problem.add_line_symmetry({each_row(a), each_column(a), each_row(b, op)});
  problem.add_line_symmetry({each_column(b, op)});
}

/// A row-major Matrix or Batch, as the column-major transpose that its memory also is.
template <class View>
View by_columns(View view) {
  std::swap(view.rows, view.cols);
  return view;
}

}  // namespace assay
