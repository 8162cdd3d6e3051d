// Asking `assay`, or an outside project's suite, what it would run.
#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

namespace assay::launcher {

/// An option that only a check takes.
struct CheckOption {
  std::string name;  ///< without the dashes
  bool takes_path = false;
};

/// A routine or a check, as fixtures/suite/workload.hpp describes it.
struct ListedTest {
  std::string name;
  std::string runs_on;
  std::vector<CheckOption> options{};
};

/// Each function throws UsageError if the program refuses its options, and CannotTell for any other failure.
class Program {
 public:
  explicit Program(std::filesystem::path file, std::chrono::seconds patience = std::chrono::minutes(5))
      : file_(std::move(file)), patience_(patience) {}

  /// One that takes several words to start, such as an interpreter and its script.
  static Program started_by(const std::vector<std::string>& command) {
    Program program(command.at(0));
    program.first_arguments_.assign(command.begin() + 1, command.end());
    return program;
  }

  [[nodiscard]] const std::filesystem::path& file() const { return file_; }

  [[nodiscard]] std::vector<ListedTest> tests(const std::vector<std::string>& options) const;

  /// The names of all checks' options, whatever the tier.
  [[nodiscard]] std::vector<std::string> check_options() const;

  /// Their labels. `wanted` is a list for --dev, or empty for those that a run takes by default.
  [[nodiscard]] std::vector<std::string> devices(std::vector<std::string> options,
                                                 const std::string& wanted) const;

  /// Its size and time, which change when it is built again.
  [[nodiscard]] std::string build() const;

 private:
  /// The fields of each line that has tabs between them.
  [[nodiscard]] std::vector<std::vector<std::string>> ask(const std::string& question,
                                                          const std::vector<std::string>& options) const;

  std::filesystem::path file_;
  std::vector<std::string> first_arguments_;
  std::chrono::seconds patience_;
};

}  // namespace assay::launcher
