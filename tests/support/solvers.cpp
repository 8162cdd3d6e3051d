#include "tests/support/solvers.hpp"

#include <bit>

namespace assay {
namespace {

Shapes sparse_sweep(const Signature& signature) {
  Shapes shapes;
  for (const Index n : {12, 24, 40, 56, 96, 160}) shapes.push_back(sized(signature, {n}, 61));
  for (const Index n : {255, 256, 300}) shapes.push_back(sized(signature, {n}, n < 300 ? 17 : 3));
  return shapes;
}

/// Its 2^31 elements are in small matrices, which take the least time to judge.
Shapes large_solver_shapes(const Signature& signature) {
  Shapes shapes = large_shapes(signature, 32);
  for (const Index n : {512, 513}) shapes.push_back(sized(signature, {n}, 3));
  for (const Precision real : {Precision::s, Precision::d}) {
    for (const Index n : {1024, 1025}) shapes.emplace_back(sized(signature, {n}, 2)).only = real;
  }
  return shapes;
}

/// A batch of 100 measures latency, and one of 2^25 elements fills a card.
Shapes powers_of_two(const Signature& signature) {
  Shapes shapes;
  for (const bool full : {false, true}) {
    for (Index n = 8; n <= 512; n *= 2) {
      const Shape shape = sized(signature, {n}, full ? full_card_batch(n) : default_batch);
      if (!full && n <= 128) {
        shapes.push_back(shape);
        continue;
      }
      for (const Precision real : {Precision::s, Precision::d}) shapes.emplace_back(shape).only = real;
    }
  }
  return shapes;
}

}  // namespace

Shapes in_alternate_precisions(const Shapes& shapes) {
  Shapes thinned;
  for (unsigned turn = 0; const Shape& shape : shapes) {
    thinned.push_back(shape);
    const bool is_plain =
        shape.inputs == Inputs{} && shape.layout == Layout::packed && shape.batch <= quick_batch;
    if (is_plain || shape.only || shape.for_outside) continue;
    thinned.back().for_outside = true;
    // The parity of the bits has no period, so no kind of shape always gets the same pair.
    const bool is_even = std::popcount(turn++) % 2 == 0;
    thinned.emplace_back(shape).only = is_even ? Precision::s : Precision::d;
    thinned.emplace_back(shape).only = is_even ? Precision::z : Precision::c;
  }
  return thinned;
}

Shapes solver_shapes(Tier tier, const Family& family) {
  if (tier == Tier::perf) return powers_of_two(family.signature);
  if (tier == Tier::large) return large_solver_shapes(family.signature);
  Shapes quick = batched_shapes(Tier::quick, family);
  Shapes full = sparse_sweep(family.signature);
  // The quick tier leaves its crowded batches of larger matrices to the full one.
  for (Shape& shape : quick) {
    if (shape.for_outside || shape.n <= 16 || shape.batch < default_batch) continue;
    full.push_back(shape);
    shape.for_outside = true;
  }
  return in_alternate_precisions(tier == Tier::full ? full : quick);
}

}  // namespace assay
