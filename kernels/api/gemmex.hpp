// The product in mixed precision. What routines.hpp says of all arguments holds here too.
#pragma once

#include "kernels/api/formats.hpp"

namespace assay {

/// Stands where another routine has one scalar type.
template <class In, class Out>
struct Formats {
  using Input = In;
  using Output = Out;

  using A = In;
  /// cuBLASLt has no product of two E5M2 matrices. As in training, E5M2 meets E4M3.
  using B = std::conditional_t<std::is_same_v<In, E5m2>, E4m3, In>;
  using Scalar = std::conditional_t<std::is_integral_v<Out>, Out, float>;
};

template <class In, class Out>
inline constexpr CaseFormats case_formats<Formats<In, Out>>{format_of<In>().name, format_of<Out>().name};

/// Each input format, with each output format that cuBLASLt has for both C and D.
inline constexpr Precisions<Formats<Tf32, float>, Formats<F16, float>, Formats<F16, F16>,
                            Formats<Bf16, float>, Formats<Bf16, Bf16>, Formats<E4m3, float>,
                            Formats<E4m3, F16>, Formats<E4m3, Bf16>, Formats<E5m2, float>, Formats<E5m2, F16>,
                            Formats<E5m2, Bf16>, Formats<I8, float>, Formats<I8, std::int32_t>>
    mixed_precisions;

/// D = alpha (scale_a op(A)) (scale_b op(B)) + beta C. The sum is kept in about FP32, or exactly for an
/// integer result, and is rounded once to the output format. The batches are strided.
template <class F>
struct GemmexArgs {
  Op op_a = Op::none;
  Op op_b = Op::none;
  typename F::Scalar alpha{1};
  Batch<const typename F::A> a;
  Batch<const typename F::B> b;
  typename F::Scalar beta{0};
  /// With beta 0 it is not read, and may be empty. It may be D, or one column for all by an `ld` of 0.
  Batch<const typename F::Output> c;
  Batch<typename F::Output> d;

  // Only FP8 has other values here.
  float scale_a = 1;
  float scale_b = 1;
  bool fast_accumulation = false;  ///< the whole sum may stay in the tensor cores, which keep 13 bits of it
};

/// A strided batch whose format is known only at run time.
template <class Byte>
struct CodedBatch {
  CodedMatrix<Byte> first;
  Index stride = 0;

  template <class T>
  CodedBatch(const Batch<T>& batch)  // NOLINT(google-explicit-constructor): it only forgets the type
      : first(coded(Matrix<T>{batch.base, batch.rows, batch.cols, batch.ld})), stride(batch.stride) {}

  CodedMatrix<Byte> operator[](Index i) const {
    CodedMatrix<Byte> matrix = first;
    matrix.data += i * stride * first.format.bytes();
    return matrix;
  }
};

/// The same arguments, for an implementation that serves all formats with one function.
struct CodedGemmex {
  Op op_a;
  Op op_b;
  double alpha;
  CodedBatch<const std::byte> a;
  CodedBatch<const std::byte> b;
  double beta;
  CodedBatch<const std::byte> c;
  CodedBatch<std::byte> d;
  float scale_a;
  float scale_b;
  bool fast_accumulation;
  Index count;
};

template <class F>
CodedGemmex coded(const GemmexArgs<F>& args) {
  return {args.op_a,
          args.op_b,
          static_cast<double>(args.alpha),
          args.a,
          args.b,
          static_cast<double>(args.beta),
          args.c,
          args.d,
          args.scale_a,
          args.scale_b,
          args.fast_accumulation,
          args.d.count};
}

}  // namespace assay
