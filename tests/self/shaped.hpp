// The self-tests write the cases of assay's own routines as shapes.
#pragma once

#include "fixtures/cases/routine.hpp"
#include "fixtures/cases/shape.hpp"

namespace assay {

/// Without the spacings, callings and junk that every routine has, which kinds_test.cpp covers.
inline Shapes shapes_of(const Routine& routine, Tier tier) {
  Shapes shapes;
  for (const Point& point : routine.select({.tier = tier})) {
    if (point.is_timed() && point.inputs != junk) shapes.push_back(shape_of(point, routine.domain));
  }
  return shapes;
}

inline Shape shape_of(const Case& test_case) { return shape_of(test_case.point, test_case.routine->domain); }

inline std::string name_of(const Shape& shape, const Routine& routine) {
  return routine.domain.name_of(point_of(shape, routine.domain));
}

/// In the precision whose struct the implementation takes.
inline Case case_of(const char* name, const Implementation& implementation, const Shape& shape) {
  const Routine& routine = find_routine(name);
  const auto typed = std::ranges::find(routine.typed, implementation.arguments, &TypedRoutine::arguments);
  return {&routine, &routine.typed.at(typed - routine.typed.begin()), &implementation,
          point_of(shape, routine.domain)};
}

}  // namespace assay
