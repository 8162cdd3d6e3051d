// Makes Python's functions implementations like any other, and runs the suite on them.
#include "python/native/interface.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <span>

#include "common/text.hpp"
#include "fixtures/cases/routine.hpp"
#include "fixtures/suite/program.hpp"
#include "python/native/calls.hpp"

namespace assay::python {
namespace {

/// No exception can pass through Python's frames. One from the context waits here until `prepare` has
/// returned, so that a lack of memory skips the case as it does in C++.
std::exception_ptr context_error;

/// Python keeps the launch, with all that it refers to, for as long as this lives.
class HeldLaunch {
 public:
  HeldLaunch(const Callbacks& callbacks, Index number) : callbacks_(callbacks), number_(number) {}
  HeldLaunch(const HeldLaunch&) = delete;
  HeldLaunch& operator=(const HeldLaunch&) = delete;
  ~HeldLaunch() { callbacks_.release(number_); }

  void run() const {
    Reply reply;
    callbacks_.launch(number_, &reply);
    if (reply.status != Reply::Status::done) throw std::runtime_error(reply.message);
  }

 private:
  Callbacks callbacks_;
  Index number_;
};

Launch prepare_in_python(const Callbacks& callbacks, const Request& request) {
  std::fflush(stdout);  // Python has a buffer of its own
  context_error = nullptr;
  Reply reply;
  callbacks.prepare(&request, &reply);
  const auto launch_of = [&](Index number) -> Launch {
    return [held = std::make_shared<HeldLaunch>(callbacks, number)] { held->run(); };
  };
  if (reply.status == Reply::Status::done) {
    if (reply.collect >= 0) request.context->collect_with(launch_of(reply.collect));
    return launch_of(reply.launch);
  }
  if (context_error) std::rethrow_exception(context_error);
  if (reply.status == Reply::Status::unsupported) throw Unsupported(reply.message);
  throw std::runtime_error(reply.message);
}

const Routine& routine_called(const std::string& name) {
  std::vector<std::string> names;
  for (const Routine* routine : all_routines()) {
    if (routine->name == name) return *routine;
    names.push_back(routine->name);
  }
  throw std::runtime_error(
      fmt::format("there is no routine '{}'; the routines are {}", name, fmt::join(names, ", ")));
}

struct FieldMaker {
  Field operator()(std::monostate /*absent*/) const { return {}; }
  Field operator()(bool flag) const {
    return {.kind = Field::Kind::flag, .integer = static_cast<Index>(flag)};
  }
  Field operator()(Index number) const { return {.kind = Field::Kind::integer, .integer = number}; }
  Field operator()(double number) const { return {.kind = Field::Kind::real, .real = number}; }
  Field operator()(const std::string& word) const {
    return {.kind = Field::Kind::word, .text = word.c_str()};
  }

  Field operator()(std::uint64_t number) const {
    return {.kind = Field::Kind::integer, .is_signed = false, .integer = static_cast<Index>(number)};
  }

  Field operator()(std::complex<double> number) const {
    return {.kind = Field::Kind::complex, .real = number.real(), .imaginary = number.imag()};
  }

  Field operator()(const AnyTensor& tensor) const {
    return {.kind = Field::Kind::view,
            .is_complex = tensor.is_complex,
            .text = tensor.format.name,
            .integer = static_cast<Index>(tensor.element_bytes),
            .data = tensor.data,
            .dimensions = std::ssize(tensor.extents),
            .shape = tensor.extents.data(),
            .strides = tensor.strides.data()};
  }
};

Contract declared_contract(const Declaration& declaration) {
  Contract contract{.row_major = declaration.row_major,
                    .zeroed_output = declaration.zeroed_output,
                    .arithmetic = declaration.arithmetic,
                    .contiguous = declaration.contiguous,
                    .strided = true,  // DLPack cannot describe an array of pointers
                    .has_info = declaration.has_info,
                    .flushes_subnormals = declaration.flushes_subnormals};
  for (const Term& term : std::span(declaration.terms, static_cast<std::size_t>(declaration.term_count))) {
    switch (term.list) {
      case Term::List::multiples:
        contract.multiples.named.emplace_back(term.name, static_cast<Index>(term.number));
        break;
      case Term::List::largest:
        contract.largest.emplace_back(term.name, static_cast<Index>(term.number));
        break;
      case Term::List::options: contract.options.emplace_back(term.name, term.word); break;
      case Term::List::scalars: contract.scalars.emplace_back(term.name, term.number); break;
      case Term::List::declines: contract.declines.emplace_back(term.name); break;
    }
  }
  return contract;
}

void add_declared(const Declaration& declaration, Index number, const Callbacks& callbacks) {
  const Contract contract = declared_contract(declaration);
  const Memory memory = declaration.on_device ? Memory::device : Memory::host;
  const Routine& routine = routine_called(declaration.routine);
  std::vector<std::string> precisions = split(declaration.precisions, " ");
  if (precisions.empty()) {
    for (const TypedRoutine& typed : routine.typed) precisions.push_back(typed.formats.name());
  }
  for (const std::string& precision : precisions) {
    const auto prepare = [=](const Arguments& arguments, Context& context) {
      std::vector<Field> fields;
      for (const auto& [name, value] : arguments.named)
        fields.emplace_back(std::visit(FieldMaker(), value)).name = name.c_str();
      return prepare_in_python(callbacks,
                               {number, precision.c_str(), fields.data(), std::ssize(fields), &context,
                                context.stream(), memory == Memory::device ? current_gpu() : 0});
    };
    add_implementation({declaration.name, memory, routine.name,
                        routine.in_precision(precision).formats.name(), prepare, contract,
                        declaration.is_yardstick ? CasePolicy::yardstick : CasePolicy::always});
  }
}

}  // namespace
}  // namespace assay::python

using namespace assay::python;

const char* assay_implement(const Declaration* declaration, assay::Index number, const Callbacks* callbacks) {
  return message_of([&] { add_declared(*declaration, number, *callbacks); });
}

const char* assay_declare_library(const char* name, const char* version) {
  return message_of([&] { assay::declare_library(name, [text = std::string(version)] { return text; }); });
}

int assay_run(const char* const* words, assay::Index count, assay::Index command_words) {
  const int status = assay::run_program({words, words + command_words},
                                        {words + command_words, words + count}, assay::Scope::own);
  std::fflush(stdout);
  return status;
}

const char* assay_workspace(assay::Context* context, assay::Index bytes, void** data) {
  return message_of([&] { *data = context->workspace<std::byte>(bytes); }, &context_error);
}

const char* assay_set_route(assay::Context* context, const char* route) {
  return message_of([&] { context->set_route(route); }, &context_error);
}

const char* assay_allow_other_triangle(assay::Context* context) {
  return message_of([&] { context->allow_other_triangle(); }, &context_error);
}

// It runs no Python, because it may be called while an exception is on its way. A framework that takes a
// capsule renames it.
void assay_drop_capsule(void* capsule) {
  static auto* const is_valid =
      reinterpret_cast<int (*)(void*, const char*)>(dlsym(RTLD_DEFAULT, "PyCapsule_IsValid"));
  static auto* const content =
      reinterpret_cast<void* (*)(void*, const char*)>(dlsym(RTLD_DEFAULT, "PyCapsule_GetPointer"));
  for (const char* name : {"dltensor", "dltensor_versioned"}) {
    if (is_valid(capsule, name) != 0)
      std::free(content(capsule, name));  // NOLINT(cppcoreguidelines-no-malloc)
  }
}
