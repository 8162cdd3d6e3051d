#include "tests/support/batched.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "tests/support/edges.hpp"

namespace assay {
namespace {

using Sizes = std::vector<Index>;

/// One size far beyond the others: a deep sum, or more vectors than 65,535 blocks of 8 take.
Shapes long_shapes(const Signature& signature) {
  constexpr Index deep = 100003;
  constexpr Index many = 524289;
  if (signature.dimensions == "mnk") return {{2, 3, deep}, {deep, 2, 3}, {2, deep, 3}};
  if (signature.dimensions == "nk") return {{.n = 3, .k = deep}};
  if (signature.side && signature.dimensions == "mn")
    return {{2, many}, {.m = many, .n = 2, .variant = {.side = Side::right}}};
  return {};
}

class QuickTier {
 public:
  explicit QuickTier(const Family& family) : family_(&family), variants_(all_variants(family.signature)) {}

  Shapes build() && {
    // 0, 1, and either side of each tile and switch-over size.
    for (const Index n : {0, 1, 2, 3, 7, 8, 9, 15, 16, 17, 31, 32, 33, 47, 48, 49, 63, 64, 65, 127, 128, 129})
      add({n});
    add({257}, 2);
    for (const Sizes& sizes :
         {Sizes{5, 0, 3}, {0, 5, 3}, {5, 3, 0}, {1, 40, 70}, {40, 1, 9}, {6, 70, 2}, {70, 6, 33}}) {
      if (family_->signature.dimensions.size() > 1) add(sizes);
    }

    for (const Index batch : {0, 1}) {
      for (const Index n : {5, 37}) add({n}, batch);
    }
    for (const Index n : {5, 13, 21, 35}) add({n}, full_batch);
    add({91}, 130);

    for (const Variant& variant : variants_)
      shapes_.push_back(sized(family_->signature, {3, 2, 4}, full_batch, variant));

    // One size for each kind of kernel: part of a warp, a warp, and blocked.
    const std::array<Sizes, 3> awkward{Sizes{7, 5, 6}, {19, 30, 22}, {45, 38, 51}};
    for (const Sizes& sizes : awkward) {
      for (const Variant& variant : variants_)
        shapes_.push_back(sized(family_->signature, sizes, quick_batch, variant));
      for (const Inputs& inputs : family_->edges) {
        // A unit diagonal has no pivots and no scale. Each triangle takes its own path to a pivot.
        Shape shape = next(sizes, quick_batch);
        shape.inputs = inputs;
        shape.variant.diag = Diag::non_unit;
        for (const Uplo uplo : {Uplo::lower, Uplo::upper}) {
          shape.variant.uplo = uplo;
          shapes_.push_back(shape);
        }
      }
      for (const Layout layout : {Layout::padded, Layout::pointers, Layout::scattered})
        add(sizes).layout = layout;
    }
    // Sizes that invite vector loads, at addresses that forbid them.
    for (const Index n : {8, 32, 64}) {
      for (const Layout layout : {Layout::offset, Layout::scattered}) add({n}).layout = layout;
    }
    for (const Inputs& inputs : family_->lesser_edges) {
      add_default(awkward.front(), quick_batch).inputs = inputs;
      Shape& shape = add(awkward.back());
      shape.inputs = inputs;
      shape.variant.diag = Diag::non_unit;
    }
    if (!family_->lesser_edges.empty()) {
      for (const Variant& variant : variants_)
        shapes_.emplace_back(sized(family_->signature, awkward.front(), quick_batch, variant)).inputs =
            family_->lesser_edges.front();
    }
    for (const Sizes& sizes : awkward) add(sizes, 3).layout = Layout::spacious;
    add_tiled();
    add_split();
    add_crowded();
    add_for_outside();
    for (Shape shape : long_shapes(family_->signature)) {
      if (family_->signature.side) shape.only = Precision::s;  // the large tier has the others
      shapes_.push_back(shape);
    }
    return std::move(shapes_);
  }

 private:
  /// A kernel that has only one variant mostly has this one.
  Shape& add_default(const Sizes& sizes, Index batch) {
    return shapes_.emplace_back(sized(family_->signature, sizes, batch));
  }

  /// For a kernel that takes only whole tiles.
  void add_tiled() {
    constexpr Index batch = 2;
    const std::string_view dimensions = family_->signature.dimensions;
    Sizes sizes{64, 128};
    if (dimensions == "mnk") sizes = {256, 128, 384};
    if (dimensions == "nk") sizes = {128, 256};
    for (const Layout layout :
         {Layout::packed, Layout::offset, Layout::pointers, Layout::scattered, Layout::spacious})
      add_default(sizes, batch).layout = layout;
    for (const Variant& variant : variants_)
      shapes_.emplace_back(sized(family_->signature, sizes, batch, variant)).layout = Layout::padded;
    for (const Inputs& inputs : family_->edges) add_default(sizes, batch).inputs = inputs;
    for (const Inputs& inputs : family_->lesser_edges) add_default(sizes, batch).inputs = inputs;
    // cuBLAS's trsm takes another route from the right.
    if (family_->signature.side && !family_->edges.empty())
      shapes_.emplace_back(sized(family_->signature, sizes, batch, {.side = Side::right})).inputs =
          family_->edges.front();
  }

  /// For kernels that split a long sum over warps or blocks, or a large triangle into steps.
  void add_split() {
    const Signature& signature = family_->signature;
    if (signature.dimensions.ends_with('k')) {
      const Sizes deep = signature.dimensions.size() == 3 ? Sizes{19, 5, 2001} : Sizes{19, 2001};
      add(deep, 2).layout = Layout::scattered;
      for (const Inputs& inputs : family_->edges) add(deep, 1).inputs = inputs;
    } else if (signature.uplo) {
      constexpr Index order = 193;
      const Sizes sizes = signature.side ? Sizes{order, 3} : Sizes{order};
      // A batch of 3 may take another route than one of 7.
      for (const Inputs& inputs : family_->edges) {
        if (inputs != family_->edges.front() && inputs != edge::zero_pivot && inputs != edge::nan_pivot)
          continue;
        for (const Index batch : {Index{3}, quick_batch}) add_default(sizes, batch).inputs = inputs;
      }
      Shape& other = add_default(signature.side ? Sizes{1, order} : sizes, quick_batch);
      other.variant = {.side = signature.side ? Side::right : Side::left, .uplo = Uplo::upper};
      other.layout = Layout::scattered;
      // cuSOLVER misses a negative pivot at the end of its last block of 64.
      if (!signature.side && std::ranges::count(family_->edges, edge::negative_pivot) > 0)
        add_default({256}, 2).inputs = edge::negative_pivot;
      if (!signature.side) return;
      for (const Index batch : {Index{3}, quick_batch}) add_default({order, 1}, batch);
      add_default({23, 1}, quick_batch);
    }
  }

  /// For kernels that serve only a call with much work, or with many vectors.
  void add_crowded() {
    if (family_->signature.dimensions.size() == 1) return;
    constexpr Index batch = 61;
    const Sizes sizes{35, 31, 14};
    for (const Variant& variant : variants_)
      shapes_.push_back(sized(family_->signature, sizes, batch, variant));
    for (const Inputs& inputs : family_->edges) add_default(sizes, batch).inputs = inputs;
    add_default(sizes, batch).layout = Layout::scattered;
  }

  /// For a kernel of one order that declares nothing, and for one that is wrong only on large matrices.
  void add_for_outside() {
    const std::size_t first = shapes_.size();
    for (const Index n : {4, 8, 16, 32, 64}) {
      for (const Index batch : {Index{1}, Index{2}, quick_batch, Index{64}, Index{257}})
        add_default({n}, batch);
      for (const Layout layout : {Layout::padded, Layout::offset, Layout::spacious})
        add_default({n}, quick_batch).layout = layout;
      for (const Inputs& inputs : family_->edges) add_default({n}, quick_batch).inputs = inputs;
    }
    add_default({520, 528, 536}, 1);
    for (Shape& shape : std::span(shapes_).subspan(first)) shape.for_outside = true;
  }

  /// Successive shapes take different variants, so that each variant meets many sizes at no extra cost.
  Shape next(const Sizes& sizes, Index batch) {
    constexpr std::size_t step = 7;  // shares no factor with any count of variants
    const Variant& variant = variants_[added_++ * step % variants_.size()];
    return sized(family_->signature, sizes, batch, variant);
  }

  Shape& add(const Sizes& sizes, Index batch = quick_batch) {
    return shapes_.emplace_back(next(sizes, batch));
  }

  const Family* family_;
  std::vector<Variant> variants_;
  std::size_t added_ = 0;
  Shapes shapes_;
};

/// KBLAS's sweep: 2:70+1 and 32:256:32.
Shapes sweep(const Family& family) {
  Shapes shapes;
  for (Index n = 2; n <= 256; ++n) {
    if (n > 70 && n % 32 != 0) continue;
    for (const Variant& variant : family.sweep)
      shapes.push_back(sized(family.signature, {n}, default_batch, variant));
  }
  return shapes;
}

/// Thin, deep and tall shapes, and large ones in small batches.
Shapes uneven_shapes(const Signature& signature, Variant variant) {
  Shapes shapes;
  const auto add = [&](const Sizes& sizes, Index batch) -> Shape& {
    return shapes.emplace_back(sized(signature, sizes, batch, variant));
  };
  if (signature.dimensions == "mnk") {
    for (const Index batch : {Index{1}, default_batch}) add({8, 8, 4096}, batch);
    add({16384, 8, 8}, 1);
    add({8, 16384, 8}, 1);
    add({512, 1, 512}, 16);
  } else if (signature.dimensions == "nk") {
    for (const Index batch : {Index{1}, default_batch}) add({8, 4096}, batch);
    add({48, 16384}, 1);
    add({1024, 8}, 1);
  } else if (signature.uplo) {
    add({1024}, 1).only = Precision::d;
    add({384}, 16).only = Precision::d;
    add({100}, 1);
    if (signature.side) {
      variant.side = Side::left;  // so that m is the order
      add({256, 1}, default_batch);
      add({16, 16384}, 1);
    }
  }
  return shapes;
}

/// A batch of 100 measures latency, and one of 2^25 elements fills a card.
Shapes perf(const Family& family) {
  Shapes shapes;
  for (const bool full : {false, true}) {
    for (const Index n : {8, 16, 32, 33, 64, 70, 128, 256}) {
      shapes.push_back(
          sized(family.signature, {n}, full ? full_card_batch(n) : default_batch, family.sweep.front()));
    }
  }
  std::ranges::copy(uneven_shapes(family.signature, family.sweep.front()), std::back_inserter(shapes));
  return shapes;
}

/// A few large triangles may take a route of their own.
Shapes large(const Family& family) {
  Shapes shapes = large_shapes(family.signature, 512, family.sweep.front());
  if (family.signature.dimensions == "n")
    shapes.emplace_back(sized(family.signature, {4099}, 2, family.sweep.front())).only = Precision::d;
  return shapes;
}

}  // namespace

Shapes large_shapes(const Signature& signature, Index order, Variant variant) {
  Shapes shapes;
  for (const Layout layout : {Layout::packed, Layout::pointers}) {
    for (const Index batch : {65535, 65536, 70000})
      shapes.emplace_back(sized(signature, {2}, batch, variant)).layout = layout;
  }
  std::ranges::copy(long_shapes(signature), std::back_inserter(shapes));
  constexpr Index matrices_beyond = 17;
  const Index batch = (Index{1} << 31) / (order * order) + matrices_beyond;
  shapes.emplace_back(sized(signature, {order}, batch, variant)).only = Precision::s;
  return shapes;
}

Shapes batched_shapes(Tier tier, const Family& family) {
  switch (tier) {
    case Tier::quick: return QuickTier(family).build();
    case Tier::full: return sweep(family);
    case Tier::perf: return perf(family);
    case Tier::large: return large(family);
    case Tier::stress:
    case Tier::health:
    case Tier::passive:
    case Tier::fabric:
    case Tier::hunt: break;  // they ask for no shapes
  }
  return {};
}

}  // namespace assay
