#include "ctest/launcher/archive.hpp"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <ranges>

#include "common/files.hpp"
#include "ctest/launcher/plan.hpp"

namespace assay::launcher {
namespace {

namespace fs = std::filesystem;

constexpr int runs_kept = 4;
constexpr int faulty_runs_kept = 50;

/// `pattern` is an extended glob.
std::vector<std::string> names_matching(const fs::path& folder, const char* pattern) {
  std::vector<std::string> names;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(folder, absent)) {
    if (fnmatch(pattern, entry.path().filename().c_str(), FNM_EXTMATCH) == 0)
      names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

constexpr const char* run_pattern = "+([0-9])T+([0-9.])Z-+([0-9a-f])";

}  // namespace

RunArchive::RunArchive(fs::path root) : root_(std::move(root)) {
  fs::create_directories(root_ / ".runs");
  const fs::path file = root_ / ".runs/lock";
  lock_ = open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, DEFFILEMODE);
  if (lock_ < 0) throw std::system_error(errno, std::generic_category(), file.string());
  // Some cluster file systems have no locks. There the check of the owner is left to do the work alone.
  while (flock(lock_, LOCK_EX) != 0 && errno == EINTR) {
  }
}

RunArchive::~RunArchive() { close(lock_); }

fs::path RunArchive::place_of(const fs::path& root, const std::string& run) { return root / ".runs" / run; }

fs::path RunArchive::draft(const fs::path& place, const std::string& name) {
  return place / (name.ends_with(".xml") ? name + ".kept" : name);
}

std::string RunArchive::owner() const {
  std::string run;
  std::ifstream(root_ / ".runs/owner") >> run;
  return fnmatch(run_pattern, run.c_str(), FNM_EXTMATCH) == 0 ? run : "";
}

std::optional<fs::path> RunArchive::set_aside() const {
  // Until the last of these has gone, the folder must not look better than it did. ci/validate hides them
  // while it builds, and leaves them so if the build fails.
  std::vector<std::string> reports = names_matching(root_, "@(summary.md|report.html)?(.hidden)");
  std::ranges::move(names_matching(root_, "@(gpu+([0-9])|cpu|run).xml?(.hidden)"),
                    std::back_inserter(reports));
  std::erase_if(reports, [&](const std::string& name) { return fs::is_directory(root_ / name); });
  const std::string last = owner();
  if (last.empty() && reports.empty()) return std::nullopt;

  fs::path place = place_of(root_, last.empty() ? new_run_id() : last);
  fs::create_directories(place / "logs");
  if (last.empty()) write_text(place / fault_mark, "");  // nothing says that it passed
  for (const std::string& name : reports)
    fs::rename(root_ / name, draft(place, name.substr(0, name.find(".hidden"))));
  for (const std::string& name : names_matching(root_ / "logs", "@(gpu+([0-9])|cpu|run)-+([a-z0-9_]).txt"))
    fs::rename(root_ / "logs" / name, place / "logs" / name);
  // From here on the last run is displaced, even if there is no room for the next.
  fs::remove(root_ / ".runs/owner");
  return place;
}

void RunArchive::hand_to(const std::string& run) const {
  fs::create_directories(place_of(root_, run) / "logs");
  fs::create_directories(root_ / "logs");
  write_text(root_ / ".runs/owner", run + "\n");
}

void RunArchive::publish(const std::string& run, const std::string& name) const {
  if (owner() == run) fs::rename(draft(place_of(root_, run), name), root_ / name);
}

void RunArchive::drop_old_runs(const fs::path& baseline) const {
  const std::vector<std::string> runs = names_matching(root_ / ".runs", run_pattern);
  const std::string current = owner();
  int seen = 0;
  int faulty = 0;
  for (const std::string& run : std::views::reverse(runs)) {
    const fs::path place = place_of(root_, run);
    const bool is_recent =
        ++seen <= runs_kept || run == current || (!baseline.empty() && is_within(baseline, place));
    const bool is_evidence = fs::exists(place / fault_mark) && ++faulty <= faulty_runs_kept;
    std::error_code not_ours;
    if (!is_recent && !is_evidence) fs::remove_all(place, not_ours);
  }
}

}  // namespace assay::launcher
