// Registers `cusolverdx`: the kernels that generate.cpp has built, which lie in a folder beside the program.
#include <cuda_runtime.h>

#include <algorithm>
#include <filesystem>
#include <limits>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "interface.hpp"
#include "kernels/api/registry.hpp"
#include "kernels/api/routines.hpp"

namespace assay::cusolverdx {
namespace {

namespace fs = std::filesystem;

/// A layout is timed this often, or until it has taken this long.
constexpr int most_trials = 8;
constexpr float most_trial_milliseconds = 2;

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // the next case must not find it again
  const bool wrong_card = status == cudaErrorNoKernelImageForDevice;
  throw std::runtime_error(std::string("cuSOLVERDx's kernel failed: ") + cudaGetErrorString(status) +
                           (wrong_card ? ". Set CMake's variable ARCHITECTURE to this card's" : ""));
}

/// One routine in one precision, order and thread layout. It stays loaded until the program ends.
class Kernel {
 public:
  explicit Kernel(const fs::path& file) : layout_(file.stem()) {
    cudaLibrary_t library = nullptr;
    check(cudaLibraryLoadFromFile(&library, file.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
    check(cudaLibraryGetKernel(&kernel_, library, "solve"));
    void* geometry = nullptr;
    check(cudaLibraryGetGlobal(&geometry, nullptr, library, "geometry"));
    check(cudaMemcpy(&geometry_, geometry, sizeof geometry_, cudaMemcpyDeviceToHost));
    check(cudaFuncSetAttribute(kernel_, cudaFuncAttributeMaxDynamicSharedMemorySize, geometry_.shared_bytes));
  }

  void launch(Arrays arrays, Stream stream) const {
    void* argument = &arrays;
    check(cudaLaunchKernel(kernel_, static_cast<unsigned>(ceil_div(arrays.count, geometry_.matrices)),
                           geometry_.threads, &argument, geometry_.shared_bytes, stream));
  }

  [[nodiscard]] float least_milliseconds(const Arrays& arrays, Stream stream) const {
    cudaEvent_t start = nullptr;
    cudaEvent_t stop = nullptr;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&stop));
    float least = std::numeric_limits<float>::infinity();
    float spent = 0;
    for (int trial = 0; trial < most_trials && spent < most_trial_milliseconds; ++trial) {
      launch(arrays, stream);  // keeps the card busy while the host queues the timed one
      check(cudaEventRecord(start, stream));
      launch(arrays, stream);
      check(cudaEventRecord(stop, stream));
      check(cudaEventSynchronize(stop));
      float time = 0;
      check(cudaEventElapsedTime(&time, start, stop));
      least = std::min(least, time);
      spent += time;
    }
    check(cudaEventDestroy(start));
    check(cudaEventDestroy(stop));
    return least;
  }

  [[nodiscard]] std::string route() const {
    return "cuSOLVERDx in the layout " + layout_ + ": " + std::to_string(geometry_.matrices) +
           " matrices on " + std::to_string(geometry_.threads) + " threads";
  }

 private:
  std::string layout_;
  cudaKernel_t kernel_ = nullptr;
  Geometry geometry_{};
};

/// The layouts of a problem such as "potrf_s_32". It has none if its order was not built.
const std::vector<Kernel>& kernels_of(const std::string& problem) {
  static std::map<std::string, std::vector<Kernel>> loaded;
  if (!loaded.contains(problem)) {
    const fs::path folder = fs::read_symlink("/proc/self/exe").replace_filename("cusolverdx-kernels");
    if (!fs::is_directory(folder)) throw std::runtime_error("the folder " + folder.string() + " is missing");
    std::vector<Kernel> kernels;
    if (fs::exists(folder / problem)) {
      for (const fs::directory_entry& file : fs::directory_iterator(folder / problem))
        kernels.emplace_back(file);
    }
    loaded.emplace(problem, std::move(kernels));
  }
  return loaded.at(problem);
}

/// The launch of whichever layout is fastest on these operands.
template <class T>
Launch fastest(const std::string& routine, const Batch<T>& a, Arrays arrays, Context& context) {
  support_only(a.rows == a.cols && !a.empty(), "square matrices, in a batch that is not empty");
  const std::vector<Kernel>& kernels =
      kernels_of(routine + (sizeof(T) == sizeof(float) ? "_s_" : "_d_") + std::to_string(a.rows));
  support_only(!kernels.empty(), "the orders in CMake's variable ORDERS");
  arrays.count = a.count;
  std::map<float, const Kernel*> by_time;
  for (const Kernel& kernel : kernels)
    by_time.emplace(kernel.least_milliseconds(arrays, context.stream()), &kernel);
  const Kernel* const best = by_time.begin()->second;
  context.set_route(best->route());
  return [best, arrays, stream = context.stream()] { best->launch(arrays, stream); };
}

template <class T>
Launch prepare(const PotrfArgs<T>& args, Context& context) {
  support_only(args.uplo == Uplo::lower, "the lower triangle");
  context.allow_other_triangle();
  return fastest("potrf", args.a, {.from = {args.a.base}, .to = {args.a.base, args.info}}, context);
}

template <class T>
Launch prepare(const PosvArgs<T>& args, Context& context) {
  support_only(args.uplo == Uplo::lower && args.side == Side::right, "the lower triangle, from the right");
  support_only(args.b.rows == args.a.rows, "as many right-hand sides as rows");
  context.allow_other_triangle();
  return fastest("posv", args.a,
                 {.from = {args.a.base, args.b.base}, .to = {args.a.base, args.b.base, args.info}}, context);
}

template <class T>
Launch prepare(const GetrfArgs<T>& args, Context& context) {
  return fastest("getrf", args.a, {.from = {args.a.base}, .to = {args.a.base, args.pivots.base, args.info}},
                 context);
}

template <class T>
Launch prepare(const GeqrfArgs<T>& args, Context& context) {
  return fastest("geqrf", args.a, {.from = {args.a.base}, .to = {args.a.base, args.tau.base}}, context);
}

template <class T>
Launch prepare(const SyevArgs<T>& args, Context& context) {
  support_only(args.uplo == Uplo::lower && args.want_v, "the lower triangle, with the vectors");
  return fastest("syev", args.a,
                 {.from = {args.a.base}, .to = {args.v.base, args.w.base, nullptr, args.info}}, context);
}

/// The library's SVD goes through a bidiagonal matrix, and not by Jacobi's method.
template <class T>
Launch prepare(const GesvjArgs<T>& args, Context& context) {
  support_only(args.want_v, "cases with both sets of vectors");
  return fastest(
      "gesvj", args.a,
      {.from = {args.a.base}, .to = {nullptr, args.s.base, args.u.base, args.v.base, nullptr, args.info}},
      context);
}

template <template <class> class... Args>
bool implement_all() noexcept {
  const auto prepare_any = [](const auto& args, Context& context) { return prepare(args, context); };
  return (implement<Args>("cusolverdx", Memory::device, real_precisions, {.contiguous = true}, prepare_any) &&
          ...);
}

const bool registered = implement_all<PotrfArgs, PosvArgs, GetrfArgs, GeqrfArgs, SyevArgs, GesvjArgs>();

}  // namespace
}  // namespace assay::cusolverdx
