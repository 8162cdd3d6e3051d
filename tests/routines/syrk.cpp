// A triangle of batched C = alpha op(A) op(A)^T + beta C: symmetric, also for complex types.
#include "fixtures/suite/suite.hpp"
#include "kernels/api/routines.hpp"
#include "reference/product.hpp"
#include "tests/support/batched.hpp"
#include "tests/support/edges.hpp"
#include "tests/support/flops.hpp"
#include "tests/support/memo.hpp"

namespace assay {
namespace {

struct Definition {
  template <class T>
  using Args = SyrkArgs<T>;
  static constexpr auto precisions = all_precisions;
  static constexpr Signature signature{.dimensions = "nk",
                                       .batched = true,
                                       .uplo = true,
                                       .ops = 1,
                                       .adjoint = false,
                                       .scalars = "alpha beta",
                                       .sharing = {.by_batch = "a"}};

  static Shapes shapes(Tier tier) {
    return batched_shapes(tier, {.signature = signature,
                                 .sweep = {{}, {.op = Op::transpose}},
                                 .edges = {edge::alpha_zero, edge::beta_zero, edge::tiny, edge::huge},
                                 .lesser_edges = edge::scalar_inputs(true)});
  }

  template <class T>
  static void define(Problem& problem, const Shape& shape) {
    const Uplo uplo = shape.variant.uplo;
    const Op op = shape.variant.op;
    const T alpha = problem.scalar("alpha", edge::alpha<T>(shape));
    const T beta = problem.scalar("beta", edge::beta<T>(shape));
    const double scale = edge::scale<T>(shape);
    const auto a = problem.input(
        "A", stored_extent(op, shape.n, shape.k),
        edge::entries_unless<T>(edge::alpha_zero, shape, problem.random("A"), std::sqrt(scale)));
    const auto c =
        problem.in_out("C", {shape.n, shape.n, {uplo}},
                       edge::entries_unless<T>(edge::beta_zero, shape, problem.random("C"), scale));

    problem.arguments = [=](const Placed& placed) {
      return Args<T>{uplo, op, alpha, placed.batch(a), beta, placed.batch(c)};
    };
    const ProductMemos<T> memos(problem, shape.n, shape.n);
    problem.judge = [=](const Result& result, Judgement& judgement) {
      const auto left = reference::general(result.before(a), op);
      const auto right = reference::general(result.before(a), op == Op::none ? Op::transpose : Op::none);
      reference::Product<T> product{alpha, left, right, beta, result.before(c), reference::Terms::gram};
      product.memo = memos.of(result, judgement);
      reference::check_product(product, result.after(c), {uplo}, judgement);
    };
    problem.add_line_symmetry({each_row(c), each_column(c), each_row(a, op)});
    problem.add_line_symmetry({each_column(a, op)});
    problem.flops_per_matrix = flops::syrk(shape.n, shape.k).in<T>();
  }
};

ASSAY_ROUTINE(Syrk, Definition);

}  // namespace
}  // namespace assay
