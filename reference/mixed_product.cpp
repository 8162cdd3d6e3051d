#include "reference/mixed_product.hpp"

#include "reference/dense.hpp"
#include "reference/worst.hpp"

namespace assay::reference {
namespace {

/// Some columns of op(A) op(B), and the 2-norms of the rows and columns that made them.
struct ExactSums {
  Index first = 0;
  Dense<double> sums;
  Eigen::VectorXd row_norms;
  Eigen::VectorXd column_norms;
};

Dense<double> decoded(const CodedMatrix<const std::byte>& x, Op op) {
  Dense<double> values(x.rows, x.cols);
  parallel_columns(x.rows, x.cols, [&](Index col, Index begin, Index end) {
    for (Index row = begin; row < end; ++row) values(row, col) = x.get(row, col);
  });
  if (op == Op::none) return values;
  return adjoint_of(values);
}

ExactSums sums_of(const MixedProduct& product, std::optional<Index> doubted_column) {
  constexpr Index doubted_width = 256;  // Eigen would take minutes over the largest products
  const Dense<double> a = decoded(product.a, product.op_a);
  Dense<double> b = decoded(product.b, product.op_b);
  const Index first = std::max<Index>(0, std::min(doubted_column.value_or(0), b.cols() - doubted_width));
  if (doubted_column) b = b.middleCols(first, std::min(doubted_width, b.cols())).eval();
  // `host` sums in single precision, so it shares no code with this.
  ExactSums exact{first, multiply(a, b, ReferenceRoute::fastest), Eigen::VectorXd::Zero(a.rows()),
                  b.colwise().norm()};
  for (Index col = 0; col < a.cols(); ++col) exact.row_norms += a.col(col).cwiseAbs2();
  exact.row_norms = exact.row_norms.cwiseSqrt();
  return exact;
}

/// Half the distance from this number to its neighbour on the side of `toward`.
double half_gap(const NumberFormat& format, double number, double toward) {
  int exponent = 0;
  const double fraction = std::frexp(std::abs(number), &exponent);
  if (fraction == 0.5 && std::abs(toward) < std::abs(number)) --exponent;
  return number == 0 ? format.least_positive() / 2
                     : std::max(format.least_positive() / 2,
                                detail::power_of_two(exponent - 2 - format.fraction_bits));
}

}  // namespace

double accumulation_limit(const NumberFormat& input, Index k, Terms terms, bool fast_accumulation) {
  constexpr double of_few_terms = 12;
  const auto of_sum = [&](double count, double per_root) {
    return of_few_terms + (terms == Terms::any ? count : per_root * std::sqrt(count));
  };
  const auto count = static_cast<double>(k);
  const double in_fp32 = of_sum(count, 1);
  if (!input.is_floating() || input.bytes > 1) return in_fp32;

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
