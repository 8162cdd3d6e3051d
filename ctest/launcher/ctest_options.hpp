// CTest's command line. CTest ignores words that it does not know, and tells its scripts nothing of the rest.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace assay::launcher {

/// The expression for -LE that leaves out assay's tests of itself, and so none of a tier's.
inline constexpr const char* self_tests = "^self$";

struct CtestOption {
  enum class Effect : std::uint8_t { none, selects, reruns, lists };

  int values = 0;
  Effect effect = Effect::none;
};

/// One of those that make sense for a run of tests. `name` has no "=value".
std::optional<CtestOption> find_ctest_option(std::string_view name);

/// What a command line asks of CTest.
struct CtestRequest {
  bool selects = false;  ///< it may leave some of assay's tests out
  bool reruns = false;
  bool lists = false;  ///< it runs nothing
  bool accepts_no_tests = false;
};

CtestRequest read_request(const std::vector<std::string>& arguments);

/// That of the process, which is a running CTest.
CtestRequest request_of(int process);

/// The tests that it has run, by the log that it holds open; nothing if that cannot be found.
std::optional<std::set<std::string>> tests_run_by(int process);

}  // namespace assay::launcher
