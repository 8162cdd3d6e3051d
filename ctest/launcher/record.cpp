#include "ctest/launcher/record.hpp"

#include <fmt/format.h>

#include <cstring>

#include "common/files.hpp"
#include "ctest/launcher/archive.hpp"
#include "ctest/report/junit.hpp"

namespace assay::launcher {
namespace {

bool shows_a_fault(const report::CaseResult& result) {
  return result.status == report::Status::failed && !result.properties.has(property::undecided);
}

/// The check `state` only repeats what an earlier run found.
bool flags_its_card(const report::CaseResult& result) {
  return result.properties.has(property::wrong_result) &&
         result.properties.text(property::routine) != "state";
}

}  // namespace

void RunRecord::create() const {
  RunArchive::make_folder(attempts());
  write_text(place_ / "whole", "");
}

bool RunRecord::exists() const {
  std::error_code unreachable;
  return std::filesystem::exists(place_, unreachable);
}

void RunRecord::store_plan(const RunPlan& plan) const { write_text(place_ / "plan", encode(plan)); }

std::optional<RunPlan> RunRecord::plan() const {
  try {
    return decode_plan(contents_of(place_ / "plan").value_or(""));
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

void RunRecord::spoil() const {
  std::error_code ignored;
  for (const char* name : {"whole", "passed.txt"}) std::filesystem::remove(place_ / name, ignored);
}

bool RunRecord::is_whole() const { return std::filesystem::exists(place_ / "whole"); }

std::filesystem::path RunRecord::file_of(const Attempt& attempt, const char* extension) const {
  return attempts() / fmt::format("{}.{}.{}", attempt.test.stem(), attempt.number, extension);
}

std::filesystem::path RunRecord::journal(const Attempt& attempt) const { return file_of(attempt, "journal"); }

Attempt RunRecord::next_attempt(const TestName& test) const {
  Attempt attempt{test};
  std::error_code unreachable;
  while (std::filesystem::exists(file_of(attempt, "part"), unreachable)) ++attempt.number;
  return attempt;
}

// A test of all devices has a part for each.
bool RunRecord::failed_before(const Attempt& attempt) const {
  if (attempt.number == 1) return false;
  const std::string device = attempt.test.device == report::no_device ? "" : attempt.test.device;
  return std::ranges::any_of(parts(device), [&](const std::filesystem::path& part) {
    return part.stem().stem().string().ends_with("-" + attempt.test.routine) &&
           report::read_results(part).count(report::Status::failed) > 0;
  });
}

void RunRecord::store_part(report::DeviceResults results, const Attempt& attempt) const {
  if (attempt.number > 1) {
    for (report::CaseResult& result : results.cases)
      result.properties.add(property::attempt, std::to_string(attempt.number));
  }
  const std::filesystem::path file =
      file_of({{results.device, attempt.test.routine}, attempt.number}, "part");
  report::write_results(results, file);
  if (std::ranges::none_of(results.cases, shows_a_fault)) return;
  note_fault();
  if (std::ranges::any_of(results.cases, flags_its_card))
    write_text(place_ / RunArchive::wrong_result_mark, "");
  force_to_disk(file);
  force_to_disk(attempts());
}

std::vector<std::filesystem::path> RunRecord::parts(const std::string& device) const {
  std::vector<std::filesystem::path> files = files_in(attempts(), ".part");
  std::erase_if(files, [&](const std::filesystem::path& file) {
    return !device.empty() && !file.filename().string().starts_with(device + "-");
  });
  std::ranges::sort(files, [](const auto& a, const auto& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  return files;
}

std::vector<Attempt> RunRecord::open_attempts() const {
  std::vector<Attempt> open;
  for (const std::filesystem::path& file : files_in(attempts(), ".journal")) {
    const std::string stem = file.stem().stem();
    const std::size_t dash = stem.find('-');
    open.push_back({{stem.substr(0, dash), stem.substr(dash + 1)},
                    std::stoi(file.stem().extension().string().substr(1))});
  }
  return open;
}

void RunRecord::copy_attempts_from(const RunRecord& earlier) const {
  for (const char* extension : {".journal", ".part"}) {
    for (const std::filesystem::path& file : files_in(earlier.attempts(), extension))
      std::filesystem::copy(file, attempts(), std::filesystem::copy_options::overwrite_existing);
  }
  if (earlier.found_a_fault()) note_fault();
}

void RunRecord::remove_attempts() const {
  std::filesystem::remove(place_ / "whole");
  std::filesystem::remove_all(attempts());
}

void RunRecord::note_fault() const { write_text(place_ / RunArchive::fault_mark, ""); }

bool RunRecord::found_a_fault() const { return std::filesystem::exists(place_ / RunArchive::fault_mark); }

void RunRecord::store_verdict(const report::Summary& summary) const {
  write_text(place_ / (summary.passed() ? "passed.txt" : "failed.txt"), summary.text());
}

void RunRecord::withdraw_verdict() const {
  for (const char* name : {"passed.txt", "failed.txt"}) std::filesystem::remove(place_ / name);
}

std::optional<std::string> RunRecord::verdict_text() const {
  return contents_of(place_ / (passed() ? "passed.txt" : "failed.txt"));
}

bool RunRecord::passed() const { return std::filesystem::exists(place_ / "passed.txt"); }

}  // namespace assay::launcher
