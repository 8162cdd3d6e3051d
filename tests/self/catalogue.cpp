#include "tests/self/catalogue.hpp"

#include <algorithm>
#include <bit>

#include "tests/support/edges.hpp"
#include "tests/support/orthogonal.hpp"

namespace assay::self {
namespace {

using Value = Cells::Value;
using Applies = std::function<bool(const Subject&)>;

// When a fault applies.

bool always(const Subject& /*subject*/) { return true; }
bool is_batched(const Subject& subject) { return subject.routine().domain.is_batched(); }

bool takes_steps(const Subject& subject) { return subject.routine().domain.axes.back().usual_steps != 0; }

Applies in_precisions(const char* one, const char* other) {
  return [=](const Subject& subject) { return subject.precision() == one || subject.precision() == other; };
}

bool reads_a_triangle(const Subject& subject) {
  return subject.has_operand(
      [](const OperandSpec& x) { return x.role != Role::output && x.region.triangle; });
}

bool writes_a_triangle(const Subject& subject) {
  return subject.has_operand([](const OperandSpec& x) { return x.role != Role::input && x.region.triangle; });
}

bool has_read_only_operand(const Subject& subject) {
  return subject.has_operand([](const OperandSpec& x) { return x.role == Role::input; });
}

bool has_write_only_result(const Subject& subject) {
  return subject.has_operand([](const OperandSpec& x) { return x.role == Role::output && x.holds_reals(); });
}

bool must_not_read_a_result(const Subject& subject) {
  return has_write_only_result(subject) || subject.offers(edge::beta_zero);
}

using OperandNames = std::vector<std::string>;

bool is_result_among(const OperandNames& names, const OperandSpec& x) {
  return x.role != Role::input && std::ranges::count(names, x.name) > 0;
}

Applies writes(const OperandNames& names) {
  return [=](const Subject& subject) { return subject.has_operand(std::bind_front(is_result_among, names)); };
}

Applies reports_in_info(Inputs inputs) {
  return [=](const Subject& subject) { return writes({"info"})(subject) && subject.offers(inputs); };
}

// What it does.

Value to_tf32(Value x) {
  const auto round = [](double part) {
    return std::bit_cast<float>((std::bit_cast<std::uint32_t>(static_cast<float>(part)) + 0x1000) & ~0x1fffU);
  };
  return {round(x.real()), round(x.imag())};
}

Value to_single(Value x) {
  const volatile auto re = static_cast<float>(x.real());  // GCC 12's vectoriser drops the rounding
  const volatile auto im = static_cast<float>(x.imag());
  return {re, im};
}

Act rounding(std::vector<Cells> (Scene::*operands)() const, Value (*round)(Value)) {
  return [=](const Scene& scene) {
    for (const Cells& x : (scene.*operands)()) x.apply(round);
  };
}

/// In the first matrix of each triangular operand, copies the triangle over the rest, or the rest over it.
void mirror(const std::vector<Cells>& operands, bool outwards) {
  for (const Cells& x : operands) {
    if (!x.spec().region.triangle) continue;
    const bool from_lower = (x.spec().region.triangle == Uplo::lower) == outwards;
    const Index order = std::min(x.rows(), x.cols());
    for (Index col = 0; col < order; ++col) {
      for (Index row = col + 1; row < order; ++row) {
        const auto [i, j] = from_lower ? std::pair(row, col) : std::pair(col, row);
        x.set(0, j, i, x.get(0, i, j));
      }
    }
  }
}

void skip_last_matrix(const Scene& scene) {
  const Index last = scene.shape.batch - 1;
  std::vector<std::vector<std::byte>> kept;
  kept.reserve(scene.operands.size());
  for (const Cells& x : scene.operands) kept.push_back(x.save(last));
  scene.right();
  for (std::size_t id = 0; id < kept.size(); ++id) scene.operands[id].restore(kept[id], last);
}

void swap_two_matrices(const Scene& scene) {
  for (const Cells& x : scene.results()) {
    const std::vector<std::byte> first = x.save(1);
    x.restore(x.save(2), 1);
    x.restore(first, 2);
  }
}

void add_zero_times_old_result(const Scene& scene) {
  std::vector<std::pair<Cells, Value>> before;
  for (const Cells& x : scene.results()) before.emplace_back(x, x.get(0, 0, 0));
  scene.right();
  for (const auto& [x, old] : before) x.set(0, 0, 0, x.get(0, 0, 0) + 0.0 * old);
}

void keep_first_result(const Scene& scene) {
  if (scene.call == 0) scene.right();
  for (std::size_t id = 0; id < scene.operands.size(); ++id) {
    const Cells& x = scene.operands[id];
    if (scene.call == 0) scene.kept->push_back(x.save());
    if (x.spec().role != Role::input) x.restore(scene.kept->at(id));
  }
}

void change_first_input(const Scene& scene) {
  std::ranges::find_if(scene.operands, [](const Cells& x) {
    return x.spec().role == Role::input && x.rows() * x.cols() > 0;
  })->set(0, 0, 0, 7);
}

/// After the right launch, changes the first element of the second matrix (or the only one) of each result
/// named.
Act changing(const OperandNames& names, const std::function<Value(Value)>& change) {
  return after_right([=](const Scene& scene) {
    for (const Cells& x : scene.operands) {
      const Index matrix = std::min<Index>(1, x.count() - 1);
      if (is_result_among(names, x.spec())) x.set(matrix, 0, 0, change(x.get(matrix, 0, 0)));
    }
  });
}

Act as_other_shape(const std::function<void(Shape&)>& change) {
  return [change](const Scene& scene) {
    Shape other = scene.shape;
    change(other);
    scene.run_as(other);
  };
}

}  // namespace

Subject::Subject(const Routine& routine, const TypedRoutine& typed)
    : routine_(&routine), typed_(&typed), quick_(shapes_of(routine, Tier::quick)) {
  std::erase_if(quick_, std::mem_fn(&Shape::gauge));
  const Problem problem = make_problem(small_case(8), 1, nullptr, Problem::Contents::nothing);
  for (const GuardedBuffer& operand : problem.operands()) {
    if (operand.spec().elements() > 0) operands_.push_back(operand.spec());
  }
}

bool Subject::offers(Inputs inputs) const { return std::ranges::count(quick_, inputs, &Shape::inputs) > 0; }

bool Subject::has_leading_dimension() const {
  return std::ranges::any_of(quick_, [](const Shape& shape) {
    return shape.layout == Layout::padded || shape.layout == Layout::scattered;
  });
}

bool Subject::has_operand(const std::function<bool(const OperandSpec&)>& like) const {
  return std::ranges::any_of(operands_, like);
}

/// Some routines' default inputs have tiny singular values, or steps that cancel.
Inputs Subject::revealing_inputs() const {
  for (const Inputs inputs : {edge::well, Inputs{"twoexp"}}) {
    if (offers(inputs)) return inputs;
  }
  return {};
}

Case Subject::case_of(const Shape& shape) const {
  return {routine_, typed_, routine_->implementations(*typed_).at(0), point_of(shape, routine_->domain)};
}

Case Subject::small_case(Index order, Inputs inputs) const {
  const Domain& domain = routine_->domain;
  Shape shape = shape_of(domain.sized({order}, 4), domain);
  if (routine_->name == "fft") shape.k = 1;  // a signal is then one matrix
  if (has_leading_dimension()) shape.layout = Layout::padded;
  const auto has_adjoint = [](const Domain::Option& option) {
    return option.choices.back().word == "adjoint";
  };
  if (std::ranges::any_of(domain.options, has_adjoint)) shape.variant.op = Op::adjoint;
  shape.inputs = !inputs.tag.empty() && offers(inputs) ? inputs : revealing_inputs();
  return case_of(shape);
}

Case Subject::largest_case(Tier tier) const {
  constexpr Index deepest_sharp = 16384;  // the limit of a deeper sum may allow 0.1% of an element
  Shapes shapes = shapes_of(*routine_, tier);
  std::erase_if(shapes, [inputs = revealing_inputs()](const Shape& shape) {
    return shape.inputs != inputs || shape.k > deepest_sharp || shape.gauge;
  });
  if (shapes.empty())
    throw std::logic_error(routine_->name + " has no shape with ordinary inputs in this tier");
  Shape largest = std::ranges::max(shapes, {}, [](const Shape& s) {
    return std::max<Index>(1, s.m) * std::max<Index>(1, s.n) * std::max<Index>(1, s.k) *
           std::max<Index>(1, std::min(s.m, s.n));
  });
  largest.batch = 1;
  return case_of(largest);
}

std::string Subject::own_name_for(const std::string& usual) const {
  // These have one check for any wrong value.
  const std::map<std::string, std::string> single{
      {"add", "exact"}, {"pow", "ulps"}, {"fft", "bin"}, {"fft2", "bin"}};
  const auto own = single.find(routine_->name);
  return own != single.end() && (usual == "element" || usual == "finite") ? own->second : usual;
}

std::string Fault::expected_check(const Subject& subject) const {
  if (const auto found = exceptions.find(subject.routine().name); found != exceptions.end())
    return found->second;
  if (!check.empty()) return subject.own_name_for(check);
  return subject.own_name_for(has_write_only_result(subject) ? "finite" : "element");
}

Act after_right(const Act& spoil) {
  return [spoil](const Scene& scene) {
    scene.right();
    spoil(scene);
  };
}

Act with_inputs(const Act& change) {
  return [change](const Scene& scene) {
    std::vector<std::pair<Cells, std::vector<std::byte>>> kept;
    for (const Cells& x : scene.sources()) {
      if (x.spec().role == Role::input) kept.emplace_back(x, x.save());
    }
    change(scene);
    scene.right();
    for (const auto& [x, bytes] : kept) x.restore(bytes);
  };
}

std::vector<Fault> catalogue() {
  constexpr Inputs with_nan{"nan"};
  const OperandNames orthogonal_factors{"tau", "U", "V", "Q"};
  const std::map<std::string, std::string> index_is_unset{
      {"geqp2", "rank"}, {"ara", "rank"}, {"getrf", "pivots"}};
  const auto first = [](const Scene& scene) { return scene.results().at(0); };
  return {
      {"Does nothing", always, [](const Scene&) {}, "", index_is_unset},
      {"Is right only on the first call", always,
       [](const Scene& scene) {
         if (scene.call == 0) scene.right();
       },
       "", index_is_unset},
      {"Keeps its first result", always, keep_first_result, "element"},
      {"Computes its result in `prepare`",
       always,
       keep_first_result,
       "element",
       {},
       {},
       {.starts_in_prepare = true}},
      {"Is wrong in one launch of many",
       always,
       after_right([=](const Scene& scene) {
         if (scene.call == 5) first(scene).set(0, 0, 0, NAN);
       }),
       "finite",
       {},
       {},
       {.samples = 8}},
      {"Skips the last matrix", is_batched, skip_last_matrix, "", index_is_unset},
      {"Swaps two matrices",
       is_batched,
       after_right(swap_two_matrices),
       "element",
       {{"tsqrt", "padding"}, {"ara", "padding"}}},
      {"Leaves one NaN", always, after_right([=](const Scene& scene) { first(scene).set(0, 0, 0, NAN); }),
       "finite"},
      {"Skips a pair of steps", takes_steps, as_other_shape([](Shape& shape) { shape.k -= 2; }), "element"},
      {"Loses a conjugate", in_precisions("c", "z"), with_inputs([](const Scene& scene) {
         scene.sources().at(0).apply([](Value v) { return std::conj(v); });
       }),
       "element"},
      {"Ignores the leading dimension",
       &Subject::has_leading_dimension,
       as_other_shape([](Shape& shape) { shape.layout = Layout::packed; }),
       "padding",
       {{"gesvj", "convergence"}, {"syev", "convergence"}}},
      {"Reads the wrong triangle",
       reads_a_triangle,
       with_inputs([](const Scene& scene) { mirror(scene.sources(), false); }),
       "finite",
       {{"syev", "convergence"}}},
      {"Writes the wrong triangle", writes_a_triangle,
       after_right([](const Scene& scene) { mirror(scene.results(), true); }), "unreferenced"},
      {"Writes just before the buffer", always,
       after_right([=](const Scene& scene) { first(scene).set(0, -1, 0, 1); }), "guard"},
      {"Writes just after the buffer", always,
       after_right([=](const Scene& scene) { first(scene).set(scene.shape.batch, 0, 0, 1); }), "guard"},
      {"Changes an input", has_read_only_operand, after_right(change_first_input), "input"},
      {"Reads C when beta is 0",
       must_not_read_a_result,
       add_zero_times_old_result,
       "finite",
       {},
       edge::beta_zero},
      {"Rounds its inputs as TF32 does", in_precisions("s", "c"),
       with_inputs(rounding(&Scene::sources, to_tf32)), "element"},
      {"Computes double in single", in_precisions("d", "z"),
       after_right(rounding(&Scene::results, to_single)), "element"},
      {"Relies on a clean workspace", always, after_right([=](const Scene& scene) {
         first(scene).set(0, 0, 0, first(scene).get(0, 0, 0) + *scene.workspace);
       }),
       "finite"},
      {"Sets `info` for a good matrix",
       writes({"info"}),
       changing({"info"}, [](Value) { return 1; }),
       "info",
       {{"gesvj", "convergence"}, {"syev", "convergence"}}},
      {"Misses a bad pivot",
       reports_in_info(edge::zero_pivot),
       after_right([](const Scene& scene) { scene["info"].set(0, 0, 0, 0); }),
       "bad_pivot",
       {},
       edge::zero_pivot},
      {"Counts a bad pivot from 0",
       reports_in_info(edge::zero_pivot),
       after_right([](const Scene& scene) { scene["info"].set(2, 0, 0, scene["info"].get(2, 0, 0) - 1.0); }),
       "bad_pivot",
       {},
       edge::zero_pivot},
      {"Hides that it did not converge",
       reports_in_info(with_nan),
       after_right([](const Scene& scene) { scene["info"].set(2, 0, 0, 0); }),
       "divergence",
       {},
       with_nan},
      {"Gives a wrong pivot",
       writes({"pivots"}),
       changing({"pivots"}, [](Value pivot) { return pivot + (pivot.real() > 1 ? -1.0 : 1.0); }),
       "pivots",
       {{"getrf", "element"}}},
      {"Gives too low a rank", writes({"ranks"}), changing({"ranks"}, [](Value rank) { return rank - 1.0; }),
       "tolerance"},
      {"Gives too high a rank", writes({"ranks"}), changing({"ranks"}, [](Value rank) { return rank + 1.0; }),
       "rank"},
      {"Gives a Q that is not orthogonal", writes(orthogonal_factors),
       changing(orthogonal_factors, [](Value x) { return x + 0.01; }), "orthogonality"}};
}

}  // namespace assay::self
