#include "ctest/report/fleet_outputs.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <fstream>

#include "common/text.hpp"
#include "ctest/report/sources.hpp"

namespace assay::report {
namespace {

/// Each report has its mark near its start.
bool has_mark(const std::filesystem::path& file, std::string_view mark) {
  std::string start(1024, '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return start.find(mark) != std::string::npos;
}

bool is_drain_list(const std::filesystem::path& file) {
  const std::optional<std::string> text = contents_of(file);
  return text && std::ranges::all_of(split(*text, "\r\n"), [](const std::string& line) {
           return line.find("\tFAILED: ") != std::string::npos ||
                  line.find("\tUNKNOWN: ") != std::string::npos;
         });
}

}  // namespace

std::vector<std::filesystem::path> FleetOutputs::remove_earlier() {
  std::vector<std::filesystem::path> others;
  const auto remove_if = [&](const std::filesystem::path& file, const auto& is_ours) {
    std::error_code unreachable;
    if (!is_regular_file(file, unreachable)) return;
    if (file_size(file, unreachable) == 0 || is_ours(file)) {
      const auto mode = earlier_modes[file] = status(file).permissions();
      umask(umask(0) | (~static_cast<mode_t>(mode) & (S_IRGRP | S_IROTH)));
      std::filesystem::remove(destination_of(file), unreachable);
    } else {
      others.push_back(file);
    }
  };
  remove_if(drain_list, is_drain_list);
  if (folder.empty()) return others;
  std::error_code absent;
  const bool is_of_a_run = exists(folder / ".runs", absent);  // whose pages have the same marks
  for (const auto& [name, mark] : {std::pair(fleet_file, "<testsuites name=\"fleet\""),
                                   {"summary.md", "## assay: "},
                                   {"report.html", "<title>assay</title>"}})
    remove_if(folder / name,
              [&, wanted = mark](const auto& file) { return !is_of_a_run && has_mark(file, wanted); });
  return others;
}

void FleetOutputs::restore_modes() const {
  std::error_code not_written;
  for (const auto& [file, mode] : earlier_modes) permissions(destination_of(file), mode, not_written);
}

}  // namespace assay::report
