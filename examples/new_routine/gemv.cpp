// A routine that assay does not have, batched y = A x, with its definition and one implementation.
#include "fixtures/suite/suite.hpp"
#include "reference/product.hpp"
#include "tests/support/batched.hpp"

namespace {

using namespace assay;

template <class T>
struct GemvArgs {
  Batch<const T> a;
  Batch<const T> x;
  Batch<T> y;
};

struct Definition {
  template <class T>
  using Args = GemvArgs<T>;
  static constexpr auto precisions = real_precisions;
  static constexpr Signature signature{.dimensions = "mn", .batched = true};

  static Shapes shapes(Tier tier) { return batched_shapes(tier, {.signature = signature}); }

  template <class T>
  static void define(Problem& problem, const Shape& shape) {
    const auto a = problem.input("A", {shape.m, shape.n}, zero_mean_entries<T>(problem.random("A")));
    const auto x = problem.input("x", {shape.n, 1}, zero_mean_entries<T>(problem.random("x")));
    const auto y = problem.output<T>("y", {shape.m, 1});

    problem.arguments = [=](const Placed& placed) {
      return Args<T>{placed.batch(a), placed.batch(x), placed.batch(y)};
    };
    problem.judge = [=](const Result& result, Judgement& judgement) {
      reference::check_product<T>(
          {.a = reference::general(result.before(a)), .b = reference::general(result.before(x)), .name = "y"},
          result.after(y), {}, judgement);
    };
    problem.flops_per_matrix = 2 * static_cast<double>(shape.m * shape.n);
  }
};

ASSAY_ROUTINE(Gemv, Definition);

const bool registered =
    implement<GemvArgs>("loops", Memory::host, real_precisions, [](const auto& args, Context&) {
      return [args] {
        for (Index i = 0; i < args.a.count; ++i) {
          for (Index row = 0; row < args.a.rows; ++row) {
            args.y[i](row, 0) = 0;
            for (Index col = 0; col < args.a.cols; ++col)
              args.y[i](row, 0) += args.a[i](row, col) * args.x[i](col, 0);
          }
        }
      };
    });

}  // namespace
