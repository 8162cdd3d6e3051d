#include "tests/self/scene.hpp"

#include <cstring>

#include "tests/self/host_as_gpu.hpp"
#include "tests/self/spoil.hpp"

namespace assay::self {
namespace {

bool is_narrow(const OperandSpec& spec) { return spec.format.bytes() < 4; }

template <class Visit>
auto as_its_type(const OperandSpec& spec, std::byte* element, const Visit& visit) {
  if (!spec.holds_reals()) return visit(reinterpret_cast<int*>(element));
  if (spec.format.bits == 32) return visit(reinterpret_cast<float*>(element));
  return visit(reinterpret_cast<double*>(element));
}

std::vector<Cells> floating_unless(const std::vector<Cells>& operands, Role role) {
  std::vector<Cells> found = operands;
  std::erase_if(found, [&](const Cells& x) {
    return !x.spec().holds_reals() || x.spec().role == role || x.spec().elements() == 0;
  });
  return found;
}

}  // namespace

std::byte* Cells::at(Index matrix, Index row, Index col) const {
  return address_ + buffer_->offset(matrix) +
         (row + col * buffer_->placement().ld()) * static_cast<Index>(spec().element_bytes);
}

Cells::Value Cells::get(Index matrix, Index row, Index col) const {
  if (is_narrow(spec())) return CodedMatrix<std::byte>{spec().format, at(matrix, row, col)}.get(0, 0);
  return as_its_type(spec(), at(matrix, row, col),
                     [&](const auto* parts) { return Value(parts[0], spec().is_complex ? parts[1] : 0); });
}

void Cells::set(Index matrix, Index row, Index col, Value value) const {
  if (is_narrow(spec()))
    return CodedMatrix<std::byte>{spec().format, at(matrix, row, col)}.set(0, 0, value.real());
  as_its_type(spec(), at(matrix, row, col), [&]<class R>(R* parts) {
    parts[0] = static_cast<R>(value.real());
    if (spec().is_complex) parts[1] = static_cast<R>(value.imag());
  });
}

void Cells::apply(const std::function<Value(Value)>& change) const {
  for (Index matrix = 0; matrix < count(); ++matrix) {
    for (Index col = 0; col < cols(); ++col) {
      for (Index row = 0; row < rows(); ++row) {
        // Poison lies outside a matrix's own size, and must keep its bits.
        const Value value = get(matrix, row, col);
        if (!std::isnan(value.real())) set(matrix, row, col, change(value));
      }
    }
  }
}

std::vector<std::byte> Cells::save(Index matrix) const {
  if (matrix < 0) return {address_, address_ + buffer_->bytes()};
  return {at(matrix, 0, 0), at(matrix, 0, cols())};
}

void Cells::restore(const std::vector<std::byte>& bytes, Index matrix) const {
  std::ranges::copy(bytes, matrix < 0 ? address_ : at(matrix, 0, 0));
}

const Cells& Scene::operator[](const std::string& name) const {
  for (const Cells& operand : operands) {
    if (operand.spec().name == name) return operand;
  }
  throw std::out_of_range("no operand " + name);
}

std::vector<Cells> Scene::results() const { return floating_unless(operands, Role::input); }
std::vector<Cells> Scene::sources() const { return floating_unless(operands, Role::output); }

std::vector<std::string> failed_checks(const Case& test_case, ReferenceRoute route, const Act& act,
                                       Pace pace) {
  std::vector<Cells> placed_operands;
  TypedRoutine watched = *test_case.typed;
  watched.define = [&](Problem& problem) {
    test_case.typed->define(problem);
    problem.arguments = [&, real = problem.arguments,
                         count = problem.operands().size()](const Placed& placed) {
      placed_operands.clear();
      for (std::size_t id = 0; id < count; ++id)
        placed_operands.emplace_back(placed.buffer(id),
                                     placed.data(Operand<std::byte>{id}) - placed.buffer(id).offset(0));
      return real(placed);
    };
  };
  const std::unique_ptr<Device> device =
      route == ReferenceRoute::fastest ? std::make_unique<HostAsGpu>() : open_cpu();
  const Implementation& host = *test_case.implementation;

  const auto prepare = [&](const Arguments& args, Context& context) -> Launch {
    auto* const workspace = context.workspace<double>(1);
    *workspace = 0;
    Scene scene{shape_of(test_case), placed_operands, host.prepare(args, context), workspace};
    scene.run_as = [&](const Shape& other) {
      const Problem problem = make_problem(
          {test_case.routine, test_case.typed, &host, point_of(other, test_case.routine->domain)}, 1,
          &device->host_pool());
      std::vector<Placed::Address> addresses;
      addresses.reserve(placed_operands.size());
      for (const Cells& operand : placed_operands) {
        // Indices keep their layout, or poison would lead `host` out of its memory.
        const bool holds_indices = operand.spec().role == Role::input && operand.spec().name == "pivots";
        addresses.push_back({operand.address(), nullptr, holds_indices ? &operand.buffer() : nullptr});
      }
      host.prepare(problem.arguments(Placed(problem.operands(), addresses)), context)();
    };
    Launch launch = [scene, &act]() mutable {
      act(scene);
      ++scene.call;
    };
    if (pace.starts_in_prepare) launch();
    return launch;
  };
  const Implementation wrong{"wrong", device->memory(), "", "", prepare};
  return failed(
      Runner(*device, 1)
          .run({test_case.routine, &watched, &wrong, test_case.point}, {exact_sampling(pace.samples)}));
}

}  // namespace assay::self
