// Batched solution of op(A) X = alpha B or X op(A) = alpha B, for a triangular A.
#include "fixtures/suite/suite.hpp"
#include "kernels/api/routines.hpp"
#include "reference/product.hpp"
#include "tests/support/batched.hpp"
#include "tests/support/edges.hpp"
#include "tests/support/flops.hpp"
#include "tests/support/symmetries.hpp"

namespace assay {
namespace {

struct Definition {
  template <class T>
  using Args = TrsmArgs<T>;
  static constexpr auto precisions = all_precisions;
  static constexpr Signature signature{.dimensions = "mn",
                                       .batched = true,
                                       .side = true,
                                       .uplo = true,
                                       .ops = 1,
                                       .diag = true,
                                       .scalars = "alpha",
                                       .sharing = {.by_batch = "a"}};

  static bool can_judge(const Shape& shape) {
    return shape.inputs != edge::subnormal || shape.variant.diag == Diag::non_unit;
  }

  static Shapes shapes(Tier tier) {
    Shapes shapes = batched_shapes(
        tier,
        {.signature = signature,
         .sweep =
             {{}, {.op = Op::transpose}, {.side = Side::right}, {.side = Side::right, .op = Op::transpose}},
         .edges = {edge::alpha_zero, edge::ill, edge::very_ill, edge::tiny, edge::huge, edge::subnormal},
         .lesser_edges = edge::scalar_inputs(false, {edge::identity, edge::diagonal})});
    if (tier == Tier::perf)
      shapes.push_back({.m = 1024, .n = 1024, .batch = default_batch, .only = Precision::d});
    return shapes;
  }

  template <class T>
  static void define(Problem& problem, const Shape& shape) {
    const Variant v = shape.variant;
    const Index order = order_of(shape);
    const T alpha = problem.scalar("alpha", edge::alpha<T>(shape));
    const auto fill = alpha == T{0}
                          ? poison_entries<T>()
                          : triangular<T>(problem.random("A"), edge::planting<T>(shape, order), v.diag);
    const auto a = problem.input("A", {order, order, {v.uplo, v.diag}}, fill);
    const auto b =
        problem.in_out("B", {shape.m, shape.n}, edge::right_hand_sides<T>(shape, problem.random("B")));

    problem.arguments = [=](const Placed& placed) {
      return Args<T>{{v.side, v.uplo, v.op, v.diag, alpha, placed.batch(a), placed.batch(b)}};
    };
    problem.judge = [=](const Result& result, Judgement& judgement) {
      if (alpha == T{0}) {
        reference::check_product<T>({.alpha = alpha, .a = {}, .b = {}, .name = "B"}, result.after(b), {},
                                    judgement);
        return;
      }
      reference::check_solution(v.side, reference::triangular(result.before(a), v.uplo, v.diag, v.op), alpha,
                                result.before(b), result.after(b), edge::conditioning(shape), judgement);
    };
    add_sided_symmetries(problem, v.side, a, b);
    problem.flops_per_matrix = flops::triangular(order, vectors_of(shape)).in<T>();
  }
};

ASSAY_ROUTINE(Trsm, Definition);

}  // namespace
}  // namespace assay
