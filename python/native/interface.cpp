// Makes Python's functions implementations like any other, and runs the suite on them.
#include "python/native/interface.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>

#include "common/text.hpp"
#include "fixtures/cases/routine.hpp"
#include "fixtures/suite/program.hpp"
#include "python/native/arguments.hpp"

namespace assay::python {
namespace {

/// No exception can pass through Python's frames. One from the context waits here until `prepare` has
/// returned, so that a lack of memory skips the case as it does in C++.
std::exception_ptr context_error;

const char* message_of(const std::function<void()>& work, std::exception_ptr* kept = nullptr) noexcept {
  static std::string message;
  try {
    work();
    return nullptr;
  } catch (const std::exception& error) {
    if (kept != nullptr) *kept = std::current_exception();
    message = error.what();
    return message.c_str();
  }
}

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
  if (reply.status == Reply::Status::done)
    return [held = std::make_shared<HeldLaunch>(callbacks, reply.launch)] { held->run(); };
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

std::vector<TypedRoutine> in_precisions(const Routine& routine, const std::vector<std::string>& wanted) {
  if (wanted.empty()) return routine.typed;
  std::vector<std::string> names(routine.typed.size());
  std::ranges::transform(routine.typed, names.begin(), &TypedRoutine::name);
  std::vector<TypedRoutine> found;
  for (const std::string& name : wanted) {
    const auto place = std::ranges::find(names, name);
    if (place == names.end())
      throw std::runtime_error(
          fmt::format("{} has no precision '{}'; it has {}", routine.name, name, fmt::join(names, ", ")));
    found.push_back(routine.typed[place - names.begin()]);
  }
  return found;
}

void add_declared(const Declaration& declaration, Index number, const Callbacks& callbacks) {
  const Contract contract{declaration.multiples, declaration.row_major, declaration.zeroed_output,
                          declaration.arithmetic};
  const Memory memory = declaration.on_device ? Memory::device : Memory::host;
  for (const TypedRoutine& typed :
       in_precisions(routine_called(declaration.routine), split(declaration.precisions, " "))) {
    const auto prepare = [=, precision = typed.name()](const std::any& arguments, Context& context) {
      const std::vector<Field> fields = fields_of(arguments, contract.row_major);
      return prepare_in_python(callbacks,
                               {number, precision.c_str(), fields.data(), std::ssize(fields), &context,
                                context.stream(), memory == Memory::device ? current_gpu() : 0});
    };
    add_implementation({declaration.name, memory, typed.arguments, prepare, false, contract});
  }
}

// The registry takes plain functions, so each version needs one of its own.
constexpr std::size_t most_libraries = 8;
std::vector<std::string> declared_versions;

template <std::size_t... slot>
constexpr auto version_readers(std::index_sequence<slot...> /*slots*/) {
  return std::array{+[] { return std::string(declared_versions.at(slot)); }...};
}

}  // namespace
}  // namespace assay::python

using namespace assay::python;

const char* assay_implement(const Declaration* declaration, assay::Index number, const Callbacks* callbacks) {
  return message_of([&] { add_declared(*declaration, number, *callbacks); });
}

const char* assay_declare_library(const char* name, const char* version) {
  return message_of([&] {
    constexpr auto readers = version_readers(std::make_index_sequence<most_libraries>());
    assay::declare_library(name, readers.at(declared_versions.size()));
    declared_versions.emplace_back(version);
  });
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
