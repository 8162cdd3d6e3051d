// `host` fft2, on Eigen's FFT module.
#include <unsupported/Eigen/FFT>

#include <algorithm>
#include <vector>

#include "common/parallel.hpp"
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
bool has_small_factors(Index length) {
  constexpr Index largest_factor = 2048;
  for (Index factor = 2; factor <= std::min(length, largest_factor); ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length == 1;
}

template <class T>
Launch prepare(const Fft2Args<T>& args, Context& context) {
  if (args.rows * args.cols == 0) return [] {};
  support_only(has_small_factors(args.rows) && has_small_factors(args.cols),
               "sizes whose prime factors are below 2048");
  auto* const halfway = context.workspace<ComplexOf<T>>(args.rows * args.cols);
  return [args, halfway] {
    transform_and_transpose(args.in, args.rows, args.cols, halfway, args.direction);
    transform_and_transpose(halfway, args.cols, args.rows, args.out, args.direction);
  };
}

const bool registered =
    implement<Fft2Args>("host", Memory::host, all_precisions,
                        [](const auto& args, Context& context) { return prepare(args, context); });

}  // namespace
}  // namespace assay::host
