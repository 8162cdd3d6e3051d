// Products that would fill a warp's tile mostly with padding, or that are over before its long code has been
// fetched. Here each element of C is a plain sum, which up to a block of threads share in a fixed order.
// It also serves trmm up to order 4.
#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>

#include "kernels/native/jobs.cuh"

namespace assay::native {
namespace {

constexpr int thin_threads = tuning::thin_product_threads;
constexpr int terms_per_load = tuning::thin_terms_per_load;

/// Neighbouring threads take neighbouring elements, and several such rows of threads share their sums. The
/// members are the base-2 logarithms of those two counts.
struct Shares {
  int across;
  int ways;
};

/// The terms `first`, `first + step` and so on of one element's sum.
template <class E>
__device__ E partial_sum(const ProductJob<E>& job, unsigned matrix, int row, int col, int first, int step) {
  const E* left = &job.a.views[matrix](row, first);
  const E* right = &job.b.views[matrix](col, first);
  const Index left_step = Index{step} * job.a.views.col_stride;
  const Index right_step = Index{step} * job.b.views.col_stride;
  E sum{};
#pragma unroll 1
  for (int terms = job.a.views.cols - first; terms > 0; terms -= terms_per_load * step) {
    E x[terms_per_load];
    E y[terms_per_load];
#pragma unroll
    for (int i = 0; i < terms_per_load; ++i, left += left_step, right += right_step) {
      x[i] = i * step < terms ? *left : E{};
      y[i] = i * step < terms ? *right : E{};
    }
#pragma unroll
    for (int i = 0; i < terms_per_load; ++i)
      sum = multiply_add(conjugate_if(job.a.conjugated, x[i]), conjugate_if(job.b.conjugated, y[i]), sum);
  }
  return sum;
}

/// Without the launch bound of 2 blocks, the compiler saves registers by waiting for each complex load in
/// turn.
template <class E>
__global__ void __launch_bounds__(thin_threads, 2) thin_product_kernel(ProductJob<E> job, Shares shares) {
  const int across = 1 << shares.across;
  const int team = across << shares.ways;
  const int member = static_cast<int>(threadIdx.x) & (team - 1);
  const auto element =
      static_cast<unsigned>(((thread_in_grid() - member) >> shares.ways) + (member & (across - 1)));
  const unsigned column = element / job.c.rows;
  const unsigned matrix = column / job.c.cols;
  const auto row = static_cast<int>(element - column * job.c.rows);
  const auto col = static_cast<int>(column - matrix * job.c.cols);
  const bool wanted = matrix < job.c.count && (!job.lower || col <= row);
  E* const result = wanted && member < across ? &job.c[matrix](row, col) : nullptr;

  const E old = result != nullptr && !is_zero(job.beta) ? *result : E{};
  E sum = wanted ? partial_sum(job, matrix, row, col, member >> shares.across, 1 << shares.ways) : E{};
#pragma unroll 1
  for (int distance = across; distance < min(team, warp_size); distance *= 2)
    sum = sum + from_other_lane(sum, distance);
  if (team > warp_size) {
    E* const sums = shared_array<E>() + threadIdx.x;
    *sums = sum;
    __syncthreads();
#pragma unroll 1
    for (int other = warp_size; result != nullptr && other < team; other += warp_size)
      sum = sum + sums[other];
  }
  if (result != nullptr) *result = job.result(sum, old, row == col);
}

/// A thread per column of C.
template <class E, int Order>
__global__ void __launch_bounds__(thin_threads, 2) tiny_triangle_kernel(ProductJob<E> job) {
  const auto column = static_cast<unsigned>(thread_in_grid());
  const unsigned matrix = column / job.c.cols;
  if (matrix >= job.c.count) return;
  const View<E> a = job.a.views[matrix];
  const View<E> c = job.c[matrix].from(0, static_cast<int>(column - matrix * job.c.cols));
  E sums[Order]{};
#pragma unroll
  for (int k = 0; k < Order; ++k) {
#pragma unroll
    for (int row = 0; row <= k; ++row) {
      const E factor = job.unit && row == k ? from_real<E>(1) : a(row, k);
      sums[row] = multiply_add(conjugate_if(job.a.conjugated, factor), c(k, 0), sums[row]);
    }
  }
#pragma unroll
  for (int row = 0; row < Order; ++row) c(row, 0) = job.alpha * sums[row];
}

template <int Order, class E>
void launch_tiny_triangle(const ProductJob<E>& job, Stream stream) {
  if constexpr (Order > 1) {
    if (job.c.rows < Order) return launch_tiny_triangle<Order - 1>(job, stream);
  }
  launch(tiny_triangle_kernel<E, Order>,
         {ceil_div(narrow(job.c.count * job.c.cols), thin_threads), thin_threads}, stream, job);
}

/// A sum gets enough threads to fill the card and to keep it short. Other threads follow A's contiguous
/// direction.
template <class E>
Shares shares_of(const Views<E>& a, Index elements) {
  const auto logarithm = [](Index least, int most) {
    return static_cast<int>(std::bit_width(static_cast<unsigned>(std::clamp<Index>(least, 1, most)) - 1));
  };
  const int across = std::abs(a.col_stride) == 1 ? 0 : logarithm(a.rows, warp_size);
  const Index to_fill = 2 * warps_to_fill_card() * warp_size / elements;
  const Index wanted =
      std::max({to_fill, Index{warp_size >> across}, Index{a.cols / tuning::most_thin_terms}});
  const int ways = logarithm(std::min(wanted, ceil_div(a.cols, terms_per_load)), thin_threads);
  return {std::min(across, logarithm(thin_threads >> ways, warp_size)), ways};
}

}  // namespace

/// Threads run through the larger factor, so the longer side of C becomes its rows.
template <class E>
void run_thin_product(ProductJob<E> job, Stream stream) {
  if (job.c.rows < job.c.cols) {
    std::swap(job.a, job.b);
    job.c = job.c.transposed_if(true);
  }
  const int elements = narrow(job.c.count * job.c.rows * job.c.cols);
  const Shares shares = shares_of(job.a.views, elements);
  launch(thin_product_kernel<E>,
         {ceil_div(elements, thin_threads >> shares.ways), thin_threads, thin_threads * sizeof(E)}, stream,
         job, shares);
}

template <class E>
void run_tiny_product_in_place(const ProductJob<E>& job, Stream stream) {
  launch_tiny_triangle<tuning::most_tiny_triangle>(job, stream);
}

#define ASSAY_INSTANTIATE(E)                             \
  template void run_thin_product(ProductJob<E>, Stream); \
  template void run_tiny_product_in_place(const ProductJob<E>&, Stream);
ASSAY_FOR_ALL_ELEMENTS(ASSAY_INSTANTIATE)

}  // namespace assay::native
