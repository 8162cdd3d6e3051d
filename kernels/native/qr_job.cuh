// What the QR kernels take. qr.cu reduces geqrf and tsqrt to it.
#pragma once

#include "kernels/api/batch.hpp"
#include "kernels/native/device/view.cuh"

namespace assay::native {

template <class R>
struct QrJob {
  Batch<R> a;
  Batch<R> tau;               ///< may be empty
  const int* rows = nullptr;  ///< each matrix's own size, if there is one
  const int* cols = nullptr;

  [[nodiscard]] __device__ int rows_of(Index matrix) const {
    return rows != nullptr ? rows[matrix] : static_cast<int>(a.rows);
  }
  [[nodiscard]] __device__ int cols_of(Index matrix) const {
    return cols != nullptr ? cols[matrix] : static_cast<int>(a.cols);
  }

  /// It is empty past the end of the batch.
  [[nodiscard]] __device__ View<R> view_of(Index matrix) const {
    if (matrix >= a.count) return {nullptr, 1, 0, 0, 0};
    return {a[matrix].data, 1, static_cast<int>(a.ld), rows_of(matrix), cols_of(matrix)};
  }
};

/// The columns that are factored together, and then applied to the others together.
struct QrPanel {
  static constexpr int widest = 32;

  int first;
  int width;
};

/// Whether a batch fills the card for the QRs in registers. team_for() asks that for the kernels in shared
/// memory, and needs about twice the elements. Each limit is tuned to its own kernels.
template <class R>
bool qr_fills_card(const Batch<R>& a) {
  return a.count * a.rows * a.cols >= multiprocessor_count() * tuning::qr_elements_to_fill_multiprocessor;
}

/// Factors matrices of up to tuning::small_order_real rows and columns.
template <class R>
void run_small_qr(const QrJob<R>& job, Stream stream);

/// Factors matrices of up to tuning::largest_square_qr rows and columns.
template <class R>
void run_square_qr(const QrJob<R>& job, Stream stream);

/// Factors matrices of up to tuning::most_thin_qr_cols columns and tuning::largest_qr rows.
template <class R>
void run_thin_qr(const QrJob<R>& job, Stream stream);

/// Factors matrices of up to tuning::largest_qr rows.
template <class R>
void run_blocked_qr(const QrJob<R>& job, Stream stream);

/// Applies the transpose of a factored panel's Q to the columns right of it.
template <class R>
void run_trailing_update(const QrJob<R>& job, QrPanel panel, Stream stream);

/// `q`, which is 0 off its diagonal, becomes Q q, for the Q of a factored batch that is not wide.
template <class R>
void run_times_q(const QrJob<R>& job, const Batch<R>& q, Stream stream);

/// Writes the Q of a factored batch that is not wide, with the signs at which R's diagonal is not negative.
template <class R>
void run_form_q(const QrJob<R>& job, const Batch<R>& q, Stream stream);

}  // namespace assay::native
