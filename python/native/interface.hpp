// The C interface that the Python package calls through ctypes. assay/_native.py mirrors it.
#pragma once

#include <cstdint>

#include "kernels/api/registry.hpp"

namespace assay::python {

/// One of a case's named arguments. What it points to is valid while `prepare` runs.
struct Field {
  enum class Kind : std::uint8_t { flag, integer, real, complex, word, view, absent };

  const char* name = "";
  Kind kind = Kind::absent;
  bool is_complex = false;  ///< a view's elements
  bool is_signed = true;    ///< `integer` holds the bits of an unsigned number otherwise
  const char* text = "";    ///< a word, or the name of a view's number format
  Index integer = 0;        ///< also a flag, and the bytes of a view's element
  double real = 0;
  double imaginary = 0;
  const void* data = nullptr;
  Index dimensions = 0;
  const Index* shape = nullptr;
  const Index* strides = nullptr;  ///< in elements
};

/// What `prepare` is called with.
struct Request {
  Index implementation = 0;
  const char* precision = "";
  const Field* fields = nullptr;
  Index field_count = 0;
  Context* context = nullptr;
  Stream stream = nullptr;
  Index gpu = 0;  ///< CUDA's index, in device memory
};

/// ctypes swallows an exception that leaves a callback. So a reply is a failure until Python changes it.
struct Reply {
  enum class Status : std::uint8_t { failed, done, unsupported };

  Status status = Status::failed;
  Index launch = 0;  ///< Python's number for the launch that `prepare` returned
  const char* message = "Python did not finish the call";  ///< valid until the next call
};

struct Callbacks {
  void (*prepare)(const Request*, Reply*);
  void (*launch)(Index, Reply*);
  void (*release)(Index);
};

/// An entry of one of a contract's lists.
struct Term {
  enum class List : std::uint8_t { multiples, largest, options, scalars, declines };

  List list;
  const char* name;
  const char* word;
  double number;
};

struct Declaration {
  const char* routine;
  const char* name;
  const char* precisions;  ///< with spaces between them; empty for all
  bool on_device;
  bool row_major;
  bool zeroed_output;
  bool contiguous;
  bool has_info;
  bool flushes_subnormals;
  Arithmetic arithmetic;
  Index term_count;
  const Term* terms;
};

/// The calling thread's. with_cuda.cpp or without_cuda.cpp defines it.
Index current_gpu();

}  // namespace assay::python

// A function that can fail returns its message, which is valid until the next call, or else null.
extern "C" {

/// `number` comes back as Request::implementation.
const char* assay_implement(const assay::python::Declaration* declaration, assay::Index number,
                            const assay::python::Callbacks* callbacks);
const char* assay_declare_library(const char* name, const char* version);

/// The first `command_words` start the program again, and the rest are its options. Returns the exit status.
int assay_run(const char* const* words, assay::Index count, assay::Index command_words);

const char* assay_workspace(assay::Context* context, assay::Index bytes, void** data);
const char* assay_set_route(assay::Context* context, const char* route);
const char* assay_allow_other_triangle(assay::Context* context);

/// The destructor of a DLPack capsule. It frees the tensor unless a framework has taken it.
void assay_drop_capsule(void* capsule);

/// Only in the library without CUDA: why it was loaded in place of the other.
void assay_set_obstacle(const char* obstacle);
}
