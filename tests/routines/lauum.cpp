// A triangle of batched L^H L or U U^H, in place.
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
  using Args = LauumArgs<T>;
  static constexpr auto precisions = all_precisions;
  static constexpr Signature signature{.dimensions = "n", .batched = true, .uplo = true};

  static Shapes shapes(Tier tier) {
    Shapes shapes = batched_shapes(tier, {.signature = signature, .edges = {edge::tiny, edge::huge}});
    // A large order in a batch that half fills a large card, which `native` takes in steps.
    if (tier == Tier::quick) shapes.push_back({.n = 257, .batch = 67, .only = Precision::s});
    return shapes;
  }

  template <class T>
  static void define(Problem& problem, const Shape& shape) {
    const Index n = shape.n;
    const Uplo uplo = shape.variant.uplo;
    const auto entries = zero_mean_entries<T>(problem.random("A"), std::sqrt(edge::scale<T>(shape)));
    const auto a = problem.in_out<T>("A", {n, n, {uplo}}, [&](Index index, Matrix<T> matrix) {
      entries(index, matrix);
      for (Index i = 0; i < n; ++i) matrix(i, i) = std::real(matrix(i, i));
    });

    problem.arguments = [=](const Placed& placed) { return Args<T>{uplo, placed.batch(a)}; };
    const ProductMemos<T> memos(problem, n, n);
    problem.judge = [=](const Result& result, Judgement& judgement) {
      reference::Product<T> product{
          .a = reference::triangular(result.before(a), uplo, Diag::non_unit, Op::adjoint),
          .b = reference::triangular(result.before(a), uplo),
          .terms = reference::Terms::gram,
          .name = "A",
          .memo = memos.of(result, judgement)};
      if (uplo == Uplo::upper) std::swap(product.a, product.b);
      reference::check_product(product, result.after(a), {uplo}, judgement);
    };
    problem.add_line_symmetry({each_row(a), each_column(a)});
    problem.flops_per_matrix = flops::lauum(n).in<T>();
  }
};

ASSAY_ROUTINE(Lauum, Definition);

}  // namespace
}  // namespace assay
