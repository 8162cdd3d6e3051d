// The journal through which `assay` tells its launcher what it has done so far. Each record is a line that is
// written at once, so the file outlives the process however it ends. It is no public format.
//
//   run    name value ...                                   properties of the run
//   start  suite case replay                                a case begins
//   note   text                                             why the process is about to die
//   case   suite case status seconds message name value ... a case has ended
//   end                                                     every selected case has ended
#pragma once

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace assay::journal {

/// The kind, and then its fields.
using Record = std::vector<std::string>;

inline void append(const std::filesystem::path& file, const Record& record) {
  std::string line;
  for (const std::string& field : record) {
    for (const char letter : field) {
      if (letter == '\\' || letter == '\t' || letter == '\n') line += '\\';
      line += letter == '\n' ? 'n' : letter;
    }
    line += '\t';
  }
  // A killed writer may leave half a line. So a record starts with a line break, and ends with a mark that no
  // field can hold.
  std::ofstream stream(file, std::ios::app | std::ios::binary);
  stream << '\n' + line + "\\.\n" << std::flush;
  if (!stream) throw std::runtime_error("cannot write " + file.string() + ": " + std::strerror(errno));
}

/// How many journals the folder of this one holds; at least 1.
inline int count_beside(const std::filesystem::path& file) {
  int count = 0;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(file.parent_path(), ignored))
    count += entry.path().extension() == file.extension() ? 1 : 0;
  return std::max(1, count);
}

/// The whole records; none if there is no file.
inline std::vector<Record> read(const std::filesystem::path& file) {
  std::vector<Record> records;
  std::ifstream stream(file, std::ios::binary);
  for (std::string line; std::getline(stream, line) && !stream.eof();) {
    Record record(1);
    bool whole = false;
    for (std::size_t at = 0; at < line.size(); ++at) {
      if (line[at] == '\t') {
        record.emplace_back();
      } else if (line[at] != '\\') {
        record.back() += line[at];
      } else if (++at < line.size()) {
        whole = line[at] == '.';
        record.back() += line[at] == 'n' ? '\n' : line[at];
      }
    }
    if (!whole || record.size() < 2) continue;
    record.pop_back();
    records.push_back(std::move(record));
  }
  return records;
}

}  // namespace assay::journal
