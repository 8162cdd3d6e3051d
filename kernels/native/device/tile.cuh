// Tiles in shared memory, and their way from and to global memory.
//
// A tile belongs to a group of Rows lanes (a warp, or an aligned part of one). Lanes run along whichever
// direction is contiguous in global memory, so every view is read and written in whole sectors.
#pragma once

#include "kernels/native/device/view.cuh"
#include "kernels/native/device/warp.cuh"

namespace assay::native {

/// Column-major, with Pitch elements from one column to the next.
template <class E, int Rows, int Cols, int Pitch>
struct alignas(16) Tile {
  // Padded so that the tiles of a warp's groups start in different banks.
  static constexpr int per_bank_row = 128 / sizeof(E);
  static constexpr int size = (Cols * Pitch - Rows + per_bank_row - 1) / per_bank_row * per_bank_row + Rows;

  E data[size];

  __device__ E& operator()(int row, int col) { return data[row + col * Pitch]; }
  __device__ const E& operator()(int row, int col) const { return data[row + col * Pitch]; }
};

/// One vector per lane, as a row. The odd pitch avoids bank conflicts in both directions.
template <class E, int Lanes, int Length>
using VectorTile = Tile<E, Lanes, Length, Lanes + 1>;

/// A triangle whose columns are broadcast to the lanes a Pack at a time.
template <class E, int N>
using TriangleTile = Tile<E, N, N, N + Pack<E>::size>;

/// The elements whose row - col lies from `least` to `most`.
struct Part {
  static constexpr int far = 64;  // outside any tile

  int least = -far;
  int most = far;

  __device__ static Part all() { return {}; }
  __device__ static Part lower(bool strictly = false) { return {strictly ? 1 : 0, far}; }
};

/// Calls `visit(tile element, global address, wanted)` for this lane's share of the tile. An element is
/// wanted if it lies inside both the view and `part`. `lane` counts within the Lanes that share the work.
template <int Lanes, class E, int Rows, int Cols, int Pitch, class Visit>
__device__ __forceinline__ void walk(Tile<E, Rows, Cols, Pitch>& tile, const View<E>& view, Part part,
                                     int lane, const Visit& visit) {
  if (view.column_major()) {
    constexpr int step = Lanes / Rows;
    const int row = lane % Rows;
    const int first = lane / Rows;
    const int begin = part.most == Part::far ? 0 : row - part.most - first;
    const int end = row < view.rows ? min(view.cols, row - part.least + 1) - first : 0;
    E* const global = &view(row, first);
#pragma unroll
    for (int i = 0; i < Cols; i += step) {
      visit(tile(row, first + i), advance(global, i, view.col_stride), i >= begin && i < end);
    }
  } else {
    constexpr int step = Lanes / Cols;
    const int col = lane % Cols;
    const int first = lane / Cols;
    const int begin = part.least == -Part::far ? 0 : col + part.least - first;
    const int end = col < view.cols ? min(view.rows, col + part.most + 1) - first : 0;
    E* const global = &view(first, col);
#pragma unroll
    for (int i = 0; i < Rows; i += step) {
      visit(tile(first + i, col), advance(global, i, view.row_stride), i >= begin && i < end);
    }
  }
}

/// Starts to load `part` of the view's top left corner, with zeros elsewhere. finish_copies() ends it.
template <int Lanes, class E, int Rows, int Cols, int Pitch>
__device__ __forceinline__ void start_load(Tile<E, Rows, Cols, Pitch>& tile, const View<E>& view, Part part,
                                           int lane) {
  walk<Lanes>(tile, view, part, lane,
              [](E& shared, E* global, bool wanted) { start_copy(&shared, global, wanted); });
}

/// Stores `part` of the tile, as the warp's lanes have written it up to this call.
template <int Lanes, class E, int Rows, int Cols, int Pitch>
__device__ __forceinline__ void store(Tile<E, Rows, Cols, Pitch>& tile, const View<E>& view, Part part,
                                      int lane) {
  __syncwarp();
  walk<Lanes>(tile, view, part, lane, [](E value, E* global, bool wanted) {
    if (wanted) *global = value;
  });
  __syncwarp();
}

template <class E, int Rows, int Cols, int Pitch>
__device__ __forceinline__ void read_row(const Tile<E, Rows, Cols, Pitch>& tile, int row, E (&x)[Cols]) {
#pragma unroll
  for (int col = 0; col < Cols; ++col) x[col] = tile(row, col);
}

template <class E, int Rows, int Cols, int Pitch>
__device__ __forceinline__ void write_row(Tile<E, Rows, Cols, Pitch>& tile, int row, const E (&x)[Cols]) {
#pragma unroll
  for (int col = 0; col < Cols; ++col) tile(row, col) = x[col];
}

}  // namespace assay::native
