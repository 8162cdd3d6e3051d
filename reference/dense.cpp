#include "reference/dense.hpp"

#include <cblas.h>

#include "common/parallel.hpp"
#include "kernels/api/narrow.hpp"

namespace assay::reference {
namespace {

/// OpenBLAS takes a process-wide lock in each call, so up to this many multiplications Eigen is faster.
constexpr Index small_product = Index{20} * 20 * 20;
constexpr Index tile_size = 512;

/// C = A B for blocks that start at a, b and c, where A and C have `ld` rows in all.
template <class W>
void blas_product(Index m, Index n, Index k, const W* a, const W* b, W* c, Index ld) {
  if constexpr (is_complex<W>) {
    const W one = 1;
    const W zero = 0;
    cblas_zgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, to_int(m), to_int(n), to_int(k), &one, a,
                to_int(ld), b, to_int(k), &zero, c, to_int(ld));
  } else {
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, to_int(m), to_int(n), to_int(k), 1, a, to_int(ld),
                b, to_int(k), 0, c, to_int(ld));
  }
}

/// The stored region, widened, and zero elsewhere.
template <class T>
Dense<Wide<T>> widen(Matrix<const T> view, Region region) {
  Dense<Wide<T>> x(view.rows, view.cols);
  parallel_pieces(view.cols, items_per_piece(view.rows), [&](Index first, Index last) {
    for (Index col = first; col < last; ++col) {
      const auto [begin, end] = region.rows_in(col, view.rows);
      for (Index row = 0; row < begin; ++row) x(row, col) = 0;
      for (Index row = begin; row < end; ++row) x(row, col) = static_cast<Wide<T>>(view(row, col));
      for (Index row = end; row < view.rows; ++row) x(row, col) = 0;
    }
  });
  return x;
}

template <class W>
void complete(Dense<W>& x, Region region, Form form, Op op, Route route) {
  if (region.diag == Diag::unit) x.diagonal().setOnes();
  if (form != Form::plain) {
    const Dense<W> adjoint = x.adjoint();
    if (form == Form::factored) {
      x = region.triangle == Uplo::lower ? multiply(x, adjoint, route) : multiply(adjoint, x, route);
    } else {
      x += adjoint;
      x.diagonal() = adjoint.diagonal().conjugate();  // as stored, so that a stray imaginary part shows
    }
  }
  if (op == Op::transpose) x.transposeInPlace();
  if (op == Op::adjoint) x.adjointInPlace();
}

}  // namespace

template <class T>
Dense<Wide<T>> expand(const Stored<T>& stored, Route route) {
  Dense<Wide<T>> x = widen(stored.view, stored.region);
  complete(x, stored.region, stored.form, stored.op, route);
  return x;
}

template <class W>
Dense<W> multiply(const Dense<W>& a, const Dense<W>& b, Route route) {
  Dense<W> c(a.rows(), b.cols());
  const Index k = a.cols();
  const Index row_tiles = ceil_div(c.rows(), tile_size);
  parallel_for(row_tiles * ceil_div(c.cols(), tile_size), [&](Index tile) {
    const Index row = tile % row_tiles * tile_size;
    const Index col = tile / row_tiles * tile_size;
    const Index m = std::min(tile_size, c.rows() - row);
    const Index n = std::min(tile_size, c.cols() - col);
    if (route == Route::fastest && m * n * k > small_product) {
      blas_product(m, n, k, &a.coeffRef(row, 0), &b.coeffRef(0, col), &c(row, col), c.rows());
    } else {
      c.block(row, col, m, n).noalias() = a.middleRows(row, m) * b.middleCols(col, n);
    }
  });
  return c;
}

template <class W>
Dense<double> magnitudes(const Dense<W>& a) {
  Dense<double> result(a.rows(), a.cols());
  parallel_pieces(a.size(), items_per_piece(1), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) result(i) = magnitude(a(i));
  });
  return result;
}

template <class T>
bool check_finite(std::string_view operand, Matrix<const T> result, Region region, Judgement& judgement) {
  for (Index col = 0; col < result.cols; ++col) {
    const auto [begin, end] = region.rows_in(col, result.rows);
    for (Index row = begin; row < end; ++row) {
      if (is_finite(result(row, col))) continue;
      judgement.add({"finite",
                     infinite_ratio,
                     0,
                     operand,
                     row,
                     col,
                     static_cast<Wide<T>>(result(row, col)),
                     {},
                     "a finite number was wanted: the element was not written, or poison was read"});
      return false;
    }
  }
  judgement.add({"finite"});
  return true;
}

#define ASSAY_INSTANTIATE(T)                               \
  template Dense<Wide<T>> expand(const Stored<T>&, Route); \
  template bool check_finite(std::string_view, Matrix<const T>, Region, Judgement&);
ASSAY_FOR_ALL_PRECISIONS(ASSAY_INSTANTIATE)

using Complex = std::complex<double>;
template Dense<double> multiply(const Dense<double>&, const Dense<double>&, Route);
template Dense<Complex> multiply(const Dense<Complex>&, const Dense<Complex>&, Route);
template Dense<double> magnitudes(const Dense<double>&);
template Dense<double> magnitudes(const Dense<Complex>&);

}  // namespace assay::reference
