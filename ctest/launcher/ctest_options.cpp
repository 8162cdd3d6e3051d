#include "ctest/launcher/ctest_options.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "common/text.hpp"

namespace assay::launcher {

std::optional<CtestOption> find_ctest_option(std::string_view name) {
  using enum CtestOption::Effect;
  static const std::vector<std::pair<std::string_view, CtestOption>> groups{
      {"-V --verbose -VV --extra-verbose -Q --quiet --debug --progress --output-on-failure "
       "--no-label-summary "
       "--no-subproject-summary --schedule-random --force-new-ctest-process --no-compress-output "
       "--no-tests",
       {0, none}},
      {"-j --parallel -C --build-config -O --output-log --output-junit --repeat --repeat-until-fail "
       "--timeout "
       "--test-timeout --test-load --test-output-size-passed --test-output-size-failed "
       "--test-output-truncation "
       "--max-width --resource-spec-file --interactive-debug-mode --schedule-random-seed -T --test-action",
       {1, none}},
      {"-F -U --union --stop-on-failure", {0, selects}},
      {"-L --label-regex -LE --label-exclude -R --tests-regex -E --exclude-regex -I --tests-information -FA "
       "--fixture-exclude-any -FS --fixture-exclude-setup -FC --fixture-exclude-cleanup --tests-from-file "
       "--exclude-from-file --stop-time",
       {1, selects}},
      {"--rerun-failed", {0, reruns}},
      {"-N --show-only --print-labels --version", {0, lists}}};
  for (const auto& [names, option] : groups) {
    if (std::ranges::count(split(names, " "), name) > 0) return option;
  }
  return std::nullopt;
}

CtestRequest read_request(const std::vector<std::string>& arguments) {
  using enum CtestOption::Effect;
  CtestRequest request;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    const std::string name = word.starts_with("-j") ? "-j" : word.substr(0, word.find('='));
    if (!name.starts_with('-') || name == "--test-dir") continue;
    if (word == "-LE" && i + 1 < arguments.size() && arguments[i + 1] == self_tests) continue;
    // An option that is not in the table, such as --preset, may do anything.
    const CtestOption option = find_ctest_option(name).value_or(CtestOption{0, selects});
    request.selects |= option.effect != none;
    request.reruns |= option.effect == reruns;
    request.lists |= option.effect == lists;
    request.accepts_no_tests |= word == "--no-tests=ignore";
  }
  return request;
}

CtestRequest request_of(int process) {
  std::ifstream stream(fmt::format("/proc/{}/cmdline", process));
  std::vector<std::string> words;
  for (std::string word; std::getline(stream, word, '\0');) words.push_back(word);
  return words.empty() ? CtestRequest{.selects = true} : read_request(words);
}

std::optional<std::set<std::string>> tests_run_by(int process) {
  std::error_code unreadable;
  for (const auto& entry :
       std::filesystem::directory_iterator(fmt::format("/proc/{}/fd", process), unreadable)) {
    const std::filesystem::path file = std::filesystem::read_symlink(entry, unreadable);
    std::ifstream log;
    // It also holds the log of any CTest that started it.
    if (file.filename().string().starts_with("LastTest.log") &&
        equivalent(file.parent_path(), fmt::format("/proc/{}/cwd/Testing/Temporary", process), unreadable))
      log.open(file);
    if (!log.is_open()) continue;
    std::set<std::string> names;
    for (std::string line; std::getline(log, line);) {
      if (fnmatch("[0-9]*/[0-9]* Testing: *", line.c_str(), 0) == 0)
        names.insert(line.substr(line.find(": ") + 2));
    }
    return names;
  }
  return std::nullopt;
}

}  // namespace assay::launcher
