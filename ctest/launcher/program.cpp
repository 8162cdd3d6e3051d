#include "ctest/launcher/program.hpp"

#include <fmt/format.h>

#include "common/exit_status.hpp"
#include "common/text.hpp"
#include "ctest/launcher/child.hpp"

namespace assay::launcher {

std::list<Strings> Program::ask(const Strings& options) const {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  std::string output;
  const Ending ending = run_child(command + options, [&](std::string_view piece) {
    output += piece;
    if (std::chrono::steady_clock::now() > deadline)
      throw CannotTell(fmt::format("the driver did not list the cards within {} s", patience.count()));
  });
  output.erase(output.find_last_not_of('\n') + 1);
  if (ending.status == exit_status::usage) throw UsageError(output);
  if (ending.status != exit_status::passed)
    throw CannotTell(output.empty() ? fmt::format("{} {}", command.front(), ending.description) : output);
  std::list<Strings> rows;
  for (const std::string& line : split(output, "\n")) {
    if (Strings fields = split(line, "\t"); fields.size() > 1) rows.push_back(std::move(fields));
  }
  return rows;
}

Listing Program::list(const Strings& options) const {
  Listing listing;
  for (const Strings& row : ask(Strings{"--list-tests"} + options)) {
    if (row[0] == "test") listing.tests.push_back({row[1], row.back()});
    if (row[0] == "ignored") listing.ignored_variables.push_back(row[1]);
    if (row[0] == "device") listing.devices.push_back(row[1]);
    if (row[0] == "gpus") listing.gpus = std::stoul(row[1]);
    if (row[0] == "cards") listing.cards = std::stoul(row[1]);
    if (row[0] == "lanes") listing.lanes = std::stoul(row[1]);
    if (row[0] == "present") listing.present_cards = std::stoul(row[1]);
    if (row[0] == "node") listing.node = row[1];
    if (row[0] == "slot") listing.uuids_by_slot[row[1]] = row.back();
    if (row[0] == "withheld") listing.withheld_slots.insert(row[1]);
    if (row[0] == "unlisted") listing.unlisted_slots.insert(row[1]);
    if (row[0] == "fault") listing.faults.push_back(row[1]);
    if (row[0] == "obstacle") listing.obstacle = row[1];
  }
  return listing;
}

void Program::check(const Strings& options) const {
  static_cast<void>(ask(Strings{"--list-routines"} + options));
}

std::vector<Setting> Program::check_options(const Strings& options) {
  std::vector<Setting> declared;
  for (Strings& row : ask(Strings{"--list-check-options", "--ignore-env"} + options)) {
    if (row[0] != "option") continue;
    row.resize(4);  // a flag has no placeholder
    const Strings& kept = option_rows_.emplace_back(std::move(row));
    // The program refuses a repetition that it does not allow.
    declared.push_back({.name = kept[1], .value = kept[3], .help = kept[2], .repeats = true});
  }
  return declared;
}

std::string Program::build() const {
  std::error_code absent;
  const std::uintmax_t bytes = std::filesystem::file_size(command.front(), absent);
  const auto time = std::filesystem::last_write_time(command.front(), absent);
  return absent ? "" : fmt::format("{} {}", bytes, time.time_since_epoch().count());
}

}  // namespace assay::launcher
