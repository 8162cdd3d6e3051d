#include "common/openblas.hpp"

#include <cblas.h>

#include <atomic>
#include <cstdlib>
#include <sstream>

#include "common/parallel.hpp"
#include "kernels/api/registry.hpp"

// Only a build of OpenBLAS that holds the kernels of several processors has these.
extern "C" [[gnu::weak]] void gotoblas_dynamic_init();
extern "C" [[gnu::weak]] void gotoblas_dynamic_quit();

namespace assay {
namespace {

std::atomic<int> objections = 0;

/// OpenBLAS's name for the newest kernels whose instructions a processor with AVX has.
const char* core_for_instructions() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512bw"))
    return "SkylakeX";
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return "Haswell";
#endif
  return "Sandybridge";
}

/// An old OpenBLAS goes by the processor's model number, and takes its slowest kernels for one that is newer
/// than itself. It has chosen by now, so it is made to choose again.
void correct_choice_of_kernels() {
  const char* const wanted = std::getenv("OPENBLAS_CORETYPE");
  if ((wanted != nullptr && *wanted != '\0') || !openblas_misses_avx()) return;
  if (gotoblas_dynamic_init == nullptr || gotoblas_dynamic_quit == nullptr) return;
  setenv("OPENBLAS_CORETYPE", core_for_instructions(), 1);
  gotoblas_dynamic_quit();
  gotoblas_dynamic_init();
}

}  // namespace

WithoutOpenblas::WithoutOpenblas() { ++objections; }
WithoutOpenblas::~WithoutOpenblas() { --objections; }
bool references_may_use_openblas() { return objections == 0; }

void confine_openblas_to_caller() {
  correct_choice_of_kernels();
  thread_count();  // before the next line lowers OpenMP's own count
  openblas_set_num_threads(1);
  declare_library("openblas", openblas_version);
}

std::string openblas_version() {
  std::istringstream config(openblas_get_config());  // "OpenBLAS 0.3.21 NO_LAPACKE DYNAMIC_ARCH ..."
  std::string name;
  std::string version;
  config >> name >> version;
  return version;
}

std::string openblas_core() { return openblas_get_corename(); }

bool openblas_misses_avx() {
#ifdef __x86_64__
  return openblas_core() == "Prescott" && __builtin_cpu_supports("avx");
#else
  return false;
#endif
}

}  // namespace assay
