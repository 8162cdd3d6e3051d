// D = alpha op(A) op(B) + beta C, in the formats of the tensor cores.
#include "kernels/api/gemmex.hpp"

#include "fixtures/suite/suite.hpp"
#include "reference/mixed_product.hpp"
#include "tests/support/batched.hpp"
#include "tests/support/edges.hpp"
#include "tests/support/mixed.hpp"
#include "tests/support/symmetries.hpp"

namespace assay {
namespace {

constexpr Signature gemmex_signature{.dimensions = "mnk",
                                     .batched = true,
                                     .ops = 2,
                                     .adjoint = false,
                                     .mostly_single = true,
                                     .scalars = "alpha beta scale_a scale_b",
                                     .exact = mixed::exact,
                                     .sharing = {.by_batch = "a b c", .by_columns = "c", .with_output = "c"}};

/// The only variant that every format has on every card.
constexpr Variant tn{.op = Op::transpose};

void add_kinds(Shapes& shapes, Shape shape, std::initializer_list<Inputs> kinds) {
  for (const Inputs inputs : kinds) {
    shape.inputs = inputs;
    shapes.push_back(shape);
  }
}

/// A language model decodes a few tokens at a time. A row-major framework hands cuBLASLt their count as n. As
/// m, it needs a layout that keeps the columns aligned.
void add_few_tokens(Shapes& shapes, Index tokens, Index width, Index depth, Inputs inputs) {
  shapes.push_back(
      {tokens, width, depth, 1, tn, tokens % 16 == 0 ? Layout::packed : Layout::spacious, inputs});
  shapes.push_back({width, tokens, depth, 1, tn, Layout::packed, inputs});
}

/// The library splits such a k among its blocks. In 8 bits it takes no odd one, so the next multiple of 16
/// runs too.
void add_deep(Shapes& shapes, Index m, Index n, Index odd_k) {
  add_kinds(shapes, {m, n, odd_k, 1, tn, Layout::spacious}, {{}, mixed::exact});
  add_kinds(shapes, {m, n, ceil_div(odd_k, 16) * 16, 1, tn},
            {{}, mixed::uniform, mixed::exact, mixed::rounded, mixed::subnormal_a, mixed::exact_fast});
}

/// A linear layer has one variant, no batch, alpha 1 and beta 0. It meets these even if it declares none of
/// that.
void add_linear_layers(Shapes& shapes, const Shapes& sizes, std::initializer_list<Inputs> kinds) {
  for (const Variant& variant : all_variants(gemmex_signature)) {
    for (Shape shape : sizes) {
      shape.variant = variant;
      shape.for_outside = true;
      shape.scalars = {{"alpha", 1}, {"beta", 0}};
      add_kinds(shapes, shape, kinds);
    }
  }
}

/// What gemm and matmul are asked, in the sizes that every format takes.
void add_edges_of_products(Shapes& shapes) {
  for (const edge::Scalars& special : edge::special_scalars) {
    if (special.alpha && special.alpha->imag() != 0) continue;
    Shape& shape = shapes.emplace_back(Shape{48, 32, 64, 2, tn, Layout::packed, mixed::exact});
    if (special.alpha) shape.scalars.emplace_back("alpha", special.alpha->real());
    if (special.beta) shape.scalars.emplace_back("beta", special.beta->real());
  }
  for (const Shape& shape : Shapes{{144, 67, 272, 1, tn}, {128, 256, 384, 1, tn}})
    add_kinds(shapes, shape, {mixed::wide_lines, mixed::wide_inner, mixed::sparse});
  for (const Index n : {2, 15, 17, 33, 63, 65, 129})
    add_kinds(shapes, {n, n, n, 2, tn, Layout::spacious}, {mixed::exact});
  for (const Shape& shape :
       Shapes{{16, 5, 16, full_batch, tn}, {70000, 2, 16, 1, tn}, {16, 70001, 16, 1, tn}})
    add_kinds(shapes, shape, {mixed::exact});
}

Shapes quick_gemmex_shapes() {
  using namespace mixed;
  Shapes shapes;
  const Shape tile{256, 128, 640, 1, tn};
  add_kinds(shapes, tile,
            {{},
             uniform,
             scaled,
             beta_zero,
             exact,
             rounded,
             subnormal_a,
             subnormal_b,
             subnormal_d,
             fast,
             uniform_fast,
             exact_fast,
             rounded_fast});
  add_kinds(shapes, {128, 64, 96, 2, tn}, {special, whole_range});
  for (const Variant& variant : all_variants(gemmex_signature)) {
    add_kinds(shapes, {128, 256, 128, 3, variant}, {{}, scaled, exact});
    add_kinds(shapes, {128, 64, 96, 2, variant, Layout::spacious}, {exact});
    add_kinds(shapes, {67, 35, 131, 2, variant}, {exact});
  }
  for (const Layout layout : {Layout::padded, Layout::offset})
    add_kinds(shapes, {256, 128, 128, 2, tn, layout}, {exact});
  add_kinds(shapes, {256, 128, 128, 1, tn, Layout::spacious}, {{}});
  for (const Shape& odd : Shapes{{0, 16, 16, 1, tn},
                                 {16, 0, 16, 1, tn},
                                 {16, 16, 0, 1, tn},
                                 {16, 16, 16, 0, tn},
                                 {1, 1, 1, 1, tn},
                                 {144, 257, 48, 1, tn}})
    add_kinds(shapes, odd, {scaled});
  add_few_tokens(shapes, 1, 256, 512, {});
  add_few_tokens(shapes, 16, 256, 512, exact);
  add_deep(shapes, 16, 4, 16387);
  add_edges_of_products(shapes);
  // On an H100, cuBLAS 13.1.0 drops the last terms of the first, and reads an illegal address in the second.
  add_kinds(shapes, {8, 8, 11528, 1, tn}, {exact});
  shapes.push_back({64, 4, 64, 1, tn, Layout::packed, exact});
  shapes.back().spacings = {{.operand = "b", .ld = (Index{1} << 30) + 64}};
  add_linear_layers(shapes, {tile}, {{}, uniform, rounded, subnormal_a, subnormal_b, special, whole_range});
  add_linear_layers(shapes,
                    {{1, 256, 512},
                     {7, 256, 512},
                     {16, 256, 512},
                     {256, 1, 512},
                     {256, 16, 512},
                     {17, 48, 80},
                     {67, 35, 131},
                     {130, 67, 259},
                     {144, 257, 48},
                     {16, 4, 16387},
                     {16, 16, 16400}},
                    {{}});
  add_linear_layers(shapes, {{1040, 1056, 1072}}, {exact});
  return shapes;
}

Shapes gemmex_shapes(Tier tier) {
  if (tier == Tier::quick) return quick_gemmex_shapes();
  Shapes shapes;
  if (tier == Tier::full) {
    add_kinds(shapes, {1024, 768, 4096, 1, tn},
              {{}, mixed::uniform, mixed::rounded, mixed::fast, mixed::rounded_fast});
    add_kinds(shapes, {512, 512, 128, 16}, {mixed::scaled});
    add_few_tokens(shapes, 1, 4096, 4096, {});
    add_few_tokens(shapes, 7, 4096, 4096, mixed::exact);
    add_few_tokens(shapes, 16, 4096, 4096, mixed::exact);
    add_deep(shapes, 64, 48, 65539);
  } else if (tier == Tier::perf) {
    for (const Index n : {1024, 2048, 4096, 8192}) add_kinds(shapes, {n, n, n, 1, tn}, {{}, mixed::fast});
    for (const Index tokens : {1, 16}) shapes.push_back({14336, tokens, 4096, 1, tn});
    for (const Index tokens : {1, 16})
      shapes.emplace_back(Shape{tokens, 14336, 4096, 1, tn}).for_outside = true;
  } else {
    for (const Index batch : {65535, 65536, 70000})
      add_kinds(shapes, {16, 16, 16, batch, tn}, {mixed::exact});
    shapes.push_back({32784, 65537, 16, 1, tn});
  }
  return shapes;
}

/// In the spacious layout no two operands have the same leading dimension.
template <class T>
Operand<const T> add_input(Problem& problem, const char* name, Extent extent,
                           const std::function<void(Index, const CodedMatrix<std::byte>&)>& fill) {
  if (problem.point().layout == Layout::spacious) extent.ld_gap = 256 * (1 + std::ssize(problem.operands()));
  return problem.input<T>(name, extent, [&](Index i, Matrix<T> x) { fill(i, coded(x)); });
}

/// What the judge needs of one matrix.
using Operands = std::array<CodedMatrix<const std::byte>, 4>;

void set_judge(Problem& problem, const Shape& shape, const mixed::InputKind& kind,
               std::function<Operands(const Result&)> operands_of) {
  const double sums_bytes = static_cast<double>(shape.m * shape.n) * sizeof(double);
  problem.memo_bytes = sums_bytes;
  problem.judge_bytes =
      sums_bytes + 3.0 * static_cast<double>((shape.m + shape.n) * shape.k) * sizeof(double);
  const bool keeps = sums_bytes * static_cast<double>(shape.batch) <= Problem::most_memo_bytes;
  problem.judge = [=, memos = std::vector<reference::ProductMemo>(keeps ? shape.batch : 0),
                   operands_of = std::move(operands_of)](const Result& result, Judgement& judgement) {
    const auto [a, b, c, d] = operands_of(result);
    reference::check_mixed_product(
        {.alpha = static_cast<double>(kind.alpha) * static_cast<double>(kind.scale_a) *
                  static_cast<double>(kind.scale_b),
         .a = a,
         .op_a = shape.variant.op,
         .b = b,
         .op_b = shape.variant.op_b,
         .beta = static_cast<double>(kind.beta),
         .c = c,
         .terms = kind.has_one_sign ? reference::Terms::any : reference::Terms::zero_mean,
         .exact = kind.is_exact,
         .fast_accumulation = kind.is_fast,
         .memo = keeps ? &memos[result.index()] : nullptr},
        d, judgement);
  };
  problem.flops_per_matrix = 2.0 * static_cast<double>(shape.m * shape.n) * static_cast<double>(shape.k);
}

struct Definition {
  template <class F>
  using Args = GemmexArgs<F>;
  static constexpr auto precisions = mixed_precisions;
  static constexpr Signature signature = gemmex_signature;

  static Shapes shapes(Tier tier) { return gemmex_shapes(tier); }

  template <class F>
  static constexpr mixed::ProductFormats formats{format_of<typename F::A>(), format_of<typename F::B>(),
                                                 format_of<typename F::Output>()};

  template <class F>
  static bool takes(Inputs inputs) {
    return mixed::applies(inputs, formats<F>);
  }

  static bool can_judge(const Shape& shape) { return mixed::can_judge(shape); }

  template <class F>
  static void define(Problem& problem, const Shape& shape) {
    using Output = typename F::Output;
    using Scalar = typename F::Scalar;
    const mixed::InputKind kind(shape, formats<F>, problem.random("entries"));
    const auto a = add_input<typename F::A>(problem, "A", stored_extent(shape.variant.op, shape.m, shape.k),
                                            std::bind_front(&mixed::InputKind::fill_a, &kind));
    const auto b = add_input<typename F::B>(problem, "B", stored_extent(shape.variant.op_b, shape.k, shape.n),
                                            std::bind_front(&mixed::InputKind::fill_b, &kind));
    const auto c = add_input<Output>(problem, "C", kind.has_c ? Extent{shape.m, shape.n} : Extent{},
                                     std::bind_front(&mixed::InputKind::fill_c, &kind));
    const auto d = problem.output<Output>("D", {shape.m, shape.n});

    const Scalar alpha = problem.scalar("alpha", static_cast<Scalar>(kind.alpha));
    const Scalar beta = problem.scalar("beta", static_cast<Scalar>(kind.beta));
    const float scale_a = problem.scalar("scale_a", kind.scale_a);
    const float scale_b = problem.scalar("scale_b", kind.scale_b);
    const bool is_fast = problem.scalar("fast_accumulation", kind.is_fast);
    problem.arguments = [=](const Placed& placed) {
      return Args<F>{shape.variant.op, shape.variant.op_b, alpha,   placed.batch(a), placed.batch(b), beta,
                     placed.batch(c),  placed.batch(d),    scale_a, scale_b,         is_fast};
    };
    if constexpr (std::is_same_v<typename F::A, typename F::B>) {
      problem.arguments_by_columns = [=](const Placed& placed) {
        return Args<F>{shape.variant.op_b,
                       shape.variant.op,
                       alpha,
                       by_columns(placed.batch(b)),
                       by_columns(placed.batch(a)),
                       beta,
                       by_columns(placed.batch(c)),
                       by_columns(placed.batch(d)),
                       scale_b,
                       scale_a,
                       is_fast};
      };
    }
    set_judge(problem, shape, kind, [=](const Result& result) {
      return Operands{coded(result.before(a)), coded(result.before(b)), coded(result.before(c)),
                      coded(result.after(d))};
    });
    problem.multiplied_bits = formats<F>.a.bits;
    if (kind.has_one_sign && !formats<F>.a.is_floating()) return;
    add_product_symmetries(problem, shape.variant.op, a, shape.variant.op_b, b, c, d);
  }
};

ASSAY_ROUTINE(Gemmex, Definition);

}  // namespace
}  // namespace assay
