#include "ctest/launcher/archive.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "ctest/launcher/child.hpp"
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

/// The pages come first, so that a folder from which they go one by one never looks better than it did.
std::vector<std::string> reports_in(const fs::path& root, const std::string& suffix) {
  std::vector<std::string> reports;
  for (const std::string pattern : {"@(summary.md|report.html)", "@(gpu+([0-9])|cpu|run).xml"})
    std::ranges::move(names_matching(root, (pattern + suffix).c_str()), std::back_inserter(reports));
  std::error_code unreachable;
  std::erase_if(reports, [&](const std::string& name) { return fs::is_directory(root / name, unreachable); });
  return reports;
}

constexpr const char* run_pattern = "+([0-9])T+([0-9.])Z-+([0-9a-f])";

using std::chrono::steady_clock;

steady_clock::time_point lock_deadline = steady_clock::time_point::max();

/// The run's own processes take the lock too, to save what they have. So neither the deadline nor an
/// interruption ends a wait at once.
std::function<bool()> lock_patience() {
  return [end = std::max(lock_deadline, steady_clock::now() + std::chrono::seconds(1))]() mutable {
    if (interrupted()) end = std::min(end, steady_clock::now() + std::chrono::seconds(10));
    return steady_clock::now() < end;
  };
}

/// The permissions that a folder gives to those who may write in it.
fs::perms shared_by(const fs::path& folder) {
  const fs::perms all = fs::status(folder).permissions();
  const auto has = [&](fs::perms write) { return (all & write) != fs::perms::none; };
  return all & ((has(fs::perms::group_write) ? fs::perms::group_all : fs::perms::none) |
                (has(fs::perms::others_write) ? fs::perms::others_all : fs::perms::none));
}

fs::path lock_file_of(const fs::path& root) {
  fs::create_directories(root);
  RunArchive::make_folder(root / ".runs");
  return root / ".runs/lock";
}

/// Runs are numbered as they come, because the clock may jump. Those of release 0.1.0 have 0.
std::int64_t number_of(const fs::path& place) {
  std::int64_t number = 0;
  std::ifstream(place / "number") >> number;
  return number;
}

bool is_alive(const fs::path& place) {
  const int descriptor = open((place / "alive").c_str(), O_RDWR | O_NOFOLLOW | O_CLOEXEC);
  if (descriptor < 0) return false;
  const bool is_held = flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  close(descriptor);
  return is_held;
}

void share_file(const fs::path& file) {
  std::error_code anothers;
  fs::permissions(file, shared_by(file.parent_path()) & ~(fs::perms::group_exec | fs::perms::others_exec),
                  fs::perm_options::add | fs::perm_options::nofollow, anothers);
}

}  // namespace

// Where the file system has no locks, the check of the owner is left to do the work alone.
RunArchive::RunArchive(fs::path root) : root_(std::move(root)), lock_(lock_file_of(root_), lock_patience()) {}

void RunArchive::set_deadline(steady_clock::time_point deadline) { lock_deadline = deadline; }

void RunArchive::make_folder(const fs::path& folder) {
  std::error_code has_no_modes;
  if (fs::create_directories(destination_of(folder)))
    fs::permissions(folder, shared_by(folder.parent_path()), fs::perm_options::add, has_no_modes);
}

void RunArchive::hide_reports(const fs::path& root) {
  std::error_code read_only;
  for (const std::string& name : reports_in(root, ""))
    fs::rename(root / name, root / (name + ".hidden"), read_only);
}

void RunArchive::make_place(const std::string& run) const {
  const fs::path place = place_of(root_, run);
  const bool is_new = !fs::exists(place);
  make_folder(place);
  make_folder(place / "logs");
  if (!is_new) return;
  std::int64_t last = 0;
  for (const std::string& other : names_matching(root_ / ".runs", run_pattern))
    last = std::max(last, number_of(place_of(root_, other)));
  write_text(place / "number", fmt::format("{}\n", last + 1));
}

void RunArchive::keep_while_alive(const std::string& run) const {
  const fs::path file = place_of(root_, run) / "alive";
  const int descriptor = open(file.c_str(), O_RDONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, DEFFILEMODE);
  if (descriptor < 0) return;
  share_file(file);
  flock(descriptor, LOCK_SH);  // held until the exit
}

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
  // ci/validate hides the reports while it builds, and leaves them so if the build fails.
  const std::vector<std::string> reports = reports_in(root_, "?(.hidden)");
  const std::string last = owner();
  if (last.empty() && reports.empty()) return std::nullopt;

  const std::string run = last.empty() ? new_run_id() : last;
  fs::path place = place_of(root_, run);
  make_place(run);
  if (last.empty()) write_text(place / fault_mark, "");  // nothing says that it passed
  for (const std::string& name : reports)
    fs::rename(root_ / name, draft(place, name.substr(0, name.find(".hidden"))));
  for (const std::string& name :
       names_matching(destination_of(root_ / "logs"), "@(gpu+([0-9])|cpu|run)-+([a-z0-9_]).txt"))
    fs::rename(root_ / "logs" / name, place / "logs" / name);
  // From here on the last run is displaced, even if there is no room for the next.
  fs::remove(root_ / ".runs/owner");
  return place;
}

void RunArchive::hand_to(const std::string& run) const {
  share_file(root_ / ".runs/lock");
  make_place(run);
  keep_while_alive(run);
  make_folder(root_ / "logs");
  write_text(root_ / ".runs/owner", run + "\n");
}

void RunArchive::publish(const std::string& run, const std::string& name) const {
  if (owner() == run) fs::rename(draft(place_of(root_, run), name), root_ / name);
}

void RunArchive::drop_old_runs(const fs::path& baseline) const {
  std::vector<std::pair<std::int64_t, std::string>> runs;
  for (const std::string& run : names_matching(root_ / ".runs", run_pattern))
    runs.emplace_back(number_of(place_of(root_, run)), run);
  std::ranges::sort(runs, std::greater());
  const std::string current = owner();
  int seen = 0;
  int faulty = 0;
  for (const auto& [number, run] : runs) {
    const fs::path place = place_of(root_, run);
    const bool is_recent =
        ++seen <= runs_kept || run == current || (!baseline.empty() && is_within(baseline, place));
    std::error_code not_ours;
    const bool is_evidence = fs::exists(place / wrong_result_mark, not_ours) ||
                             (fs::exists(place / fault_mark, not_ours) && ++faulty <= faulty_runs_kept);
    if (!is_recent && !is_evidence && !is_alive(place)) fs::remove_all(place, not_ours);
  }
}

}  // namespace assay::launcher
