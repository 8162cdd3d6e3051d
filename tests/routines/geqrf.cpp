// Batched Householder QR, in LAPACK's layout.
#include "fixtures/suite/suite.hpp"
#include "kernels/api/routines.hpp"
#include "reference/orthogonal.hpp"
#include "tests/support/flops.hpp"
#include "tests/support/orthogonal.hpp"

namespace assay {
namespace {

struct Definition {
  template <class T>
  using Args = GeqrfArgs<T>;
  static constexpr auto precisions = real_precisions;
  static constexpr Signature signature = orthogonal_signature;

  static Shapes shapes(Tier tier) {
    Shapes shapes = orthogonal_shapes(tier, {.last = 512,
                                             .least_timed = 8,
                                             .largest_full_card = 512,
                                             .edges = {edge::ill, edge::very_ill, edge::with_nan},
                                             .large_order = 512});
    // The tallest panels, in batches either side of the one from which `native` keeps them.
    for (const Index batch : {2, 17}) {
      if (tier == Tier::quick) shapes.push_back({.m = 2040, .n = 65, .batch = batch});
    }
    return shapes;
  }

  template <class T>
  static void define(Problem& problem, const Shape& shape) {
    const Index k = std::min(shape.m, shape.n);
    const Spectra spectra = edge::spectra<T>(problem, shape, geometric_spectrum(k, 2));
    const auto a = problem.in_out("A", {shape.m, shape.n}, edge::planted<T>(problem, shape, spectra));
    const auto tau = problem.output<T>("tau", {k, 1});

    problem.arguments = [=](const Placed& placed) { return Args<T>{placed.batch(a), placed.batch(tau)}; };
    problem.judge = [=](const Result& result, Judgement& judgement) {
      if (edge::is_spoilt(shape, result.index()))
        return reference::check_shows_nan<T>({{result.after(a)}}, judgement);
      reference::check_qr(result.before(a), result.after(a), result.after(tau), judgement);
      edge::keep_what_holds(shape, judgement);
    };
    problem.add_line_symmetry({each_row(a), each_reflector(a)});
    problem.flops_per_matrix = flops::qr(shape.m, shape.n, k);
  }
};

ASSAY_ROUTINE(Geqrf, Definition);

}  // namespace
}  // namespace assay
