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
/// The same eigenvalues, in blocks of order 2 that are joined by elements near sqrt(u). Such a matrix nearly
/// splits, and a reflector of the wrong sign cancels in it.
constexpr Inputs glued{"glued"};

/// The sizes are the singular values that these inputs have in the SVD. Every other eigenvalue is negative.
std::vector<double> eigenvalues_of(Shape shape, double unit_roundoff) {
  const bool is_clustered = shape.inputs == clustered || shape.inputs == glued;
  if (is_clustered) shape.inputs = edge::repeated;
  std::vector<double> lambda = edge::spectrum_or(geometric_spectrum(shape.n, 2), shape, unit_roundoff);
  for (Index i = 0; i < shape.n; ++i) {
    if (is_clustered) lambda[i] *= 1 + 10 * unit_roundoff * static_cast<double>(i);
    if (i % 2 == 1 && shape.inputs != edge::identity) lambda[i] = -lambda[i];
  }
  return lambda;
}

/// Rotates the rows i and j, and the same columns, by twice the angle that has this tangent.
template <class T>
void rotate_both_sides(Matrix<T> a, Index i, Index j, double tangent) {
  const auto cosine = static_cast<Real<T>>(2 / (1 + tangent * tangent) - 1);
  const double size = 2 * tangent / (1 + tangent * tangent);
  const T sine = is_complex<T> ? edge::generic<T>(0.6 * size, 0.8 * size) : edge::generic<T>(size, 0);
  const auto rotate = [cosine](T& x, T& y, T s) {
    y = cosine * y - conjugate(s) * std::exchange(x, cosine * x + s * y);
  };
  for (Index col = 0; col < a.cols; ++col) rotate(a(i, col), a(j, col), sine);
  for (Index row = 0; row < a.rows; ++row) rotate(a(row, i), a(row, j), conjugate(sine));
  for (const Index k : {i, j}) a(k, k) = std::real(a(k, k));
}

template <class T>
Fill<T> glued_blocks(Random random, const Spectra& spectra) {
  return [=](Index index, Matrix<T> a) {
    const std::vector<double> lambda = spectra.of(index);
    for (Index col = 0; col < a.cols; ++col) {
      std::fill_n(&a(0, col), a.rows, T{0});
      a(col, col) = static_cast<Real<T>>(lambda[col]);
    }
    Random own = random.fork(index);
    for (Index i = index % 2; i + 1 < a.rows; i += 2) rotate_both_sides(a, i, i + 1, own.uniform(-1, 1));
    for (Index i = 0; i + 2 < a.rows; ++i)
      rotate_both_sides(a, i, i + 2, own.uniform(-1, 1) * std::sqrt(unit_roundoff<T>) / 4);
  };
}

template <class T>
Fill<T> hermitian_inputs(const Problem& problem, const Shape& square, const Spectra& spectra) {
  if (square.inputs == glued) return glued_blocks<T>(problem.random("A"), spectra);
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
                                edge::zero, edge::diagonal, edge::constant, glued}});
    for (const Inputs inputs : {clustered, glued, values_only}) {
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
      edge::keep_what_holds(shape.inputs == glued ? Shape{.inputs = edge::diagonal} : shape, judgement);
    };
    problem.add_line_symmetry({each_row(a), each_column(a), each_row(v)});
    problem.flops_per_matrix = flops::syev(n, want_v).in<T>();
  }
};

ASSAY_ROUTINE(Syev, Definition);

}  // namespace
}  // namespace assay
