// `host` fft and fft2, on Eigen's FFT module.
#include <unsupported/Eigen/FFT>

#include <algorithm>
#include <vector>

#include "common/parallel.hpp"
#include "kernels/api/fft.hpp"
#include "kernels/api/registry.hpp"
#include "kernels/api/routines.hpp"

namespace assay::host {
namespace {

/// Lines are transformed in bundles, so that the pass across columns reads whole cache lines.
constexpr Index bundle = 8;

/// Transforms each row of `in` into the same *column* of `out`. Twice gives the 2-D transform, the right way
/// up.
template <class In, class R>
void transform_and_transpose(const In* in, Index rows, Index cols, std::complex<R>* out,
                             Direction direction) {
  const Index rows_per_plan = bundle * std::max<Index>(1, rows / (bundle * 4 * thread_count()));
  parallel_pieces(rows, rows_per_plan, [&](Index begin, Index end) {
    Eigen::FFT<R> fft;
    std::vector<std::complex<R>> lines(static_cast<std::size_t>(bundle * cols));
    for (Index first = begin; first < end; first += bundle) {
      const Index count = std::min(bundle, end - first);
      for (Index col = 0; col < cols; ++col) {
        for (Index i = 0; i < count; ++i) lines[col + i * cols] = in[first + i + col * rows];
      }
      for (Index i = 0; i < count; ++i) {
        const std::complex<R>* const line = lines.data() + i * cols;
        std::complex<R>* const target = out + (first + i) * cols;
        if (cols == 1) {
          *target = *line;  // Eigen's FFT crashes on one element
        } else if (direction == Direction::forward) {
          fft.fwd(target, line, cols);
        } else {
          fft.inv(target, line, cols);
        }
      }
    }
  });
}

/// Eigen's FFT takes a prime factor by the definition of the DFT, whose time and error grow with it.
void support_only_small_factors(Index length) {
  constexpr Index largest_factor = 2048;
  for (Index factor = 2; factor <= std::min(length, largest_factor); ++factor) {
    while (length % factor == 0) length /= factor;
  }
  support_only(length == 1, "sizes whose prime factors are below 2048");
}

template <class T>
Launch prepare(const Fft2Args<T>& args, Context& context) {
  if (args.rows * args.cols == 0) return [] {};
  support_only_small_factors(args.rows * args.cols);
  auto* const halfway = context.workspace<ComplexOf<T>>(args.rows * args.cols);
  return [args, halfway] {
    transform_and_transpose(args.in, args.rows, args.cols, halfway, args.direction);
    transform_and_transpose(halfway, args.cols, args.rows, args.out, args.direction);
  };
}

/// The inverse is the conjugate of the forward transform of the conjugate, which Eigen does not scale.
template <class T>
void transform_one(const FftArgs<T>& args, Index index) {
  using Complex = ComplexOf<T>;
  const Index k = args.signal.extents[1];
  const Index n = args.signal.extents[2];
  const Index m = args.signal.extents[3];
  const Index kept = args.spectrum.extents[3];
  const bool forward = args.direction == Direction::forward;
  std::vector<Complex> data(static_cast<std::size_t>(m * n * k));
  const auto for_each = [&](const auto& visit) {
    parallel_columns(m, n * k, [&](Index line, Index begin, Index end) {
      for (Index row = begin; row < end; ++row) visit(data[row + line * m], line / n, line % n, row);
    });
  };
  for_each([&](Complex& value, Index plane, Index col, Index row) {
    if (forward) {
      value = args.signal(index, plane, col, row);
    } else {
      value = row < kept ? std::conj(args.spectrum(index, plane, col, row))
                         : args.spectrum(index, (k - plane) % k, (n - col) % n, m - row);
    }
  });
  std::vector<Complex> turned(data.size());
  for (const Index length : {k, n, m}) {
    if (length == 1) continue;
    transform_and_transpose(data.data(), std::ssize(data) / length, length, turned.data(),
                            Direction::forward);
    data.swap(turned);
  }
  for_each([&](Complex value, Index plane, Index col, Index row) {
    if (forward) {
      if (row < kept) args.spectrum(index, plane, col, row) = value;
    } else if constexpr (is_complex<T>) {
      args.signal(index, plane, col, row) = std::conj(value);
    } else {
      args.signal(index, plane, col, row) = value.real();
    }
  });
}

template <class T>
Launch prepare(const FftArgs<T>& args, Context& /*context*/) {
  if (args.empty()) return [] {};
  support_only_small_factors(args.length());
  return [args] { parallel_for(args.count(), [&](Index index) { transform_one(args, index); }); };
}

constexpr auto prepare_transform = [](const auto& args, Context& context) { return prepare(args, context); };
const bool fft_registered = implement<FftArgs>("host", Memory::host, all_precisions, prepare_transform);
const bool fft2_registered = implement<Fft2Args>("host", Memory::host, all_precisions, prepare_transform);

}  // namespace
}  // namespace assay::host
