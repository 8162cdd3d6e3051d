#include "tests/self/scene.hpp"

#include <cstring>

#include "tests/self/host_as_gpu.hpp"
#include "tests/self/spoil.hpp"

namespace assay::self {
namespace {

// A routine's `define` is a plain function, so its stand-in finds these here.
const TypedRoutine* real_routine = nullptr;
std::vector<Cells> placed_operands;

void define_and_watch(Problem& problem, const Shape& shape) {
  real_routine->define(problem, shape);
  problem.arguments = [real = problem.arguments, images = problem.images().data(),
                       count = problem.images().size()](const Placed& placed) {
    placed_operands.clear();
    for (std::size_t id = 0; id < count; ++id)
      placed_operands.emplace_back(images[id], placed.data(Operand<std::byte>{id}) - images[id].offset(0));
    return real(placed);
  };
}

bool is_narrow(const OperandSpec& spec) { return spec.format.bytes < 4; }

template <class Visit>
auto as_its_type(const OperandSpec& spec, std::byte* element, const Visit& visit) {
  if (spec.integer) return visit(reinterpret_cast<int*>(element));
  if (spec.real_bytes == sizeof(float)) return visit(reinterpret_cast<float*>(element));
  return visit(reinterpret_cast<double*>(element));
}

std::vector<Cells> floating_unless(const std::vector<Cells>& operands, Role role) {
  std::vector<Cells> found = operands;
  std::erase_if(found, [&](const Cells& x) {
    return x.spec().integer || x.spec().role == role || x.spec().rows * x.spec().cols == 0;
  });
  return found;
}

}  // namespace

std::byte* Cells::at(Index matrix, Index row, Index col) const {
  return address_ + image_->offset(matrix) +
         (row + col * image_->ld()) * static_cast<Index>(spec().element_bytes);
}

Cells::Value Cells::get(Index matrix, Index row, Index col) const {
  if (is_narrow(spec())) return CodedMatrix<std::byte>{spec().format, at(matrix, row, col)}.get(0, 0);
  return as_its_type(spec(), at(matrix, row, col), [&](const auto* parts) {
    return Value(parts[0], spec().element_bytes > spec().real_bytes ? parts[1] : 0);
  });
}

void Cells::set(Index matrix, Index row, Index col, Value value) const {
  if (is_narrow(spec()))
    return CodedMatrix<std::byte>{spec().format, at(matrix, row, col)}.set(0, 0, value.real());
  as_its_type(spec(), at(matrix, row, col), [&]<class R>(R* parts) {
    parts[0] = static_cast<R>(value.real());
    if (spec().element_bytes > spec().real_bytes) parts[1] = static_cast<R>(value.imag());
  });
}

void Cells::apply(const std::function<Value(Value)>& change) const {
  for (Index matrix = 0; matrix < spec().count; ++matrix) {
    for (Index col = 0; col < spec().cols; ++col) {
      for (Index row = 0; row < spec().rows; ++row) {
        // Poison lies outside a matrix's own size, and must keep its bits.
        const Value value = get(matrix, row, col);
        if (!std::isnan(value.real())) set(matrix, row, col, change(value));
      }
    }
  }
}

std::vector<std::byte> Cells::save(Index matrix) const {
  if (matrix < 0) return {address_, address_ + image_->bytes()};
  return {at(matrix, 0, 0), at(matrix, 0, spec().cols)};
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
  real_routine = test_case.typed;
  TypedRoutine watched = *real_routine;
  watched.define = define_and_watch;
  const std::unique_ptr<Device> device =
      route == ReferenceRoute::fastest ? std::make_unique<HostAsGpu>() : open_cpu();
  const Implementation& host = *test_case.implementation;

  const auto prepare = [&](const std::any& args, Context& context) -> Launch {
    auto* const workspace = context.workspace<double>(1);
    *workspace = 0;
    Scene scene{test_case.shape, placed_operands, host.prepare(args, context), workspace};
    scene.run_as = [&](const Shape& other) {
      const Problem problem =
          make_problem({test_case.routine, test_case.typed, &host, other}, 1, device->host_pool());
      std::vector<Placed::Address> addresses;
      addresses.reserve(placed_operands.size());
      for (const Cells& operand : placed_operands) addresses.push_back({operand.address()});
      host.prepare(problem.arguments(Placed(problem.images(), addresses)), context)();
    };
    Launch launch = [scene, &act]() mutable {
      act(scene);
      ++scene.call;
    };
    if (pace.starts_in_prepare) launch();
    return launch;
  };
  const Implementation wrong{"wrong", device->memory(), host.arguments, prepare};
  return failed(
      Runner(*device, 1)
          .run({test_case.routine, &watched, &wrong, test_case.shape}, {exact_sampling(pace.samples)}));
}

}  // namespace assay::self
