// What the QR kernels take. qr.cu reduces geqrf and tsqrt to it.
#pragma once

#include "kernels/api/batch.hpp"

namespace assay::native {

template <class R>
struct QrJob {
  Batch<R> a;
  Batch<R> tau;               ///< may be empty
  const int* rows = nullptr;  ///< each matrix's own size, if there is one
  const int* cols = nullptr;
};

/// Up to tuning::small_order_real rows and columns.
template <class R>
void run_small_qr(const QrJob<R>& job, Stream stream);

}  // namespace assay::native
