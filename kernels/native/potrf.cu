#include "kernels/api/validate.hpp"
#include "kernels/native/device/panel.cuh"
#include "kernels/native/native.hpp"

namespace assay::native {
namespace {

/// Up to order N: a group of N lanes holds a matrix, a row per lane in registers, and a warp holds 32 / N
/// matrices. Each element crosses memory once in each direction, and nothing waits for another warp.
template <class E, int N>
__global__ void __launch_bounds__(tuning::independent_warps* warp_size)
    small_potrf(Views<E> batch, int* info) {
  const Index matrix = thread_in_grid() / N;
  const int lane = lane_index() % N;
  const bool exists = matrix < batch.count;
  const View<E> a = exists ? batch[matrix] : View<E>{};
  Triangle<E, N>& l = shared_array<Triangle<E, N>>()[threadIdx.x / N];

  start_load<N>(l.tile, a, Part::lower, lane);
  finish_copies();
  E row[N];
  read_row(l.tile, lane, row);
  const int status = factor<N>(row, l, a.rows, lane);
  store<N>(l.tile, a, Part::lower, lane);
  if (exists && lane == 0) info[matrix] = status;
}

/// Any order: a block holds a matrix and goes through it a panel at a time, left-looking. A warp takes 32
/// rows of the panel and updates them on the tensor cores, reading the finished columns back from L2. The
/// first warp then factors the diagonal block, and the others solve against it.
template <class E>
__global__ void __launch_bounds__(tuning::most_warps_per_matrix* warp_size)
    blocked_potrf(Views<E> batch, int* info) {
  PanelTriangle<E>& l = *shared_array<PanelTriangle<E>>();
  PanelTile<E>& tile = shared_array<PanelTile<E>>(sizeof(l))[warp_index()];
  const View<E> a = batch[blockIdx.x];
  const int lane = lane_index();
  int status = 0;

  for (int col = 0; col < a.rows; col += panel_width) {
    for (int round = col; round < a.rows; round += warps_in_block() * warp_size) {
      const int row = round + warp_index() * warp_size;
      const Part part = row == col ? Part::lower : Part::all;
      E x[panel_width];
      if (row < a.rows) {
        start_load<warp_size>(tile, a.from(row, col), part, lane);
        update_panel(tile, from_real<E>(1), {a.from(row, 0)}, {a.from(col, 0), true}, 0, col, x);
      }
      if (row == col) {
        const int failed = factor<warp_size>(x, l, a.rows - col, lane);
        if (status == 0 && failed != 0) status = col + failed;
      }
      if (round == col) __syncthreads();
      if (row >= a.rows) continue;
      if (row != col) {
        conjugate_if(true, x);
        solve(l, x);
        conjugate_if(true, x);
      }
      write_row(tile, lane, x);
      store<warp_size>(tile, a.from(row, col), part, lane);
    }
    __syncthreads();
  }
  if (threadIdx.x == 0) info[blockIdx.x] = status;
}

template <int N, class E>
void launch_small(const Views<E>& a, int* info, Stream stream) {
  constexpr int threads = tuning::independent_warps * warp_size;
  launch(small_potrf<E, N>, {ceil_div(a.count * N, threads), threads, threads / N * sizeof(Triangle<E, N>)},
         stream, a, info);
}

}  // namespace

template <class T>
void potrf(const PotrfArgs<T>& args, Stream stream) {
  validate(args);
  if (args.a.count == 0) return;
  using E = Element<T>;
  constexpr int small_order = is_complex<T> ? tuning::small_order_complex : tuning::small_order_real;
  const Views<E> a = lower_views(args.a, args.uplo);
  if (a.rows <= 8) {
    launch_small<8>(a, args.info, stream);
  } else if (a.rows <= 16) {
    launch_small<16>(a, args.info, stream);
  } else if (a.rows <= small_order) {
    launch_small<small_order>(a, args.info, stream);
  } else {
    launch(blocked_potrf<E>, block_per_matrix(a), stream, a, args.info);
  }
}

#define ASSAY_INSTANTIATE(T) template void potrf(const PotrfArgs<T>&, Stream);
ASSAY_FOR_ALL_PRECISIONS(ASSAY_INSTANTIATE)

}  // namespace assay::native
