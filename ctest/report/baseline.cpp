#include "ctest/report/baseline.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fstream>

#include "ctest/report/verdict.hpp"

namespace assay::report {
namespace {

namespace fs = std::filesystem;

/// The list of the stored files. It is not hidden, because CI services leave hidden files out of their
/// artifacts.
constexpr const char* list_name = "baseline-files.txt";

/// Holds the new files until all are there. While it exists, the baseline may be half old and half new.
constexpr const char* staging_name = ".incoming-baseline";

void require_usable(const std::vector<Source>& sources, const Fleet& fleet, const std::string& name) {
  const auto refuse = [&](const std::string& cause) {
    throw NotComparable(fmt::format("{} cannot be a baseline: {}", name, cause));
  };
  if (const auto nested = std::ranges::find_if(sources, &Source::nested); nested != sources.end())
    refuse(
        fmt::format("it has results both in {} and above that, as after a second `cp -r`; store a baseline "
                    "with `assay-report baseline`",
                    nested->file.parent_path().string()));
  for (const Suspect& gap : fleet.gaps()) {
    if (gap.kind != Suspect::Kind::missing) refuse(gap.text());
  }
  const auto has_times = [](const CardRecord& card) {
    return std::ranges::any_of(card.times, &CaseTime::timed);
  };
  if (std::ranges::none_of(fleet.cards(), has_times)) refuse("none of its cases has a time");
}

std::set<std::string> listed_in(const fs::path& folder) {
  std::set<std::string> names;
  std::ifstream list(folder / list_name);
  for (std::string line; std::getline(list, line);)
    names.insert(line.ends_with('\r') ? line.substr(0, line.size() - 1) : line);
  return names;
}

void write_list(const fs::path& folder, const std::set<std::string>& names) {
  write_text(folder / list_name, fmt::format("{}\n", fmt::join(names, "\n")));
}

/// The result files in the folder. One that is not listed is refused: it would become part of the baseline,
/// or be overwritten.
std::set<std::string> stored_in(const fs::path& folder) {
  const std::set<std::string> listed = listed_in(folder);
  std::set<std::string> names;
  for (const Source& source : find_sources({folder})) {
    if (source.problem) continue;
    const std::string name = source.file.lexically_relative(folder).string();
    if (!listed.contains(name))
      throw std::runtime_error(fmt::format(
          "{} was not stored by this command; remove it, or name another folder", source.file.string()));
    names.insert(name);
  }
  return names;
}

void stage(const std::map<std::string, fs::path>& files, const fs::path& staging) {
  fs::remove_all(staging);
  try {
    for (const auto& [name, file] : files) {
      fs::create_directories((staging / name).parent_path());
      fs::copy_file(file, staging / name);
    }
  } catch (const fs::filesystem_error&) {
    fs::remove_all(staging);
    throw;
  }
}

}  // namespace

Fleet read_baseline(const fs::path& path) {
  if (!fs::exists(path)) throw NotComparable(fmt::format("the baseline {} does not exist", path.string()));
  if (fs::exists(path / staging_name))
    throw NotComparable(
        fmt::format("the baseline {} is only half stored; run `assay-report baseline` again", path.string()));
  const std::vector<Source> sources = find_sources({path});
  Fleet fleet(sources);
  require_usable(sources, fleet, path.string());
  return fleet;
}

std::size_t store_baseline(const fs::path& results, const fs::path& folder, bool force) {
  if (is_within(folder, results))
    throw std::runtime_error(
        fmt::format("{} is within the results; name a folder elsewhere", folder.string()));
  const std::vector<Source> sources = find_sources({results});
  const Review review = review_fleet(Fleet(sources));
  require_usable(sources, review.fleet, results.string());
  if (const RunVerdict verdict = decide_verdict(review); !verdict.passed() && !force)
    throw std::runtime_error(fmt::format("{} did not pass, and is stored only with --force: {}",
                                         results.string(), verdict.text()));

  std::map<std::string, fs::path> files;
  std::set<std::string> names;
  for (const Source& source : sources) {
    if (source.problem) continue;
    fs::path name = source.in_folder ? source.file.lexically_relative(results) : source.file.filename();
    files[*names.insert(name.replace_extension(".xml").string()).first] = source.file;
  }
  fs::create_directories(folder);
  std::set<std::string> old_and_new = stored_in(folder);
  old_and_new.insert(names.begin(), names.end());
  stage(files, folder / staging_name);
  write_list(folder, old_and_new);
  for (const std::string& name : old_and_new) {
    if (names.contains(name)) {
      fs::create_directories((folder / name).parent_path());
      fs::rename(folder / staging_name / name, folder / name);
      continue;
    }
    // The file, and then each folder that it leaves empty.
    std::error_code not_empty;
    fs::remove(folder / name);
    for (fs::path node = fs::path(name).parent_path(); !node.empty(); node = node.parent_path()) {
      if (!fs::is_symlink(folder / node)) fs::remove(folder / node, not_empty);
    }
  }
  write_list(folder, names);
  fs::remove_all(folder / staging_name);
  return names.size();
}

}  // namespace assay::report
