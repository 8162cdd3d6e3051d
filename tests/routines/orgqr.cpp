// Batched forming of Q from geqrf's reflectors: the first n columns of an m x m product of k of them.
#include "fixtures/suite/suite.hpp"
#include "kernels/api/routines.hpp"
#include "reference/orthogonal.hpp"
#include "tests/support/flops.hpp"
#include "tests/support/solvers.hpp"

namespace assay {
namespace {

/// Every third reflector is the identity, though its vector is not 0.
constexpr Inputs zero_tau{"zerotau"};
/// NaN in place of R, and in the columns from k on.
constexpr Inputs unread_nan{"unread"};

/// From 1 to 2, as in LAPACK. A reflector of one element can only negate it.
template <class T>
T tau_of(const Shape& shape, Random of_matrix, Index col) {
  if (shape.inputs == zero_tau && col % 3 == 1) return 0;
  return col + 1 == shape.m ? 2 : static_cast<T>(of_matrix.fork(col).uniform(1, 1.9));
}

/// Random vectors, each of the length that makes its reflector orthogonal.
template <class T>
Fill<T> reflectors(const Problem& problem, const Shape& shape, Index k) {
  return [=, taus = problem.random("tau"), fill = zero_mean_entries<T>(problem.random("A"))](Index index,
                                                                                             Matrix<T> a) {
    fill(index, a);
    for (Index col = 0; col < a.cols; ++col) {
      const Index first = col < k ? std::min(col + 1, a.rows) : a.rows;
      if (shape.inputs == unread_nan) std::fill_n(&a(0, col), first, std::numeric_limits<T>::quiet_NaN());
      const auto tau = static_cast<double>(tau_of<T>(shape, taus.fork(index), col));
      double squares = 0;
      for (Index row = first; row < a.rows; ++row) squares += static_cast<double>(a(row, col)) * a(row, col);
      if (tau == 0 || squares == 0) continue;
      const double factor = std::sqrt((2 / tau - 1) / squares);
      for (Index row = first; row < a.rows; ++row) a(row, col) = static_cast<T>(factor * a(row, col));
    }
  };
}

Shapes quick_shapes() {
  Shapes shapes;
  const auto add = [&](Index m, Index n, Index k, Index batch = quick_batch) -> Shape& {
    return shapes.emplace_back(Shape{m, n, k, batch});
  };
  for (const Index n : {0, 1, 2, 3, 8, 9, 16, 17, 32, 33, 64, 65}) add(n, n, n);
  for (const Index n : {128, 129}) add(n, n, n, 3);
  for (const auto& [m, n, k] :
       {std::tuple(5, 0, 0), {40, 1, 1}, {7, 5, 0}, {70, 40, 0}, {30, 30, 1}, {150, 7, 7}})
    add(m, n, k);
  for (const auto& [m, n, k] : {std::tuple(261, 250, 250), {200, 130, 33}, {1021, 2, 2}, {2040, 65, 65}})
    add(m, n, k, 2);
  for (const Index batch : {0, 1}) add(37, 37, 37, batch);
  add(13, 11, 11, 601);
  for (const auto& [m, n, k] : {std::tuple(7, 5, 4), {30, 19, 19}, {96, 64, 32}, {101, 57, 40}}) {
    add(m, n, k);
    for (const Inputs inputs : {zero_tau, unread_nan}) add(m, n, k).inputs = inputs;
    add(m, n, k).layout = Layout::scattered;
  }
  for (const Layout layout : {Layout::padded, Layout::offset, Layout::pointers, Layout::spacious})
    add(64, 32, 32, 3).layout = layout;
  return shapes;
}

/// `vendor` makes a call for each matrix, so the matrices of 2^31 elements are large, and few batches are.
Shapes large_orgqr_shapes() {
  Shapes shapes{{2, 2, 2, 65535}, {2, 2, 2, 65536}, {2, 2, 2, 70000}, {2048, 32, 32, (Index{1} << 15) + 17}};
  shapes[1].layout = Layout::pointers;
  for (Shape& shape : shapes) shape.only = Precision::s;
  shapes.insert(shapes.end(), {{10007, 3, 3, 2}, {513, 512, 512, 3}, {1025, 1025, 1000, 2}});
  return shapes;
}

struct Definition {
  template <class T>
  using Args = OrgqrArgs<T>;
  static constexpr auto precisions = real_precisions;
  static constexpr Signature signature{.dimensions = "mnk", .batched = true};

  static Shapes shapes(Tier tier) {
    if (tier == Tier::quick) return quick_shapes();
    if (tier == Tier::large) return large_orgqr_shapes();
    Shapes shapes = solver_shapes(tier, {.signature = signature});
    // At that many calls, `vendor` takes seconds for each sample.
    std::erase_if(shapes, [](const Shape& shape) { return shape.batch > full_card_batch(64); });
    shapes.push_back({1000, 16, 16, tier == Tier::perf ? default_batch : quick_batch});
    return shapes;
  }

  static bool can_judge(const Shape& shape) { return shape.m >= shape.n; }

  template <class T>
  static void define(Problem& problem, const Shape& shape) {
    const Index k = std::min(shape.k, shape.n);
    const auto a = problem.in_out("A", {shape.m, shape.n}, reflectors<T>(problem, shape, k));
    const auto tau = problem.input<T>("tau", {k, 1}, [&](Index index, Matrix<T> x) {
      const Random of_matrix = problem.random("tau").fork(index);
      for (Index i = 0; i < k; ++i) x(i, 0) = tau_of<T>(shape, of_matrix, i);
    });

    problem.arguments = [=](const Placed& placed) { return Args<T>{placed.batch(a), placed.batch(tau)}; };
    problem.judge = [=](const Result& result, Judgement& judgement) {
      reference::check_q(result.before(a), result.before(tau), result.after(a), judgement);
    };
    problem.add_line_symmetry({each_row(a), each_column(a)});
    problem.flops_per_matrix = flops::qr(shape.m, shape.n, k);
  }
};

ASSAY_ROUTINE(Orgqr, Definition);

}  // namespace
}  // namespace assay
