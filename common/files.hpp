// Writing a file so that a reader never sees half of it, and listing a folder.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <ostream>
#include <string_view>
#include <vector>

namespace assay {

/// Whether a new file must survive a crash of the machine, which takes some milliseconds.
enum class Durability : std::uint8_t { cached, on_disk };

/// Replaces the file in one step with what `write` gives. If that fails, the old file stays, and this throws
/// std::runtime_error with the file's name.
void write_file(const std::filesystem::path& file, const std::function<void(std::ostream&)>& write,
                Durability durability = Durability::cached);
void write_text(const std::filesystem::path& file, std::string_view text,
                Durability durability = Durability::cached);

/// Waits until the file, or the entries of the folder, are on the disk.
void force_to_disk(const std::filesystem::path& path);

/// The entries of a folder with this extension, sorted.
std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder, std::string_view extension);

/// Whether the path is the folder or lies below it, whatever links lead there. Neither need exist.
bool is_within(const std::filesystem::path& path, const std::filesystem::path& folder);

}  // namespace assay
