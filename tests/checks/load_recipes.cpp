#include "tests/checks/load_recipes.hpp"

#include <bit>
#include <numbers>

#include "kernels/api/gemmex.hpp"
#include "kernels/api/routines.hpp"
#include "reference/elementwise.hpp"
#include "reference/mixed_product.hpp"
#include "reference/spectrum.hpp"
#include "tests/support/edges.hpp"
#include "tests/support/flops.hpp"

namespace assay::recipes {
namespace {

using stress::DataSet;
using stress::Window;
using Complex = std::complex<double>;
using Pointers = std::span<std::byte* const>;

/// With so many, the root mean square of the entries is to their mean as that of normal numbers is, which the
/// routines' limits assume.
constexpr int most_binades = 4;

/// In [least, most].
template <class Whole>
Whole draw_between(Random& random, Whole least, Whole most) {
  return least + static_cast<Whole>(random.bits() % static_cast<std::uint64_t>(most - least + 1));
}

/// The exponents of inputs are within this of 0, so that no sum of products overflows or underflows.
int reach_of(const NumberFormat& format) { return format.bytes == 1 ? 6 : format.bytes == 8 ? 400 : 40; }

/// Both are before the lines' powers of two.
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

template <class T>
T entry_of(const RandomMatrix& x, std::uint64_t of_column, Index number, int exponent) {
  using Bits =
      std::conditional_t<sizeof(T) == 8, std::uint64_t,
                         std::conditional_t<sizeof(T) == 4, std::uint32_t,
                                            std::conditional_t<sizeof(T) == 2, std::uint16_t, std::uint8_t>>>;
  return std::bit_cast<T>(x.bits<Bits>(of_column, number, exponent));
}

/// A part of a real input in the host's memory, with one exponent in place of those of its lines.
template <class T>
class HostPart {
 public:
  HostPart(const RandomMatrix& x, const Window& window, int exponent = 0)
      : window_(window), entries_(static_cast<std::size_t>(window.rows * window.cols)) {
    parallel_columns(window.rows, window.cols, [&](Index col, Index begin, Index end) {
      const std::uint64_t of_column = x.column_key(window.col + col);
      for (Index row = begin; row < end; ++row)
        entries_[row + col * window.rows] = entry_of<T>(x, of_column, window.row + row, exponent);
    });
  }

  [[nodiscard]] Matrix<const T> view() const {
    return {entries_.data(), window_.rows, window_.cols, window_.rows};
  }

 private:
  Window window_;
  std::vector<T> entries_;
};

/// Calls `judge` on the window without the lines' powers of two, or a few elements would outweigh the rest.
template <class T, class Judge>
void judge_unscaled(const MatrixPlan& plan, const Window& window, const std::byte* got, Judgement& judgement,
                    const Judge& judge) {
  const auto exponent = [&](Index row, Index col) {
    return plan.rows.exponent(window.row + row) + plan.cols.exponent(window.col + col);
  };
  std::vector<T> unscaled;
  for (Index col = 0; col < window.cols; ++col) {
    for (Index row = 0; row < window.rows; ++row)
      unscaled.push_back(
          std::ldexp(reinterpret_cast<const T*>(got)[row + col * plan.rows.count], -exponent(row, col)));
  }
  judge(Matrix<const T>{unscaled.data(), window.rows, window.cols, window.rows});
  for (Finding& finding : judgement.findings) {
    const double scale = std::exp2(exponent(finding.row, finding.col));
    finding.got *= scale;
    finding.wanted *= scale;
  }
}

/// Each row of op(A) and each column of B has its own power of two.
DataSet draw_product(const Shape& shape, const NumberFormat& input, const NumberFormat& output,
                     Random& random) {
  constexpr Index sample_order = 32;
  MatrixPlan result{rotated_axis(shape.m, random), rotated_axis(shape.n, random), output};
  draw_range(result.rows, input, random);
  draw_range(result.cols, input, random);
  const Axis terms{shape.k};
  const MatrixPlan a = shape.variant.op == Op::none ? MatrixPlan{result.rows, terms, input}
                                                    : MatrixPlan{terms, result.rows, input};
  return {.inputs = {draw_matrix(a, random), draw_matrix({terms, result.cols, input}, random)},
          .result = result,
          .sample = draw_window(result, sample_order, sample_order, random),
          .judge = {}};
}

double product_flops(const Shape& shape) { return flops::gemm(shape.m, shape.n, shape.k).in<double>(); }

template <class T>
DataSet draw_matmul(const Shape& shape, Random random) {
  constexpr double element_limit = 32;  // the routine's, over u |A| |B|
  DataSet set = draw_product(shape, format_of<T>(), format_of<T>(), random);
  const bool exact = shape.inputs == edge::whole_numbers;
  for (RandomMatrix& input : set.inputs) {
    input.is_whole = exact;
    if (exact) input.binades = most_binades;  // 1 to 15
  }
  const RandomMatrix a = set.inputs[0];
  const RandomMatrix b = set.inputs[1];
  if (!exact)
    set.tolerance = element_limit * format_of<T>().unit_roundoff() * static_cast<double>(shape.k) *
                    mean_of(a) * mean_of(b);
  set.judge = [=, plan = set.result](const Window& window, const std::byte* got, Judgement& judgement) {
    const HostPart<T> left(a, {window.row, 0, window.rows, shape.k});
    const HostPart<T> right(b, {0, window.col, shape.k, window.cols});
    judge_unscaled<T>(plan, window, got, judgement, [&](Matrix<const T> c) {
      reference::check_product<T>(
          {.a = reference::general(left.view()), .b = reference::general(right.view())}, c, {}, judgement);
    });
  };
  return set;
}

template <class T>
std::any matmul_arguments(const Shape& shape, Pointers inputs, std::byte* result) {
  return MatmulArgs<T>{{reinterpret_cast<const T*>(inputs[0]), shape.m, shape.k, shape.m},
                       {reinterpret_cast<const T*>(inputs[1]), shape.k, shape.n, shape.k},
                       {reinterpret_cast<T*>(result), shape.m, shape.n, shape.m}};
}

template <class In>
DataSet draw_gemmex(const Shape& shape, Random random) {
  DataSet set = draw_product(shape, format_of<In>(), format_of<float>(), random);
  const RandomMatrix a = set.inputs[0];
  const RandomMatrix b = set.inputs[1];
  set.tolerance =
      reference::accumulation_limit(format_of<In>(), shape.k, reference::Terms::zero_mean, false) *
      format_of<float>().unit_roundoff() * static_cast<double>(shape.k) * root_mean_square(a) *
      root_mean_square(b);
  set.judge = [=, plan = set.result](const Window& window, const std::byte* got, Judgement& judgement) {
    const HostPart<In> left(a, {0, window.row, shape.k, window.rows});
    const HostPart<In> right(b, {0, window.col, shape.k, window.cols});
    judge_unscaled<float>(plan, window, got, judgement, [&](Matrix<const float> d) {
      reference::check_mixed_product(
          {.a = coded(left.view()), .op_a = Op::transpose, .b = coded(right.view()), .c = {}}, coded(d),
          judgement);
    });
  };
  return set;
}

template <class In>
std::any gemmex_arguments(const Shape& shape, Pointers inputs, std::byte* result) {
  const auto input = [&](std::size_t i, Index cols) {
    return Batch<const In>{shape.k, cols, shape.k, 1, reinterpret_cast<const In*>(inputs[i]), shape.k * cols};
  };
  return GemmexArgs<Formats<In, float>>{
      .op_a = Op::transpose,
      .a = input(0, shape.m),
      .b = input(1, shape.n),
      .c = {},
      .d = {shape.m, shape.n, shape.m, 1, reinterpret_cast<float*>(result), shape.m * shape.n}};
}

/// Each column of the spectrum takes a pass over the whole input. `exponent` is that of all entries.
reference::Spectrum spectrum_column(const RandomMatrix& in, int exponent, Index col, ReferenceRoute route) {
  constexpr Index rows_per_piece = 1024;
  constexpr Index run = 16;  // so few terms are added in double precision
  const Index rows = in.plan.rows.count;
  const Index cols = in.plan.cols.count;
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
          parts[row - begin] += turns[j] * Complex(entry_of<double>(in, of_column, 2 * row, exponent),
                                                   entry_of<double>(in, of_column, 2 * row + 1, exponent));
      }
      for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += parts[i];
    }
    for (Index row = begin; row < end; ++row) folded[row] = static_cast<Complex>(sums[row - begin]);
  });
  return reference::dft2<Complex>({folded.data(), rows, 1, rows}, Direction::forward, route);
}

/// A mirrored input has a mirrored spectrum, and each bin then comes from other roots of unity.
DataSet draw_fft2(const Shape& shape, Random random) {
  constexpr double bin_limit = 16;  // the routine's, over u log2(N) times the mean magnitude of a bin
  MatrixPlan plan{
      {.count = shape.m, .mirrored = true}, {.count = shape.n, .mirrored = true}, format_of<double>(), 2};
  const int exponent = draw_between(random, -reach_of(plan.format), reach_of(plan.format));
  plan.rows.least_exponent = exponent;
  const RandomMatrix in = draw_matrix(plan, random);
  const auto bins = static_cast<double>(plan.elements());
  const double unit = plan.format.unit_roundoff() * std::log2(bins) * std::sqrt(std::numbers::pi / 2 * bins) *
                      root_mean_square(in);
  const auto judge = [=](const Window& window, const std::byte* bytes, Judgement& judgement) {
    const Matrix<const Complex> got{reinterpret_cast<const Complex*>(bytes), shape.m, window.cols, shape.m};
    if (window.cols == shape.n) {
      std::vector<Complex> whole(static_cast<std::size_t>(plan.elements()));
      make_host_data_maker()->write(in, false, reinterpret_cast<std::byte*>(whole.data()));
      return reference::check_spectrum(reference::dft2<Complex>({whole.data(), shape.m, shape.n, shape.m},
                                                                Direction::forward, judgement.route),
                                       got, judgement);
    }
    const reference::Spectrum wanted = spectrum_column(in, exponent, window.col, judgement.route);
    Finding worst{"bin", 0, bin_limit, "the spectrum"};
    for (Index row = 0; row < shape.m; ++row) {
      const double ratio = error_ratio(std::abs(got(row, 0) - wanted[row]), std::ldexp(unit, exponent));
      if (ratio > worst.ratio)
        worst = {"bin", ratio, bin_limit, worst.operand, row, 0, got(row, 0), wanted[row]};
    }
    judgement.add(worst);
  };
  return {{in}, plan, bin_limit * unit, draw_window(plan, shape.m, 1, random), judge};
}

std::any fft2_arguments(const Shape& shape, Pointers inputs, std::byte* result) {
  return Fft2Args<Complex>{Direction::forward, shape.m, shape.n, reinterpret_cast<const Complex*>(inputs[0]),
                           reinterpret_cast<Complex*>(result)};
}

/// Bases and exponents are between 0 and 1. An element's place has no bearing on its bits.
DataSet draw_pow(const Shape& shape, Random random) {
  constexpr int least_base_exponent = -20;
  constexpr Index sample_length = 16384;
  const MatrixPlan result{rotated_axis(shape.n, random), {}, format_of<double>()};
  const auto draw_operand = [&](int least_exponent) {
    RandomMatrix x = draw_matrix(result, random);
    x.is_signed = false;
    x.plan.cols.least_exponent = draw_between(random, least_exponent, -x.binades);
    return x;
  };
  const RandomMatrix a = draw_operand(least_base_exponent);
  const RandomMatrix b = draw_operand(-most_binades);
  const auto judge = [=](const Window& window, const std::byte* got, Judgement& judgement) {
    const HostPart<double> bases(a, window, a.plan.cols.least_exponent);
    const HostPart<double> exponents(b, window, b.plan.cols.least_exponent);
    const PowArgs<double> args{window.rows, shape.k, bases.view().data, exponents.view().data};
    reference::check_pow_loop(args, reference::pow_loop(args, judgement.route),
                              reinterpret_cast<const double*>(got), judgement);
  };
  return {{a, b}, result, 0, draw_window(result, sample_length, 1, random), judge};
}

std::any pow_arguments(const Shape& shape, Pointers inputs, std::byte* result) {
  return PowArgs<double>{shape.n,
                         shape.k,
                         reinterpret_cast<const double*>(inputs[0]),
                         reinterpret_cast<const double*>(inputs[1]),
                         nullptr,
                         reinterpret_cast<double*>(result)};
}

}  // namespace

template <class T>
stress::Recipe matmul() {
  return {"C", product_flops, draw_matmul<T>, matmul_arguments<T>};
}
template stress::Recipe matmul<float>();
template stress::Recipe matmul<double>();

template <class In>
stress::Recipe gemmex() {
  return {"D", product_flops, draw_gemmex<In>, gemmex_arguments<In>};
}
template stress::Recipe gemmex<Bf16>();
template stress::Recipe gemmex<E4m3>();

stress::Recipe fft2() {
  return {"the spectrum", [](const Shape& shape) { return flops::fft<Complex>(shape.m * shape.n); },
          draw_fft2, fft2_arguments};
}

stress::Recipe pow() {
  const auto powers = [](const Shape& shape) {
    return static_cast<double>(shape.n) * static_cast<double>(shape.k + 1);
  };
  return {"c", powers, draw_pow, pow_arguments};
}

}  // namespace assay::recipes
