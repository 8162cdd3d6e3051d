// Batched B = alpha op(A) B or alpha B op(A), for a triangular A.
#include "fixtures/suite/suite.hpp"
#include "kernels/api/routines.hpp"
#include "reference/product.hpp"
#include "tests/support/batched.hpp"
#include "tests/support/edges.hpp"
#include "tests/support/flops.hpp"
#include "tests/support/memo.hpp"
#include "tests/support/symmetries.hpp"

namespace assay {
namespace {

struct Definition {
  template <class T>
  using Args = TrmmArgs<T>;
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
    Shapes shapes = batched_shapes(tier, {.signature = signature,
                                          .sweep = {{}, {.op = Op::transpose}},
                                          .edges = {edge::alpha_zero, edge::tiny, edge::huge},
                                          .lesser_edges = edge::scalar_inputs(false, {edge::subnormal})});
    // Over 2^31 vectors, for a kernel that gives each a thread.
    if (tier == Tier::large) shapes.push_back({.m = 1, .n = 65536, .batch = 32769, .only = Precision::s});
    return shapes;
  }

  template <class T>
  static void define(Problem& problem, const Shape& shape) {
    const Variant v = shape.variant;
    const Index order = order_of(shape);
    const T alpha = problem.scalar("alpha", edge::alpha<T>(shape));
    const auto a = problem.input(
        "A", {order, order, {v.uplo, v.diag}},
        edge::entries_unless<T>(edge::alpha_zero, shape, problem.random("A"), edge::counterweight(shape)));
    const auto b = problem.in_out(
        "B", {shape.m, shape.n},
        edge::entries_unless<T>(edge::alpha_zero, shape, problem.random("B"), edge::scale<T>(shape)));

    problem.arguments = [=](const Placed& placed) {
      return Args<T>{{v.side, v.uplo, v.op, v.diag, alpha, placed.batch(a), placed.batch(b)}};
    };
    const ProductMemos<T> memos(problem, shape.m, shape.n);
    problem.judge = [=](const Result& result, Judgement& judgement) {
      reference::Product<T> product{alpha, reference::triangular(result.before(a), v.uplo, v.diag, v.op),
                                    reference::general(result.before(b))};
      product.name = "B";
      product.memo = memos.of(result, judgement);
      if (v.side == Side::right) std::swap(product.a, product.b);
      reference::check_product(product, result.after(b), {}, judgement);
    };
    add_sided_symmetries(problem, v.side, a, b);
    problem.flops_per_matrix = flops::triangular(order, vectors_of(shape)).in<T>();
  }
};

ASSAY_ROUTINE(Trmm, Definition);

}  // namespace
}  // namespace assay
