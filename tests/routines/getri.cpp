// Batched inverse of a general matrix, from its LU factors.
#include "fixtures/suite/suite.hpp"
#include "kernels/api/routines.hpp"
#include "tests/support/flops.hpp"
#include "tests/support/lu.hpp"
#include "tests/support/solvers.hpp"

namespace assay {
namespace {

struct Definition {
  template <class T>
  using Args = GetriArgs<T>;
  static constexpr auto precisions = all_precisions;
  static constexpr Signature signature{.dimensions = "n", .batched = true};

  static Shapes shapes(Tier tier) {
    Shapes shapes = solver_shapes(tier, {.signature = signature,
                                         .edges = {edge::very_ill, edge::zero_pivot, edge::tiny},
                                         .lesser_edges = {edge::last_row, edge::in_order, edge::huge,
                                                          edge::two_pivots, edge::diagonal}});
    if (tier == Tier::quick) shapes.push_back({.n = 193, .batch = quick_batch, .inputs = edge::zero_pivot});
    return shapes;
  }

  template <class T>
  static void define(Problem& problem, const Shape& shape) {
    const Index n = shape.n;
    const auto a = problem.input("A", {n, n}, edge::lu_factors<T>(shape, problem.random("A")));
    const auto pivots = edge::add_pivots(problem, shape);
    const auto inverse = problem.output<T>("inverse", {n, n});
    const auto info = problem.per_matrix<int>("info");

    problem.arguments = [=](const Placed& placed) {
      return Args<T>{placed.batch(a), placed.batch(pivots), placed.batch(inverse), placed.data(info)};
    };
    problem.judge = [=](const Result& result, Judgement& judgement) {
      if (!edge::judge_info(shape, n, result, info, judgement)) return;
      reference::check_either_inverse(reference::lu_factored(result.before(a), result.before(pivots)),
                                      result.after(inverse), edge::conditioning(shape), judgement);
    };
    problem.flops_per_matrix = flops::getri(n).in<T>();
  }
};

ASSAY_ROUTINE(Getri, Definition);

}  // namespace
}  // namespace assay
