// Batched solution of A X = B or X A = B, from the Cholesky factor of A.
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
  using Args = PotrsArgs<T>;
  static constexpr auto precisions = all_precisions;
  static constexpr Signature signature{
      .dimensions = "mn", .batched = true, .side = true, .uplo = true, .sharing = {.by_batch = "a"}};

  static Shapes shapes(Tier tier) {
    return batched_shapes(tier, {.signature = signature,
                                 .sweep = {{.side = Side::right}},
                                 .edges = {edge::ill, edge::very_ill, edge::tiny, edge::huge},
                                 .lesser_edges = {edge::diagonal, edge::identity}});
  }

  template <class T>
  static void define(Problem& problem, const Shape& shape) {
    const Variant v = shape.variant;
    const Index order = order_of(shape);
    const auto a = problem.input("A", {order, order, {v.uplo}},
                                 cholesky_factor<T>(problem.random("A"), edge::planting<T>(shape, order)));
    const auto b = problem.in_out("B", {shape.m, shape.n},
                                  zero_mean_entries<T>(problem.random("B"), edge::scale<T>(shape)));

    problem.arguments = [=](const Placed& placed) {
      return Args<T>{v.side, v.uplo, placed.batch(a), placed.batch(b)};
    };
    problem.judge = [=](const Result& result, Judgement& judgement) {
      reference::check_solution(v.side, reference::factored(result.before(a), v.uplo), T{1}, result.before(b),
                                result.after(b), edge::conditioning(shape), judgement);
    };
    add_sided_symmetries(problem, v.side, a, b);
    problem.flops_per_matrix = flops::potrs(order, vectors_of(shape)).in<T>();
  }
};

ASSAY_ROUTINE(Potrs, Definition);

}  // namespace
}  // namespace assay
