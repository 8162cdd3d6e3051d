// Batched DFTs in 1 to 3 dimensions. In s and d the signal is real, and in c and z complex.
#include "kernels/api/fft.hpp"

#include "fixtures/suite/suite.hpp"
#include "reference/spectrum.hpp"
#include "tests/support/edges.hpp"
#include "tests/support/flops.hpp"
#include "tests/support/solvers.hpp"

namespace assay {
namespace {

/// The signal has every second element of its memory, and the spectrum every third.
constexpr Inputs strided{"strided"};
/// The signals of the batch take turns, element by element, and so do their spectra.
constexpr Inputs interleaved{"interleaved"};

constexpr Variant inverse_variant{.direction = Direction::inverse};

/// `step` is the distance between the elements of a line, if they are strided.
TensorExtent<4> extent_of(const Problem& problem, const Shape& shape, Index length, Index step) {
  const Index gap = shape.layout == Layout::padded ? step : 0;
  const Index count = std::max<Index>(1, problem.batch());
  const Index element = shape.inputs == interleaved ? count : (shape.inputs == strided ? step : 1);
  const Index line = element * (std::max<Index>(1, length) + gap);
  const Index plane = line * (std::max<Index>(1, shape.n) + (shape.k > 1 ? gap : 0));
  const Index distance = shape.inputs == interleaved ? 1 : plane * std::max<Index>(1, shape.k) + 3 * gap;
  return {{problem.batch(), shape.k, shape.n, length}, std::array{distance, plane, line, element}};
}

/// A real signal's spectrum is its own conjugate, mirrored. The half that is kept holds both sides of that
/// only at the first index of its last axis, and at the last one if the signal's length m is even.
template <class Complex>
void make_symmetric(Tensor<Complex, 4> spectrum, Index m) {
  const Index k = spectrum.extents[1];
  const Index n = spectrum.extents[2];
  if (m == 0) return;
  parallel_pieces(spectrum.extents[0], items_per_piece(n * k), [&](Index begin, Index end) {
    for (Index index = begin; index < end; ++index) {
      for (Index line = 0; line < n * k; ++line) {
        for (const Index row : {Index{0}, m % 2 == 0 ? m / 2 : 0}) {
          const Complex& own = spectrum(index, line / n, line % n, row);
          Complex& mirrored = spectrum(index, (k - line / n) % k, (n - line % n) % n, row);
          mirrored = &mirrored == &own ? Complex(own.real()) : std::conj(own);
        }
      }
    }
  });
}

Shapes both_ways(const Shapes& forward) {
  Shapes shapes;
  for (const Shape& shape : forward) {
    shapes.push_back(shape);
    shapes.emplace_back(shape).variant = inverse_variant;
  }
  return shapes;
}

// cuFFT loads new kernels for nearly every size and precision, which takes far longer than the case. So there
// are few sizes, in a batch that gives each direction two of the precisions.
Shapes quick_transforms() {
  constexpr Index batch = quick_batch + 2;
  Shapes shapes{{0, 1, 1, 2}, {4, 4, 4, 0}, {1, 1, 1, 2}, {2, 1, 1, full_batch}};
  // A power of two, small factors, and primes on both sides of 127, where cuFFT turns to Bluestein.
  for (const Index m : {45, 127, 131, 1024}) shapes.push_back({m, 1, 1, batch});
  for (const auto& [m, n, k] : {std::tuple(1, 6, 5), {10, 1, 7}, {10, 131, 1}, {10, 7, 6}})
    shapes.push_back({m, n, k, batch});
  for (const Shape& sizes : Shapes{{45, 1, 1, 5}, {10, 7, 6, 2}}) {
    shapes.emplace_back(sizes).layout = Layout::padded;
    for (const Inputs inputs : {strided, interleaved}) shapes.emplace_back(sizes).inputs = inputs;
  }
  for (const Inputs inputs : {edge::tiny, edge::huge})
    shapes.push_back({.m = 131, .n = 1, .k = 1, .inputs = inputs});
  shapes.push_back({.m = 1024, .n = 1, .k = 1, .batch = 3, .layout = Layout::offset});
  shapes = both_ways(shapes);

  // For a kernel that takes only whole tiles.
  const Shape tiled{64, 32, 32};
  shapes.push_back(tiled);
  for (const Layout layout : {Layout::padded, Layout::offset}) shapes.emplace_back(tiled).layout = layout;
  for (const Inputs inputs : {strided, interleaved, edge::tiny, edge::huge})
    shapes.emplace_back(tiled).inputs = inputs;
  return in_alternate_precisions(shapes);
}

Shapes fft_shapes(Tier tier) {
  if (tier == Tier::quick) return quick_transforms();
  if (tier == Tier::large) {
    return {{2, 1, 1, 65535},
            {2, 1, 1, 65536},
            {2, 1, 1, 70000},
            {.m = 64, .n = 16, .k = 1, .batch = (Index{1} << 21) + 17, .only = Precision::s},
            {.m = Index{1} << 23, .n = 1, .k = 1, .batch = 2, .variant = inverse_variant}};
  }
  // Each has about as many elements in all.
  const Index elements = Index{1} << (tier == Tier::perf ? 24 : 20);
  const Index edge = tier == Tier::perf ? 256 : 96;
  Shapes shapes{{256, 1, 1},   {4096, 1, 1},       {65536, 1, 1},
                {127, 1, 1},   {4099, 1, 1},       {65537, 1, 1},
                {512, 512, 1}, {edge, edge, edge}, {127, 127, edge / 2 - 1}};
  for (Shape& shape : shapes) shape.batch = std::max<Index>(1, elements / (shape.m * shape.n * shape.k));
  if (tier != Tier::perf) return in_alternate_precisions(both_ways(shapes));
  // bench/speed_ups.py compares fft2 with these, at the same sizes.
  shapes.push_back({.m = 10000, .n = 10000, .k = 1, .batch = 1, .only = Precision::d});
  for (const Precision real : {Precision::s, Precision::d})
    shapes.push_back({.m = 4096, .n = 4096, .k = 1, .batch = 1, .only = real});
  return shapes;
}

struct Definition {
  template <class T>
  using Args = FftArgs<T>;
  static constexpr Signature signature{
      .dimensions = "mnk", .batched = true, .direction = true, .mostly_single = true};

  template <class T>
  static void define(Problem& problem, const Shape& shape) {
    using Complex = ComplexOf<T>;
    const Direction direction = shape.variant.direction;
    const bool forward = direction == Direction::forward;
    const TensorExtent<4> of_signal = extent_of(problem, shape, shape.m, 2);
    const TensorExtent<4> of_spectrum = extent_of(problem, shape, spectrum_length<T>(shape.m), 3);
    // Zero-mean, or one huge bin would set the scale for all the others.
    const auto add = [&]<class Element>(const char* name, const TensorExtent<4>& extent, bool is_read) {
      const Fill<Element> fill = zero_mean_entries<Element>(problem.random(name), edge::scale<T>(shape));
      return TensorOperand<Element, 4>{
          {is_read ? problem.input(name, extent, fill).id : problem.output<Element>(name, extent).id}};
    };
    const auto signal = add.template operator()<T>("signal", of_signal, forward);
    const auto spectrum = add.template operator()<Complex>("spectrum", of_spectrum, !forward);
    if (!is_complex<T> && !forward && !problem.is_outline()) {
      const GuardedBuffer& buffer = problem.operands()[spectrum.id];
      make_symmetric(spectrum.template view<Complex>(buffer, buffer.data()), shape.m);
    }

    problem.arguments = [=](const Placed& placed) {
      return Args<T>{direction, placed.tensor(signal), placed.tensor(spectrum)};
    };
    problem.judge = [=](const Result& result, Judgement& judgement) {
      reference::check_fft<T>(direction, forward ? result.before(signal) : result.after(signal),
                              forward ? result.after(spectrum) : result.before(spectrum), result.index(),
                              judgement);
    };
    problem.add_sign_symmetry(signal, spectrum);
    if (edge::scale<T>(shape) == 1) problem.set_scale_symmetry(signal, spectrum);
    const Index length = shape.m * shape.n * shape.k;
    problem.judge_bytes = 2 * static_cast<double>(length) * sizeof(reference::Spectrum::value_type);
    problem.flops_per_matrix = flops::fft<T>(length);
  }
};

/// As ASSAY_ROUTINE, but an operand spans all three sizes, where a matrix spans two.
template <class... T>
bool define_fft(Precisions<T...> /*precisions*/) noexcept {
  Routine routine =
      shaped_routine("Fft", Definition::signature, fft_shapes, {typed_routine<Definition, T>()...}, true);
  routine.largest_operand = [](const Point& point) {
    auto elements = static_cast<double>(point.batch);
    for (const Index size : point.sizes) elements *= static_cast<double>(std::max<Index>(1, size));
    // A size that suits the matrices, such as -N 16384, must not make the whole run a usage error. Such a
    // cube is skipped for want of memory.
    return std::min(elements, 0x1p40);
  };
  add_routine(std::move(routine));
  return true;
}

const bool fft_registered = define_fft(all_precisions);

}  // namespace
}  // namespace assay
