// What both halves of the C interface need: the one for implementations, and the one for operations.
#pragma once

#include <exception>
#include <functional>
#include <string>

#include "python/native/interface.hpp"

namespace assay::python {

/// Null if the work throws nothing. The message is valid until this thread's next call.
inline const char* message_of(const std::function<void()>& work,
                              std::exception_ptr* kept = nullptr) noexcept {
  thread_local std::string message;
  try {
    work();
    return nullptr;
  } catch (const std::exception& error) {
    if (kept != nullptr) *kept = std::current_exception();
    message = error.what();
    return message.c_str();
  }
}

}  // namespace assay::python
