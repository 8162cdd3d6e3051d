#include "ctest/report/sources.hpp"

#include <fnmatch.h>

#include <set>

#include "ctest/report/junit.hpp"

namespace assay::report {
namespace {

std::vector<std::filesystem::path> folders_in(const std::filesystem::path& folder, bool of_nodes) {
  std::vector<std::filesystem::path> folders;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    const bool leads_nowhere = of_nodes && entry.is_symlink() && !entry.exists();  // as to an unmounted share
    if ((leads_nowhere || entry.is_directory()) && !name.starts_with('.') && name != "logs" &&
        name != "lost+found")
      folders.push_back(entry.path());
  }
  std::ranges::sort(folders);
  return folders;
}

/// Not the hidden ones, such as the ._gpu0.xml that macOS adds. A compressed one is listed so that its reader
/// names it, unless it has been unpacked too.
std::vector<std::filesystem::path> result_files_in(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::filesystem::path& file = entry.path();
    if (fnmatch("*.xml", file.filename().c_str(), FNM_PERIOD) == 0 ||
        (is_compressed(file) && !exists(folder / file.stem())))
      files.push_back(file);
  }
  std::ranges::sort(files);
  return files;
}

/// The archives that may hold a node's results, unless they have been unpacked too.
std::vector<std::filesystem::path> archives_in(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> archives;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (fnmatch("*.@(tar|tar.@(gz|bz2|xz|zst)|tgz|zip|7z)", name.c_str(), FNM_EXTMATCH | FNM_PERIOD) == 0 &&
        !is_compressed(name) &&
        !is_directory(folder / name.substr(0, std::min(name.rfind(".tar"), name.rfind('.')))))
      archives.push_back(entry.path());
  }
  std::ranges::sort(archives);
  return archives;
}

bool is_fleet_report(const std::filesystem::path& file) {
  try {
    return file.filename() == fleet_file && read_results(file).device == fleet_device;
  } catch (const std::runtime_error&) {
    return false;  // so it is a source, and its reader names the cause
  }
}

/// `place` is the folder, and `above` those that lead to it: a link may lead back to one of them.
std::vector<Source> search(const Source& place, std::set<std::filesystem::path> above) {
  const auto with_problem = [&](std::string problem) {
    return std::vector{Source{place.file, place.node, true, place.nested, std::move(problem)}};
  };
  std::vector<std::filesystem::path> files;
  std::vector<std::filesystem::path> folders;
  std::vector<std::filesystem::path> archives;
  try {
    if (!above.insert(std::filesystem::canonical(place.file)).second) return {};
    files = result_files_in(place.file);
    const bool of_nodes = std::ranges::all_of(files, is_fleet_report);
    folders = folders_in(place.file, of_nodes);
    if (of_nodes && place.node.empty()) archives = archives_in(place.file);
  } catch (const std::filesystem::filesystem_error& error) {
    return with_problem(error.code().message());
  }
  const bool has_report = std::erase_if(files, is_fleet_report) > 0;

  std::vector<Source> sources;
  sources.reserve(files.size());
  for (const std::filesystem::path& file : files) sources.push_back({file, place.node, true, place.nested});
  for (const std::filesystem::path& archive : archives)
    sources.push_back(
        {archive, "", true, false, "is an archive among the nodes; unpack it, or move it away"});
  for (const std::filesystem::path& folder : folders) {
    const bool is_same_node = !place.node.empty() && files.empty() && folders.size() == 1;
    const std::string node =
        is_same_node ? place.node : (std::filesystem::path(place.node) / folder.filename()).string();
    std::ranges::move(search({folder, node, true, place.nested || !files.empty()}, above),
                      std::back_inserter(sources));
  }
  // Beside a run's own files, a folder without results is the user's, and no node.
  if (!sources.empty() || place.nested || (has_report && !place.node.empty())) return sources;
  return with_problem("holds no result files");
}

}  // namespace

bool is_compressed(const std::filesystem::path& file) {
  return fnmatch("@(gpu+([0-9])|cpu|run).xml.@(gz|bz2|xz|zst|zip)", file.filename().c_str(), FNM_EXTMATCH) ==
         0;
}

std::vector<Source> find_sources(const std::vector<std::filesystem::path>& paths) {
  std::vector<Source> sources;
  for (const std::filesystem::path& path : paths) {
    std::error_code unreadable;
    if (std::filesystem::is_directory(path, unreadable)) {
      std::ranges::move(search({path}, {}), std::back_inserter(sources));
    } else {
      sources.push_back({path});
    }
  }
  return sources;
}

}  // namespace assay::report
