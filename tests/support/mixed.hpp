// The kinds of input of a product in mixed precision.
#pragma once

#include <functional>
#include <span>

#include "fixtures/cases/shape.hpp"
#include "fixtures/inputs/random.hpp"
#include "kernels/api/formats.hpp"

namespace assay::mixed {

// The default is normal, with alpha 1 and beta 0.
inline constexpr Inputs uniform{"uniform"};  ///< of one sign
inline constexpr Inputs scaled{"scaled",
                               "alpha beta"};  ///< normal, with an alpha and a beta that are not special
inline constexpr Inputs beta_zero{"beta0", "beta"};  ///< with an alpha, and poison in C
inline constexpr Inputs exact{"exact"};              ///< whole numbers, whose sum the output holds
inline constexpr Inputs rounded{"rounded"};          ///< whole numbers, whose sum only the accumulator holds
inline constexpr Inputs subnormal_a{"subnormala", "subnormals"};  ///< exact, with subnormal numbers in A
inline constexpr Inputs subnormal_b{"subnormalb", "subnormals"};
inline constexpr Inputs subnormal_d{"subnormald", "subnormals alpha"};
inline constexpr Inputs special{"special"};  ///< exact, with infinities and a NaN
/// Any finite numbers in A, or in every other matrix of the batch in B. The other operand picks one for each
/// sum.
inline constexpr Inputs whole_range{"range", "subnormals"};

// Exact, and like matmul's inputs of these names. The first two need FP32's range.
inline constexpr Inputs wide_lines{"widelines"};
inline constexpr Inputs wide_inner{"wideinner"};
inline constexpr Inputs sparse{"sparse"};
// With FP8's fast accumulation.
inline constexpr Inputs fast{"fast"};
inline constexpr Inputs uniform_fast{"uniformfast"};
inline constexpr Inputs exact_fast{"exactfast"};
inline constexpr Inputs rounded_fast{"roundedfast"};

struct ProductFormats {
  NumberFormat a;
  NumberFormat b;
  NumberFormat output;

  [[nodiscard]] bool is_fp8() const { return a.is_floating() && a.bytes() == 1; }
};

/// Whether the kind means anything in these formats.
bool applies(Inputs inputs, const ProductFormats& formats);

/// False where a sum could overflow, or round although it is meant to be exact.
bool can_judge(const Shape& shape);

/// All that a shape's kind of input decides.
class InputKind {
 public:
  InputKind(const Shape& shape, const ProductFormats& formats, Random random);

  void fill_a(Index index, const CodedMatrix<std::byte>& a) const { fill(Side::left, index, a); }
  void fill_b(Index index, const CodedMatrix<std::byte>& b) const { fill(Side::right, index, b); }
  void fill_c(Index index, const CodedMatrix<std::byte>& c) const;

  float alpha = 1;
  float beta = 0;
  float scale_a = 1;
  float scale_b = 1;
  bool has_c = false;
  bool is_exact = false;
  bool has_one_sign = false;
  bool is_fast = false;

 private:
  void choose_exact_scalars();
  void fill(Side side, Index index, const CodedMatrix<std::byte>& x) const;
  [[nodiscard]] Index cancelling_pairs() const;
  void fill_whole(Side side, bool terms_go_down, Random of_matrix, const CodedMatrix<std::byte>& x) const;
  [[nodiscard]] double whole_entry(Side side, Random of_line, Index term) const;
  [[nodiscard]] double entry_of_range(Side side, Index index, Random of_line, Index term) const;
  [[nodiscard]] double exact_entry(Side side, Index index, Random of_line, Index line, Index term) const;
  void draw_random(Random stream, std::span<double> values) const;

  Shape shape_;
  ProductFormats formats_;
  Random of_a_;
  Random of_b_;
  Random of_c_;
  Inputs kind_;        ///< without fast accumulation
  double unit_a_ = 1;  ///< of which whole entries are multiples
  double unit_b_ = 1;
};

}  // namespace assay::mixed
