// The kernels that are bound by memory or by one math function, and need no cooperation between threads.
#include <cstdint>

#include "kernels/api/validate.hpp"
#include "kernels/cuda/multiprocessor.cuh"
#include "kernels/native/device/power.cuh"
#include "kernels/native/device/scalar.cuh"
#include "kernels/native/device/warp.cuh"
#include "kernels/native/launch.cuh"
#include "kernels/native/native.hpp"
#include "kernels/native/tuning.hpp"

namespace assay::native {
namespace {

Grid thread_per_item(Index items) {
  return {ceil_div(items, tuning::elementwise_threads), tuning::elementwise_threads};
}

/// A thread adds one 16-byte pack of a column. Columns that are not aligned, and their ends, go element by
/// element.
template <class T>
__global__ void add_kernel(AddArgs<T> args, Index packs_per_column) {
  const Index pack = thread_in_grid();
  const Index col = args.c.cols == 1 ? 0 : pack / packs_per_column;
  const Index row = (pack - col * packs_per_column) * Pack<T>::size;
  if (col >= args.c.cols || row >= args.c.rows) return;
  const T* const a = &args.a(row, col);
  const T* const b = &args.b(row, col);
  T* const c = &args.c(row, col);
  const auto address = [](const T* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); };
  if (row + Pack<T>::size <= args.c.rows && (address(a) | address(b) | address(c)) % sizeof(Pack<T>) == 0) {
    Pack<T> sum = *reinterpret_cast<const Pack<T>*>(a);
    const Pack<T> other = *reinterpret_cast<const Pack<T>*>(b);
#pragma unroll
    for (int i = 0; i < Pack<T>::size; ++i) sum.element[i] += other.element[i];
    *reinterpret_cast<Pack<T>*>(c) = sum;
  } else {
    for (int i = 0; i < Pack<T>::size && row + i < args.c.rows; ++i) c[i] = a[i] + b[i];
  }
}

/// A thread keeps one element in a register through every step, so memory is crossed once.
template <class T>
__global__ void pow_kernel(PowArgs<T> args, std::uint16_t* multiprocessors) {
  const Index i = thread_in_grid();
  if (i >= args.count) return;
  if (multiprocessors != nullptr && threadIdx.x == 0)
    multiprocessors[blockIdx.x] = cuda::this_multiprocessor();
  const T second = args.exponent(0, i);
  const T first = args.b[i];
  T c = power(args.a[i], first);
  for (Index pair = 0; pair < args.steps / 2; ++pair) c = power(power(c, second), first);
  args.c[i] = args.steps % 2 == 1 ? power(c, second) : c;
}

/// A thread reads one bin of the half spectrum, and writes it and its mirror image X(-i, -j) = conj X(i, j).
/// For real input the inverse transform is the conjugate of the forward one, scaled.
template <class R>
__global__ void mirror_kernel(const Complex<R>* half, Matrix<Complex<R>> out, bool inverse, R scale) {
  const Index half_rows = out.rows / 2 + 1;
  const Index bin = thread_in_grid();
  const Index col = bin / half_rows;
  const Index row = bin - col * half_rows;
  if (col >= out.cols) return;
  const Complex<R> value = conjugate_if(inverse, half[bin]) * scale;
  out(row, col) = value;
  if (row > 0 && out.rows - row >= half_rows)
    out(out.rows - row, col == 0 ? 0 : out.cols - col) = conjugate(value);
}

template <class T>
Matrix<T> as_one_column(const Matrix<T>& matrix) {
  return {matrix.data, matrix.rows * matrix.cols, 1, matrix.rows * matrix.cols};
}

}  // namespace

template <class T>
void add(const AddArgs<T>& args, Stream stream) {
  validate(args);
  const bool contiguous = args.a.ld == args.c.rows && args.b.ld == args.c.rows && args.c.ld == args.c.rows;
  const AddArgs<T> shaped =
      contiguous ? AddArgs<T>{as_one_column(args.a), as_one_column(args.b), as_one_column(args.c)} : args;
  const Index packs_per_column = ceil_div(shaped.c.rows, Pack<T>::size);
  launch(add_kernel<T>, thread_per_item(packs_per_column * shaped.c.cols), stream, shaped, packs_per_column);
}

template <class T>
void pow_loop(const PowArgs<T>& args, Stream stream, std::uint16_t* multiprocessors) {
  validate(args);
  launch(pow_kernel<T>, thread_per_item(args.count), stream, args, multiprocessors);
}

template <class R>
void mirror_spectrum(const Fft2Args<R>& args, const std::complex<R>* half, Stream stream) {
  if (args.rows == 0) return;
  const bool inverse = args.direction == Direction::inverse;
  const R scale = inverse ? 1 / static_cast<R>(args.rows * args.cols) : 1;
  const Matrix<Complex<R>> out{reinterpret_cast<Complex<R>*>(args.out), args.rows, args.cols, args.rows};
  launch(mirror_kernel<R>, thread_per_item((args.rows / 2 + 1) * args.cols), stream,
         reinterpret_cast<const Complex<R>*>(half), out, inverse, scale);
}

#define ASSAY_INSTANTIATE(T)                                         \
  template void add(const AddArgs<T>&, Stream);                      \
  template void pow_loop(const PowArgs<T>&, Stream, std::uint16_t*); \
  template void mirror_spectrum(const Fft2Args<T>&, const std::complex<T>*, Stream);
ASSAY_FOR_REAL_PRECISIONS(ASSAY_INSTANTIATE)

}  // namespace assay::native
