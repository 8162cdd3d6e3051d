#include "ctest/launcher/program.hpp"

#include <fmt/format.h>

#include "common/exit_status.hpp"
#include "common/text.hpp"
#include "ctest/launcher/child.hpp"

namespace assay::launcher {

std::vector<std::vector<std::string>> Program::ask(const std::string& question,
                                                   const std::vector<std::string>& options) const {
  std::vector<std::string> command{file_.string(), question};
  command.insert(command.begin() + 1, first_arguments_.begin(), first_arguments_.end());
  command.insert(command.end(), options.begin(), options.end());
  const auto deadline = std::chrono::steady_clock::now() + patience_;
  std::string output;
  const Ending ending = run_child(command, [&](std::string_view piece) {
    output += piece;
    if (std::chrono::steady_clock::now() > deadline)
      throw CannotTell(fmt::format("the driver did not list the cards within {} s", patience_.count()));
  });
  output.erase(output.find_last_not_of('\n') + 1);
  if (ending.status == exit_status::usage) throw UsageError(output);
  if (ending.status != exit_status::passed)
    throw CannotTell(output.empty() ? fmt::format("{} {}", command.front(), ending.description) : output);
  std::vector<std::vector<std::string>> rows;
  for (const std::string& line : split(output, "\n")) {
    if (std::vector<std::string> fields = split(line, "\t"); fields.size() > 1)
      rows.push_back(std::move(fields));
  }
  return rows;
}

std::vector<ListedTest> Program::tests(const std::vector<std::string>& options) const {
  std::vector<ListedTest> tests;
  for (const std::vector<std::string>& fields : ask("--list-tests", options)) {
    ListedTest& test = tests.emplace_back(ListedTest{fields[0], fields[1]});
    for (const std::string& word : split(fields.size() > 2 ? fields[2] : "", " "))
      test.options.push_back({word.substr(0, word.find('=')), word.ends_with("=FILE")});
  }
  return tests;
}

std::vector<std::string> Program::check_options() const {
  std::vector<std::string> names;
  for (const std::vector<std::string>& fields : ask("--list-check-options", {})) names.push_back(fields[1]);
  return names;
}

std::vector<std::string> Program::devices(std::vector<std::string> options, const std::string& wanted) const {
  if (!wanted.empty()) options.push_back("--dev=" + wanted);
  std::vector<std::string> labels;
  for (const std::vector<std::string>& fields : ask("--list-devices", options)) labels.push_back(fields[0]);
  return labels;
}

std::string Program::build() const {
  std::error_code absent;
  return fmt::format("{} {}", std::filesystem::file_size(file_, absent),
                     std::filesystem::last_write_time(file_, absent).time_since_epoch().count());
}

}  // namespace assay::launcher
