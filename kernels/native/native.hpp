// assay's own kernels. Each call queues its work on `stream` and returns; none allocates or synchronises.
// Arguments that do not fit together throw std::invalid_argument, and a failed launch std::runtime_error.
// The QR, SVD and low-rank kernels first scale their input by a power of two, so that no norm overflows or
// underflows.
#pragma once

#include "kernels/api/routines.hpp"

namespace assay::native {

template <class T>
void add(const AddArgs<T>& args, Stream stream);

/// If `multiprocessors` is not null, block i notes there where it ran. A block has
/// tuning::elementwise_threads elements.
template <class T>
void pow_loop(const PowArgs<T>& args, Stream stream, std::uint16_t* multiprocessors = nullptr);

/// Writes the full spectrum of real input from `half`, the first rows / 2 + 1 rows of its forward transform.
template <class R>
void mirror_spectrum(const Fft2Args<R>& args, const std::complex<R>* half, Stream stream);

/// One product, with the accuracy of single precision. A large one runs on the FP16 tensor cores from compute
/// capability 8.0 on. The workspace is device memory for as many elements as the first function returns, with
/// any content.
Index matmul_workspace(const MatmulArgs<float>& args);
void matmul(const MatmulArgs<float>& args, float* workspace, Stream stream);

// The batched routines, in all four precisions and at any size.

template <class T>
void gemm(const GemmArgs<T>& args, Stream stream);

template <class T>
void syrk(const SyrkArgs<T>& args, Stream stream);

template <class T>
void trmm(const TrmmArgs<T>& args, Stream stream);

template <class T>
void trsm(const TrsmArgs<T>& args, Stream stream);

template <class T>
void potrf(const PotrfArgs<T>& args, Stream stream);

template <class T>
void lauum(const LauumArgs<T>& args, Stream stream);

template <class T>
void trtri(const TrtriArgs<T>& args, Stream stream);

template <class T>
void potri(const PotriArgs<T>& args, Stream stream);

template <class T>
void poti(const PotiArgs<T>& args, Stream stream);

template <class T>
void potrs(const PotrsArgs<T>& args, Stream stream);

template <class T>
void posv(const PosvArgs<T>& args, Stream stream);

// Four of them are faster with a workspace, on a long sum or a small batch. It is device memory for as many
// elements as its function returns, with any content. That is 0 for most shapes, and it may then be null.

template <class T>
Index gemm_workspace(const GemmArgs<T>& args);
template <class T>
void gemm(const GemmArgs<T>& args, T* workspace, Stream stream);

template <class T>
Index syrk_workspace(const SyrkArgs<T>& args);
template <class T>
void syrk(const SyrkArgs<T>& args, T* workspace, Stream stream);

template <class T>
Index trmm_workspace(const TrmmArgs<T>& args);
template <class T>
void trmm(const TrmmArgs<T>& args, T* workspace, Stream stream);

template <class T>
Index lauum_workspace(const LauumArgs<T>& args);
template <class T>
void lauum(const LauumArgs<T>& args, T* workspace, Stream stream);

// LU, in all four precisions. Above order tuning::largest_lu they throw assay::Unsupported.

template <class T>
void getrf(const GetrfArgs<T>& args, Stream stream);

template <class T>
void getrs(const GetrsArgs<T>& args, Stream stream);

template <class T>
void getri(const GetriArgs<T>& args, Stream stream);

// The symmetric eigenvalue problem, in all four precisions. Above order tuning::largest_syev it throws
// assay::Unsupported. Its workspace is as below.

template <class T>
Index syev_workspace(const SyevArgs<T>& args);
template <class T>
void syev(const SyevArgs<T>& args, T* workspace, Stream stream);

// The orthogonal factorisations, in s and d. Above the sizes in tuning.hpp they throw assay::Unsupported.
// A workspace is device memory for as many elements as its function returns, with any content.

template <class T>
void geqrf(const GeqrfArgs<T>& args, Stream stream);

template <class T>
Index orgqr_workspace(const OrgqrArgs<T>& args);
template <class T>
void orgqr(const OrgqrArgs<T>& args, T* workspace, Stream stream);

template <class T>
void tsqrt(const TsqrtArgs<T>& args, Stream stream);

template <class T>
void geqp2(const Geqp2Args<T>& args, Stream stream);

template <class T>
Index gesvj_workspace(const GesvjArgs<T>& args);
template <class T>
void gesvj(const GesvjArgs<T>& args, T* workspace, Stream stream);

template <class T>
Index ara_workspace(const AraArgs<T>& args);
template <class T>
void ara(const AraArgs<T>& args, T* workspace, Stream stream);

}  // namespace assay::native
