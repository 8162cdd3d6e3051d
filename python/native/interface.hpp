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
  Index launch = 0;    ///< Python's number for the launch that `prepare` returned
  Index collect = -1;  ///< likewise for what collects its results; -1 if it needs none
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
  bool is_yardstick;
  Arithmetic arithmetic;
  Index term_count;
  const Term* terms;
};

/// A list in one of these texts has a line for each entry.
struct InputDeclaration {
  const char* name;
  const char* axes;
  const char* format;
  bool has_range;
  bool has_make;
  bool has_gradient;
  double low;
  double high;
  const char* below;
};

struct OperationDeclaration {
  const char* suite;
  const char* formats;
  const char* sizes;
  const char* options;  ///< each a name and its words, with spaces between
  const char* returns;  ///< with "-" for a default
  const char* flops;
  bool has_gradient;
  Index input_count;
  const InputDeclaration* inputs;
};

/// Takes the arrays that Python gives, or its error.
struct Answer;

/// What a reference is called with, or a function that makes an input. Any thread may call one.
struct Question {
  static constexpr Index reference = -1;
  static constexpr Index gradient = -2;

  Index operation = 0;
  Index function = reference;  ///< or the number of the input to make
  const char* format = "";
  const Field* fields =
      nullptr;  ///< the sizes, the options, and the inputs in FP64, with their kind as `integer`
  Index field_count = 0;
  double roundoff = 0;
  double quantum = 0;
  std::uint64_t seed = 0;
  std::uint64_t shared_seed = 0;
};

using Ask = void (*)(const Question*, Answer*);

/// The calling thread's. with_cuda.cpp or without_cuda.cpp defines it.
Index current_gpu();

}  // namespace assay::python

// A function that can fail returns its message, which is valid until the next call, or else null.
extern "C" {

/// `number` comes back as Request::implementation.
const char* assay_implement(const assay::python::Declaration* declaration, assay::Index number,
                            const assay::python::Callbacks* callbacks);
/// `number` comes back as Question::operation.
const char* assay_define_operation(const assay::python::OperationDeclaration* declaration,
                                   assay::Index number, assay::python::Ask ask);
/// Adds a row-major array to the answer. `kind` is an Array::Kind.
const char* assay_answer_with(assay::python::Answer* answer, const double* values,
                              const assay::Index* extents, assay::Index rank, std::uint8_t kind);
/// An answer is a failure until this is called.
void assay_end_answer(assay::python::Answer* answer, assay::python::Reply::Status status, const char* message,
                      assay::Index largest_step, assay::Index longest_sum, bool rounds);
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
