// Wrong implementations, made by spoiling the result of `host`, and run through the real runner.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>

#include "fixtures/run/runner.hpp"
#include "kernels/api/routines.hpp"
#include "tests/self/shaped.hpp"

namespace assay {

/// Runs `prepare(args, context, right)` as an implementation. `right` is the launch of `host`.
template <class Args, class Prepare>
Outcome run_prepared(const char* name, const Shape& shape, Prepare prepare,
                     const RunSettings& settings = {exact_sampling(1)}) {
  const Implementation wrong =
      make_implementation<Args>("wrong", Memory::host, [&](const Args& args, Context& context) {
        return prepare(args, context, implementations_of(typeid(Args)).front()->prepare(args, context));
      });
  const std::unique_ptr<Device> cpu = open_cpu();
  return Runner(*cpu, 1).run(case_of(name, wrong, shape), settings);
}

/// The right result, and then `spoil(args)`.
template <class Args, class Spoil>
Outcome run_spoiled(const char* name, const Shape& shape, Spoil spoil,
                    const RunSettings& settings = {exact_sampling(1)}) {
  return run_prepared<Args>(
      name, shape,
      [&](const Args& args, Context&, const Launch& right) {
        return [=] {
          right();
          spoil(args);
        };
      },
      settings);
}

inline std::vector<std::string> failed(const Outcome& outcome) {
  EXPECT_EQ(outcome.timing.has_value(), outcome.verdict.passed());
  std::vector<std::string> checks;
  checks.reserve(outcome.verdict.failures.size());
  for (const Failure& failure : outcome.verdict.failures) checks.push_back(failure.check);
  return checks;
}

/// Puts an element of median size off by 0.1% in single precision, or 1e-10 in double.
template <class T>
void nudge(Matrix<T> x, Region region = {}) {
  std::vector<T*> elements;
  for (Index col = 0; col < x.cols; ++col) {
    for (Index row = 0; row < x.rows; ++row) {
      if (region.contains(row, col)) elements.push_back(&x(row, col));
    }
  }
  const auto middle = elements.begin() + std::ssize(elements) / 2;
  std::ranges::nth_element(elements, middle, {}, [](const T* element) { return std::abs(*element); });
  **middle *= static_cast<Real<T>>(is_single<T> ? 1.001 : 1 + 1e-10);
}

}  // namespace assay
