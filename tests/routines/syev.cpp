// Batched eigenvalues and eigenvectors of symmetric matrices, or of Hermitian ones if complex.
#include <utility>

#include "fixtures/suite/suite.hpp"
#include "kernels/api/routines.hpp"
#include "reference/eigenvalues.hpp"
#include "reference/orthogonal.hpp"
#include "tests/support/flops.hpp"
#include "tests/support/orthogonal.hpp"
#include "tests/support/solvers.hpp"

namespace assay {
namespace {

constexpr Inputs values_only{"nov"};
/// As `repeated`, but neighbours lie a few roundings apart, where they are hardest to keep orthogonal.
constexpr Inputs clustered{"clustered"};

/// The sizes are the singular values that these inputs have in the SVD. Every other eigenvalue is negative.
std::vector<double> eigenvalues_of(Shape shape, double unit_roundoff) {
  const bool is_clustered = shape.inputs == clustered;
  if (is_clustered) shape.inputs = edge::repeated;
  std::vector<double> lambda = edge::spectrum_or(geometric_spectrum(shape.n, 2), shape, unit_roundoff);
  for (Index i = 0; i < shape.n; ++i) {
    if (is_clustered) lambda[i] *= 1 + 10 * unit_roundoff * static_cast<double>(i);
    if (i % 2 == 1 && shape.inputs != edge::identity) lambda[i] = -lambda[i];
  }
  return lambda;
}

template <class T>
Fill<T> hermitian_inputs(const Problem& problem, const Shape& square, const Spectra& spectra) {
  return [square, fill = with_eigenvalues<T>(problem.random("A"), square.batch, spectra)](Index index,
                                                                                          Matrix<T> a) {
    fill(index, a);
    edge::spoil(square, index, a);
    // The middle matrix has its NaN off the diagonal.
    if (edge::is_spoilt(square, index) && index == square.batch / 2 && a.rows > 1)
      a(0, a.rows - 1) = a(a.rows - 1, 0) = std::exchange(a(a.rows / 2, a.rows / 2), T{0});
    for (Index i = 0; square.inputs == junk && i < a.rows; ++i) a(i, i) += edge::generic<T>(0, 7);
  };
}

struct Definition {
  template <class T>
  using Args = SyevArgs<T>;
  static constexpr auto precisions = all_precisions;
  static constexpr Signature signature{.dimensions = "n", .batched = true, .uplo = true};

  static Shapes shapes(Tier tier) {
    Shapes shapes = solver_shapes(
        tier, {.signature = signature,
               .edges = {clustered, values_only, edge::with_nan},
               .lesser_edges = {edge::repeated, edge::rank_deficient, edge::very_ill, edge::tiny, edge::huge,
                                edge::zero, edge::diagonal, edge::constant}});
    for (const Inputs inputs : {clustered, values_only}) {
      if (tier == Tier::full) shapes.push_back({.n = 300, .batch = 2, .inputs = inputs});
    }
    return shapes;
  }

  template <class T>
  static void define(Problem& problem, const Shape& shape) {
    const Index n = shape.n;
    const Uplo uplo = shape.variant.uplo;
    Shape square = shape;
    square.m = n;
    const bool want_v = problem.scalar("want_v", shape.inputs != values_only);
    const Spectra spectra{eigenvalues_of(shape, unit_roundoff<T>), problem.random("sizes"),
                          edge::scale<T>(shape), edge::structure(shape)};
    const auto a = problem.input("A", {n, n, {uplo}}, hermitian_inputs<T>(problem, square, spectra));
    const auto w = problem.output<Real<T>>("w", {n, 1});
    const auto v = problem.output<T>("V", {n, want_v ? n : 0});
    const auto info = problem.per_matrix<int>("info");

    problem.arguments = [=](const Placed& placed) {
      return Args<T>{uplo, placed.batch(a), placed.batch(w), want_v, placed.batch(v), placed.data(info)};
    };
    problem.judge = [=](const Result& result, Judgement& judgement) {
      const bool hopeless = edge::is_spoilt(square, result.index());
      reference::check_convergence(result.after(info)(0, 0), !hopeless, judgement);
      if (hopeless) return;
      reference::check_eigensystem<T>(
          reference::hermitian_input(result.before(a), uplo), spectra.of(result.index()),
          {result.after(w), want_v ? std::optional(result.after(v)) : std::nullopt}, judgement);
      edge::keep_what_holds(shape, judgement);
    };
    problem.add_line_symmetry({each_row(a), each_column(a), each_row(v)});
    problem.flops_per_matrix = flops::syev(n, want_v).in<T>();
  }
};

ASSAY_ROUTINE(Syev, Definition);

}  // namespace
}  // namespace assay
