// Products with too few tiles to fill the card, whose sums are split instead.
//
// A block makes one tile of C. Each of its warps takes a run of k, and the first adds their sums. With a
// workspace, several blocks share a tile: each writes its slice of the sum there, and a second kernel adds
// the slices. Every addition has a fixed order, so the result is the same each time.
#include <algorithm>
#include <bit>

#include "kernels/native/product_tile.cuh"
#include "kernels/native/thin_choice.hpp"

namespace assay::native {
namespace {

constexpr int most_slice_threads = tuning::most_warps_per_matrix * warp_size;
constexpr int blocks_to_fill = tuning::warps_to_fill_multiprocessor / tuning::most_warps_per_matrix;

struct Slicing {
  int row_tiles;
  int tiles;  ///< of a matrix
  int warps;  ///< of a block
  int slices;
  bool triangular;  ///< A is upper triangular, as in run_product_in_place()
};

/// A block sums one slice of one tile. C has a matrix for each slice of each product.
template <class E, class Sum, int Rows, int Cols, int Depth>
__global__ void __launch_bounds__(most_slice_threads, blocks_to_fill)
    slice_kernel(ProductJob<E> job, Slicing split) {
  using Product = WarpProduct<E, Sum, Rows, Cols, Depth>;
  const int output = static_cast<int>(blockIdx.x) / split.tiles;
  const int tile = static_cast<int>(blockIdx.x) % split.tiles;
  const int matrix = output / split.slices;
  const int row = tile % split.row_tiles * Rows;
  const int col = tile / split.row_tiles * Cols;
  if (job.lower && row + Rows <= col) return;

  const int first = split.triangular ? row : 0;
  const int ways = split.slices * split.warps;
  const int loads = (job.a.views.cols - first + Depth - 1) / Depth;
  const Index run = Index{(loads + ways - 1) / ways} * Depth;
  const Index begin = first + (output % split.slices * split.warps + warp_index()) * run;
  const Index end = min(begin + run, Index{job.a.views.cols});

  OutputTile<E, Product> result(job, output, row, col);
  if (warp_index() == 0 && !is_zero(job.beta)) result.read();
  Product product;
  if (begin < end) {
    constexpr int none = UpperFactor<E>::no_diagonal;
    product.accumulate(
        UpperFactor<E>{rows_from(job.a, matrix, row), split.triangular ? row : none, job.unit},
        UpperFactor<E>{rows_from(job.b, matrix, col), split.triangular && job.lower ? col : none},
        static_cast<int>(begin), static_cast<int>(end));
  }

  auto* const shared = shared_array<E[Product::per_lane][warp_size]>();
#pragma unroll
  for (int i = 0; i < Product::per_lane; ++i) shared[warp_index()][i][lane_index()] = product[i];
  __syncthreads();
  if (warp_index() != 0) return;
  E sums[Product::per_lane]{};
  for (int warp = 0; warp < split.warps; ++warp) {
#pragma unroll
    for (int i = 0; i < Product::per_lane; ++i) sums[i] = sums[i] + shared[warp][i][lane_index()];
  }
  result.write(job, sums);
}

/// `lanes` lanes add the slices of one element of C. A slice is packed by rows if `by_rows`.
template <class E>
__global__ void join_kernel(ProductJob<E> job, const E* workspace, int slices, int lanes, bool by_rows) {
  const Index size = Index{job.c.rows} * job.c.cols;
  const Index element = thread_in_grid() / lanes;
  const Index matrix = element / size;
  const Index place = element - matrix * size;
  const int line = by_rows ? job.c.cols : job.c.rows;
  const auto across = static_cast<int>(place / line);
  const auto along = static_cast<int>(place % line);
  const int row = by_rows ? across : along;
  const int col = by_rows ? along : across;
  const bool wanted = matrix < job.c.count && (!job.lower || col <= row);
  const int lane = lane_index() % lanes;

  E old{};
  E sum{};
  if (wanted) {
    if (!is_zero(job.beta)) old = job.c[matrix](row, col);
#pragma unroll 4
    for (int slice = lane; slice < slices; slice += lanes)
      sum = sum + workspace[(matrix * slices + slice) * size + place];
  }
  for (int distance = lanes / 2; distance > 0; distance /= 2) sum = sum + from_other_lane(sum, distance);
  if (wanted && lane == 0) job.c[matrix](row, col) = job.result(sum, old, row == col);
}

template <class E>
bool has_smallest_tile(const Views<E>& c) {
  return std::max(c.rows, c.cols) <= tuning::SmallestDeepTile<E>::rows;
}

/// How many warps each tile can have, if the card is filled `rounds` times. C is not empty.
template <class E>
Index room_per_tile(const ProductJob<E>& job, Index rounds) {
  using Tile = tuning::DeepTile<E>;
  const Index all = Tile::tiles_in(job.c.rows, job.c.cols);
  const Index computed = job.lower ? (all + ceil_div(job.c.rows, Tile::rows)) / 2 : all;
  return rounds * warps_to_fill_card() / (computed * job.c.count);
}

/// Gives each sum as many warps as fill the card, or as the sum has loads for.
template <class E>
Slicing split_of(const ProductJob<E>& job, bool has_workspace, bool triangular) {
  using Tile = tuning::DeepTile<E>;  // a result that takes the smallest tile is one tile of either shape
  const int depth = has_smallest_tile(job.c) ? tuning::SmallestDeepTile<E>::depth : Tile::depth;
  const Index loads = ceil_div(job.a.views.cols, depth);
  // A triangle's tiles are half as deep on average, and the deepest ones set the time.
  const Index ways = std::clamp<Index>(room_per_tile(job, triangular ? 2 : 1), 1, loads);
  const Index warps = std::min<Index>(ways, tuning::most_warps_per_matrix);
  const Index slices = ways / warps;
  const Index loads_saved = ceil_div(loads, warps) - ceil_div(loads, warps * slices);
  const bool sliced = triangular || (has_workspace && loads_saved > tuning::loads_per_launch);
  return {narrow(ceil_div(job.c.rows, Tile::rows)), narrow(Tile::tiles_in(job.c.rows, job.c.cols)),
          narrow(warps), sliced ? narrow(slices) : 1, triangular};
}

template <class E>
Index elements_in_slices(const Views<E>& c, const Slicing& split) {
  return c.count * split.slices * c.rows * c.cols;
}

template <class E, int Rows, int Cols, int Depth>
void launch_slices(const ProductJob<E>& job, const Slicing& split,
                   tuning::TileShape<Rows, Cols, Depth> /*shape*/, Stream stream) {
  const Grid grid{job.c.count * split.tiles, split.warps * warp_size, sizeof(E) * Rows * Cols * split.warps};
  with_sums<E>(
      [&](auto sum) { launch(slice_kernel<E, decltype(sum), Rows, Cols, Depth>, grid, stream, job, split); });
}

template <class E>
void run_slices(const ProductJob<E>& job, const Slicing& split, Stream stream) {
  if (has_smallest_tile(job.c)) return launch_slices(job, split, tuning::SmallestDeepTile<E>{}, stream);
  launch_slices(job, split, tuning::DeepTile<E>{}, stream);
}

template <class E>
void run_slices_and_join(const ProductJob<E>& job, const Slicing& split, E* workspace, Stream stream) {
  const Views<E>& c = job.c;
  const bool by_rows = c.row_stride != 1 && c.row_stride != -1;
  const Views<E> slices{.base = workspace,
                        .stride = Index{c.rows} * c.cols,
                        .count = c.count * split.slices,
                        .row_stride = by_rows ? c.cols : 1,
                        .col_stride = by_rows ? 1 : c.rows,
                        .rows = c.rows,
                        .cols = c.cols};
  run_slices(ProductJob<E>{.a = job.a, .b = job.b, .c = slices, .lower = job.lower, .unit = job.unit}, split,
             stream);
  constexpr int slices_per_lane = 4;
  const auto useful_lanes = static_cast<unsigned>(ceil_div(split.slices, slices_per_lane));
  const int lanes = std::min(static_cast<int>(std::bit_ceil(useful_lanes)), int{warp_size});
  constexpr int threads = tuning::elementwise_threads;
  launch(join_kernel<E>, {ceil_div(c.count * slices.stride * lanes, threads), threads}, stream, job,
         workspace, split.slices, lanes, by_rows);
}

/// Whether a product has a long sum, and too few tiles for the card or very small ones. C is not empty.
template <class E>
bool is_deep(const ProductJob<E>& job) {
  constexpr int load = tuning::DeepTile<E>::depth;
  const int depth = job.a.views.cols;
  const bool smallest = has_smallest_tile(job.c);
  if (depth <= (smallest ? load / 2 : load)) return false;
  const Index room = room_per_tile(job, 1);
  if (room >= tuning::least_room_for_short_sums) return true;
  return smallest ? depth >= tuning::least_deep_sum_in_smallest_tile
                  : depth >= tuning::least_deep_sum && room > 1;
}

}  // namespace

template <class E>
ProductKernel kernel_for(const ProductJob<E>& job) {
  if (is_zero(job.alpha) || job.c.empty()) return ProductKernel::tiled;
  if (is_thin_product<E>(job.c.rows, job.c.cols, job.a.views.cols, job.c.count)) return ProductKernel::thin;
  return is_deep(job) ? ProductKernel::deep : ProductKernel::tiled;
}

template <class E>
Index deep_product_workspace(const ProductJob<E>& job) {
  if (kernel_for(job) != ProductKernel::deep) return 0;
  const Slicing split = split_of(job, true, false);
  return split.slices > 1 ? elements_in_slices(job.c, split) : 0;
}

template <class E>
void run_deep_product(const ProductJob<E>& job, E* workspace, Stream stream) {
  const Slicing split = split_of(job, workspace != nullptr, false);
  if (split.slices == 1) return run_slices(job, split, stream);
  run_slices_and_join(job, split, workspace, stream);
}

template <class E>
Index staged_product_workspace(const ProductJob<E>& job) {
  return job.c.empty() ? 0 : elements_in_slices(job.c, split_of(job, true, true));
}

template <class E>
void run_staged_product(const ProductJob<E>& job, E* workspace, Stream stream) {
  run_slices_and_join(job, split_of(job, true, true), workspace, stream);
}

#define ASSAY_INSTANTIATE(E)                                        \
  template ProductKernel kernel_for(const ProductJob<E>&);          \
  template Index deep_product_workspace(const ProductJob<E>&);      \
  template void run_deep_product(const ProductJob<E>&, E*, Stream); \
  template Index staged_product_workspace(const ProductJob<E>&);    \
  template void run_staged_product(const ProductJob<E>&, E*, Stream);
ASSAY_FOR_ALL_ELEMENTS(ASSAY_INSTANTIATE)

}  // namespace assay::native
