// Batched inverse of a triangular matrix, in place.
#include "fixtures/suite/suite.hpp"
#include "kernels/api/routines.hpp"
#include "tests/support/batched.hpp"
#include "tests/support/edges.hpp"
#include "tests/support/flops.hpp"

namespace assay {
namespace {

struct Definition {
  template <class T>
  using Args = TrtriArgs<T>;
  static constexpr auto precisions = all_precisions;
  static constexpr Signature signature{.dimensions = "n", .batched = true, .uplo = true, .diag = true};

  static Shapes shapes(Tier tier) {
    return batched_shapes(tier,
                          {.signature = signature,
                           .edges = {edge::ill, edge::very_ill, edge::tiny, edge::huge, edge::zero_pivot},
                           .lesser_edges = {edge::two_pivots, edge::identity, edge::diagonal}});
  }

  template <class T>
  static void define(Problem& problem, const Shape& shape) {
    const Index n = shape.n;
    const Uplo uplo = shape.variant.uplo;
    const Diag diag = shape.variant.diag;
    const auto fill = triangular<T>(problem.random("A"), edge::planting<T>(shape, n), diag);
    const auto a = problem.in_out("A", {n, n, {uplo, diag}}, edge::with_bad_pivots(shape, fill));
    const auto info = problem.per_matrix<int>("info");

    problem.arguments = [=](const Placed& placed) {
      return Args<T>{uplo, diag, placed.batch(a), placed.data(info)};
    };
    problem.judge = [=](const Result& result, Judgement& judgement) {
      if (!edge::judge_info(shape, n, result, info, judgement)) return;
      reference::check_inverse(reference::triangular(result.before(a), uplo, diag),
                               reference::triangular(result.after(a), uplo, diag), edge::conditioning(shape),
                               judgement);
    };
    problem.add_line_symmetry({each_row(a), each_column(a)});
    problem.flops_per_matrix = flops::trtri(n).in<T>();
  }
};

ASSAY_ROUTINE(Trtri, Definition);

}  // namespace
}  // namespace assay
