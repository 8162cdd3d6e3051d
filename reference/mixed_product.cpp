#include "reference/mixed_product.hpp"

#include <bit>
#include <map>
#include <mutex>

#include "reference/tiled_product.hpp"
#include "reference/worst.hpp"

namespace assay::reference {
namespace {

/// Some columns of op(A) op(B), and the 2-norms of the rows and columns that made them.
struct ExactSums {
  Index first = 0;
  Dense<double> sums;
  Eigen::ArrayXd row_norms;
  Eigen::ArrayXd column_norms;
};

/// The value of each code of a format, without its spare bits.
const std::vector<double>& values_of(const NumberFormat& format) {
  static std::mutex mutex;
  static std::map<std::string_view, std::vector<double>> tables;
  const std::scoped_lock lock(mutex);
  std::vector<double>& values = tables[format.name];
  const int spare = format.is_floating() ? detail::spare_bits(format) : 0;
  for (std::size_t code = values.size(); code < std::size_t{1} << (format.bits - spare); ++code)
    values.push_back(assay::value_of(format, static_cast<std::uint32_t>(code << spare)));
  return values;
}

Factor factor_of(const CodedMatrix<const std::byte>& x, Op op) {
  constexpr int most_table_bits = 19;  // TF32's
  Factor factor{x.rows, x.cols, op, [x](Index col, Index begin, Index end, double* to) {
                  for (Index row = begin; row < end; ++row) to[row - begin] = x.get(row, col);
                }};
  const int spare = x.format.is_floating() ? detail::spare_bits(x.format) : 0;
  if (x.format.bits - spare > most_table_bits) return factor;
  with_word_of(x.format, [&]<class Bits>(Bits /*word*/) {
    factor.read = [x, spare, values = values_of(x.format).data()](Index col, Index begin, Index end,
                                                                  double* to) {
      const Bits* const codes = reinterpret_cast<const Bits*>(x.data) + col * x.ld;
      for (Index row = begin; row < end; ++row) to[row - begin] = values[codes[row] >> spare];
    };
  });
  return factor;
}

ExactSums sums_of(const MixedProduct& product, std::optional<Index> doubted_column) {
  constexpr Index doubted_width = 256;  // Eigen would take minutes over the largest products
  CodedMatrix<const std::byte> part = product.b;
  Index& width = product.op_b == Op::none ? part.cols : part.rows;
  const Index first = std::max<Index>(0, std::min(doubted_column.value_or(0), width - doubted_width));
  if (doubted_column) width = std::min(doubted_width, width);
  part.data += first * (product.op_b == Op::none ? part.ld : 1) * part.format.bytes();
  const Factor a = factor_of(product.a, product.op_a);
  const Factor b = factor_of(part, product.op_b);
  // `host` sums in single precision, so it shares no code with this.
  return {first, multiply_in_tiles(a, b), row_sums(a).squares.sqrt(), column_sums(b).squares.sqrt()};
}

/// Half the distance from this finite number of the format to its neighbour on the side of `toward`.
double half_gap(const NumberFormat& format, double number, double toward) {
  const auto bits = std::bit_cast<std::uint64_t>(std::abs(number));
  int exponent = static_cast<int>(bits >> 52) - 1023;
  if (bits << 12 == 0 && std::abs(toward) < std::abs(number)) --exponent;  // below a power of two
  return detail::power_of_two(std::max(exponent, 1 - format.bias()) - 1 - format.fraction_bits);
}

}  // namespace

// A step of a tensor core adds L products to the sum, and cuts each term and the new sum toward zero. A cut
// costs 0.72 roundoffs of the partial sum on average.
//
// - With both signs, the cuts of the terms cancel and those of the sum do not. The partial sums are a random
//   walk, whose mean stays below 3.75 ||row|| ||column|| / sqrt(k) at 6.5 standard deviations. So k / L steps
//   lose at most 2.7 sqrt(k) / L, with L at least 4, or at least 16 in FP8. The 12 covers a single step and
//   the roundings of alpha and the scales.
// - With one sign, every cut errs the same way, and the partial sums average half the result. That gives
//   0.45 k on the coarsest card, and the limit is about twice that.
// - FP8 keeps 13 bits. Without fast accumulation, the sum is taken to move to FP32 at least every 256 terms.
//   With both signs, the errors of those runs average out.
double accumulation_limit(const NumberFormat& input, Index k, Terms terms, bool fast_accumulation) {
  constexpr double of_few_terms = 12;
  const auto of_sum = [&](double count, double per_root) {
    return of_few_terms + (terms == Terms::any ? count : per_root * std::sqrt(count));
  };
  const auto count = static_cast<double>(k);
  const double in_fp32 = of_sum(count, 1);
  if (!input.is_floating() || input.bytes() > 1) return in_fp32;

  constexpr double fp8_roundoff = 0x1p10;  // 2^-14, over FP32's
  constexpr double longest_run = 256;      // of terms between two additions in FP32
  const double run = fast_accumulation ? count : std::min(count, longest_run);
  const double averaging = terms == Terms::any || k == 0 ? 1 : std::sqrt(run / count);
  return in_fp32 + fp8_roundoff * of_sum(run, 0.25) * averaging;
}

void check_mixed_product(const MixedProduct& product, const CodedMatrix<const std::byte>& got,
                         Judgement& judgement) {
  std::any unshared;
  std::any& kept = product.memo != nullptr && !judgement.doubted_column ? *product.memo->slabs : unshared;
  if (!kept.has_value()) kept = sums_of(product, judgement.doubted_column);
  const auto& exact = std::any_cast<const ExactSums&>(kept);
  const bool must_be_exact = product.exact || !got.format.is_floating();
  const auto worst = [&](const Finding& blank, const auto& ratio_of) {
    return worst_element(blank, got.rows, exact.sums.cols(), [&](Finding& finding, Index row, Index j) {
      const Index col = exact.first + j;
      const double addend = product.beta != 0 ? product.beta * product.c.get(row, col) : 0;
      const double sum = product.alpha * exact.sums(row, j) + addend;
      const double wanted =
          must_be_exact ? assay::value_of(got.format, assay::round_to(got.format, sum)) : sum;
      const double value = got.get(row, col);
      const double size = std::abs(product.alpha) * exact.row_norms(row) * exact.column_norms(j);
      note_element(finding, ratio_of(value, wanted, size, std::abs(addend)), row, col, value, wanted);
    });
  };
  if (must_be_exact) {
    return judgement.add(worst({"exact", 0, 0, "D"}, [](double value, double wanted, double, double) {
      return value == wanted || (std::isnan(value) && std::isnan(wanted)) ? 0 : infinite_ratio;
    }));
  }

  // The result must be the rounding of a number that is within the limit. The limit is in the units of the
  // sum, and the addend has only the few roundings of the last step.
  constexpr double of_addend = 4;
  const double limit = accumulation_limit(product.a.format, cols_of(product.op_a, product.a), product.terms,
                                          product.fast_accumulation);
  const Finding element =
      worst({"element", 0, limit, "D"}, [&](double value, double wanted, double size, double addend) {
        if (!std::isfinite(value)) return infinite_ratio;
        const double excess = std::max(0.0, std::abs(value - wanted) - half_gap(got.format, value, wanted));
        return error_ratio(excess, size + addend * of_addend / limit) / unit_roundoff<float>;
      });
  Finding finite{"finite", 0, 0, "D"};
  if (!is_finite(element.got)) {
    finite = element;
    finite.check = "finite";
    finite.limit = 0;
    return judgement.add(finite);
  }
  judgement.add(finite);
  judgement.add(element);
}

}  // namespace assay::reference
