// What a run set out to do. Its verdict compares this with what its tests recorded.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "common/settings.hpp"
#include "ctest/launcher/gates.hpp"

namespace assay::launcher {

struct TestName {
  std::string device;  ///< report::no_device for a test of all devices
  std::string routine;

  [[nodiscard]] std::string stem() const { return device + "-" + routine; }
};

struct PlannedTest {
  TestName name;
  Strings routines{};   ///< and checks; empty for all
  bool on_cpu = false;  ///< whether a test of all devices includes the device `cpu`
  bool is_check = false;
  Strings options{};  ///< its own. Only a test that is added during the run has any, so they are not encoded
};

/// Whether a run adds to the results of the folder's last run, as a retry must.
enum class Rerun : std::uint8_t {
  no,
  yes,    ///< assay-validate was given --rerun-failed
  maybe,  ///< plain CTest left out the test `new_run`, as --rerun-failed does
};

struct RunPlan {
  std::filesystem::path results;
  std::string id;  ///< no other run has it
  Baseline baseline{};
  std::string required_versions{};  ///< as report::parse_versions reads them
  Strings program{};                ///< the words that start `assay`, or an outside suite
  Strings options{};                ///< those that every test gets
  std::string tier{};
  Strings devices{};
  std::vector<PlannedTest> tests{};
  bool needs_every_test = false;  ///< false if CTest may have been asked for only some
  Strings narrowed{};             ///< how the settings narrow the run, for the verdict
  std::size_t gpus_left_out = 0;  ///< by the settings
  Strings ignored{};              ///< variables that look like settings
  Strings problems{};             ///< with any, the run is refused
  bool is_misused = false;        ///< one of the problems is a bad option or variable
  std::string node_fault{};       ///< one that the listing showed; the tests still run

  Rerun rerun = Rerun::no;
  std::string selection{};  ///< the settings that decide which tests there are
  std::string build{};      ///< changes when the program is built again, which makes any run a new one

  int ctest_process = 0;
  std::string prefix{};  ///< of the names of its CTest tests

  /// A file beside CTest's list of failed tests. It holds `build` while the last run there has not passed,
  /// whichever results folder that run had.
  std::filesystem::path failure_note{};

  int hunted_routines = 0;  ///< if not 0, this many tests of a device share the duration of a hunt

  std::size_t lanes = 1;  ///< how many routines may have a process on one GPU at once
  /// The folder of the cards' locks. Without one, a GPU has one process at a time.
  std::filesystem::path card_locks{};

  [[nodiscard]] Strings gpus() const;
  [[nodiscard]] bool is_shared(const std::string& device) const;
  /// Sets `hunted_routines` from the tests that will run.
  void share_hunt(const std::function<bool(const TestName&)>& runs);

  /// The command of a test, under CTest and under the scheduler.
  [[nodiscard]] Strings command_of(const PlannedTest& test) const;

  /// Further options for tests that run at the same time, and so share the host's cores and memory.
  [[nodiscard]] Strings side_by_side_options() const;
};

std::string new_run_id();

/// As one word, for a command line, a variable or a file. It is no public format.
std::string encode(const RunPlan& plan);
RunPlan decode_plan(const std::string& text);

}  // namespace assay::launcher
