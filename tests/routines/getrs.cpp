// Batched solution of op(A) X = B, from the LU factors of A. A has order n, and B has k columns.
#include "fixtures/suite/suite.hpp"
#include "kernels/api/routines.hpp"
#include "tests/support/flops.hpp"
#include "tests/support/lu.hpp"
#include "tests/support/solvers.hpp"

namespace assay {
namespace {

/// Kernels for a few right-hand sides, and for more, on both sides of each order at which they may switch.
void add_few_vectors(Shapes& shapes, const Signature& signature) {
  const std::vector<Variant> variants = all_variants(signature);
  std::size_t turn = 0;
  for (const Index n : {8, 9, 16, 17, 32, 33, 64, 65, 128, 129}) {
    for (const Index k : {Index{1}, 4 + n % 2})
      shapes.push_back({.n = n,
                        .k = k,
                        .batch = n > 100 ? 5 : quick_batch,
                        .variant = variants[turn++ % variants.size()]});
  }
}

struct Definition {
  template <class T>
  using Args = GetrsArgs<T>;
  static constexpr auto precisions = all_precisions;
  static constexpr Signature signature{
      .dimensions = "nk", .batched = true, .ops = 1, .sharing = {.by_batch = "a pivots"}};

  static Shapes shapes(Tier tier) {
    Shapes shapes =
        solver_shapes(tier, {.signature = signature,
                             .edges = {edge::very_ill, edge::tiny},
                             .lesser_edges = {edge::last_row, edge::in_order, edge::huge, edge::subnormal}});
    if (tier == Tier::quick) add_few_vectors(shapes, signature);
    const std::vector<Variant> variants = all_variants(signature);
    for (Shape& shape : shapes) {
      if (tier == Tier::perf || (tier == Tier::large && shape.n == 32)) shape.k = 1;
      if (tier == Tier::quick || tier == Tier::perf || shape.n <= 32) continue;
      shape.variant = variants[shape.n % std::ssize(variants)];
      if (shape.n > 256) shape.k = shape.n % 2 == 0 ? 40 : 3;
    }
    return shapes;
  }

  template <class T>
  static void define(Problem& problem, const Shape& shape) {
    const Op op = shape.variant.op;
    const auto a = problem.input("A", {shape.n, shape.n}, edge::lu_factors<T>(shape, problem.random("A")));
    const auto pivots = edge::add_pivots(problem, shape);
    const auto b =
        problem.in_out("B", {shape.n, shape.k}, edge::right_hand_sides<T>(shape, problem.random("B")));

    problem.arguments = [=](const Placed& placed) {
      return Args<T>{op, placed.batch(a), placed.batch(pivots), placed.batch(b)};
    };
    problem.judge = [=](const Result& result, Judgement& judgement) {
      reference::check_solution(Side::left,
                                reference::lu_factored(result.before(a), result.before(pivots), op), T{1},
                                result.before(b), result.after(b), edge::conditioning(shape), judgement);
    };
    problem.add_sign_symmetry(b);
    problem.add_line_symmetry({each_column(b)});
    problem.flops_per_matrix = flops::getrs(shape.n, shape.k).in<T>();
  }
};

ASSAY_ROUTINE(Getrs, Definition);

}  // namespace
}  // namespace assay
