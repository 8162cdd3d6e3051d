#include "ctest/launcher/parsed_journal.hpp"

#include <fmt/format.h>

#include <cctype>
#include <map>

#include "common/property_table.hpp"

namespace assay::launcher {
namespace {

using report::Status;

void take_properties(const journal::NamedValues& values, report::Properties& properties) {
  for (const auto& [name, value] : values) properties.add(name, value);
}

report::CaseResult take_case(const journal::CaseEnd& ended) {
  report::CaseResult result{ended.suite, ended.name, Status::failed, ended.message, ended.seconds};
  if (ended.status == journal::CaseEnd::Status::passed) result.status = Status::passed;
  if (ended.status == journal::CaseEnd::Status::skipped) result.status = Status::skipped;
  take_properties(ended.properties, result.properties);
  return result;
}

}  // namespace

void ParsedJournal::fail(std::string test, std::string message) {
  test.at(0) = static_cast<char>(std::toupper(static_cast<unsigned char>(test.at(0))));
  results.cases.push_back({std::move(test), "RanToTheEnd", Status::failed, std::move(message)});
}

void ParsedJournal::cut_short(const std::string& test, const std::string& cause) {
  results.properties.add(property::incomplete, "1");
  fail(test, open ? fmt::format("{}, in {}.{}", cause, open->suite, open->name) : cause);
}

void ParsedJournal::leave_undecided(const std::string& test, const std::string& cause) {
  cut_short(test, cause);
  results.cases.back().properties.add(property::undecided, "1");
}

ParsedJournal parse_journal(const std::filesystem::path& journal, const std::string& device) {
  ParsedJournal parsed{{device}};
  std::map<std::string, report::CaseResult> early;
  for (const journal::Record& record : journal::read(journal)) {
    const auto* const quit = std::get_if<journal::Quit>(&record);
    parsed.quit = quit != nullptr ? std::optional(*quit) : std::nullopt;
    parsed.finished = std::holds_alternative<journal::Finished>(record);
    parsed.is_waiting = std::holds_alternative<journal::Waiting>(record);
    if (quit != nullptr && quit->cause == journal::Quit::Cause::needs_room) parsed.open.reset();
    if (const auto* const file = std::get_if<journal::FileProperties>(&record))
      take_properties(file->properties, parsed.results.properties);
    if (const auto* const planned = std::get_if<journal::Planned>(&record))
      parsed.planned = std::ssize(parsed.results.cases) + planned->cases;
    if (const auto* const start = std::get_if<journal::CaseStart>(&record)) parsed.open = *start;
    if (const auto* const ended = std::get_if<journal::CaseEnd>(&record)) {
      parsed.results.cases.push_back(take_case(*ended));
      parsed.open.reset();
      if (ended->status == journal::CaseEnd::Status::failed)
        early.erase(parsed.results.cases.back().full_name());
    }
    if (const auto* const failure = std::get_if<journal::EarlyFailure>(&record))
      early.insert_or_assign(failure->so_far.suite + "." + failure->so_far.name, take_case(failure->so_far));
    if (const auto* const lost = std::get_if<journal::LostTrial>(&record)) {
      early.try_emplace(lost->so_far.suite + "." + lost->so_far.name, take_case(lost->so_far));
      parsed.open.reset();
    }
  }
  parsed.ended = parsed.results.cases.size();
  for (auto& [name, failure] : early) parsed.results.cases.push_back(std::move(failure));
  parsed.results.device = parsed.results.properties.text(property::device).value_or(device);
  return parsed;
}

void fail_open_case(const std::filesystem::path& journal, const journal::CaseStart& open,
                    const std::string& cause, const std::optional<OpenTrial>& trial) {
  const journal::CaseEnd failed{open.suite,
                                open.name,
                                journal::CaseEnd::Status::failed,
                                0,
                                fmt::format("{}\nreplay: {}", cause, trial ? trial->replay : open.replay),
                                open.properties};
  journal::append(journal, trial ? journal::Record(journal::LostTrial{failed, trial->name, cause}) : failed);
}

}  // namespace assay::launcher
