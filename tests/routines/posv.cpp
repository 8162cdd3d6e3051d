// Batched solution of A X = B or X A = B for a positive definite A: potrf, then potrs.
#include "fixtures/suite/suite.hpp"
#include "kernels/api/routines.hpp"
#include "tests/support/batched.hpp"
#include "tests/support/edges.hpp"
#include "tests/support/flops.hpp"
#include "tests/support/symmetries.hpp"

namespace assay {
namespace {

struct Definition {
  template <class T>
  using Args = PosvArgs<T>;
  static constexpr auto precisions = all_precisions;
  static constexpr Signature signature{.dimensions = "mn", .batched = true, .side = true, .uplo = true};

  static Shapes shapes(Tier tier) {
    return batched_shapes(tier, {.signature = signature,
                                 .sweep = {{.side = Side::right}},
                                 .edges = edge::of_positive_definite(),
                                 .lesser_edges = edge::lesser_of_positive_definite()});
  }

  template <class T>
  static void define(Problem& problem, const Shape& shape) {
    const Variant v = shape.variant;
    const Index order = order_of(shape);
    const auto a = problem.in_out("A", {order, order, {v.uplo}},
                                  edge::hermitian_inputs<T>(shape, order, problem.random("A")));
    const auto b =
        problem.in_out("B", {shape.m, shape.n}, edge::right_hand_sides<T>(shape, problem.random("B")));
    const auto info = problem.per_matrix<int>("info");

    problem.arguments = [=](const Placed& placed) {
      return Args<T>{v.side, v.uplo, placed.batch(a), placed.batch(b), placed.data(info)};
    };
    problem.judge = [=](const Result& result, Judgement& judgement) {
      if (!edge::judge_info(shape, order, result, info, judgement)) return;
      reference::check_cholesky(v.uplo, result.before(a), result.after(a), edge::conditioning(shape),
                                judgement);
      reference::check_solution(v.side, reference::hermitian_input(result.before(a), v.uplo), T{1},
                                result.before(b), result.after(b), edge::conditioning(shape), judgement);
    };
    add_sided_symmetries(problem, v.side, a, b);
    problem.flops_per_matrix = (flops::potrf(order) + flops::potrs(order, vectors_of(shape))).in<T>();
  }
};

ASSAY_ROUTINE(Posv, Definition);

}  // namespace
}  // namespace assay
