// Batched C = alpha op(A) op(B) + beta C.
#include "fixtures/suite/suite.hpp"
#include "kernels/api/routines.hpp"
#include "reference/product.hpp"
#include "tests/support/batched.hpp"
#include "tests/support/edges.hpp"
#include "tests/support/flops.hpp"
#include "tests/support/memo.hpp"
#include "tests/support/symmetries.hpp"
#include "tests/support/wide_range.hpp"

namespace assay {
namespace {

struct Definition {
  template <class T>
  using Args = GemmArgs<T>;
  static constexpr auto precisions = all_precisions;
  static constexpr Signature signature{.dimensions = "mnk",
                                       .batched = true,
                                       .ops = 2,
                                       .scalars = "alpha beta",
                                       .sharing = {.by_batch = "a b"}};

  static Shapes shapes(Tier tier) {
    constexpr Op t = Op::transpose;
    return batched_shapes(
        tier, {.signature = signature,
               .sweep = {{}, {.op = t}, {.op_b = t}, {.op = t, .op_b = t}},
               .edges = {edge::alpha_zero, edge::beta_zero, edge::tiny, edge::huge},
               .lesser_edges = edge::scalar_inputs(true, {edge::subnormal, edge::wide_lines, edge::wide_inner,
                                                          edge::wide_elements, edge::sparse})});
  }

  template <class T>
  static void define(Problem& problem, const Shape& shape) {
    const Op op_a = shape.variant.op;
    const Op op_b = shape.variant.op_b;
    const T alpha = problem.scalar("alpha", edge::alpha<T>(shape));
    const T beta = problem.scalar("beta", edge::beta<T>(shape));
    const double scale = edge::scale<T>(shape);
    const auto factor = [&](const char* name, Side side, Op op, double size) {
      return edge::with_wide_range(
          edge::entries_unless<T>(edge::alpha_zero, shape, problem.random(name), size), shape.inputs, side,
          problem.random("range"), op);
    };
    const auto a =
        problem.input("A", stored_extent(op_a, shape.m, shape.k), factor("A", Side::left, op_a, scale));
    const auto b = problem.input("B", stored_extent(op_b, shape.k, shape.n),
                                 factor("B", Side::right, op_b, edge::counterweight(shape)));
    const auto c = problem.in_out("C", {shape.m, shape.n},
                                  edge::entries_unless<T>(edge::beta_zero, shape, problem.random("C"),
                                                          scale * edge::counterweight(shape)));
    problem.arguments = [=](const Placed& placed) {
      return Args<T>{op_a, op_b, alpha, placed.batch(a), placed.batch(b), beta, placed.batch(c)};
    };
    problem.arguments_by_columns = [=](const Placed& placed) {
      return Args<T>{op_b,
                     op_a,
                     alpha,
                     by_columns(placed.batch(b)),
                     by_columns(placed.batch(a)),
                     beta,
                     by_columns(placed.batch(c))};
    };
    const ProductMemos<T> memos(problem, shape.m, shape.n);
    problem.judge = [=](const Result& result, Judgement& judgement) {
      reference::Product<T> product{alpha,
                                    reference::general(result.before(a), op_a),
                                    reference::general(result.before(b), op_b),
                                    beta,
                                    result.before(c),
                                    edge::terms_of(shape.inputs)};
      product.memo = memos.of(result, judgement);
      reference::check_product(product, result.after(c), {}, judgement);
    };
    add_product_symmetries(problem, op_a, a, op_b, b, c);
    problem.flops_per_matrix = flops::gemm(shape.m, shape.n, shape.k).in<T>();
  }
};

ASSAY_ROUTINE(Gemm, Definition);

}  // namespace
}  // namespace assay
