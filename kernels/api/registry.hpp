// How an implementation makes itself known. `vendor`, `native` and `host` use nothing else:
//
//   const bool registered = assay::implement<assay::PotrfArgs>(
//       "mine", assay::Memory::device, assay::real_precisions, [](const auto& args, auto& context) {
//         return [args, stream = context.stream()] { launch_my_potrf(args, stream); };
//       });
//
// Link the file as an object: a static library drops objects that nothing refers to.
#pragma once

#include <any>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <typeindex>
#include <utility>
#include <vector>

#include "kernels/api/arguments.hpp"
#include "kernels/api/contract.hpp"
#include "kernels/api/types.hpp"

namespace assay {

enum class Memory : std::uint8_t { host, device };

/// Does the routine's work, or queues it on the context's stream. It is called many times, and timed.
using Launch = std::function<void()>;

/// Thrown by `prepare` for arguments that the implementation does not take. The case is then skipped.
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Skips the case unless it is one that the implementation takes: `support_only(n <= 32, "orders up to 32")`.
inline void support_only(bool supported, const std::string& what) {
  if (!supported) throw Unsupported("it takes only " + what);
}

/// What `prepare` may ask of the runner. Memory lives as long as the launch, in the implementation's space.
class Context {
 public:
  Context() = default;
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  virtual ~Context() = default;

  /// The stream on which the launch is timed; null in host memory.
  [[nodiscard]] virtual Stream stream() const = 0;

  /// Scratch memory. It has guard bands, and is poisoned before every launch.
  template <class T>
  T* workspace(Index count) {
    return static_cast<T*>(allocate_workspace(static_cast<std::size_t>(count) * sizeof(T)));
  }

  /// A copy of `values` that keeps its content, such as a table or an array of pointers.
  template <class T>
  const T* constant(const std::vector<T>& values) {
    return static_cast<const T*>(upload_constant(std::as_bytes(std::span(values))));
  }

  /// Says which calls do the work. It becomes the property `route`.
  virtual void set_route(std::string route) = 0;

  /// Declares that the launch may write to the unreferenced triangle of a matrix that it overwrites.
  virtual void allow_other_triangle() = 0;

  /// For a launch that leaves its results in memory of its own. `collect` moves them into the operands after
  /// each launch, and is not timed.
  virtual void collect_with(const Launch& /*collect*/) {
    throw Unsupported("here a launch must write its operands itself");
  }

  /// Runs work that is long on the host and slight on the card, such as compiling a kernel. On a shared card
  /// the other processes have their turns meanwhile.
  virtual void compile(const std::function<void()>& work) { work(); }

  /// For a launch whose block i computes the i-th run of `elements_per_block` output elements: an array in
  /// which each block notes its multiprocessor, so that the burn-in can blame one. It is null outside the
  /// burn-in.
  virtual std::uint16_t* multiprocessor_log(Index /*blocks*/, Index /*elements_per_block*/) {
    return nullptr;
  }

 private:
  virtual void* allocate_workspace(std::size_t bytes) = 0;
  virtual const void* upload_constant(std::span<const std::byte> bytes) = 0;
};

/// When an implementation has cases.
enum class CasePolicy : std::uint8_t {
  always,
  full_tier,
  same_arithmetic,  ///< beside another that declares the same reduced arithmetic
  yardstick,  ///< only to be timed beside others, on large or chosen sizes. A wrong result just has no time
  burn_in_only,  ///< never: it is right only on the inputs of a load that names it
};

/// One routine in one precision.
struct Implementation {
  std::string name;  ///< letters and digits
  Memory memory;
  std::string routine;
  std::string precision;  ///< as in a case's name
  std::function<Launch(const Arguments&, Context&)> prepare;
  Contract contract{};
  CasePolicy policy = CasePolicy::always;
  /// In place of `routine` and `precision`, it may name the argument struct that they have.
  std::optional<std::type_index> arguments{};
};

template <class Args, class Prepare>
Implementation make_implementation(std::string name, Memory memory, Prepare prepare,
                                   const Contract& contract = {}, CasePolicy policy = CasePolicy::always) {
  const auto unpack = [prepare = std::move(prepare)](const Arguments& args, Context& context) -> Launch {
    return prepare(std::any_cast<const Args&>(args.typed), context);
  };
  return {std::move(name), memory, "", "", unpack, contract, policy, typeid(Args)};
}

void add_implementation(Implementation implementation);

/// In the order of registration.
std::vector<const Implementation*> all_implementations();

/// Those that were registered by this argument struct.
std::vector<const Implementation*> implementations_of(std::type_index arguments);

/// Registers `prepare(const Args<T>&, Context&)`, which is not timed and returns the launch, for each T. The
/// operands that `prepare` sees are valid, so it may run kernels to choose among them. But they are not the
/// values that the launch gets. The result lets a namespace-scope constant make the call.
template <template <class> class Args, class... T, class Prepare>
bool implement(const char* name, Memory memory, Precisions<T...> /*precisions*/, const Contract& contract,
               Prepare prepare) noexcept {
  (add_implementation(make_implementation<Args<T>>(name, memory, prepare, contract)), ...);
  return true;
}

/// The same, for an implementation that takes all that the routine's arguments allow.
template <template <class> class Args, class... T, class Prepare>
bool implement(const char* name, Memory memory, Precisions<T...> precisions, Prepare prepare) noexcept {
  return implement<Args>(name, memory, precisions, Contract{}, prepare);
}

/// The same for a routine by its name, with `prepare` as `[]<class T>(const Arguments&, Context&)`.
template <class... T, class Prepare>
bool implement(const char* routine, const char* name, Memory memory, Precisions<T...> /*precisions*/,
               Prepare prepare, const Contract& contract = {}) noexcept {
  (add_implementation({name, memory, routine, case_formats<T>.name(),
                       [prepare](const Arguments& args, Context& context) -> Launch {
                         return prepare.template operator()<T>(args, context);
                       },
                       contract}),
   ...);
  return true;
}

/// Registers a library that implementations rest on. Its version is recorded in each result file as
/// `<name>_version`, and known issues are matched against it.
bool declare_library(const char* name, std::function<std::string()> version) noexcept;

/// Name to version.
std::map<std::string, std::string> library_versions();

}  // namespace assay
