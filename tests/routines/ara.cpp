// Batched adaptive randomised approximation M ~ Q B^T, for matrices that each have their own size.
#include "fixtures/suite/suite.hpp"
#include "kernels/api/routines.hpp"
#include "reference/orthogonal.hpp"
#include "tests/support/flops.hpp"
#include "tests/support/orthogonal.hpp"

namespace assay {
namespace {

struct Definition {
  template <class T>
  using Args = AraArgs<T>;
  static constexpr auto precisions = real_precisions;
  static constexpr Signature signature = orthogonal_signature;

  static Shapes shapes(Tier tier) {
    return orthogonal_shapes(
        tier, {.first = 64, .least_timed = 64, .edges = {edge::well, edge::with_nan, edge::with_infinity}});
  }

  template <class T>
  static void define(Problem& problem, const Shape& shape) {
    // KBLAS's spectrum and tolerances.
    const OwnSizes sizes(problem, shape);
    const auto sigma = [shape, sizes, random = problem.random_of_call("sizes")](Index i) {
      const Extent own = sizes.of(i);
      return Spectra{
          edge::spectrum_or(decaying_spectrum(std::min(own.rows, own.cols), 0.3), shape, unit_roundoff<T>),
          random, edge::scale<T>(shape), edge::structure(shape)}
          .of(i);
    };
    const T tolerance =
        problem.scalar("tolerance", static_cast<T>((is_single<T> ? 1e-5 : 1e-6) * edge::scale<T>(shape)));
    const auto m = problem.input<T>("M", {shape.m, shape.n}, [&](Index i, Matrix<T> whole) {
      plant_spectrum(problem.random("M").fork(i), sigma(i), sizes.corner(whole, i), edge::structure(shape));
      edge::spoil(shape, i, sizes.corner(whole, i));
    });
    const Index largest_rank = std::min(shape.m, shape.n);
    const auto q = problem.output<T>("Q", {shape.m, largest_rank});
    const auto b = problem.output<T>("B", {shape.n, largest_rank});
    const auto ranks = problem.per_matrix<int>("ranks");

    problem.arguments =
        [=, seed = problem.scalar("seed", problem.random_of_call("seed").bits())](const Placed& placed) {
          return Args<T>{placed.batch(m), placed.data(sizes.rows), placed.data(sizes.cols), tolerance, seed,
                         placed.batch(q), placed.batch(b),         placed.data(ranks)};
        };
    problem.judge = [=](const Result& result, Judgement& judgement) {
      const Matrix<const T> own = sizes.corner(result.before(m), result.index());
      const reference::LowRank<T> got{result.after(q), result.after(b), result.after(ranks)(0, 0)};
      if (edge::is_spoilt(shape, result.index())) {
        const Index rank = std::clamp<Index>(got.rank, 0, largest_rank);
        reference::check_shows_nan<T>({{got.q.corner(own.rows, rank)}, {got.b.corner(own.cols, rank)}},
                                      judgement);
      } else {
        reference::check_low_rank<T>(own, sigma(result.index()), tolerance, got, judgement);
        edge::keep_what_holds(shape, judgement);
      }
      reference::check_outside_corner("Q", result.before(q), result.after(q), own.rows, largest_rank,
                                      judgement);
      reference::check_outside_corner("B", result.before(b), result.after(b), own.cols, largest_rank,
                                      judgement);
    };
    problem.add_sign_symmetry(m, b);
    problem.add_line_symmetry({each_row(m), each_row(q)});
    problem.repeatable = true;
    const Index rank = reference::rank_at(sigma(0), tolerance);
    problem.flops_per_matrix = sizes.mean(
        [&](Index rows, Index cols) { return flops::ara(rows, cols, std::min({rank, rows, cols})); });
  }
};

ASSAY_ROUTINE(Ara, Definition);

}  // namespace
}  // namespace assay
