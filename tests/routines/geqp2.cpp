// Batched QR with column pivoting, which stops at a tolerance.
#include "fixtures/suite/suite.hpp"
#include "kernels/api/routines.hpp"
#include "reference/orthogonal.hpp"
#include "tests/support/flops.hpp"
#include "tests/support/orthogonal.hpp"

namespace assay {
namespace {

struct Definition {
  template <class T>
  using Args = Geqp2Args<T>;
  static constexpr auto precisions = real_precisions;
  static constexpr Signature signature = orthogonal_signature;

  static Shapes shapes(Tier tier) {
    return orthogonal_shapes(tier, {.edges = {edge::well, edge::with_nan, edge::with_infinity}});
  }

  template <class T>
  static void define(Problem& problem, const Shape& shape) {
    // KBLAS's spectra and tolerances.
    const Index k = std::min(shape.m, shape.n);
    const Spectra spectra = edge::spectra<T>(problem, shape, decaying_spectrum(k, is_single<T> ? 0.3 : 0.4));
    const T tolerance =
        problem.scalar("tolerance", static_cast<T>((is_single<T> ? 1e-3 : 1e-4) * spectra.scale));
    const auto a = problem.in_out("A", {shape.m, shape.n}, edge::planted<T>(problem, shape, spectra));
    const auto tau = problem.output<T>("tau", {k, 1});
    const auto pivots = problem.output<int>("pivots", {shape.n, 1});
    const auto ranks = problem.per_matrix<int>("ranks");

    problem.arguments = [=](const Placed& placed) {
      return Args<T>{placed.batch(a), tolerance, placed.batch(tau), placed.batch(pivots), placed.data(ranks)};
    };
    problem.judge = [=](const Result& result, Judgement& judgement) {
      const reference::PivotedQr<T> got{result.after(a), result.after(tau), result.after(pivots),
                                        result.after(ranks)(0, 0)};
      if (edge::is_spoilt(shape, result.index())) {
        const Index rank = std::clamp<Index>(got.rank, 0, k);
        return reference::check_shows_nan<T>(
            {{got.factors.corner(rank, shape.n)}, {got.factors.corner(shape.m, rank)}}, judgement);
      }
      reference::check_pivoted_qr(result.before(a), spectra.of(result.index()), tolerance, got, judgement);
      edge::keep_what_holds(shape, judgement);
    };
    problem.add_line_symmetry({each_row(a), each_reflector(a)});
    problem.flops_per_matrix = flops::qr(shape.m, shape.n, reference::rank_at(spectra.of(0), tolerance));
  }
};

ASSAY_ROUTINE(Geqp2, Definition);

}  // namespace
}  // namespace assay
