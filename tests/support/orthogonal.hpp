// What the QR, SVD and low-rank routines share: their tiers, and the spectra of their inputs.
#pragma once

#include <vector>

#include "tests/support/edges.hpp"

namespace assay {

inline constexpr Signature orthogonal_signature{.dimensions = "mn", .batched = true};

struct OrthogonalFamily {
  Index first = 32;  ///< KBLAS's sweep, in steps of 32
  Index last = 256;
  Index least_timed = 32;       ///< the perf tier's smallest size
  Index largest_full_card = 0;  ///< and its largest with a batch that fills the card
  std::vector<Inputs> edges{};  ///< beyond those that all have
  Index large_order = 32;  ///< of the large tier's 2^31 elements: small where planting or the vendor is slow
};

Shapes orthogonal_shapes(Tier tier, const OrthogonalFamily& family);

/// The sizes in a batch whose matrices differ: random, from 32 (or half of a smaller shape's) up to the
/// shape's. The first matrix has the shape's own.
class OwnSizes {
 public:
  /// Adds the inputs `rows` and `cols`.
  OwnSizes(Problem& problem, const Shape& shape);

  [[nodiscard]] Extent of(Index index) const;

  template <class T>
  [[nodiscard]] Matrix<T> corner(Matrix<T> whole, Index index) const {
    const Extent own = of(index);
    return whole.corner(own.rows, own.cols);
  }

  /// The mean of `value(rows, cols)` over the batch.
  [[nodiscard]] double mean(const std::function<double(Index, Index)>& value) const;

  Operand<const int> rows;
  Operand<const int> cols;

 private:
  Shape shape_;
  Random random_;
};

namespace edge {

inline constexpr Inputs well{"well"};  ///< condition 2, for a routine whose default is something else
inline constexpr Inputs zero{"zero"};
inline constexpr Inputs rank_deficient{"rankdef"};  ///< half of the singular values are 0
inline constexpr Inputs repeated{"repeated"};       ///< each singular value is 1 or 1/2
inline constexpr Inputs parallel{"parallel"};  ///< nearly parallel columns, whose norms cancel in one step

// The middle matrix gets one such element. So does the last, whose other elements are all 0.
inline constexpr Inputs with_nan{"nan", "info"};
inline constexpr Inputs with_infinity{"inf"};

inline bool is_spoilt(const Shape& shape, Index matrix) {
  return (shape.inputs == with_nan || shape.inputs == with_infinity) && shape.m * shape.n > 0 &&
         (matrix == shape.batch / 2 || matrix == shape.batch - 1);
}

template <class T>
void spoil(const Shape& shape, Index index, Matrix<T> matrix) {
  if (!is_spoilt(shape, index)) return;
  for (Index col = 0; col < matrix.cols && index != shape.batch / 2; ++col)
    std::fill_n(&matrix(0, col), matrix.rows, T{0});
  using Limits = std::numeric_limits<Real<T>>;
  matrix(matrix.rows / 2, matrix.cols / 2) =
      shape.inputs == with_nan ? Limits::quiet_NaN() : Limits::infinity();
}

/// Matrices with these singular values, and then the elements that the shape asks for.
template <class T>
Fill<T> planted(const Problem& problem, const Shape& shape, const Spectra& spectra) {
  return [shape, fill = with_spectrum<T>(problem.random("A"), shape.m, shape.n, shape.batch, spectra)](
             Index index, Matrix<T> matrix) {
    fill(index, matrix);
    spoil(shape, index, matrix);
  };
}

/// The limits of the check "element" count on dense factors, whose roundings mostly cancel. With exact
/// structure only the norms are judged.
inline void keep_what_holds(const Shape& shape, Judgement& judgement) {
  if (shape.inputs == diagonal || shape.inputs == constant)
    std::erase_if(judgement.findings, [](const Finding& one) { return one.check == "element"; });
}

/// The singular values that the shape asks for; `usual` has the right length, and serves if it asks for none.
std::vector<double> spectrum_or(std::vector<double> usual, const Shape& shape, double unit_roundoff);

template <class T>
Spectra spectra(const Problem& problem, const Shape& shape, std::vector<double> usual) {
  return {spectrum_or(std::move(usual), shape, unit_roundoff<T>), problem.random_of_call("sizes"),
          scale<T>(shape), structure(shape)};
}

}  // namespace edge
}  // namespace assay
