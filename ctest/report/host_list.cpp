#include "ctest/report/host_list.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include "common/exit_status.hpp"
#include "common/text.hpp"

namespace assay::report {
namespace {

using Names = std::vector<std::string>;

constexpr std::size_t most_names = 1'000'000;
constexpr const char* blanks = " \t\r\n";

void require_few(std::size_t names) {
  if (names > most_names) throw UsageError(fmt::format("it has over {} names", most_names));
}

/// From what stands between brackets. A number is as wide as the first of its range.
Names numbers_in(const std::string& ranges) {
  constexpr std::size_t most_digits = 18;
  Names numbers;
  for (const std::string& range : split(ranges, ",")) {
    const Names ends = split(range, "- \t");
    if (fnmatch("*([ ])+([0-9])?(*([ ])-*([ ])+([0-9]))*([ ])", range.c_str(), FNM_EXTMATCH) != 0 ||
        std::max(ends.front().size(), ends.back().size()) > most_digits ||
        std::stoull(ends.front()) > std::stoull(ends.back()))
      throw UsageError(fmt::format("'{}' is not a range, such as 01-08", range));
    const std::size_t last = std::stoull(ends.back());
    for (std::size_t number = std::stoull(ends.front()); number <= last; ++number) {
      numbers.push_back(fmt::format("{:0{}}", number, ends.front().size()));
      require_few(numbers.size());
    }
  }
  if (numbers.empty()) throw UsageError("its brackets hold no number");
  return numbers;
}

Names each_followed_by(const Names& starts, const Names& ends) {
  require_few(starts.size() * ends.size());
  Names names;
  for (const std::string& start : starts) {
    for (const std::string& end : ends) names.push_back(start + end);
  }
  return names;
}

}  // namespace

std::set<std::string> expand_host_list(const std::string& list) {
  const std::string text = replace_all(list, "\u00a0", " ") + ",";
  std::set<std::string> all;
  Names names{""};
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == ',' || std::string_view(blanks).find(letter) != std::string_view::npos) {
      all.insert(names.begin(), names.end());
      require_few(all.size());
      names = {""};
    } else if (letter == '[' || letter == ']') {
      const std::size_t end = text.find(']', at);
      if (end == at || end == std::string::npos) throw UsageError("its brackets do not pair up");
      names = each_followed_by(names, numbers_in(text.substr(at + 1, end - at - 1)));
      at = end;
    } else {
      for (std::string& name : names) name += letter;
    }
  }
  all.erase("");
  if (all.empty()) throw UsageError("it names no host");
  return all;
}

}  // namespace assay::report
