// c = a^b on n elements, then k steps that alternate c = c^(1/b) and c = c^b.
#include "fixtures/suite/suite.hpp"
#include "kernels/api/routines.hpp"
#include "reference/elementwise.hpp"
#include "tests/support/memo.hpp"
#include "tests/support/special_values.hpp"

namespace assay {
namespace {

/// A pair of steps cancels, so a kernel could skip it. Here a second exponent stands in for 1/b, and each
/// pair moves the result by a part in a thousand or more. The product of the two is below 1, so errors do not
/// grow.
constexpr Inputs two_exponents{"twoexp"};

/// Results from 1e-36 to 1e36, where an error in the logarithm is multiplied most.
constexpr Inputs wide{"wide"};

constexpr Index default_steps = 50;

struct Definition {
  template <class T>
  using Args = PowArgs<T>;
  static constexpr auto precisions = real_precisions;
  static constexpr Signature signature{
      .dimensions = "nk", .default_k = default_steps, .sharing = {.with_output = "a"}};

  static bool can_judge(const Shape& shape) {
    return shape.k == 0 || (shape.inputs != wide && shape.inputs != edge::special);
  }

  static Shapes shapes(Tier tier) {
    constexpr Index headline_elements = Index{105} * 105 * 105 * 105;
    if (tier == Tier::large)
      return {{.n = (Index{1} << 31) + 1000, .k = 1, .inputs = two_exponents, .only = Precision::s}};
    if (tier != Tier::quick) {
      return {{.n = headline_elements, .k = default_steps, .only = Precision::d, .headline = true},
              {.n = 1000003, .k = default_steps, .inputs = two_exponents}};
    }
    Shapes shapes{{.n = 1000, .k = default_steps, .layout = Layout::offset}, {.n = 100000, .inputs = wide}};
    for (const Inputs inputs : {Inputs{}, two_exponents}) {
      for (const Index n : {0, 1, 255, 256, 257, 4099})
        shapes.push_back({.n = n, .k = default_steps, .inputs = inputs});
      for (const Index steps : {0, 1, 2, 7}) shapes.push_back({.n = 1000, .k = steps, .inputs = inputs});
    }
    shapes.push_back({.n = 262144, .k = default_steps, .only = Precision::d, .gauge = true});
    shapes.push_back({.n = 1024, .inputs = edge::special});
    shapes.push_back({.n = 1024, .k = default_steps, .layout = Layout::offset, .inputs = two_exponents});
    return shapes;
  }

  template <class T>
  static void define(Problem& problem, const Shape& shape) {
    const bool two = shape.inputs == two_exponents;
    const Extent extent{.rows = problem.scalar("count", shape.n), .cols = 1, .form = Form::vectors};
    problem.scalar("steps", shape.k);
    if (!two) problem.scalar("second", nullptr);
    const auto between = [&](const char* stream, double low, double high) {
      return uniform_entries<T>(problem.random(stream), low, high);
    };
    std::pair fills(between("a", 0, 1), between("a", 0, 1));              // a = b
    if (two) fills = {between("a", 0.1, 0.6), between("b", 0.7, 0.707)};  // b e is from 0.974 to 0.990
    if (shape.inputs == wide) fills = {between("a", 0.44, 2.28), between("b", -100, 100)};
    if (shape.inputs == edge::special)
      fills = {edge::with_special_values(fills.first, 1),
               edge::with_special_values(fills.second, edge::special_value_count)};
    const auto a = problem.input("a", extent, fills.first);
    const auto b = problem.input("b", extent, fills.second);
    const auto second = problem.input("second", two ? extent : Extent{0, 1}, between("second", 1.392, 1.4));
    const auto c = problem.output<T>("c", extent);

    problem.arguments = [=](const Placed& placed) {
      return Args<T>{
          shape.n,       shape.k, placed.data(a), placed.data(b), two ? placed.data(second) : nullptr,
          placed.data(c)};
    };
    problem.judge = [=, memo = Memo<std::vector<T>>()](const Result& result, Judgement& judgement) {
      const Args<T> args{shape.n, shape.k, result.before(a).data, result.before(b).data,
                         two ? result.before(second).data : nullptr};
      const auto& wanted = memo.get([&] { return reference::pow_loop(args, judgement.route); });
      reference::check_pow_loop(args, wanted, result.after(c).data, judgement);
    };
    problem.independent = Problem::Independent::elements;
    problem.judge_bytes = static_cast<double>(shape.n) * sizeof(T);
    problem.flops_per_matrix =
        static_cast<double>(shape.n) * static_cast<double>(shape.k + 1);  // a pow counts as one
  }
};

ASSAY_ROUTINE(Pow, Definition);

}  // namespace
}  // namespace assay
