// What the kernels do, in canonical form. blas.cu and cholesky.cu reduce each routine and variant to these.
// A call names the type of its job: in a template, nvcc 12.0 garbles an argument that starts with `{.`.
#pragma once

#include <cstdint>

#include "kernels/api/validate.hpp"
#include "kernels/native/device/view.cuh"
#include "kernels/native/tuning.hpp"

namespace assay::native {

/// A batch of triangles, or of their conjugates. The jobs take lower ones, L.
template <class E>
struct Triangles {
  Views<E> views;
  bool unit = false;
  bool conjugated = false;
};

template <class E>
inline constexpr int small_order = is_complex<E> ? tuning::small_order_complex : tuning::small_order_real;

/// Whether a triangle's product is a SmallJob. The product kernel spreads a matrix over more warps, which
/// wins until the batch fills the card.
template <class E>
bool is_small_product(const Views<E>& triangles) {
  return triangles.rows <= small_order<E> && triangles.count >= warps_to_fill_card();
}

/// Steps on triangles up to small_order, which all happen in one pass over memory, in this order.
/// They apply to the rows of `vectors`. Without vectors they apply to the identity if `solve` is set and else
/// to L, and the result replaces L.
template <class E>
struct SmallJob {
  Triangles<E> l;
  Views<E> vectors{};
  E alpha = from_real<E>(1);
  int* info = nullptr;
  bool factor = false;  ///< L is a Hermitian matrix, and becomes its Cholesky factor; at most `order` vectors
  bool solve = false;
  bool solve_adjoint = false;
  bool multiply_adjoint = false;  ///< without vectors, by the result so far
};

template <class E>
void run_small(const SmallJob<E>& job, Stream stream);

/// Factors column-major triangles up to tuning::most_row_factor_order.
void run_row_factor(const Views<float>& a, int* info, Stream stream);

/// A = A^-1, up to small_order.
template <class E>
void run_small_hermitian_inverse(const Views<E>& a, int* info, Stream stream);

// Factoring, inverting and solving at any order, in one launch. A matrix may be a diagonal block of a larger
// one, of which `done` columns came before it and have set `info`. The inverse's `info` may be null.
template <class E>
void run_blocked_factor(const Views<E>& a, int* info, int done, Stream stream);
template <class E>
void run_blocked_inverse(const Triangles<E>& l, int* info, int done, Stream stream);
/// Each row x of `vectors` becomes alpha L^-1 x.
template <class E>
void run_blocked_solve(const Triangles<E>& l, E alpha, const Views<E>& vectors, Stream stream);
/// run_blocked_solve() with a block for each vector, up to order tuning::most_order_by_vector.
template <class E>
void run_vector_solve(const Triangles<E>& l, E alpha, const Views<E>& vectors, Stream stream);

/// Whether a solve for the rows of `vectors` is faster through run_vector_solve().
template <class E>
bool has_few_vectors(const Views<E>& vectors) {
  return vectors.cols >= tuning::least_order_by_vector &&
         (vectors.rows <= tuning::most_vectors_by_vector ||
          vectors.count * vectors.rows <= tuning::most_vectors_per_multiprocessor * multiprocessor_count());
}

// Factoring, inverting and solving of whole matrices, in as many launches as suit the order and the batch.
template <class E>
void run_factor(const Views<E>& a, int* info, Stream stream);
template <class E>
void run_inverse(const Triangles<E>& l, int* info, Stream stream);
template <class E>
void run_solve(const Triangles<E>& l, E alpha, const Views<E>& vectors, Stream stream);
/// run_solve() with a launch for each `width` columns of L, and products between them.
template <class E>
void run_solve_in_steps(const Triangles<E>& l, E alpha, const Views<E>& vectors, int width, Stream stream);
/// L = L^H L.
template <class E>
void run_gram(const Views<E>& l, Stream stream);

template <class E>
struct Factors {
  Views<E> views;
  bool conjugated = false;
};

/// C = alpha A B^T + beta C.
template <class E>
struct ProductJob {
  Factors<E> a;
  Factors<E> b;
  Views<E> c;
  E alpha = from_real<E>(1);
  E beta{};
  bool lower = false;      ///< only the lower triangle of C is computed
  bool hermitian = false;  ///< C's diagonal is real
  bool unit = false;       ///< a triangular A has ones on its diagonal

  /// An element of C, from the same element of A B^T and its old value.
  [[nodiscard]] __device__ E result(E sum, E old, bool on_diagonal) const {
    E value = multiply_add(alpha, sum, beta * old);
    if constexpr (is_complex<E>) {
      if (hermitian && on_diagonal) value.im = 0;
    }
    return value;
  }
};

/// L = L^H L, as a job for run_product_in_place().
template <class E>
ProductJob<E> gram_job(const Views<E>& l) {
  const Views<E> transposed = l.transposed_if(true);
  return {.a = {transposed, true}, .b = {transposed}, .c = l, .lower = true, .hermitian = true};
}

/// Each row x of `vectors` becomes alpha M x for an upper triangular M, as a job for run_product_in_place().
template <class E>
ProductJob<E> triangular_job(const Triangles<E>& m, E alpha, const Views<E>& vectors) {
  return {.a = {m.views, m.conjugated},
          .b = {vectors},
          .c = vectors.transposed_if(true),
          .alpha = alpha,
          .unit = m.unit};
}

enum class ProductKernel : std::uint8_t {
  tiled,  ///< a warp for each tile of C, in products.cu
  thin,   ///< no tiles, in thin_products.cu
  deep,   ///< each tile's sum is split, in deep_products.cu
};

template <class E>
ProductKernel kernel_for(const ProductJob<E>& job);

/// Runs the kernel that kernel_for() names. A and B are not triangular, and C overlaps neither.
template <class E>
void run_product(const ProductJob<E>& job, Stream stream);

/// A product that overwrites B: A is upper triangular, beta is 0, and C is B^T. For a lower C, A is B too.
template <class E>
void run_product_in_place(const ProductJob<E>& job, Stream stream);

/// A product whose sums are split over the warps of a block, and also over blocks if there is a workspace.
/// A workspace has as many elements as its function returns.
template <class E>
Index deep_product_workspace(const ProductJob<E>& job);
template <class E>
void run_deep_product(const ProductJob<E>& job, E* workspace, Stream stream);

template <class E>
void run_thin_product(ProductJob<E> job, Stream stream);

/// run_product_in_place() up to order tuning::most_tiny_triangle, for a C that is not lower and has
/// up to tuning::most_thin_elements columns in all.
template <class E>
void run_tiny_product_in_place(const ProductJob<E>& job, Stream stream);

/// run_product_in_place() for a small batch. Through the workspace, the tiles need not wait for each other.
template <class E>
Index staged_product_workspace(const ProductJob<E>& job);
template <class E>
void run_staged_product(const ProductJob<E>& job, E* workspace, Stream stream);

/// Returns null if `needed` is 0. Otherwise it returns the caller's workspace, or throws if that is null.
template <class T>
Element<T>* checked_workspace(T* workspace, Index needed) {
  if (needed == 0) return nullptr;
  detail::require_array(workspace, needed, "the workspace");
  return reinterpret_cast<Element<T>*>(workspace);
}

#define ASSAY_FOR_ALL_ELEMENTS(X) X(float) X(double) X(Complex<float>) X(Complex<double>)

}  // namespace assay::native
