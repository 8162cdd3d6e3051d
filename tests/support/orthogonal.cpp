#include "tests/support/orthogonal.hpp"

#include "tests/support/batched.hpp"

namespace assay {
namespace {

/// KBLAS's spectra would hide a slightly wrong element behind a small singular value or the tolerance. A
/// routine that runs on them also runs its largest size on condition 2.
void add_well_conditioned(Shapes& shapes, const OrthogonalFamily& family, Index m, Index n) {
  if (std::ranges::find(family.edges, edge::well) != family.edges.end())
    shapes.push_back({.m = m, .n = n, .batch = 2, .inputs = edge::well});
}

Shapes quick(const OrthogonalFamily& family) {
  Shapes shapes;
  const auto add = [&](Index m, Index n, Index batch = quick_batch) -> Shape& {
    return shapes.emplace_back(Shape{.m = m, .n = n, .batch = batch});
  };
  for (const Index n : {0, 1, 2, 3, 4, 5, 8, 9, 16, 17, 31, 32, 33, 64, 65}) add(n, n);
  for (const auto& [m, n] : {std::pair(5, 0), {0, 5}, {1, 40}, {40, 1}, {70, 33}, {33, 70}}) add(m, n);
  // Either side of what shared memory holds, in each precision.
  for (const auto& [m, n] : {std::pair(129, 129), {261, 250}, {1024, 70}, {67, 1000}}) add(m, n, 2);
  for (const Index batch : {0, 1}) add(37, 37, batch);
  for (const auto& [m, n] : {std::pair(5, 5), {13, 11}, {27, 30}}) add(m, n, 2 * full_batch + 1);

  std::vector<Inputs> edges{edge::tiny,           edge::huge,     edge::zero,
                            edge::rank_deficient, edge::repeated, edge::parallel,
                            edge::identity,       edge::diagonal, edge::constant};
  edges.insert(edges.end(), family.edges.begin(), family.edges.end());
  for (const auto& [m, n] : {std::pair(7, 5), {19, 30}, {45, 38}}) {
    for (const Inputs& inputs : edges) add(m, n).inputs = inputs;
    for (const Layout layout : {Layout::padded, Layout::offset, Layout::pointers, Layout::scattered})
      add(m, n).layout = layout;
  }
  add(45, 38, 3).layout = Layout::spacious;
  // For a kernel that takes only whole tiles.
  for (const Layout layout : {Layout::packed, Layout::padded, Layout::offset, Layout::pointers,
                              Layout::scattered, Layout::spacious})
    add(64, 32, 3).layout = layout;
  for (const Inputs& inputs : edges) add(64, 32, 3).inputs = inputs;
  for (const auto& [m, n] : {std::pair(1021, 2), {3, 1021}}) add(m, n, 2);
  // For kernels that hold a few columns in registers.
  for (const Inputs& inputs : edges) add(150, 7).inputs = inputs;
  add(53, 3).layout = Layout::scattered;
  for (const auto& [m, n] : {std::pair(67, 2), {6, 23}}) add(m, n, 2 * full_batch + 1);
  // For kernels that go by panels or bands of columns.
  for (const Inputs& inputs : edges) add(101, 57, 12).inputs = inputs;
  for (const auto& [m, n] : {std::pair(500, 41), {1023, 19}}) add(m, n, 2);
  add(250, 261, 2).layout = Layout::scattered;
  add_well_conditioned(shapes, family, 261, 250);
  return shapes;
}

Shapes perf(const OrthogonalFamily& family) {
  Shapes shapes;
  for (const bool full : {false, true}) {
    for (const Index n : {8, 16, 32, 33, 64, 70, 128, 256, 512}) {
      if (n < family.least_timed || n > (full ? family.largest_full_card : family.last)) continue;
      shapes.push_back({.m = n, .n = n, .batch = full ? full_card_batch(n) : default_batch});
    }
  }
  // Tall and wide matrices, and a batch of 1.
  for (const auto& [m, n] : {std::pair(1000, 16), {16, 1000}, {200, 200}})
    shapes.push_back({.m = m, .n = n, .batch = m == n ? 1 : default_batch});
  return shapes;
}

}  // namespace

Shapes orthogonal_shapes(Tier tier, const OrthogonalFamily& family) {
  if (tier == Tier::quick) return quick(family);
  if (tier == Tier::perf) return perf(family);
  if (tier == Tier::large) {
    Shapes shapes = large_shapes(orthogonal_signature, family.large_order);
    for (const auto& [m, n] : {std::pair(10007, 3), {3, 10007}})
      shapes.push_back({.m = m, .n = n, .batch = 2});
    return shapes;
  }
  Shapes shapes;
  for (Index n = family.first; n <= family.last; n += 32)
    shapes.push_back({.m = n, .n = n, .batch = default_batch});
  add_well_conditioned(shapes, family, family.last, family.last);
  return shapes;
}

// NOLINTNEXTLINE(modernize-pass-by-value): every caller keeps its shape
OwnSizes::OwnSizes(Problem& problem, const Shape& shape)
    : shape_(shape), random_(problem.random_of_call("extents")) {
  rows = problem.per_matrix<int>("rows", [&](Index i) { return static_cast<int>(of(i).rows); });
  cols = problem.per_matrix<int>("cols", [&](Index i) { return static_cast<int>(of(i).cols); });
}

double OwnSizes::mean(const std::function<double(Index, Index)>& value) const {
  if (shape_.batch == 0) return value(shape_.m, shape_.n);
  double sum = 0;
  for (Index i = 0; i < shape_.batch; ++i) sum += value(of(i).rows, of(i).cols);
  return sum / static_cast<double>(shape_.batch);
}

Extent OwnSizes::of(Index index) const {
  Random own = random_.fork(index);
  const auto up_to = [&](Index most) {
    const bool needs_element = shape_.inputs == edge::with_nan || shape_.inputs == edge::with_infinity;
    const Index least = most >= 32 ? 32 : std::max(most / 2, std::min<Index>(most, needs_element ? 1 : 0));
    return index == 0 ? most
                      : least + static_cast<Index>(own.uniform() * static_cast<double>(most - least + 1));
  };
  return {up_to(shape_.m), up_to(shape_.n)};
}

std::vector<double> edge::spectrum_or(std::vector<double> usual, const Shape& shape, double unit_roundoff) {
  const Index count = std::ssize(usual);
  if (shape.inputs == well) return geometric_spectrum(count, 2);
  if (shape.inputs == ill) return geometric_spectrum(count, std::sqrt(0.1 / unit_roundoff));
  if (shape.inputs == very_ill) return geometric_spectrum(count, 0.1 / unit_roundoff);
  for (Index i = 0; i < count; ++i) {
    if (shape.inputs == zero || (shape.inputs == rank_deficient && 2 * i >= count)) usual[i] = 0;
    if (shape.inputs == identity || shape.inputs == constant)
      usual[i] = shape.inputs == identity || i == 0 ? 1 : 0;
    if (shape.inputs == repeated) usual[i] = 2 * i < count ? 1 : 0.5;
    if (shape.inputs == parallel && i > 0) usual[i] *= 20 * std::sqrt(unit_roundoff);
  }
  return usual;
}

}  // namespace assay
