// The 2-D DFT, forward and inverse.
#include "fixtures/suite/suite.hpp"
#include "kernels/api/routines.hpp"
#include "reference/spectrum.hpp"
#include "tests/support/edges.hpp"
#include "tests/support/flops.hpp"
#include "tests/support/memo.hpp"

namespace assay {
namespace {

struct Definition {
  template <class T>
  using Args = Fft2Args<T>;
  static constexpr auto precisions = all_precisions;
  static constexpr Signature signature{.dimensions = "mn", .direction = true};

  static Shapes shapes(Tier tier) {
    // 5999 is 7 x 857, a size at which a cuFFT plan has been reported to work only once.
    if (tier == Tier::large)
      return {{5999, 5999},
              {.m = 65536, .n = 32805, .only = Precision::s},
              {.m = 4096, .n = 3000, .variant = {.direction = Direction::inverse}},
              {2, 4194304},
              {4194304, 2}};
    const Shape headline{.m = 10000, .n = 10000, .only = Precision::d, .headline = true};
    if (tier == Tier::perf) return {headline, {4096, 4096}, {16, 65536}, {65536, 16}};
    if (tier != Tier::quick) return {headline};
    // Powers of two, small factors, odd sizes, and primes on both sides of 127, where cuFFT turns to
    // Bluestein.
    Shapes forward{{0, 0}, {0, 5},   {1, 1},    {1, 12},  {12, 1},  {2, 2},
                   {3, 5}, {64, 32}, {100, 60}, {45, 77}, {127, 6}, {131, 131}};
    forward.push_back({.m = 16, .n = 24, .layout = Layout::offset});
    for (const Inputs inputs : {edge::tiny, edge::huge})
      forward.push_back({.m = 30, .n = 17, .inputs = inputs});
    forward.push_back({.m = 64, .n = 32, .layout = Layout::offset});
    for (const Inputs inputs : {edge::tiny, edge::huge})
      forward.push_back({.m = 64, .n = 32, .inputs = inputs});
    // Many cells, and a line too long for one pass.
    for (const Shape& large : Shapes{{256, 128}, {2, 65536}}) forward.push_back(large);
    // Rows of a length that splits into two squares, in each radix that `native` has.
    for (const Shape& split : Shapes{{2, 256}, {66, 256}, {64, 1024}, {12, 1600}, {6, 10000}, {4, 6400}})
      forward.push_back(split);
    Shapes shapes;
    for (Shape shape : forward) {
      for (const Variant& variant : all_variants(signature)) {
        shape.variant = variant;
        shapes.push_back(shape);
      }
    }
    shapes.push_back({.m = 2048, .n = 2048, .only = Precision::z, .gauge = true});
    return shapes;
  }

  template <class T>
  static void define(Problem& problem, const Shape& shape) {
    const Direction direction = shape.variant.direction;
    const Extent extent{problem.scalar("rows", shape.m), problem.scalar("cols", shape.n)};
    // Zero-mean, or one huge bin would set the scale for all the others.
    const auto in =
        problem.input("the input", extent, zero_mean_entries<T>(problem.random("in"), edge::scale<T>(shape)));
    const auto out = problem.output<ComplexOf<T>>("the spectrum", extent);
    problem.pass_as("in", in);
    problem.pass_as("out", out);

    problem.arguments = [=](const Placed& placed) {
      return Args<T>{direction, shape.m, shape.n, placed.data(in), placed.data(out)};
    };
    problem.judge = [=, memo = Memo<reference::Spectrum>()](const Result& result, Judgement& judgement) {
      const auto& wanted =
          memo.get([&] { return reference::dft2(result.before(in), direction, judgement.route); });
      reference::check_spectrum(wanted, result.after(out), judgement);
    };
    problem.add_sign_symmetry(in, out);
    if (edge::scale<T>(shape) == 1) problem.set_scale_symmetry(in, out);
    problem.judge_bytes = static_cast<double>(shape.m * shape.n) * sizeof(reference::Spectrum::value_type);
    problem.flops_per_matrix = flops::fft<T>(shape.m * shape.n);
  }
};

ASSAY_ROUTINE(Fft2, Definition);

}  // namespace
}  // namespace assay
