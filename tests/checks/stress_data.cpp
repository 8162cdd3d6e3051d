#include "tests/checks/stress_data.hpp"

#include <bit>
#include <numbers>

#include "reference/mixed_product.hpp"
#include "reference/spectrum.hpp"
#include "tests/support/edges.hpp"

namespace assay::stress {
namespace {

using Complex = std::complex<double>;

/// With entries from so many binades, the root mean square of the entries is to their mean as that of normal
/// numbers is, which the routines' limits assume.
constexpr int most_binades = 4;

/// A number from `least` to `most`.
template <class Whole>
Whole draw_between(Random& random, Whole least, Whole most) {
  return least + static_cast<Whole>(random.bits() % static_cast<std::uint64_t>(most - least + 1));
}

/// The exponents of inputs are within this of 0, so that no sum of products overflows or underflows.
int reach_of(const NumberFormat& format) { return format.bits == 8 ? 6 : format.bits == 64 ? 400 : 40; }

// The mean and the root mean square of the entries' magnitudes, before the lines' powers of two.
double mean_of(const RandomMatrix& x) { return 1.5 * (std::exp2(x.binades) - 1) / x.binades; }
double root_mean_square(const RandomMatrix& x) {
  return std::sqrt(7.0 / 9 * (std::exp2(2 * x.binades) - 1) / x.binades);
}

/// The rotation takes each line to a tile far away.
Axis rotated_axis(Index count, Random& random) {
  return {.count = count, .key = random.bits(), .rotation = draw_between(random, count / 4, count * 3 / 4)};
}

/// Gives the lines a range of magnitudes, of any width and anywhere in the format's reach.
void draw_range(Axis& lines, const NumberFormat& format, Random& random) {
  const int reach = reach_of(format);
  const int greatest = reach + 1 - most_binades;
  lines.least_exponent = draw_between(random, -reach, greatest);
  lines.exponents = draw_between(random, 1, greatest - lines.least_exponent + 1);
}

RandomMatrix draw_matrix(const MatrixPlan& plan, Random& random) {
  return {plan, random.bits(), draw_between(random, 1, most_binades)};
}

Window draw_window(const MatrixPlan& result, Index most_rows, Index most_cols, Random& random) {
  const Index rows = std::min(most_rows, result.rows.count);
  const Index cols = std::min(most_cols, result.cols.count);
  return {draw_between<Index>(random, 0, result.rows.count - rows),
          draw_between<Index>(random, 0, result.cols.count - cols), rows, cols};
}

/// Each row of op(A) and each column of B has its own power of two.
DataSet draw_product(const Problem& problem, Op op_a, Random& random) {
  constexpr Index sample_order = 32;
  const NumberFormat& input = problem.operands().front().spec().format;
  MatrixPlan result{rotated_axis(problem.size("m"), random), rotated_axis(problem.size("n"), random),
                    problem.operands().back().spec().format};
  draw_range(result.rows, input, random);
  draw_range(result.cols, input, random);
  const Axis terms{problem.size("k")};
  const MatrixPlan a =
      op_a == Op::none ? MatrixPlan{result.rows, terms, input} : MatrixPlan{terms, result.rows, input};
  return {.inputs = {draw_matrix(a, random), draw_matrix({terms, result.cols, input}, random)},
          .result = result,
          .sample = draw_window(result, sample_order, sample_order, random),
          .row_axis = "m",
          .col_axis = "n"};
}

/// Each column of the spectrum takes a pass over the whole input. `exponent` is that of all entries.
reference::Spectrum spectrum_column(const RandomMatrix& in, int exponent, Index col, ReferenceRoute route) {
  constexpr Index rows_per_piece = 1024;
  constexpr Index run = 16;  // so few terms are added in double precision
  const Index rows = in.plan.rows.count;
  const Index cols = in.plan.cols.count;
  const auto part = [&](std::uint64_t of_column, Index number) {
    return std::bit_cast<double>(in.bits<std::uint64_t>(of_column, number, exponent));
  };
  std::vector<Complex> turns;
  turns.reserve(static_cast<std::size_t>(cols));
  for (Index j = 0; j < cols; ++j)
    turns.emplace_back(std::polar(1.0L, -2 * std::numbers::pi_v<long double> * (j * col % cols) / cols));
  std::vector<Complex> folded(static_cast<std::size_t>(rows));
  parallel_pieces(rows, rows_per_piece, [&](Index begin, Index end) {
    std::vector<std::complex<long double>> sums(static_cast<std::size_t>(end - begin));
    for (Index first = 0; first < cols; first += run) {
      std::vector<Complex> parts(sums.size());
      for (Index j = first; j < std::min(cols, first + run); ++j) {
        const std::uint64_t of_column = in.column_key(j);
        for (Index row = begin; row < end; ++row)
          parts[row - begin] += turns[j] * Complex(part(of_column, 2 * row), part(of_column, 2 * row + 1));
      }
      for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += parts[i];
    }
    for (Index row = begin; row < end; ++row) folded[row] = static_cast<Complex>(sums[row - begin]);
  });
  return reference::dft2<Complex>({folded.data(), rows, 1, rows}, Direction::forward, route);
}

}  // namespace

DataSet draw_matmul(const Problem& problem, Random random) {
  constexpr double element_limit = 32;  // the routine's, over u |A| |B|
  DataSet set = draw_product(problem, Op::none, random);
  if (problem.point().inputs == edge::whole_numbers) {
    for (RandomMatrix& input : set.inputs) {
      input.is_whole = true;
      input.binades = most_binades;  // 1 to 15
    }
  } else {
    set.tolerance = element_limit * set.result.format.unit_roundoff() *
                    static_cast<double>(problem.size("k")) * mean_of(set.inputs[0]) * mean_of(set.inputs[1]);
  }
  return set;
}

DataSet draw_gemmex(const Problem& problem, Random random) {
  DataSet set = draw_product(problem, Op::transpose, random);
  const Index k = problem.size("k");
  const Arguments& scalars = problem.scalars();
  set.tolerance =
      reference::accumulation_limit(set.inputs[0].plan.format, k, reference::Terms::zero_mean, false) *
      set.result.format.unit_roundoff() * static_cast<double>(k) * root_mean_square(set.inputs[0]) *
      root_mean_square(set.inputs[1]) * scalars.get<double>("scale_a") * scalars.get<double>("scale_b");
  return set;
}

// A mirrored input has a mirrored spectrum, and each bin then comes from other roots of unity.
DataSet draw_fft2(const Problem& problem, Random random) {
  constexpr double bin_limit = 16;  // the routine's, over u log2(N) times the mean magnitude of a bin
  MatrixPlan plan{{.count = problem.size("m"), .mirrored = true},
                  {.count = problem.size("n"), .mirrored = true},
                  format_of<double>(),
                  2};
  const int exponent = draw_between(random, -reach_of(plan.format), reach_of(plan.format));
  plan.rows.least_exponent = exponent;
  const RandomMatrix in = draw_matrix(plan, random);
  const auto bins = static_cast<double>(plan.elements());
  const double unit = plan.format.unit_roundoff() * std::log2(bins) * std::sqrt(std::numbers::pi / 2 * bins) *
                      root_mean_square(in);
  const auto judge_column = [=](const Sample& sample, Judgement& judgement) {
    const auto* const got = reinterpret_cast<const Complex*>(sample.bytes.data());
    const reference::Spectrum wanted = spectrum_column(in, exponent, sample.window.col, judgement.route);
    Finding worst{"bin", 0, bin_limit, "the spectrum"};
    for (Index row = 0; row < plan.rows.count; ++row) {
      const double ratio = error_ratio(std::abs(got[row] - wanted[row]), std::ldexp(unit, exponent));
      if (ratio > worst.ratio)
        worst = {"bin", ratio, bin_limit, worst.operand, row, 0, got[row], wanted[row]};
    }
    judgement.add(worst);
  };
  return {{in}, plan, bin_limit * unit, draw_window(plan, plan.rows.count, 1, random), {}, {}, judge_column};
}

// Bases and exponents are between 0 and 1. An element's place has no bearing on its bits.
DataSet draw_pow(const Problem& problem, Random random) {
  constexpr int least_base_exponent = -20;
  constexpr Index sample_length = 16384;
  const MatrixPlan result{rotated_axis(problem.size("n"), random), {}, format_of<double>()};
  const auto draw_operand = [&](int least_exponent) {
    RandomMatrix x = draw_matrix(result, random);
    x.is_signed = false;
    x.plan.cols.least_exponent = draw_between(random, least_exponent, -x.binades);
    return x;
  };
  return {{draw_operand(least_base_exponent), draw_operand(-most_binades)},
          result,
          0,
          draw_window(result, sample_length, 1, random),
          "n"};
}

}  // namespace assay::stress
