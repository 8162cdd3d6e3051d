// Small things about ASCII text, whatever the locale.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace assay {

inline std::string lower_case(std::string text) {
  for (char& letter : text) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return text;
}

/// The pieces between any of the separators, without the empty ones.
inline std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> pieces;
  for (std::size_t begin = 0;
       (begin = text.find_first_not_of(separators, begin)) != std::string_view::npos;) {
    begin += pieces.emplace_back(text.substr(begin, text.find_first_of(separators, begin) - begin)).size();
  }
  return pieces;
}

inline std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

/// For exec and posix_spawn. It points into `command`.
inline std::vector<char*> argv_of(std::vector<std::string>& command) {
  std::vector<char*> argv;
  argv.reserve(command.size() + 1);
  for (std::string& word : command) argv.push_back(word.data());
  argv.push_back(nullptr);
  return argv;
}

/// A card's UUID without "GPU-" or "MIG-", in lower case.
inline std::string bare_uuid(const std::string& uuid) {
  const std::string text = lower_case(uuid);
  return text.starts_with("gpu-") || text.starts_with("mig-") ? text.substr(4) : text;
}

}  // namespace assay
