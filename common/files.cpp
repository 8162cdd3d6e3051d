#include "common/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <ext/stdio_filebuf.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <fstream>
#include <random>
#include <sstream>
#include <thread>

namespace assay {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void cannot_write(const fs::path& file, const std::string& cause = std::strerror(errno)) {
  throw std::runtime_error(fmt::format("{}: cannot be written: {}", file.string(), cause));
}

/// /dev/stdout leads to /proc/self/fd/1, which stands for an open file, whatever that is.
bool is_descriptor(const fs::path& path) {
  std::error_code unreachable;
  return fs::is_symlink(path, unreachable) && is_within(absolute(path).parent_path(), "/proc");
}

/// Closes the descriptor. `file` is the name for messages.
void write_through(int descriptor, const fs::path& file, const std::function<void(std::ostream&)>& write,
                   Durability durability) {
  __gnu_cxx::stdio_filebuf<char> buffer(descriptor, std::ios::out | std::ios::binary);
  std::ostream stream(&buffer);
  write(stream);
  if (!stream.flush() || (durability == Durability::on_disk && fsync(descriptor) != 0) ||
      buffer.close() == nullptr)
    cannot_write(file);
}

}  // namespace

fs::path destination_of(const fs::path& file) {
  constexpr int most_links = 40;  // as in Linux
  fs::path path = file;
  for (int links = 0; links <= most_links; ++links) {
    struct stat found{};
    if (lstat(path.c_str(), &found) != 0 || is_descriptor(path)) return path;
    const bool is_link = S_ISLNK(found.st_mode);
    if ((is_link || S_ISFIFO(found.st_mode)) && found.st_uid != 0 && found.st_uid != geteuid())
      cannot_write(file, fmt::format("{} is another user's {}", path.string(), is_link ? "link" : "pipe"));
    if (!is_link) return path;
    path = path.parent_path() / fs::read_symlink(path);
  }
  cannot_write(file, std::strerror(ELOOP));
}

void write_file(const fs::path& file, const std::function<void(std::ostream&)>& write,
                Durability durability) {
  const fs::path destination = destination_of(file);
  struct stat old{};
  const bool replaces = stat(destination.c_str(), &old) == 0;
  if (replaces && (!S_ISREG(old.st_mode) || is_descriptor(destination))) {
    const int descriptor = open(destination.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    if (descriptor < 0) cannot_write(file);
    write_through(descriptor, file, write, Durability::cached);
    return;
  }

  std::random_device random;
  const fs::path draft = destination.parent_path() / fmt::format(".assay-{:08x}{:08x}", random(), random());
  const mode_t mode = replaces ? old.st_mode & ACCESSPERMS : DEFFILEMODE;
  const int descriptor = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (descriptor < 0) cannot_write(file);
  if (replaces) {
    // Only root may keep another owner, and some file systems have neither owners nor modes.
    std::ignore = fchown(descriptor, geteuid() == 0 ? old.st_uid : geteuid(), old.st_gid);
    fchmod(descriptor, mode);
  }
  try {
    write_through(descriptor, file, write, durability);
    if (std::rename(draft.c_str(), destination.c_str()) != 0) cannot_write(file);
  } catch (...) {
    unlink(draft.c_str());
    throw;
  }
  if (durability == Durability::on_disk) force_to_disk(destination.parent_path());
}

void write_text(const fs::path& file, std::string_view text, Durability durability) {
  write_file(file, [&](std::ostream& stream) { stream << text; }, durability);
}

std::optional<std::string> contents_of(const fs::path& file) {
  const std::ifstream stream(file, std::ios::binary);
  if (!stream) return std::nullopt;
  std::ostringstream text;
  text << stream.rdbuf();
  return std::move(text).str();
}

FileLock::FileLock(const fs::path& path, const std::function<bool()>& may_wait)
    // NFS locks only a file that is open for writing.
    : descriptor_(open(path.c_str(),
                       (is_directory(path) ? O_RDONLY : O_RDWR | O_CREAT | O_NOFOLLOW) | O_CLOEXEC,
                       DEFFILEMODE)) {
  if (descriptor_ < 0) throw std::system_error(errno, std::generic_category(), path.string());
  while (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    if (!may_wait()) {
      close(descriptor_);
      throw std::runtime_error(path.string() + " is locked by another process");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

FileLock::~FileLock() { close(descriptor_); }

std::function<bool()> for_up_to(std::chrono::seconds patience) {
  return
      [end = std::chrono::steady_clock::now() + patience] { return std::chrono::steady_clock::now() < end; };
}

void force_to_disk(const fs::path& path) {
  if (const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC); descriptor >= 0) {
    fsync(descriptor);
    close(descriptor);
  }
}

std::vector<fs::path> files_in(const fs::path& folder, std::string_view extension) {
  std::vector<fs::path> files;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == extension) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

bool is_within(const fs::path& path, const fs::path& folder) {
  const fs::path way =
      weakly_canonical(absolute(path)).lexically_relative(weakly_canonical(absolute(folder)));
  return !way.empty() && *way.begin() != "..";
}

}  // namespace assay
