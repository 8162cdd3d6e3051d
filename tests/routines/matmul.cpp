// One large C = A B.
#include <limits>

#include "fixtures/suite/suite.hpp"
#include "kernels/api/routines.hpp"
#include "reference/product.hpp"
#include "tests/support/edges.hpp"
#include "tests/support/flops.hpp"
#include "tests/support/symmetries.hpp"
#include "tests/support/tiled.hpp"
#include "tests/support/wide_range.hpp"

namespace assay {
namespace {

/// On [0, 1), where errors grow with the sum. The default is normal, where they do not and TF32 stands out.
constexpr Inputs uniform{"uniform"};

/// Deep, tall and wide products, a matrix times a vector, and one that is too small to fill a card.
void append_uneven(Shapes& shapes) {
  for (const Shape& shape :
       Shapes{{1, 1, 65536}, {64, 64, 65536}, {65536, 8, 8}, {8, 65536, 8}, {2048, 1, 2048}, {512, 512, 512}})
    shapes.emplace_back(shape).only = Precision::s;
}

struct Definition {
  template <class T>
  using Args = MatmulArgs<T>;
  static constexpr auto precisions = real_precisions;
  static constexpr Signature signature{
      .dimensions = "mnk", .has_reduced_arithmetic = true, .exact = edge::whole_numbers};

  static Shapes shapes(Tier tier) {
    if (tier == Tier::large)
      return {{.m = 32771, .n = 65537, .k = 9, .only = Precision::s},
              {33, 17, 1000003},
              {4200001, 5, 3},
              {5, 4200001, 3}};
    if (tier != Tier::quick) {
      Shapes shapes{
          {.m = 4096, .n = 4096, .k = 4096, .inputs = uniform, .only = Precision::s, .headline = true},
          {.m = 16384, .n = 16384, .k = 16384, .only = Precision::s, .headline = true}};
      if (tier == Tier::perf) append_uneven(shapes);
      return shapes;
    }
    Shapes shapes{{0, 5, 3}, {5, 0, 3}, {5, 3, 0}, {1, 300, 77}, {300, 1, 77}, {77, 300, 1}, {24, 16, 4099}};
    for (const Index n : {0, 1, 2, 31, 47, 48, 63, 64, 65, 127, 128, 129, 255, 256, 257, 512})
      shapes.push_back({n, n, n});
    for (const Inputs inputs : {uniform, edge::tiny, edge::huge, edge::subnormal})
      shapes.push_back({.m = 130, .n = 67, .k = 259, .inputs = inputs});
    for (const Layout layout : {Layout::padded, Layout::offset})
      shapes.push_back({.m = 128, .n = 64, .k = 96, .layout = layout});
    shapes.push_back({2305, 131, 50});  // more than one band of tiles
    for (const Inputs inputs : edge::wide_range)
      shapes.push_back({.m = 515, .n = 140, .k = 163, .inputs = inputs});
    for (const Shape& thin : Shapes{{8, 8, 100003}, {100003, 3, 2}, {2, 70001, 3}}) shapes.push_back(thin);
    shapes.push_back({.m = 130, .n = 67, .k = 259, .layout = Layout::spacious});
    std::vector edges{uniform, edge::tiny, edge::huge, edge::subnormal};
    edges.insert(edges.end(), edge::wide_range.begin(), edge::wide_range.end());
    append_tiled(shapes, {512, 256, 384}, edges);
    shapes.push_back({256, 512, 128});
    shapes.push_back({.m = 1032, .n = 1040, .k = 1056, .for_outside = true});
    shapes.push_back({.m = 1536, .n = 1024, .k = 1280, .only = Precision::s, .gauge = true});
    for (const Shape& exact : Shapes{{128, 256, 384}, {8, 8, 70001}})
      shapes.push_back({.m = exact.m, .n = exact.n, .k = exact.k, .inputs = edge::whole_numbers});
    return shapes;
  }

  template <class T>
  static void define(Problem& problem, const Shape& shape) {
    const auto entries = [&](const char* name, double scale) {
      if (shape.inputs == edge::whole_numbers)
        return whole_entries<T>(problem.random(name), edge::largest_whole_number);
      if (scale <= std::numeric_limits<T>::min())  // BF16 has 127 subnormal numbers, and TF32 has them too
        return whole_entries<T>(problem.random(name), 127, std::numeric_limits<T>::min() / 128);
      if (shape.inputs == uniform) return uniform_entries<T>(problem.random(name), 0, 1);
      return scale == 1 ? normal_entries<T>(problem.random(name))
                        : zero_mean_entries<T>(problem.random(name), scale);
    };
    const Random range = problem.random("range");
    const auto a = problem.input(
        "A", {shape.m, shape.k},
        edge::with_wide_range(entries("A", edge::scale<T>(shape)), shape.inputs, Side::left, range));
    const auto b = problem.input(
        "B", {shape.k, shape.n},
        edge::with_wide_range(entries("B", edge::counterweight(shape)), shape.inputs, Side::right, range));
    const auto c = problem.output<T>("C", {shape.m, shape.n});

    problem.arguments = [=](const Placed& placed) {
      return Args<T>{placed.matrix(a), placed.matrix(b), placed.matrix(c)};
    };
    problem.arguments_by_columns = [=](const Placed& placed) {
      return Args<T>{by_columns(placed.matrix(b)), by_columns(placed.matrix(a)),
                     by_columns(placed.matrix(c))};
    };
    problem.judge = [=, memo = reference::ProductMemo()](const Result& result, Judgement& judgement) {
      if (shape.inputs == edge::whole_numbers)
        judgement.arithmetic = Arithmetic::full;  // every format holds them
      reference::check_product<T>(
          {.a = reference::general(result.before(a)),
           .b = reference::general(result.before(b)),
           .terms = shape.inputs == uniform ? reference::Terms::any : edge::terms_of(shape.inputs),
           .special_values = shape.inputs == edge::special,
           .memo = &memo},
          result.after(c), {}, judgement);
    };
    add_product_symmetries(problem, Op::none, a, Op::none, b, c);
    problem.judge_bytes = reference::real_product_bytes(shape.m, shape.n, shape.k);
    problem.flops_per_matrix = flops::gemm(shape.m, shape.n, shape.k).in<T>();
  }
};

ASSAY_ROUTINE(Matmul, Definition);

}  // namespace
}  // namespace assay
