#include "reference/dense.hpp"

#include <cblas.h>

#include <atomic>
#include <optional>

#include "common/parallel.hpp"
#include "kernels/api/narrow.hpp"
#include "reference/runs.hpp"

namespace assay::reference {
namespace {

/// Eigen is slower, so it needs more cores for a matrix of the same size, and loses less by packing.
Index tile_size_for(ReferenceRoute route) { return takes_openblas(route) ? 512 : 128; }

/// From this order on, it pays to look for a triangular factor, and to round a bound's operands to single.
constexpr Index order_for_shortcuts = 48;

/// C = A B for blocks that start at a, b and c, where A and C have `ld` rows in all.
template <class W>
void blas_product(Index m, Index n, Index k, const W* a, const W* b, W* c, Index ld) {
  const W one = 1;
  const W zero = 0;
  const auto call = [&](auto gemm, auto alpha, auto beta) {
    gemm(CblasColMajor, CblasNoTrans, CblasNoTrans, to_int(m), to_int(n), to_int(k), alpha, a, to_int(ld), b,
         to_int(k), beta, c, to_int(ld));
  };
  if constexpr (is_complex<W>) {
    call(cblas_zgemm, &one, &zero);
  } else if constexpr (is_single<W>) {
    call(cblas_sgemm, one, zero);
  } else {
    call(cblas_dgemm, one, zero);
  }
}

/// The triangle that holds every element but zeros, if the matrix is square and has one.
template <class W>
std::optional<CBLAS_UPLO> triangle_of(const Dense<W>& x) {
  const Index n = x.rows();
  const auto zeros = [&](Index col, Index begin, Index end) {
    return std::all_of(x.data() + col * n + begin, x.data() + col * n + end, [](W e) { return e == W{0}; });
  };
  bool lower = n == x.cols();
  bool upper = lower;
  for (Index col = 0; col < n && (lower || upper); ++col) {
    lower = lower && zeros(col, 0, col);
    upper = upper && zeros(col, col + 1, n);
  }
  if (lower) return CblasLower;
  return upper ? std::optional(CblasUpper) : std::nullopt;
}

/// In half the time of a full product.
template <class W>
Dense<W> triangular_product(CBLAS_SIDE side, CBLAS_UPLO uplo, const Dense<W>& triangle, Dense<W> other) {
  const W one = 1;
  const auto call = [&](auto trmm, auto alpha) {
    trmm(CblasColMajor, side, uplo, CblasNoTrans, CblasNonUnit, to_int(other.rows()), to_int(other.cols()),
         alpha, triangle.data(), to_int(triangle.rows()), other.data(), to_int(other.rows()));
  };
  if constexpr (is_complex<W>) {
    call(cblas_ztrmm, &one);
  } else if constexpr (is_single<W>) {
    call(cblas_strmm, one);
  } else {
    call(cblas_dtrmm, one);
  }
  return other;
}

/// `sizes` in single precision, unless one is so far from 1 that a sum of products could leave its range.
std::optional<Dense<float>> rounded(const Dense<double>& sizes) {
  Dense<float> result(sizes.rows(), sizes.cols());
  std::atomic<bool> in_range = true;
  parallel_pieces(sizes.size(), items_per_piece(1), [&](Index begin, Index end) {
    constexpr double widest = 0x1p44;
    double outside = 0;
#pragma omp simd reduction(+ : outside)
    for (Index i = begin; i < end; ++i) {
      const double size = sizes(i);
      outside += (size < widest ? 0.0 : 1.0) + (size < 1 / widest ? size : 0.0);
    }
    if (outside > 0) in_range = false;
    for (Index i = begin; i < end && !(outside > 0); ++i) result(i) = static_cast<float>(sizes(i));
  });
  return in_range ? std::optional(std::move(result)) : std::nullopt;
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

/// From getrf's L and U in one matrix to P^T L U. L's diagonal is applied last, so that the sums do not round
/// at its scale.
template <class W>
void multiply_out(Dense<W>& x, Matrix<const int> pivots, ReferenceRoute route) {
  const Index n = x.rows();
  Dense<W> lower = Dense<W>::Zero(n, n);
  for (Index col = 0; col < n; ++col) {
    for (Index row = col + 1; row < n; ++row) std::swap(lower(row, col), x(row, col));
  }
  x += multiply(lower, x, route);
  for (Index col = 0; col < n; ++col) {
    for (Index row = pivots.rows - 1; row >= 0; --row) std::swap(x(row, col), x(pivots(row, 0) - 1, col));
  }
}

template <class W>
void complete(Dense<W>& x, Region region, Form form, Op op, ReferenceRoute route) {
  if (region.diag == Diag::unit) x.diagonal().setOnes();
  if (form != Form::plain && form != Form::lu) {
    const Dense<W> adjoint = adjoint_of(x);
    if (form == Form::factored) {
      x = region.triangle == Uplo::lower ? multiply(x, adjoint, route) : multiply(adjoint, x, route);
    } else {
      x += adjoint;
      for (Index i = 0; i < x.rows(); ++i)  // a result's stray imaginary part must show
        x(i, i) = form == Form::hermitian ? conjugate(adjoint(i, i)) : W{std::real(adjoint(i, i))};
    }
  }
  if (op != Op::none) x = adjoint_of(x);
  if constexpr (is_complex<W>) {
    if (op == Op::transpose) x = x.conjugate();
  }
}

}  // namespace

template <class T>
Dense<Wide<T>> expand(const Stored<T>& stored, ReferenceRoute route) {
  Dense<Wide<T>> x = widen(stored.view, stored.region);
  if (stored.form == Form::lu) multiply_out(x, stored.pivots, route);
  complete(x, stored.region, stored.form, stored.op, route);
  return x;
}

template <class W>
Dense<W> adjoint_of(const Dense<W>& a) {
  constexpr Index tile = 8;
  Dense<W> result(a.cols(), a.rows());
  const Index rows = a.rows() / tile * tile;
  const Index cols = a.cols() / tile * tile;
  for (Index col = 0; col < cols; col += tile) {
    for (Index row = 0; row < rows; row += tile)
      result.template block<tile, tile>(col, row) = a.template block<tile, tile>(row, col).adjoint();
  }
  result.bottomRows(a.cols() - cols) = a.rightCols(a.cols() - cols).adjoint();
  result.rightCols(a.rows() - rows) = a.bottomRows(a.rows() - rows).adjoint();
  return result;
}

template <class W>
Dense<W> multiply(const Dense<W>& a, const Dense<W>& b, ReferenceRoute route) {
  const Index k = a.cols();
  const Index tile_size = tile_size_for(route);
  if (takes_openblas(route) && std::min({a.rows(), b.cols(), k}) >= order_for_shortcuts &&
      std::max(a.rows(), b.cols()) <= tile_size) {
    if (const auto uplo = triangle_of(a)) return triangular_product(CblasLeft, *uplo, a, b);
    if (const auto uplo = triangle_of(b)) return triangular_product(CblasRight, *uplo, b, a);
  }
  Dense<W> c(a.rows(), b.cols());
  const Index row_tiles = ceil_div(c.rows(), tile_size);
  parallel_for(row_tiles * ceil_div(c.cols(), tile_size), [&](Index tile) {
    const Index row = tile % row_tiles * tile_size;
    const Index col = tile / row_tiles * tile_size;
    const Index m = std::min(tile_size, c.rows() - row);
    const Index n = std::min(tile_size, c.cols() - col);
    if (takes_openblas(route) && m * n * k > small_product) {
      blas_product(m, n, k, &a.coeffRef(row, 0), &b.coeffRef(0, col), &c(row, col), c.rows());
    } else {
      c.block(row, col, m, n).noalias() = a.middleRows(row, m) * b.middleCols(col, n);
    }
  });
  return c;
}

Dense<double> gram_of(const Dense<double>& a, ReferenceRoute route) {
  const Index n = a.cols();
  if (!takes_openblas(route) || std::min(a.rows(), n) < order_for_shortcuts || n > tile_size_for(route))
    return multiply(adjoint_of(a), a, route);
  Dense<double> gram(n, n);
  cblas_dsyrk(CblasColMajor, CblasLower, CblasTrans, to_int(n), to_int(a.rows()), 1, a.data(),
              to_int(a.rows()), 0, gram.data(), to_int(n));
  constexpr Index band = 8;  // a cache line of each column that it reads
  for (Index first = 0; first < n; first += band) {
    const Index last = std::min(n, first + band);
    for (Index row = 0; row < last; ++row) {
      for (Index col = std::max(first, row + 1); col < last; ++col) gram(row, col) = gram(col, row);
    }
  }
  return gram;
}

Dense<double> multiply_sizes(const Dense<double>& a, const Dense<double>& b) {
  if (std::min({a.rows(), b.cols(), a.cols()}) >= order_for_shortcuts) {
    const auto left = rounded(a);
    const auto right = left ? rounded(b) : std::nullopt;
    if (left && right) {
      const Dense<float> product = multiply(*left, *right, ReferenceRoute::fastest);
      Dense<double> result(product.rows(), product.cols());
      parallel_pieces(result.size(), items_per_piece(1), [&](Index begin, Index end) {
        std::copy(product.data() + begin, product.data() + end, result.data() + begin);
      });
      return result;
    }
  }
  return multiply(a, b, ReferenceRoute::fastest);
}

template <class W>
Dense<double> magnitudes(const Dense<W>& a) {
  Dense<double> result(a.rows(), a.cols());
  parallel_pieces(a.size(), items_per_piece(1), [&](Index begin, Index end) {
    magnitudes(a.data() + begin, end - begin, result.data() + begin);
  });
  return result;
}

template <class T>
bool check_finite(std::string_view operand, Matrix<const T> result, Region region, Judgement& judgement) {
  std::atomic<bool> finite = true;
  parallel_pieces(result.cols, 16 * items_per_piece(result.rows), [&](Index first, Index last) {
    for (Index col = first; col < last; ++col) {
      const auto [begin, end] = region.rows_in(col, result.rows);
      if (!all_finite(&result(begin, col), end - begin)) finite = false;
    }
  });
  for (Index col = 0; col < result.cols && !finite; ++col) {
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

#define ASSAY_INSTANTIATE(T)                                        \
  template Dense<Wide<T>> expand(const Stored<T>&, ReferenceRoute); \
  template bool check_finite(std::string_view, Matrix<const T>, Region, Judgement&);
ASSAY_FOR_ALL_PRECISIONS(ASSAY_INSTANTIATE)

using Complex = std::complex<double>;
template Dense<double> multiply(const Dense<double>&, const Dense<double>&, ReferenceRoute);
template Dense<Complex> multiply(const Dense<Complex>&, const Dense<Complex>&, ReferenceRoute);
template Dense<double> adjoint_of(const Dense<double>&);
template Dense<Complex> adjoint_of(const Dense<Complex>&);
template Dense<double> magnitudes(const Dense<double>&);
template Dense<double> magnitudes(const Dense<Complex>&);

}  // namespace assay::reference
