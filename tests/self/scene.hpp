// Wrong implementations of any routine: they see its operands by name and role, and not its argument struct.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "fixtures/run/runner.hpp"
#include "tests/self/shaped.hpp"

namespace assay::self {

/// One operand on the device, whatever its type. Values pass through complex<double>, which holds them all.
class Cells {
 public:
  using Value = std::complex<double>;

  Cells(const GuardedBuffer& buffer, std::byte* address) : buffer_(&buffer), address_(address) {}

  [[nodiscard]] const GuardedBuffer& buffer() const { return *buffer_; }
  [[nodiscard]] const OperandSpec& spec() const { return buffer_->spec(); }
  // Of a tensor, the matrices are its slabs.
  [[nodiscard]] Index count() const { return buffer_->placement().slabs(); }
  [[nodiscard]] Index rows() const { return buffer_->placement().rows(); }
  [[nodiscard]] Index cols() const { return buffer_->placement().cols(); }
  [[nodiscard]] std::byte* address() const { return address_; }
  [[nodiscard]] std::byte* at(Index matrix, Index row, Index col) const;
  [[nodiscard]] Value get(Index matrix, Index row, Index col) const;
  void set(Index matrix, Index row, Index col, Value value) const;

  /// Replaces each referenced element by `change(element)`.
  void apply(const std::function<Value(Value)>& change) const;

  /// The bytes of one matrix, or of all.
  [[nodiscard]] std::vector<std::byte> save(Index matrix = -1) const;
  void restore(const std::vector<std::byte>& bytes, Index matrix = -1) const;

 private:
  const GuardedBuffer* buffer_;
  std::byte* address_;
};

struct Scene {
  Shape shape;
  std::vector<Cells> operands;
  Launch right;  ///< of `host`
  const double* workspace = nullptr;
  int call = 0;
  std::shared_ptr<std::vector<std::vector<std::byte>>> kept =
      std::make_shared<std::vector<std::vector<std::byte>>>();  ///< from call to call
  /// Runs `host` on the same memory, as if the case had another shape.
  std::function<void(const Shape&)> run_as;

  [[nodiscard]] const Cells& operator[](const std::string& name) const;

  /// The floating-point operands that the routine writes, or reads.
  [[nodiscard]] std::vector<Cells> results() const;
  [[nodiscard]] std::vector<Cells> sources() const;
};

/// What stands in for a case's launch.
using Act = std::function<void(const Scene&)>;

struct Pace {
  int samples = 1;
  bool starts_in_prepare = false;  ///< the first call
};

/// The checks that `act` fails in the real runner, on a device whose results are judged by this route.
std::vector<std::string> failed_checks(const Case& test_case, ReferenceRoute route, const Act& act,
                                       Pace pace = {});

}  // namespace assay::self
