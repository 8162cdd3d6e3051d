// Checks that a routine's arguments fit together. Each throws std::invalid_argument, naming the operand.
#pragma once

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <string>

#include "kernels/api/routines.hpp"

namespace assay {
namespace detail {

inline void require(bool condition, const char* operand, const char* problem) {
  if (!condition) throw std::invalid_argument(std::string(operand) + " " + problem);
}

template <class T>
void require_array(const T* data, Index count, const char* operand) {
  require(count >= 0, operand, "has a negative size");
  require(count == 0 || data != nullptr, operand, "is null");
  require(reinterpret_cast<std::uintptr_t>(data) % sizeof(T) == 0, operand,
          "is not aligned to its element's size");
}

template <class T>
void require_shape(const Batch<T>& batch, Index rows, Index cols, Index count, const char* operand) {
  require(batch.rows >= 0 && batch.cols >= 0 && batch.count >= 0, operand, "has a negative size");
  require(batch.rows == rows && batch.cols == cols, operand, "does not have the size that the routine needs");
  require(batch.count == count, operand, "does not have as many matrices as the other operands");
  require(batch.ld >= std::max<Index>(1, rows), operand, "has a leading dimension below its row count");
  if (batch.strided()) require_array(batch.base, batch.empty() ? 0 : 1, operand);
}

/// op(batch) is rows x cols.
template <class T>
void require_shape(const Batch<T>& batch, Op op, Index rows, Index cols, Index count, const char* operand) {
  require_shape(batch, op == Op::none ? rows : cols, op == Op::none ? cols : rows, count, operand);
}

template <class T>
void require_shape(const Matrix<T>& matrix, Index rows, Index cols, const char* operand) {
  require_shape(Batch<T>{matrix.rows, matrix.cols, matrix.ld, 1, matrix.data}, rows, cols, 1, operand);
}

template <class T>
void require_square(const Batch<T>& a) {
  require_shape(a, a.rows, a.rows, a.count, "A");
}

template <class T>
void require_square(const Batch<T>& a, const int* info) {
  require_square(a);
  require_array(info, a.count, "info");
}

/// Returns min(m, n).
template <class T>
Index require_matrices(const Batch<T>& a) {
  require_shape(a, a.rows, a.cols, a.count, "A");
  return std::min(a.rows, a.cols);
}

}  // namespace detail

template <class T>
void validate(const MatmulArgs<T>& args) {
  detail::require_shape(args.c, args.c.rows, args.c.cols, "C");
  detail::require_shape(args.a, args.c.rows, args.a.cols, "A");
  detail::require_shape(args.b, args.a.cols, args.c.cols, "B");
}

template <class T>
void validate(const AddArgs<T>& args) {
  detail::require_shape(args.a, args.c.rows, args.c.cols, "A");
  detail::require_shape(args.b, args.c.rows, args.c.cols, "B");
  detail::require_shape(args.c, args.c.rows, args.c.cols, "C");
}

template <class T>
void validate(const PowArgs<T>& args) {
  detail::require(args.steps >= 0, "steps", "is negative");
  detail::require_array(args.a, args.count, "a");
  detail::require_array(args.b, args.count, "b");
  detail::require_array(args.c, args.count, "c");
}

template <class T>
void validate(const PotrfArgs<T>& args) {
  detail::require_square(args.a, args.info);
}

template <class T>
void validate(const GemmArgs<T>& args) {
  const Batch<T>& c = args.c;
  const Index k = cols_of(args.op_a, args.a);
  detail::require_shape(c, c.rows, c.cols, c.count, "C");
  detail::require_shape(args.a, args.op_a, c.rows, k, c.count, "A");
  detail::require_shape(args.b, args.op_b, k, c.cols, c.count, "B");
}

template <class T>
void validate(const SyrkArgs<T>& args) {
  const Batch<T>& c = args.c;
  detail::require(args.op != Op::adjoint || !is_complex<T>, "op", "is adjoint, and syrk is symmetric");
  detail::require_shape(c, c.rows, c.rows, c.count, "C");
  detail::require_shape(args.a, args.op, c.rows, cols_of(args.op, args.a), c.count, "A");
}

template <class T>
void validate(const TriangularArgs<T>& args) {
  const Batch<T>& b = args.b;
  const Index order = args.side == Side::left ? b.rows : b.cols;
  detail::require_shape(b, b.rows, b.cols, b.count, "B");
  detail::require_shape(args.a, order, order, b.count, "A");
}

template <class T>
void validate(const LauumArgs<T>& args) {
  detail::require_square(args.a);
}

template <class T>
void validate(const TrtriArgs<T>& args) {
  detail::require_square(args.a, args.info);
}

template <class T>
void validate(const PotriArgs<T>& args) {
  detail::require_square(args.a, args.info);
}

template <class T>
void validate(const PotiArgs<T>& args) {
  detail::require_square(args.a, args.info);
}

template <class T>
void validate(const PotrsArgs<T>& args) {
  validate(args.solves().front());
}

template <class T>
void validate(const PosvArgs<T>& args) {
  validate(args.potrf());
  validate(args.potrs());
}

template <class T>
void validate(const GetrfArgs<T>& args) {
  detail::require_square(args.a, args.info);
  detail::require_shape(args.pivots, args.a.rows, 1, args.a.count, "pivots");
}

template <class T>
void validate(const GetrsArgs<T>& args) {
  detail::require_square(args.a);
  detail::require_shape(args.pivots, args.a.rows, 1, args.a.count, "pivots");
  detail::require_shape(args.b, args.a.rows, args.b.cols, args.a.count, "B");
}

template <class T>
void validate(const GetriArgs<T>& args) {
  detail::require_square(args.a, args.info);
  detail::require_shape(args.pivots, args.a.rows, 1, args.a.count, "pivots");
  detail::require_shape(args.inverse, args.a.rows, args.a.rows, args.a.count, "the inverse");
}

template <class T>
void validate(const GeqrfArgs<T>& args) {
  detail::require_shape(args.tau, detail::require_matrices(args.a), 1, args.a.count, "tau");
}

template <class T>
void validate(const OrgqrArgs<T>& args) {
  detail::require_matrices(args.a);
  detail::require(args.a.rows >= args.a.cols, "A", "has more columns than rows");
  detail::require(args.tau.rows <= args.a.cols, "tau", "has more reflectors than A has columns");
  detail::require_shape(args.tau, args.tau.rows, 1, args.a.count, "tau");
}

template <class T>
void validate(const TsqrtArgs<T>& args) {
  detail::require_matrices(args.a);
  detail::require_array(args.rows, args.a.count, "rows");
  detail::require_array(args.cols, args.a.count, "cols");
}

template <class T>
void validate(const Geqp2Args<T>& args) {
  validate(GeqrfArgs<T>{args.a, args.tau});
  detail::require(args.tolerance >= 0, "the tolerance", "is negative or NaN");
  detail::require_shape(args.pivots, args.a.cols, 1, args.a.count, "pivots");
  detail::require_array(args.ranks, args.a.count, "ranks");
}

template <class T>
void validate(const GesvjArgs<T>& args) {
  const Index k = detail::require_matrices(args.a);
  detail::require_shape(args.s, k, 1, args.a.count, "S");
  detail::require_shape(args.u, args.a.rows, k, args.a.count, "U");
  if (args.want_v) detail::require_shape(args.v, args.a.cols, k, args.a.count, "V");
  detail::require_array(args.info, args.a.count, "info");
}

template <class T>
void validate(const SyevArgs<T>& args) {
  detail::require_square(args.a, args.info);
  detail::require_shape(args.w, args.a.rows, 1, args.a.count, "w");
  if (args.want_v) detail::require_shape(args.v, args.a.rows, args.a.rows, args.a.count, "V");
}

template <class T>
void validate(const AraArgs<T>& args) {
  const Batch<const T>& m = args.m;
  detail::require_shape(m, m.rows, m.cols, m.count, "M");
  detail::require(args.tolerance >= 0, "the tolerance", "is negative or NaN");
  detail::require_shape(args.q, m.rows, args.q.cols, m.count, "Q");
  detail::require_shape(args.b, m.cols, args.q.cols, m.count, "B");
  detail::require_array(args.rows, m.count, "rows");
  detail::require_array(args.cols, m.count, "cols");
  detail::require_array(args.ranks, m.count, "ranks");
}

}  // namespace assay
