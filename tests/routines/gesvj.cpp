// Batched singular value decomposition.
#include "fixtures/suite/suite.hpp"
#include "kernels/api/routines.hpp"
#include "reference/orthogonal.hpp"
#include "tests/support/flops.hpp"
#include "tests/support/orthogonal.hpp"

namespace assay {
namespace {

constexpr double kblas_condition = 1e7;
constexpr Inputs without_v{"nov"};

/// A backward stable SVD may put its error into one row. In such a matrix that row then exceeds the limit of
/// `element`, which is relative to the size of an element. Without V there is no such check.
bool is_very_thin(const Shape& shape) {
  return std::max(shape.m, shape.n) > 300 * std::max<Index>(1, std::min(shape.m, shape.n));
}

struct Definition {
  template <class T>
  using Args = GesvjArgs<T>;
  static constexpr auto precisions = real_precisions;
  static constexpr Signature signature = orthogonal_signature;

  static Shapes shapes(Tier tier) {
    Shapes shapes = orthogonal_shapes(tier, {.last = 512,
                                             .least_timed = 8,
                                             .largest_full_card = 32,
                                             .edges = {edge::well, without_v, edge::with_nan}});
    if (tier == Tier::quick) shapes.push_back({.m = 261, .n = 250, .batch = 2, .inputs = without_v});
    for (Shape& shape : shapes) {
      if (is_very_thin(shape)) shape.inputs = without_v;
    }
    return shapes;
  }

  template <class T>
  static void define(Problem& problem, const Shape& shape) {
    const Index k = std::min(shape.m, shape.n);
    const bool want_v = problem.scalar("want_v", shape.inputs != without_v && !is_very_thin(shape));
    const Spectra spectra = edge::spectra<T>(problem, shape, geometric_spectrum(k, kblas_condition));
    const auto a = problem.input("A", {shape.m, shape.n}, edge::planted<T>(problem, shape, spectra));
    const auto s = problem.output<T>("S", {k, 1});
    const auto u = problem.output<T>("U", {shape.m, k});
    const auto v = problem.output<T>("V", {shape.n, want_v ? k : 0});
    const auto info = problem.per_matrix<int>("info");

    problem.arguments = [=](const Placed& placed) {
      return Args<T>{placed.batch(a), placed.batch(s), placed.batch(u),
                     want_v,          placed.batch(v), placed.data(info)};
    };
    problem.judge = [=](const Result& result, Judgement& judgement) {
      const bool hopeless = edge::is_spoilt(shape, result.index());
      reference::check_convergence(result.after(info)(0, 0), !hopeless, judgement);
      if (hopeless) return;
      const reference::Svd<T> got{result.after(s), result.after(u),
                                  want_v ? std::optional(result.after(v)) : std::nullopt};
      reference::check_svd(result.before(a), spectra.of(result.index()), got, judgement);
      edge::keep_what_holds(shape, judgement);
    };
    // The signs along the longer side leave a Jacobi method's rotations as they are, and so its bits.
    problem.add_line_symmetry(shape.m >= shape.n || !want_v ? std::vector{each_row(a), each_row(u)}
                                                            : std::vector{each_column(a), each_row(v)});
    problem.flops_per_matrix = flops::svd(shape.m, shape.n);
  }
};

ASSAY_ROUTINE(Gesvj, Definition);

}  // namespace
}  // namespace assay
