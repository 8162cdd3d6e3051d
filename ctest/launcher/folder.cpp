#include "ctest/launcher/folder.hpp"

#include <fmt/format.h>

#include <fstream>
#include <iostream>
#include <regex>

#include "ctest/report/junit.hpp"
#include "ctest/report/summary.hpp"

namespace assay::launcher {
namespace {

using report::DeviceResults;
using report::Status;

void remove_matching(const std::filesystem::path& folder, std::string_view extension, const char* stem) {
  const std::regex pattern(stem);
  for (const std::filesystem::path& file : report::files_in(folder, extension)) {
    if (std::regex_match(file.stem().string(), pattern)) std::filesystem::remove(file);
  }
}

}  // namespace

std::filesystem::path ResultsFolder::log(const std::string& device, const std::string& routine) const {
  return root_ / "logs" / fmt::format("{}-{}.txt", device, routine);
}

std::filesystem::path ResultsFolder::gtest_output(const std::string& device,
                                                  const std::string& routine) const {
  return parts() / fmt::format("{}-{}.gtest", device, routine);
}

void ResultsFolder::begin(const std::vector<std::string>& problems) const {
  std::filesystem::remove_all(parts());
  std::filesystem::create_directories(parts());
  std::filesystem::create_directories(root_ / "logs");
  remove_matching(root_, ".xml", "gpu[0-9]+|cpu|run");
  remove_matching(root_ / "logs", ".txt", "(gpu[0-9]+|cpu)-[a-z0-9_]+");

  DeviceResults run{"run"};
  for (const std::string& problem : problems) {
    run.cases.push_back({"Assay", fmt::format("Discovery/{}", run.cases.size()), Status::failed, problem});
  }
  if (!problems.empty()) store(run, "discovery");
}

std::vector<DeviceResults> ResultsFolder::read_parts(const std::string& prefix) const {
  std::vector<std::filesystem::path> files = report::files_in(parts(), ".part");
  std::erase_if(files, [&](const std::filesystem::path& file) {
    return !file.filename().string().starts_with(prefix);
  });
  return report::read_all(files);
}

// No lock is needed: a device runs one test at a time.
void ResultsFolder::store(const DeviceResults& part, const std::string& routine) const {
  report::write_results(part, parts() / fmt::format("{}-{}.part", part.device, routine));
  const std::vector<DeviceResults> merged = read_parts(part.device + "-");
  if (merged.size() != 1)
    throw std::runtime_error(fmt::format("{} was not the same card in all of its tests", part.device));
  report::write_results(merged.front(), root_ / (part.device + ".xml"));
}

bool ResultsFolder::finish() const {
  const std::vector<DeviceResults> devices = read_parts("");
  const auto judged = [](const DeviceResults& device) {
    return device.count(Status::skipped) < std::ssize(device.cases);
  };
  if (std::ranges::none_of(devices, judged)) {
    store({"run",
           {},
           {{"Assay", "JudgedSomething", Status::failed,
             "nothing was judged: every case was filtered out or skipped"}}},
          "verdict");
  } else if (devices.front().device == "cpu" &&
             std::ranges::none_of(devices, [&](const auto& one) { return one.is_gpu() && judged(one); })) {
    store({"cpu", {}, {{"Assay", "ValidatedAGpu", Status::skipped, "no GPU was validated"}}}, "verdict");
  }

  const report::Summary summary = report::summarise(read_parts(""));
  std::ofstream file(verdict());
  file << fmt::format("\n{}Reports: {}\n", summary.text, root_.string());
  file.close();
  if (!file) throw std::runtime_error("cannot write " + verdict().string());
  return summary.passed;
}

void ResultsFolder::announce() const {
  const std::ifstream file(verdict());
  if (!file) return;  // this CTest run had no device tests
  std::cout << file.rdbuf();
  std::filesystem::remove(verdict());
}

}  // namespace assay::launcher
