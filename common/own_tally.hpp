#pragma once

#include <cstdint>
#include <string>

namespace assay {

/// The last line of an outside project's suite, with a launcher and without. It leaves out `vendor` and
/// `host`.
inline std::string own_tally(bool is_pass, std::int64_t passed, std::int64_t failed, std::int64_t skipped) {
  return std::string(is_pass ? "PASSED" : "FAILED") + ". Cases of your kernels: " + std::to_string(passed) +
         " passed, " + std::to_string(failed) + " failed, " + std::to_string(skipped) + " skipped\n";
}

}  // namespace assay
