#include "reference/spectrum.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>

#include "common/pages.hpp"
#include "common/scalar.hpp"
#include "reference/line_transform.hpp"
#include "reference/worst.hpp"

namespace assay::reference {
namespace {

// A Cooley-Tukey transform is within about 7 u log2(N) in the worst case (Higham, Accuracy and Stability of
// Numerical Algorithms, theorem 24.2), and far below it on random data. The worst of N bins lies a few
// deviations above the mean.
constexpr double transform_norm_limit = 4;
constexpr double bin_limit = 16;

/// Transforms an array in place along the axis that has this length and stride.
template <class Precise>
void transform_lines(Spectrum& data, Index length, Index stride, Direction direction) {
  if (length < 2) return;  // the identity, and Eigen's FFT crashes on it
  const Index lines = std::ssize(data) / length;
  constexpr Index lines_per_plan = 64;
  constexpr Index lines_per_pass = 4;  // neighbouring rows share their cache lines
  parallel_pieces(lines, lines_per_plan, [&](Index begin, Index end) {
    LineTransform<Precise> transform(length, direction);
    std::vector<std::complex<Precise>> held(
        static_cast<std::size_t>(length * std::min(lines, lines_per_pass)));
    for (Index line = begin; line < end; line += lines_per_pass) {
      const Index count = std::min(lines_per_pass, end - line);
      std::array<Index, lines_per_pass> starts{};
      for (Index j = 0; j < count; ++j)
        starts[j] = (line + j) % stride + (line + j) / stride * stride * length;
      const auto for_each = [&](const auto& visit) {
        for (Index i = 0; i < length; ++i) {
          for (Index j = 0; j < count; ++j) visit(held[i + j * length], data[starts[j] + i * stride]);
        }
      };
      for_each([](auto& own, const auto& stored) { own = stored; });
      for (Index j = 0; j < count; ++j) transform(&held[j * length]);
      for_each([](const auto& own, auto& stored) { stored = static_cast<std::complex<double>>(own); });
    }
  });
}

/// The lengths start with that of the contiguous axis.
template <class T>
void transform(Spectrum& data, std::initializer_list<Index> lengths, Direction direction,
               ReferenceRoute route) {
  const bool in_double = is_single<T> || route == ReferenceRoute::fastest;
  for (Index stride = 1; const Index length : lengths) {
    (in_double ? transform_lines<double> : transform_lines<long double>)(data, length, stride, direction);
    stride *= length;
  }
}

/// One array of a batch, contiguous and with `m` elements along its last axis. Those that the tensor lacks
/// follow from the symmetry of a real signal's spectrum.
template <class Element, class T>
std::vector<Element> gathered(Tensor<const T, 4> x, Index index, Index m) {
  const Index k = x.extents[1];
  const Index n = x.extents[2];
  std::vector<Element> data = large_vector<Element>(static_cast<std::size_t>(m * n * k));
  parallel_columns(m, n * k, [&](Index line, Index begin, Index end) {
    const Index plane = line / n;
    const Index col = line % n;
    for (Index row = begin; row < std::min(end, x.extents[3]); ++row)
      data[row + line * m] = x(index, plane, col, row);
    for (Index row = std::max(begin, x.extents[3]); row < end; ++row)
      data[row + line * m] = conjugate(x(index, plane > 0 ? k - plane : 0, col > 0 ? n - col : 0, m - row));
  });
  return data;
}

/// `data` is the reference, of which `got` may hold only the first elements along its last axis.
template <class T>
void check_array(std::string_view name, Spectrum data, Index m, Tensor<const T, 4> got, Index index,
                 Judgement& judgement) {
  const Index rows = got.extents[3];
  const Index n = got.extents[2];
  const Index lines = got.extents[1] * n;
  for (Index line = 1; line < lines && rows < m; ++line)
    std::copy_n(data.begin() + line * m, rows, data.begin() + line * rows);
  const auto result = gathered<ComplexOf<T>>(got, index, rows);
  const std::size_t first = judgement.findings.size();
  check_spectrum<Real<T>>(data, {result.data(), rows, lines, rows}, judgement);
  for (Finding& finding : std::span(judgement.findings).subspan(first)) {
    finding.operand = name;
    if (n > 0) finding.element = {index, finding.col / n, finding.col % n, finding.row};
  }
}

}  // namespace

template <class T>
Spectrum dft2(Matrix<const T> in, Direction direction, ReferenceRoute route) {
  Spectrum data = large_vector<Spectrum::value_type>(static_cast<std::size_t>(in.rows * in.cols));
  parallel_columns(in.rows, in.cols, [&](Index col, Index begin, Index end) {
    for (Index row = begin; row < end; ++row) data[row + col * in.rows] = static_cast<Wide<T>>(in(row, col));
  });
  transform<T>(data, {in.rows, in.cols}, direction, route);
  return data;
}

template <class R>
void check_spectrum(const Spectrum& wanted, Matrix<const std::complex<R>> got, Judgement& judgement) {
  const auto wanted_at = [&](Index row, Index col) { return wanted[row + col * got.rows]; };
  const auto error_at = [&](Index row, Index col) {
    return magnitude(static_cast<std::complex<double>>(got(row, col)) - wanted_at(row, col));
  };
  std::vector<long double> errors(static_cast<std::size_t>(got.cols));
  std::vector<long double> sizes(errors.size());
  parallel_pieces(got.cols, items_per_piece(got.rows), [&](Index begin, Index end) {
    for (Index col = begin; col < end; ++col) {
      for (Index row = 0; row < got.rows; ++row) {
        errors[col] += error_at(row, col);
        sizes[col] += magnitude(wanted_at(row, col));
      }
    }
  });
  const auto bins = static_cast<double>(std::max<Index>(1, got.rows * got.cols));
  const auto mean = [&](const std::vector<long double>& sums) {
    return static_cast<double>(std::accumulate(sums.begin(), sums.end(), 0.0L) / bins);
  };
  const double scale = std::max(1.0, std::log2(bins)) * (mean(sizes) + underflow_error<R> / unit_roundoff<R>);

  const Finding bin = worst_element(
      {"bin", 0, bin_limit, "the spectrum"}, got.rows, got.cols, [&](Finding& worst, Index row, Index col) {
        const double ratio = error_ratio(error_at(row, col), scale) / unit_roundoff<R>;
        note_element(worst, ratio, row, col, static_cast<std::complex<double>>(got(row, col)),
                     wanted_at(row, col));
      });
  Finding norm = bin;
  norm.check = "norm";
  norm.ratio = error_ratio(mean(errors), scale) / unit_roundoff<R>;
  norm.limit = transform_norm_limit;
  judgement.add(bin);
  judgement.add(norm);
}

template <class T>
void check_fft(Direction direction, Tensor<const T, 4> signal, Tensor<const ComplexOf<T>, 4> spectrum,
               Index index, Judgement& judgement) {
  using Element = Spectrum::value_type;
  const auto [count, k, n, m] = signal.extents;
  const bool forward = direction == Direction::forward;
  Spectrum data = forward ? gathered<Element>(signal, index, m) : gathered<Element>(spectrum, index, m);
  transform<T>(data, {m, n, k}, direction, judgement.route);
  if (forward) return check_array("the spectrum", std::move(data), m, spectrum, index, judgement);
  for (Element& value : data) value *= static_cast<double>(data.size());  // Eigen's inverse has divided by it
  check_array("the signal", std::move(data), m, signal, index, judgement);
}

#define ASSAY_INSTANTIATE_DFT(T)                                      \
  template Spectrum dft2(Matrix<const T>, Direction, ReferenceRoute); \
  template void check_fft(Direction, Tensor<const T, 4>, Tensor<const ComplexOf<T>, 4>, Index, Judgement&);
ASSAY_FOR_ALL_PRECISIONS(ASSAY_INSTANTIATE_DFT)
#define ASSAY_INSTANTIATE_CHECK(R) \
  template void check_spectrum(const Spectrum&, Matrix<const std::complex<R>>, Judgement&);
ASSAY_FOR_REAL_PRECISIONS(ASSAY_INSTANTIATE_CHECK)

}  // namespace assay::reference
