// The records through which `assay` and its launcher tell each other what has happened. Each is a line of
// JSON that is written at once, so the file outlives a process however it ends. It is no public format.
#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace assay::journal {

using NamedValues = std::vector<std::pair<std::string, std::string>>;

/// Properties of the result file.
struct FileProperties {
  NamedValues properties;
};

/// A process is about to run this many cases.
struct Planned {
  std::int64_t cases = 0;
};

struct CaseStart {
  std::string suite;
  std::string name;
  std::string replay;
  NamedValues properties{};  ///< what the case is, which stands even if it never ends
};

struct CaseEnd {
  enum class Status : std::uint8_t { passed, failed, skipped };

  std::string suite;
  std::string name;
  Status status = Status::failed;
  double seconds = 0;
  std::string message;
  NamedValues properties{};
};

/// A process ends before its last case.
struct Quit {
  enum class Cause : std::uint8_t {
    error,            ///< outside any case
    exit_call,        ///< something called `exit`
    hang,             ///< a call did not return
    unusable_device,  ///< the last case failed for it, and another process can take the rest
    cannot_tell,      ///< an error that says nothing about the card
    needs_room,  ///< the open case has not run, since it may fit only without other processes on the card
  };

  Cause cause = Cause::error;
  std::string message;
};

/// Every selected case has ended.
struct Finished {};

/// A launcher has begun or ended a CTest test. All launchers of a run write these to one file, the roster.
struct TestActivity {
  std::string device;
  std::string test;
  bool running = false;
};

/// A case that will end much later, as in a burn-in, has already failed. Its CaseEnd replaces this.
struct EarlyFailure {
  CaseEnd so_far;
};

/// A trial of a hunt has ended its process. The hunt has failed, and the next process goes on with it.
struct LostTrial {
  CaseEnd so_far;
  std::string trial;
  std::string cause;
};

/// A process waits to be alone on the card, until its next record.
struct Waiting {};

using Record = std::variant<FileProperties, Planned, CaseStart, CaseEnd, Quit, Finished, TestActivity,
                            EarlyFailure, LostTrial, Waiting>;

/// Keeps the file open, because opening it takes as long as a small case on some file systems.
class Writer {
 public:
  explicit Writer(std::filesystem::path file) : file_(std::move(file)) {}

  /// Any thread may call it. Throws std::runtime_error if the file cannot be written.
  void append(const Record& record);

 private:
  std::filesystem::path file_;
  std::mutex mutex_;
  std::ofstream stream_;
};

/// The same, for one record.
void append(const std::filesystem::path& file, const Record& record);

/// The whole records; none if there is no file.
std::vector<Record> read(const std::filesystem::path& file);

/// How many tests have begun and not ended, and on how many devices. Each is at least 1.
struct Running {
  int tests = 1;
  int devices = 1;
};
Running running_in(const std::filesystem::path& roster);

}  // namespace assay::journal
