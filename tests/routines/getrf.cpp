// Batched LU factorisation with partial pivoting.
#include <bit>

#include "fixtures/suite/suite.hpp"
#include "kernels/api/routines.hpp"
#include "tests/support/flops.hpp"
#include "tests/support/orthogonal.hpp"
#include "tests/support/solvers.hpp"

namespace assay {
namespace {

/// Rows of a Hadamard matrix: every step has several largest elements to choose from.
constexpr Inputs ties{"ties"};
/// As `ties`, but the rows' sizes lie a few roundings apart, so a search must compare all bits.
constexpr Inputs near_ties{"nearties"};

/// Each leading block of Sylvester's Hadamard matrix is regular. Each row is larger than the one before by
/// `step` times the first.
template <class T>
Fill<T> hadamard(double step) {
  return [step](Index index, Matrix<T> a) {
    for (Index col = 0; col < a.cols; ++col) {
      for (Index row = 0; row < a.rows; ++row) {
        const int sign = std::popcount(static_cast<std::uint64_t>(row & col)) % 2 == 0 ? 1 : -1;
        a(row, col) = static_cast<Real<T>>((sign << index % 16) * (1 + step * static_cast<double>(row)));
      }
    }
  };
}

/// `fill`, with the rows in a random order and of either sign.
template <class T>
Fill<T> shuffled(Fill<T> fill, Random random) {
  return [random, fill = std::move(fill)](Index index, Matrix<T> a) {
    fill(index, a);
    Random own = random.fork("rows").fork(index);
    const std::vector<Index> order = own.permutation(a.rows);
    std::vector<Real<T>> signs(order.size());
    for (Real<T>& sign : signs) sign = own.uniform() < 0.5 ? 1 : -1;
    std::vector<T> column(order.size());
    for (Index col = 0; col < a.cols; ++col) {
      std::copy_n(&a(0, col), a.rows, column.begin());
      for (Index row = 0; row < a.rows; ++row) a(row, col) = signs[row] * column[order[row]];
    }
  };
}

/// In a dense matrix of condition 2 many rows compete for each pivot. But its factors grow with the order,
/// until they could hide a slightly wrong element. Those of the `well` inputs have condition 2 themselves.
template <class T>
Fill<T> general_inputs(const Problem& problem, const Shape& shape) {
  const Random random = problem.random("A");
  const Planting planting = edge::planting<T>(shape, shape.n);
  if (shape.inputs == ties || shape.inputs == near_ties)
    return shuffled(hadamard<T>(shape.inputs == ties ? 0 : 16 * unit_roundoff<T>), random);
  if (shape.inputs == edge::well || planting.structure != Structure::dense)
    return shuffled(positive_definite<T>(random, planting), random);
  const Spectra spectra{geometric_spectrum(shape.n, planting.condition), random.fork("sizes"),
                        planting.scale};
  return edge::with_bad_pivots(shape, with_spectrum<T>(random, shape.n, shape.n, shape.batch, spectra));
}

struct Definition {
  template <class T>
  using Args = GetrfArgs<T>;
  static constexpr auto precisions = all_precisions;
  static constexpr Signature signature{.dimensions = "n", .batched = true};

  // Not very_ill: at that condition, rounding may leave a pivot of exactly 0.
  static Shapes shapes(Tier tier) {
    Shapes shapes =
        solver_shapes(tier, {.signature = signature,
                             .edges = {ties, near_ties, edge::zero_pivot, edge::ill, edge::tiny, edge::huge},
                             .lesser_edges = {edge::well, edge::two_pivots, edge::late_zero_pivot,
                                              edge::diagonal, edge::subnormal}});
    if (tier == Tier::quick) {
      for (const Inputs inputs : {ties, edge::zero_pivot, edge::well})
        shapes.push_back({.n = 193, .batch = quick_batch, .inputs = inputs});
      // More matrices than multiprocessors, for which a kernel may take narrower panels.
      shapes.push_back({.n = 229, .batch = 200, .inputs = edge::zero_pivot, .only = Precision::d});
    }
    if (tier == Tier::full) {
      for (const Inputs inputs :
           {edge::well, ties, edge::zero_pivot, edge::tiny, edge::huge, edge::subnormal})
        shapes.push_back({.n = 300, .batch = 3, .inputs = inputs});
    }
    for (const Index n : {512, 1024}) {
      if (tier != Tier::large) break;
      shapes.push_back({.n = n, .batch = 3, .inputs = edge::well, .only = Precision::s});
      shapes.push_back({.n = n, .batch = 3, .inputs = edge::zero_pivot, .only = Precision::d});
    }
    return shapes;
  }

  template <class T>
  static void define(Problem& problem, const Shape& shape) {
    const Index n = shape.n;
    const auto a = problem.in_out("A", {n, n}, general_inputs<T>(problem, shape));
    const auto pivots = problem.output<int>("pivots", {n, 1});
    const auto info = problem.per_matrix<int>("info");

    problem.arguments = [=](const Placed& placed) {
      return Args<T>{placed.batch(a), placed.batch(pivots), placed.data(info)};
    };
    problem.judge = [=](const Result& result, Judgement& judgement) {
      if (!edge::judge_info(shape, n, result, info, judgement)) return;
      reference::check_lu(result.before(a), result.after(a), result.after(pivots), judgement);
    };
    problem.flops_per_matrix = flops::getrf(n).in<T>();
  }
};

ASSAY_ROUTINE(Getrf, Definition);

}  // namespace
}  // namespace assay
