// The one way to write a file, so that a reader never sees half of it; and reading, locking and listing.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

/// Whether a new file must survive a crash of the machine, which takes some milliseconds.
enum class Durability : std::uint8_t { cached, on_disk };

/// Where a write to this path goes: the path itself, or the end of its links. Throws std::runtime_error for a
/// link or a pipe that belongs to neither this user nor root, since someone may have planted it.
std::filesystem::path destination_of(const std::filesystem::path& file);

/// Replaces the file at the destination in one step with what `write` gives, and keeps its mode. If that
/// fails, the old file stays, and this throws std::runtime_error with the file's name. A device or a pipe,
/// such as /dev/stdout, is written to as it is.
void write_file(const std::filesystem::path& file, const std::function<void(std::ostream&)>& write,
                Durability durability = Durability::cached);
void write_text(const std::filesystem::path& file, std::string_view text,
                Durability durability = Durability::cached);

/// Nothing if the file cannot be read.
std::optional<std::string> contents_of(const std::filesystem::path& file);

/// Holds the lock of a folder, or of a file, which it creates. Some cluster file systems have no locks, and
/// there it holds nothing.
class FileLock {
 public:
  /// Throws std::runtime_error if another process still has the lock when `may_wait` returns false.
  FileLock(const std::filesystem::path& path, const std::function<bool()>& may_wait);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

 private:
  int descriptor_;
};

/// A `may_wait` that holds for so long from now.
std::function<bool()> for_up_to(std::chrono::seconds patience);

/// Waits until the file, or the entries of the folder, are on the disk.
void force_to_disk(const std::filesystem::path& path);

/// The entries of a folder with this extension, sorted.
std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder, std::string_view extension);

/// Whether the path is the folder or lies below it, whatever links lead there. Neither need exist.
bool is_within(const std::filesystem::path& path, const std::filesystem::path& folder);

}  // namespace assay
