// The judge of a product whose inputs and output have narrow formats. mixed_product.cpp derives its limits.
#pragma once

#include "kernels/api/formats.hpp"
#include "reference/product.hpp"

namespace assay::reference {

/// alpha op(A) op(B) + beta C, from the inputs as they are stored.
struct MixedProduct {
  double alpha = 1;
  CodedMatrix<const std::byte> a;
  Op op_a = Op::none;
  CodedMatrix<const std::byte> b;
  Op op_b = Op::none;
  double beta = 0;
  CodedMatrix<const std::byte> c;  ///< not read if beta is 0
  Terms terms = Terms::zero_mean;
  bool exact = false;  ///< no order of summation rounds
  bool fast_accumulation = false;
  const ProductMemo* memo = nullptr;
};

/// The most that the sum of k products may be off before it is rounded to the output, in units of FP32's
/// roundoff times the 2-norms of A's row and B's column.
double accumulation_limit(const NumberFormat& input, Index k, Terms terms, bool fast_accumulation);

/// Adds the check "exact" for an exact product or an integer result, and else "finite" and "element".
void check_mixed_product(const MixedProduct& product, const CodedMatrix<const std::byte>& got,
                         Judgement& judgement);

}  // namespace assay::reference
