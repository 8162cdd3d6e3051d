// Builds the kernels of one routine, precision and order, with a file for each thread layout. It needs no
// GPU.
//
//   generate potrf s 32 90 FOLDER    writes FOLDER/potrf_s_32/suggested.cubin and so on, for sm_90
#include <libcusolverdx.h>
#include <nvJitLink.h>
#include <nvrtc.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

/// Up to this order, shared memory holds a matrix for each thread of several warps.
constexpr int most_order_per_thread = 8;
constexpr long long warp_size = 32;
constexpr long long most_threads_per_row = 4;

struct Problem {
  std::string routine;  ///< by assay's name
  bool is_double;
  int order;
  int architecture;
};

struct Layout {
  std::string name;
  long long matrices = 1;  ///< per block
  long long threads = 0;   ///< 0 leaves them to the library
  bool per_thread = false;
};

void check(commondxStatusType status) {
  if (status == COMMONDX_SUCCESS) return;
  throw std::runtime_error(std::string("libmathdx failed: ") + commondxStatusToStr(status) +
                           ". With LIBMATHDX_LOG_LEVEL=5 it gives the cause");
}

/// The library's description of one device function.
class Descriptor {
 public:
  Descriptor(const Problem& problem, const Layout& layout) : architecture_(problem.architecture * 10LL) {
    const std::map<std::string, cusolverdxFunction> functions{
        {"potrf", CUSOLVERDX_FUNCTION_POTRF}, {"posv", CUSOLVERDX_FUNCTION_POSV},
        {"geqrf", CUSOLVERDX_FUNCTION_GEQRF}, {"getrf", CUSOLVERDX_FUNCTION_GETRF_PARTIAL_PIVOT},
        {"syev", CUSOLVERDX_FUNCTION_HEEV},   {"gesvj", CUSOLVERDX_FUNCTION_GESVD}};
    const std::string& routine = problem.routine;
    if (!functions.contains(routine)) throw std::invalid_argument("no kernel is defined for " + routine);

    check(cusolverdxCreateDescriptor(&handle_));
    check(cusolverdxSetOptionStr(handle_, COMMONDX_OPTION_SYMBOL_NAME, "library_function"));
    set(CUSOLVERDX_OPERATOR_FUNCTION, {functions.at(routine)});
    set(CUSOLVERDX_OPERATOR_API, {CUSOLVERDX_API_SMEM});
    set(CUSOLVERDX_OPERATOR_SM, {architecture_});
    set(CUSOLVERDX_OPERATOR_TYPE, {CUSOLVERDX_TYPE_REAL});
    set(CUSOLVERDX_OPERATOR_PRECISION, {problem.is_double ? COMMONDX_PRECISION_F64 : COMMONDX_PRECISION_F32});
    set(CUSOLVERDX_OPERATOR_SIZE, std::vector<long long>(routine == "posv" ? 3 : 2, problem.order));
    set(CUSOLVERDX_OPERATOR_EXECUTION,
        {layout.per_thread ? COMMONDX_EXECUTION_THREAD : COMMONDX_EXECUTION_BLOCK});
    if (!layout.per_thread) set(CUSOLVERDX_OPERATOR_BATCHES_PER_BLOCK, {layout.matrices});
    if (!layout.per_thread && layout.threads != 0) set(CUSOLVERDX_OPERATOR_BLOCK_DIM, {layout.threads, 1, 1});
    if (routine == "potrf" || routine == "posv" || routine == "syev")
      set(CUSOLVERDX_OPERATOR_FILL_MODE, {CUSOLVERDX_FILL_MODE_LOWER});
    if (routine == "posv")  // the perf tier solves X A = B, which is A X = B with X and B by rows
      set(CUSOLVERDX_OPERATOR_ARRANGEMENT,
          {CUSOLVERDX_ARRANGEMENT_COL_MAJOR, CUSOLVERDX_ARRANGEMENT_ROW_MAJOR});
    if (routine == "syev") set(CUSOLVERDX_OPERATOR_JOB, {CUSOLVERDX_JOB_OVERWRITE_VECTORS});
    if (routine == "gesvj") {  // the library's V^T by rows is assay's V by columns
      set(CUSOLVERDX_OPERATOR_JOB, {CUSOLVERDX_JOB_ALL_VECTORS});
      set(CUSOLVERDX_OPERATOR_ARRANGEMENT,
          {CUSOLVERDX_ARRANGEMENT_COL_MAJOR, CUSOLVERDX_ARRANGEMENT_COL_MAJOR,
           CUSOLVERDX_ARRANGEMENT_ROW_MAJOR});
    }
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { cusolverdxDestroyDescriptor(handle_); }

  [[nodiscard]] long long trait(cusolverdxTraitType which) const {
    long long value = 0;
    check(cusolverdxGetTraitInt64(handle_, which, &value));
    return value;
  }

  [[nodiscard]] long long suggested_threads() const {
    std::array<long long, 3> block{};
    check(
        cusolverdxGetTraitInt64s(handle_, CUSOLVERDX_TRAIT_SUGGESTED_BLOCK_DIM, block.size(), block.data()));
    return block[0] * block[1] * block[2];
  }

  /// The function's entry, for link-time optimisation.
  [[nodiscard]] std::string entry() const {
    commondxCode code = 0;
    check(commondxCreateCode(&code));
    check(commondxSetCodeOptionInt64(code, COMMONDX_OPTION_TARGET_SM, architecture_));
    check(cusolverdxFinalizeCode(code, handle_));
    std::size_t size = 0;
    check(commondxGetCodeLTOIRSize(code, &size));
    std::string bytes(size, '\0');
    check(commondxGetCodeLTOIR(code, size, bytes.data()));
    check(commondxDestroyCode(code));
    return bytes;
  }

  /// The library's own device code, which the entry calls.
  [[nodiscard]] std::string library() const {
    std::size_t size = 0;
    check(cusolverdxGetUniversalFATBINSize(handle_, &size));
    std::string bytes(size, '\0');
    check(cusolverdxGetUniversalFATBIN(handle_, size, bytes.data()));
    return bytes;
  }

 private:
  void set(cusolverdxOperatorType which, const std::vector<long long>& values) const {
    check(values.size() == 1 ? cusolverdxSetOperatorInt64(handle_, which, values[0])
                             : cusolverdxSetOperatorInt64s(handle_, which, values.size(), values.data()));
  }

  long long architecture_;
  cusolverdxDescriptor handle_ = 0;
};

/// The library's own suggestion, and then a block of several sizes for each matrix, or a thread.
std::vector<Layout> layouts_for(const Problem& problem) {
  const long long matrices = Descriptor(problem, {}).trait(CUSOLVERDX_TRAIT_SUGGESTED_BATCHES_PER_BLOCK);
  const long long suggested = Descriptor(problem, {.name = "", .matrices = matrices}).suggested_threads();
  std::vector<Layout> layouts{{"suggested", matrices, suggested}};
  for (const long long threads : {32, 64, 128, 256}) {
    const bool is_new = matrices > 1 || threads != suggested;
    if (is_new && threads >= problem.order &&
        (threads == warp_size || threads <= most_threads_per_row * problem.order))
      layouts.push_back({"block" + std::to_string(threads), 1, threads});
  }
  if (problem.order <= most_order_per_thread) layouts.push_back({"thread", warp_size, warp_size, true});
  return layouts;
}

/// Reads what NVRTC or nvJitLink holds, through its pair of functions for the size and the bytes.
template <class Handle, class GetSize, class Get>
std::string bytes_of(Handle handle, GetSize get_size, Get get) {
  std::size_t size = 0;
  get_size(handle, &size);
  std::string bytes(size, '\0');
  get(handle, bytes.data());
  return bytes;
}

std::string compile_kernel(const Problem& problem, const Layout& layout, long long workspace) {
  const std::vector<std::string> options{"-std=c++20",
                                         "-dlto",
                                         "-rdc=true",
                                         "-default-device",
                                         std::string("-I") + KERNEL_SOURCE_FOLDER,
                                         "-arch=compute_" + std::to_string(problem.architecture),
                                         "-DROUTINE=" + problem.routine,
                                         problem.is_double ? "-DREAL=double" : "-DREAL=float",
                                         "-DORDER=" + std::to_string(problem.order),
                                         "-DTHREADS=" + std::to_string(layout.threads),
                                         layout.per_thread ? "-DPER_THREAD=true" : "-DPER_THREAD=false",
                                         "-DMATRICES=" + std::to_string(layout.matrices),
                                         "-DWORKSPACE=" + std::to_string(workspace)};
  std::vector<const char*> words(options.size());
  std::ranges::transform(options, words.begin(), [](const std::string& option) { return option.c_str(); });
  nvrtcProgram program = nullptr;
  if (nvrtcCreateProgram(&program, "#include <kernel.cu>", nullptr, 0, nullptr, nullptr) != NVRTC_SUCCESS ||
      nvrtcCompileProgram(program, static_cast<int>(words.size()), words.data()) != NVRTC_SUCCESS) {
    throw std::runtime_error("NVRTC failed: " +
                             bytes_of(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog));
  }
  std::string code = bytes_of(program, nvrtcGetLTOIRSize, nvrtcGetLTOIR);
  nvrtcDestroyProgram(&program);
  return code;
}

std::string build(const Problem& problem, const Layout& layout) {
  const Descriptor function(problem, layout);
  const std::string target = "-arch=sm_" + std::to_string(problem.architecture);
  std::array options{"-lto", target.c_str()};
  nvJitLinkHandle linker = nullptr;
  const auto require = [&](nvJitLinkResult result) {
    if (result == NVJITLINK_SUCCESS) return;
    throw std::runtime_error("nvJitLink failed: " +
                             bytes_of(linker, nvJitLinkGetErrorLogSize, nvJitLinkGetErrorLog));
  };
  require(nvJitLinkCreate(&linker, options.size(), options.data()));
  const long long workspace =
      function.trait(CUSOLVERDX_TRAIT_WORKSPACE_SIZE) / (layout.per_thread ? 1 : layout.matrices);
  for (const std::string& part :
       {compile_kernel(problem, layout, workspace), function.entry(), function.library()})
    require(nvJitLinkAddData(linker, NVJITLINK_INPUT_ANY, part.data(), part.size(), nullptr));
  require(nvJitLinkComplete(linker));
  std::string cubin = bytes_of(linker, nvJitLinkGetLinkedCubinSize, nvJitLinkGetLinkedCubin);
  nvJitLinkDestroy(&linker);
  return cubin;
}

}  // namespace

int main(int count, char** words) try {
  const std::vector<std::string> arguments(words + 1, words + count);
  if (arguments.size() != 5 || (arguments[1] != "s" && arguments[1] != "d"))
    throw std::invalid_argument("the arguments are ROUTINE, s or d, ORDER, ARCHITECTURE and FOLDER");
  const Problem problem{arguments[0], arguments[1] == "d", std::stoi(arguments[2]), std::stoi(arguments[3])};
  const auto folder =
      std::filesystem::path(arguments[4]) / (arguments[0] + "_" + arguments[1] + "_" + arguments[2]);
  std::filesystem::remove_all(folder);
  std::filesystem::create_directories(folder);
  for (const Layout& layout : layouts_for(problem)) {
    const std::filesystem::path file = folder / (layout.name + ".cubin");
    const std::string cubin = build(problem, layout);
    if (!(std::ofstream(file, std::ios::binary) << cubin << std::flush))
      throw std::runtime_error("cannot write " + file.string());
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "generate: " << error.what() << '\n';
  return 1;
}
