// gemm and syrk, and trmm and lauum in place. A warp sums one tile of C in registers, straight from global
// memory, and writes it once. Small tiles waste less on small matrices and spread a small batch over the
// card; large ones load less per flop.
#include <algorithm>

#include "kernels/native/product_tile.cuh"

namespace assay::native {
namespace {

constexpr int independent_threads = tuning::product_warps * warp_size;
constexpr int most_tile_threads = tuning::most_warps_per_matrix * warp_size;

/// Tiles are numbered down strips of two columns, so that the warps of a block share rows of both A and B in
/// L1. For a lower C a strip starts at the diagonal.
template <int Rows, int Cols>
struct Strips {
  int row_tiles;
  int col_tiles;
  bool lower;

  [[nodiscard]] ASSAY_HOST_DEVICE int width(int strip) const { return col_tiles - 2 * strip > 1 ? 2 : 1; }
  [[nodiscard]] ASSAY_HOST_DEVICE int top(int strip) const { return lower ? 2 * strip * Cols / Rows : 0; }
  [[nodiscard]] ASSAY_HOST_DEVICE int tiles(int strip) const {
    return width(strip) * (row_tiles - top(strip));
  }
};

template <class E, class Sum, int Rows, int Cols, int Depth>
__global__ void __launch_bounds__(independent_threads)
    product_kernel(ProductJob<E> job, Strips<Rows, Cols> strips, int tiles_per_matrix) {
  using Product = WarpProduct<E, Sum, Rows, Cols, Depth>;
  const int warp = group_in_grid<warp_size>();
  const int matrix = tiles_per_matrix == 1 ? warp : warp / tiles_per_matrix;
  if (matrix >= job.c.count) return;
  int tile = warp - matrix * tiles_per_matrix;
  int strip = 0;
  if (!job.lower && strips.col_tiles > tuning::most_tile_columns_to_search) {
    strip = tile / (2 * strips.row_tiles);
    tile -= strip * 2 * strips.row_tiles;
  }
  for (; tile >= strips.tiles(strip); ++strip) tile -= strips.tiles(strip);
  const int shift = strips.width(strip) - 1;
  const int row = (strips.top(strip) + (tile >> shift)) * Rows;
  const int col = (2 * strip + (tile & shift)) * Cols;
  if (job.lower && row + Rows <= col) return;

  // A small tile has the registers to load C along with A and B, which saves a trip to memory.
  constexpr bool early = Rows * Cols <= 256;
  OutputTile<E, Product> output(job, matrix, row, col);
  if (early && !is_zero(job.beta)) output.read();
  Product product;
  if (!is_zero(job.alpha))
    product.accumulate(rows_from(job.a, matrix, row), rows_from(job.b, matrix, col), 0, job.a.views.cols);
  if (!early && !is_zero(job.beta)) output.read();
  output.write(job, product);
}

/// A block takes a band of `band_tiles` columns of tiles, or all of a lower C, and goes through it by rows. A
/// tile reads only its own row and those below, so it is safe to write once the block's warps have all
/// finished reading. In a lower C the tiles on the diagonal are read by their whole row: they come last, and
/// in one round.
template <class E, class Sum, int Rows, int Cols, int Depth>
__global__ void __launch_bounds__(most_tile_threads)
    in_place_kernel(ProductJob<E> job, int bands, int band_tiles) {
  using Product = WarpProduct<E, Sum, Rows, Cols, Depth>;
  const auto matrix = static_cast<int>(blockIdx.x / bands);
  const int first_col = static_cast<int>(blockIdx.x % bands) * band_tiles * Cols;
  const auto tiles_in = [&](int row) { return job.lower ? (row + Rows) / Cols : band_tiles; };
  int row = 0;
  int tile = warp_index();
  while (true) {
    for (; row < job.c.rows && tile >= tiles_in(row); row += Rows) tile -= tiles_in(row);
    const int col = first_col + tile * Cols;
    const bool exists = row < job.c.rows && col < job.c.cols;
    Product product;
    if (exists) {
      product.accumulate(
          UpperFactor<E>{rows_from(job.a, matrix, row), row, job.unit},
          UpperFactor<E>{rows_from(job.b, matrix, col), job.lower ? col : UpperFactor<E>::no_diagonal}, row,
          job.a.views.cols);
    }
    if (__syncthreads_or(row < job.c.rows ? 1 : 0) == 0) return;
    if (exists) OutputTile<E, Product>(job, matrix, row, col).write(job, product);
    tile += warps_in_block();
  }
}

template <class E, int Rows, int Cols, int Depth>
void launch_product(const ProductJob<E>& job, tuning::TileShape<Rows, Cols, Depth> /*shape*/, Stream stream) {
  const Strips<Rows, Cols> strips{narrow(ceil_div(job.c.rows, Rows)), narrow(ceil_div(job.c.cols, Cols)),
                                  job.lower};
  Index tiles = 0;
  for (int strip = 0; 2 * strip < strips.col_tiles; ++strip) tiles += strips.tiles(strip);
  with_sums<E>([&](auto sum) {
    launch(product_kernel<E, decltype(sum), Rows, Cols, Depth>,
           {ceil_div(narrow(tiles * job.c.count), tuning::product_warps), independent_threads}, stream, job,
           strips, narrow(tiles));
  });
}

template <class E, int Rows, int Cols, int Depth>
void launch_in_place(const ProductJob<E>& job, tuning::TileShape<Rows, Cols, Depth> /*shape*/,
                     Stream stream) {
  constexpr Index most = tuning::most_warps_per_matrix;
  constexpr Index diagonal_tiles = Rows / Cols;
  const Index row_tiles = ceil_div(job.c.rows, Rows);
  const Index col_tiles = ceil_div(job.c.cols, Cols);
  Index bands = 1;
  Index warps = 0;
  if (job.lower) {
    const Index tiles = diagonal_tiles * row_tiles * (row_tiles + 1) / 2;
    warps = std::clamp<Index>(warps_to_fill_card() / job.c.count, 1, std::min(most, tiles));
    warps = ceil_div(warps, diagonal_tiles) * diagonal_tiles;
  } else {
    // Warps side by side have the same work. They go down a column together only as far as the card needs
    // them; but a batch that nearly fills it would leave a few long blocks for a second round.
    const Index side_by_side = job.c.count * col_tiles;
    const Index wanted =
        side_by_side < warps_to_fill_card() ? std::max<Index>(2, warps_to_fill_card() / side_by_side) : 1;
    const Index down = std::min({wanted, most, row_tiles});
    bands = ceil_div(col_tiles, std::max<Index>(1, tuning::product_warps / down));
    warps = down * ceil_div(col_tiles, bands);
  }
  with_sums<E>([&](auto sum) {
    launch(in_place_kernel<E, decltype(sum), Rows, Cols, Depth>,
           {job.c.count * bands, static_cast<int>(warps) * warp_size}, stream, job, narrow(bands),
           narrow(ceil_div(col_tiles, bands)));
  });
}

/// Calls `launch_with(shape)` with the tile that suits the result. `warp_per_tile` says that the kernel gives
/// each tile of the whole result a warp of its own.
template <class E, class Launcher>
void with_tile(const Views<E>& c, bool warp_per_tile, const Launcher& launch_with) {
  if (c.empty()) return;
  using Medium = tuning::MediumTile<E>;
  using Large = tuning::LargeTile<E>;
  const Index card = warps_to_fill_card();
  const auto tiles = [&](int rows, int cols) {
    return c.count * ceil_div(c.rows, rows) * ceil_div(c.cols, cols);
  };
  const auto covered = [&](int size) { return static_cast<double>(tiles(size, size) * size * size); };
  const auto fills_card = [&](int size) { return 2 * tiles(size, size) >= card; };
  const bool large_tiles_fit =
      std::min(c.rows, c.cols) >= tuning::least_order_for_large_tiles && fills_card(Large::rows) &&
      covered(Large::rows) <= tuning::most_large_tile_padding * covered(Medium::rows);
  // In z, one round of large tiles ends sooner than a full and a nearly empty one of medium tiles.
  const bool large_tiles_save_round = std::is_same_v<E, Complex<double>> && warp_per_tile &&
                                      tiles(Medium::rows, Medium::cols) > card &&
                                      tiles(Large::rows, Large::cols) <= card;
  if (std::max(c.rows, c.cols) <= tuning::SmallestTile::rows) {
    launch_with(tuning::SmallestTile{});
  } else if (large_tiles_fit || large_tiles_save_round) {
    launch_with(Large{});
  } else if (fills_card(Medium::rows)) {
    launch_with(Medium{});
  } else {
    launch_with(tuning::DeepTile<E>{});
  }
}

}  // namespace

template <class E>
void run_product(const ProductJob<E>& job, Stream stream) {
  const ProductKernel kernel = kernel_for(job);
  if (kernel == ProductKernel::thin) return run_thin_product(job, stream);
  if (kernel == ProductKernel::deep) return run_deep_product<E>(job, nullptr, stream);
  with_tile(job.c, !job.lower, [&](auto shape) { launch_product(job, shape, stream); });
}

template <class E>
void run_product_in_place(const ProductJob<E>& job, Stream stream) {
  with_tile(job.c, false, [&](auto shape) { launch_in_place(job, shape, stream); });
}

#define ASSAY_INSTANTIATE(E)                               \
  template void run_product(const ProductJob<E>&, Stream); \
  template void run_product_in_place(const ProductJob<E>&, Stream);
ASSAY_FOR_ALL_ELEMENTS(ASSAY_INSTANTIATE)

}  // namespace assay::native
