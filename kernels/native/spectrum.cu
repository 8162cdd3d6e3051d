// The rest of a real 2-D transform, after cuFFT has transformed each column as if it were complex.
//
// Along a row the elements are far apart, and a whole row of them would fill a block's shared memory. So the
// transform of length N1 N2 is two passes, of lengths N1 and N2, each over up to 32 rows at a time: a lane
// keeps to one row. A pass is two DFTs in registers, with one exchange through shared memory between them.
//
// The first pass also separates the real columns' spectra, for which row k needs row rows / 2 - k. A warp
// holds 16 such pairs. The second also writes each bin's mirror image, X(-i, -j) = conj X(i, j). The image of
// a band of rows starts one element off a sector, and writing parts of sectors is slow. So a warp transforms
// one row more than its band, and mirrors all but the first.
#include "kernels/native/spectrum.hpp"

#include <array>
#include <optional>

#include "kernels/native/device/dft.cuh"
#include "kernels/native/device/warp.cuh"
#include "kernels/native/launch.cuh"

namespace assay::native {
namespace {

constexpr int pairs_per_tile = warp_size / 2;
/// The most that leave a lane spare, and are whole sectors in either precision.
constexpr int band_rows = 28;

/// The lengths of the passes are the squares of these.
struct Radices {
  int first;
  int second;
};

std::optional<Radices> radices_for(Index cols) {
  constexpr std::array radices{4, 8, 10};
  for (const int first : radices) {
    for (const int second : radices) {
      if (Index{first} * first * second * second == cols) return Radices{first, second};
    }
  }
  return std::nullopt;
}

template <class Launcher>
void with_radix(int radix, const Launcher& launch_with) {
  if (radix == 4) launch_with(std::integral_constant<int, 4>{});
  if (radix == 8) launch_with(std::integral_constant<int, 8>{});
  if (radix == 10) launch_with(std::integral_constant<int, 10>{});
}

Index tiles_for(Index rows) { return rows / 4 / pairs_per_tile + 1; }

template <class R>
struct RowPasses {
  Complex<R>* out;      ///< at first it holds the columns' transforms, packed
  Complex<R>* between;  ///< by tile, then bin of the first pass, then position in the second, then lane
  int half_rows;
  int cols;
  bool inverse;
  R scale;

  /// The element of `between` for a row, which is the lower one of its pair or the upper one.
  [[nodiscard]] __device__ Complex<R>& kept(int pair, bool upper, int position) const {
    const int lane = pair % pairs_per_tile + (upper ? pairs_per_tile : 0);
    return between[(Index{pair / pairs_per_tile} * cols + position) * warp_size + lane];
  }
};

/// Which of `groups` groups of rows a block takes, and which of their DFTs. Blocks that follow each other
/// take neighbouring rows, and so share pages and sectors.
struct Place {
  int group;
  int line;

  __device__ explicit Place(int groups)
      : group(static_cast<int>(blockIdx.x % groups)), line(static_cast<int>(blockIdx.x / groups)) {}
};

/// A DFT of length Radix^2 for each lane. Warp w holds the elements w + Radix i, and ends with those bins.
template <class R, int Radix>
struct BlockDft {
  static constexpr int length = Radix * Radix;

  Complex<R> exchange[length][warp_size];
  Complex<R> roots[length];
  Complex<R> twiddles[length];  ///< between the passes

  /// The block must meet a barrier before it runs.
  __device__ void prepare() {
    if (threadIdx.x < length) roots[threadIdx.x] = root_of_unity<R>(threadIdx.x, length);
  }

  __device__ __forceinline__ void run(Complex<R> (&x)[Radix]) {
    dft(x);
#pragma unroll
    for (int i = 0; i < Radix; ++i)
      exchange[i * Radix + warp_index()][lane_index()] = x[i] * roots[i * warp_index()];
    __syncthreads();
#pragma unroll
    for (int i = 0; i < Radix; ++i) x[i] = exchange[warp_index() * Radix + i][lane_index()];
    dft(x);
  }
};

template <class R, int Radix>
__global__ void __launch_bounds__(Radix* warp_size, tuning::spectrum_blocks_per_multiprocessor)
    first_pass_kernel(RowPasses<R> job, int tiles) {
  using Dft = BlockDft<R, Radix>;
  Dft& shared = *shared_array<Dft>();
  const int lines = job.cols / Dft::length;
  const auto [tile, line] = Place(tiles);
  const int pair = tile * pairs_per_tile + lane_index() % pairs_per_tile;
  const bool upper = lane_index() >= pairs_per_tile;
  const int paired_row = upper ? job.half_rows - pair : pair;
  const int row = 2 * pair <= job.half_rows ? paired_row : 0;
  const Complex<R>* const source = job.out + (row == job.half_rows ? 0 : row);
  Complex<R> x[Radix];
#pragma unroll
  for (int i = 0; i < Radix; ++i)
    x[i] = source[Index{(warp_index() + Radix * i) * lines + line} * job.half_rows];

  shared.prepare();
  if (threadIdx.x < Dft::length)
    shared.twiddles[threadIdx.x] = root_of_unity<R>(threadIdx.x * line, job.cols);
  const Complex<R> root = root_of_unity<R>(row, 2 * Index{job.half_rows});
  __syncthreads();
#pragma unroll
  for (Complex<R>& z : x) {
    z = z * R{0.5};
    const Complex<R> partner = conjugate(from_other_lane(z, pairs_per_tile));
    z = multiply_add(times_minus_i(root), z - partner, z + partner);
  }
  shared.run(x);
#pragma unroll
  for (int i = 0; i < Radix; ++i) {
    const int bin = warp_index() + Radix * i;
    job.kept(pair, upper, bin * lines + line) = x[i] * shared.twiddles[bin];
  }
}

/// For real input the inverse transform is the conjugate of the forward one, scaled.
template <class R, int Radix>
__global__ void __launch_bounds__(Radix* warp_size, tuning::spectrum_blocks_per_multiprocessor)
    second_pass_kernel(RowPasses<R> job, int bands) {
  using Dft = BlockDft<R, Radix>;
  Dft& shared = *shared_array<Dft>();
  const auto [band, line] = Place(bands);
  const int row = band * band_rows + lane_index();
  const bool exists = lane_index() <= band_rows && row <= job.half_rows;
  const bool upper = 2 * Index{row} > job.half_rows;
  const int pair = upper ? job.half_rows - row : row;
  Complex<R> x[Radix]{};
#pragma unroll
  for (int i = 0; i < Radix; ++i) {
    if (exists) x[i] = job.kept(pair, upper, line * Dft::length + warp_index() + Radix * i);
  }
  shared.prepare();
  __syncthreads();
  shared.run(x);

  if (!exists) return;
  const Index rows = 2 * Index{job.half_rows};
#pragma unroll
  for (int i = 0; i < Radix; ++i) {
    const int col = line + job.cols / Dft::length * (warp_index() + Radix * i);
    const Complex<R> value = conjugate_if(job.inverse, x[i]) * job.scale;
    if (lane_index() < band_rows) job.out[row + col * rows] = value;
    if (lane_index() > 0 && row < job.half_rows)
      job.out[rows - row + (col == 0 ? 0 : job.cols - col) * rows] = conjugate(value);
  }
}

}  // namespace

bool has_row_passes(Index rows, Index cols) { return rows > 0 && rows % 2 == 0 && radices_for(cols); }

Index row_passes_workspace(Index rows, Index cols) { return tiles_for(rows) * warp_size * cols; }

template <class R>
void run_row_passes(const Fft2Args<R>& args, std::complex<R>* workspace, Stream stream) {
  const Radices radices = radices_for(args.cols).value_or(Radices{});
  const bool inverse = args.direction == Direction::inverse;
  const RowPasses<R> job{reinterpret_cast<Complex<R>*>(args.out),
                         reinterpret_cast<Complex<R>*>(workspace),
                         narrow(args.rows) / 2,
                         narrow(args.cols),
                         inverse,
                         inverse ? 1 / static_cast<R>(args.rows * args.cols) : 1};
  const auto run_pass = [&]<int Radix>(std::integral_constant<int, Radix>, auto kernel, Index groups) {
    launch(kernel, {groups * (args.cols / (Radix * Radix)), Radix * warp_size, sizeof(BlockDft<R, Radix>)},
           stream, job, narrow(groups));
  };
  with_radix(radices.first,
             [&](auto radix) { run_pass(radix, first_pass_kernel<R, radix.value>, tiles_for(args.rows)); });
  with_radix(radices.second, [&](auto radix) {
    run_pass(radix, second_pass_kernel<R, radix.value>, job.half_rows / band_rows + 1);
  });
}

#define ASSAY_INSTANTIATE(R) template void run_row_passes(const Fft2Args<R>&, std::complex<R>*, Stream);
ASSAY_FOR_REAL_PRECISIONS(ASSAY_INSTANTIATE)

}  // namespace assay::native
