// Batched Cholesky factorisation.
//
// To add a routine, copy this file. It needs an argument struct in kernels/api/routines.hpp and at least one
// implementation; it then has its CTest tests, labels and reports.
#include "fixtures/suite/suite.hpp"
#include "kernels/api/routines.hpp"
#include "tests/support/batched.hpp"
#include "tests/support/edges.hpp"
#include "tests/support/flops.hpp"

namespace assay {
namespace {

struct Definition {
  template <class T>
  using Args = PotrfArgs<T>;
  static constexpr auto precisions = all_precisions;
  static constexpr Signature signature{.dimensions = "n", .batched = true, .uplo = true};

  static Shapes shapes(Tier tier) {
    return batched_shapes(tier, {.signature = signature,
                                 .edges = edge::of_positive_definite(),
                                 .lesser_edges = edge::lesser_of_positive_definite()});
  }

  template <class T>
  static void define(Problem& problem, const Shape& shape) {
    const Index n = shape.n;
    const Uplo uplo = shape.variant.uplo;
    const auto a =
        problem.in_out("A", {n, n, {uplo}}, edge::hermitian_inputs<T>(shape, n, problem.random("A")));
    const auto info = problem.per_matrix<int>("info");

    problem.arguments = [=](const Placed& placed) {
      return Args<T>{uplo, placed.batch(a), placed.data(info)};
    };
    problem.judge = [=](const Result& result, Judgement& judgement) {
      if (!edge::judge_info(shape, n, result, info, judgement)) return;
      reference::check_cholesky(uplo, result.before(a), result.after(a), edge::conditioning(shape),
                                judgement);
    };
    problem.add_line_symmetry({each_row(a), each_column(a)});
    problem.flops_per_matrix = flops::potrf(n).in<T>();
  }
};

ASSAY_ROUTINE(Potrf, Definition);

}  // namespace
}  // namespace assay
