// The catalogue of wrong implementations. Each says what a routine must have for it to apply, so a routine
// that is added meets them without a line here. docs/judging.md shows the table.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "tests/self/scene.hpp"

namespace assay::self {

/// A routine in one precision, and what its definition shows of it.
class Subject {
 public:
  Subject(const Routine& routine, const TypedRoutine& typed);

  [[nodiscard]] const Routine& routine() const { return *routine_; }
  [[nodiscard]] std::string precision() const { return typed_->formats.name(); }

  /// Whether the quick tier has this kind of input, or gaps between columns.
  [[nodiscard]] bool offers(Inputs inputs) const;
  [[nodiscard]] bool has_leading_dimension() const;

  /// Those that are not empty, and whether any of them is like this.
  [[nodiscard]] const std::vector<OperandSpec>& operands() const { return operands_; }
  [[nodiscard]] bool has_operand(const std::function<bool(const OperandSpec&)>& like) const;

  /// `host` on a few matrices that hide no fault. It takes `inputs` if the routine offers them.
  [[nodiscard]] Case small_case(Index order, Inputs inputs = {}) const;

  /// `host` on one matrix of the tier's largest size that hides no fault.
  [[nodiscard]] Case largest_case(Tier tier) const;

  /// What this routine calls the check that most call `usual`.
  [[nodiscard]] std::string own_name_for(const std::string& usual) const;

 private:
  [[nodiscard]] Inputs revealing_inputs() const;
  [[nodiscard]] Case case_of(const Shape& shape) const;

  const Routine* routine_;
  const TypedRoutine* typed_;
  Shapes quick_;
  std::vector<OperandSpec> operands_;
};

struct Fault {
  std::string name;
  std::function<bool(const Subject&)> applies;
  Act act;
  /// The check that must fail. If empty, the fault leaves a result as it was: poison, which fails `finite`,
  /// or the input that it should have overwritten, which fails `element`.
  std::string check;
  std::map<std::string, std::string> exceptions{};  ///< the routines in which another check finds it first
  Inputs inputs{};
  Pace pace{};

  [[nodiscard]] std::string expected_check(const Subject& subject) const;
};

std::vector<Fault> catalogue();

/// The right launch, and then `spoil`.
Act after_right(const Act& spoil);

/// The right launch, on inputs that `change` has changed. The judge finds them as they were.
Act with_inputs(const Act& change);

}  // namespace assay::self
