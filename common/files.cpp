#include "common/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

namespace assay {

void write_file(const std::filesystem::path& file, const std::function<void(std::ostream&)>& write,
                Durability durability) {
  // A device or a pipe, such as /dev/stdout, must not be replaced by a file.
  const bool in_place = std::filesystem::is_other(file) || std::filesystem::is_symlink(file);
  const std::filesystem::path draft =
      in_place ? file.string() : fmt::format("{}.{}.tmp", file.string(), getpid());
  try {
    std::ofstream stream(draft, std::ios::binary);
    if (stream) {
      write(stream);
      stream.close();
    }
    if (!stream)
      throw std::runtime_error(fmt::format("{}: cannot be written: {}", file.string(), std::strerror(errno)));
    if (durability == Durability::on_disk) force_to_disk(draft);
    if (!in_place) std::filesystem::rename(draft, file);
    if (durability == Durability::on_disk) force_to_disk(file.parent_path());
  } catch (...) {
    std::error_code ignored;
    if (!in_place) std::filesystem::remove(draft, ignored);
    throw;
  }
}

void write_text(const std::filesystem::path& file, std::string_view text, Durability durability) {
  write_file(file, [&](std::ostream& stream) { stream << text; }, durability);
}

void force_to_disk(const std::filesystem::path& path) {
  if (const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC); descriptor >= 0) {
    fsync(descriptor);
    close(descriptor);
  }
}

std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder, std::string_view extension) {
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == extension) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

bool is_within(const std::filesystem::path& path, const std::filesystem::path& folder) {
  const std::filesystem::path way =
      weakly_canonical(absolute(path)).lexically_relative(weakly_canonical(absolute(folder)));
  return !way.empty() && *way.begin() != "..";
}

}  // namespace assay
