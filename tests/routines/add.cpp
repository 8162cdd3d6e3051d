// C = A + B.
#include "fixtures/suite/suite.hpp"
#include "kernels/api/routines.hpp"
#include "reference/elementwise.hpp"
#include "tests/support/edges.hpp"
#include "tests/support/special_values.hpp"
#include "tests/support/tiled.hpp"

namespace assay {
namespace {

struct Definition {
  template <class T>
  using Args = AddArgs<T>;
  static constexpr auto precisions = real_precisions;
  static constexpr Signature signature{.dimensions = "mn", .sharing = {.with_output = "a b"}};

  static Shapes shapes(Tier tier) {
    if (tier == Tier::large)
      return {{.m = 46341, .n = 46341, .only = Precision::s}, {.m = 3, .n = 70000, .layout = Layout::padded}};
    const Shape headline{.m = 4096, .n = 4096, .only = Precision::s, .headline = true};
    if (tier == Tier::perf) return {headline, {1, 1000003}, {1000003, 3}};
    if (tier != Tier::quick) return {headline};
    Shapes shapes{{0, 0}, {0, 5}, {5, 0}, {1, 1}, {1, 70001}, {257, 129}};
    for (const Index m : {2, 3, 4, 5, 511, 512, 513, 1023, 1024, 1025}) shapes.push_back({m, 1});
    for (const Inputs inputs : {edge::subnormal, edge::tiny, edge::huge})
      shapes.push_back({.m = 37, .n = 21, .inputs = inputs});
    for (const Layout layout : {Layout::padded, Layout::offset}) {
      for (const Index m : {37, 64}) shapes.push_back({.m = m, .n = 21, .layout = layout});
    }
    shapes.push_back({.m = 37, .n = 21, .inputs = edge::special});
    shapes.push_back({.m = 37, .n = 21, .layout = Layout::spacious});
    shapes.push_back({.m = 4096, .n = 3072, .only = Precision::d, .gauge = true});
    append_tiled(shapes, {256, 512}, {edge::subnormal, edge::tiny, edge::huge, edge::special});
    return shapes;
  }

  template <class T>
  static void define(Problem& problem, const Shape& shape) {
    const Extent extent{shape.m, shape.n};
    const double scale =
        shape.inputs == edge::subnormal ? std::numeric_limits<T>::min() : edge::scale<T>(shape);
    const auto entries = [&](const char* name, Index period) {
      const Fill<T> fill = zero_mean_entries<T>(problem.random(name), scale);
      return shape.inputs == edge::special ? edge::with_special_values(fill, period) : fill;
    };
    const auto a = problem.input("A", extent, entries("A", 1));
    const auto b = problem.input("B", extent, entries("B", edge::special_value_count));
    const auto c = problem.output<T>("C", extent);

    problem.arguments = [=](const Placed& placed) {
      return Args<T>{placed.matrix(a), placed.matrix(b), placed.matrix(c)};
    };
    problem.judge = [=](const Result& result, Judgement& judgement) {
      reference::check_sum(result.before(a), result.before(b), result.after(c), judgement);
    };
    problem.add_sign_symmetry(a, b, c);
    problem.add_line_symmetry({each_row(a), each_row(b), each_row(c)});
    problem.add_line_symmetry({each_column(a), each_column(b), each_column(c)});
    problem.judge_bytes = 0;
    problem.flops_per_matrix = static_cast<double>(shape.m * shape.n);
  }
};

ASSAY_ROUTINE(Add, Definition);

}  // namespace
}  // namespace assay
