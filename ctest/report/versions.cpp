#include "ctest/report/versions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <cstring>

#include "common/exit_status.hpp"
#include "common/text.hpp"

namespace assay::report {
namespace {

/// Only as many parts count as the requirement has, so 580 stands for 580.65.06 too.
bool meets(const std::string& found, const RequiredVersion& wanted) {
  const auto parts_of = [](const std::string& version) {
    std::vector<std::string> parts = split(version, ".");
    for (std::string& part : parts) part.erase(0, std::min(part.find_first_not_of('0'), part.size() - 1));
    return parts;
  };
  if (fnmatch("[0-9]*", found.c_str(), 0) != 0) return false;
  std::vector<std::string> own = parts_of(found);
  const std::vector<std::string> needed = parts_of(wanted.version);
  own.resize(needed.size(), "0");
  const auto [mine, theirs] = std::ranges::mismatch(own, needed);
  return mine == own.end() || (wanted.or_later && strverscmp(mine->c_str(), theirs->c_str()) > 0);
}

std::optional<std::string> lack_of(const CardRecord& card, const RequiredVersion& wanted) {
  std::set<std::string> known;
  for (const auto& [name, version] : card.versions) {
    if (name == property::format_version.name) continue;
    const std::string software = name.substr(0, name.size() - property::version_suffix.size());
    known.insert(software);
    if (software == wanted.software && !meets(version, wanted))
      return fmt::format("ran with {} {}, and {}{} is required", software, version, wanted.version,
                         wanted.or_later ? " or later" : "");
  }
  if (known.contains(wanted.software)) return std::nullopt;
  return fmt::format("has no version of '{}' to check, only of {}", wanted.software, fmt::join(known, ", "));
}

}  // namespace

std::vector<RequiredVersion> parse_versions(const std::string& origin, const std::string& text) {
  std::vector<RequiredVersion> required;
  for (const std::string& item : split(text, ",")) {
    const std::string word = fmt::format("{}", fmt::join(split(lower_case(item), " \t\r\n"), " "));
    if (fnmatch("+([a-z0-9_])?( )@(=|==|>=)?( )[0-9]*([0-9a-z.])", word.c_str(), FNM_EXTMATCH) != 0)
      throw UsageError(fmt::format("{}: '{}' is not like driver=580.65 or cublas>=13.1", origin, item));
    std::vector<std::string> sides = split(word, " >=");
    if (sides[0].ends_with(property::version_suffix))
      sides[0].resize(sides[0].size() - property::version_suffix.size());
    required.push_back({sides[0], word.find('>') != std::string::npos, sides[1]});
  }
  if (required.empty()) throw UsageError(origin + " names no version, such as driver=580.65");
  return required;
}

std::vector<Suspect> lacking_versions(const Fleet& fleet, const std::vector<RequiredVersion>& required) {
  const bool has_gpus = std::ranges::any_of(fleet.cards(), &CardRecord::is_gpu);
  std::vector<Suspect> found;
  for (const CardRecord& card : fleet.cards()) {
    if (card.device == no_device || card.is_gpu() != has_gpus) continue;
    std::vector<std::string> lacks;
    for (const RequiredVersion& wanted : required) {
      if (auto lack = lack_of(card, wanted)) lacks.push_back(std::move(*lack));
    }
    if (lacks.empty()) continue;
    found.push_back(card.suspect(Suspect::Kind::missing, fmt::format("{}", fmt::join(lacks, "; it "))));
    found.back().cause_follows_name = true;
  }
  return found;
}

}  // namespace assay::report
