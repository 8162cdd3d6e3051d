// What the parts of assay-fake share.
#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace assay::self {

inline std::string made_up(const char* variable, const char* otherwise) {
  const char* const value = std::getenv(variable);
  return value != nullptr ? value : otherwise;
}

/// Of the words <glob>=<fault> in the variable, the fault of the first that matches; or nothing.
std::string fault_matching(const char* variable, const std::string& name);

/// Hangs, throws or ends the process, if the fault is one that does so.
void commit(const std::string& fault);

/// Copies over a link such as "gpu0-gpu1" or "host-gpu2", with its fault. Returns the microseconds that it
/// took, if that is not the usual time of a made-up card.
std::optional<double> copy_over(const std::string& link, void* to, const void* from, std::size_t bytes);

/// Of this thread's last copy over a link.
inline thread_local std::optional<double> link_time_us;

}  // namespace assay::self
