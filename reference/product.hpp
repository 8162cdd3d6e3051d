// The judge of everything that is a matrix product.
#pragma once

#include <any>
#include <cstdint>
#include <memory>

#include "common/finding.hpp"
#include "reference/stored.hpp"

namespace assay::reference {

/// With terms of either sign, partial sums stay small and so do their rounding errors.
enum class Terms : std::uint8_t {
  zero_mean,
  gram,  ///< of zero mean but on the diagonal, which sums squares
  any,
};

/// Keeps one product's reference from one result to the next. Copies share it. It takes no lock.
struct ProductMemo {
  std::shared_ptr<std::any> slabs = std::make_shared<std::any>();
};

/// alpha A B + beta C. As in BLAS, a zero factor means that its operands are not read.
template <class T>
struct Product {
  T alpha{1};
  Stored<T> a;
  Stored<T> b;
  T beta{0};
  Matrix<const T> c{};
  Terms terms = Terms::zero_mean;
  std::string_view name = "C";  ///< of the result, for messages
  bool special_values = false;  ///< the operands hold infinities and NaNs, which must come through as in BLAS
  const ProductMemo* memo = nullptr;
};

/// Judges `region` of `got`. Adds the checks "finite" or "special", "element" and, on enough zero-mean
/// elements, "norm".
template <class T>
void check_product(const Product<T>& product, Matrix<const T> got, Region region, Judgement& judgement);

/// The memory that check_product takes for a real m x k matrix times a k x n one, with a memo.
double real_product_bytes(Index m, Index n, Index k);

}  // namespace assay::reference
