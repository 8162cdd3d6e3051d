#include "common/card_history.hpp"

#include <fmt/format.h>
#include <unistd.h>
#include <nlohmann/json.hpp>

#include <fstream>

#include "common/exit_status.hpp"
#include "common/files.hpp"
#include "common/text.hpp"

namespace assay {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CardHistory::WrongResult, date, fault)
// NOLINTBEGIN(misc-const-correctness): the macro declares the variable
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(CardHistory::InSlot, pci_id, pcie_generation, pcie_width,
                                                nvlinks, had_its_memory, rates, node, node_slots)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(CardHistory::LogPlace, boot_id, next_line, faulty_xids,
                                                first_xids)
// NOLINTEND(misc-const-correctness)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CardHistory, wrong_results, slot, counters, kernel_log)

namespace {

constexpr int history_format = 1;

std::filesystem::path default_state_folder() {
  const auto variable = [](const char* name) {
    const char* const value = std::getenv(name);
    return std::filesystem::path(value != nullptr ? value : "");
  };
  if (const auto state = variable("XDG_STATE_HOME"); state.is_absolute()) return state / "assay";
  const auto home = variable("HOME");
  return geteuid() == 0 || !home.is_absolute() ? "/var/lib/assay" : home / ".local/state/assay";
}

/// Well under the limit on one call, so that a process that was stopped with the lock is not taken for a hung
/// card.
constexpr std::chrono::seconds lock_patience{10};

}  // namespace

StateFolder::StateFolder(const Settings& settings)
    : folder_(settings.text("state")), is_default_(folder_.empty()) {
  std::error_code unreachable;
  if (is_default_) {
    folder_ = default_state_folder();
  } else if (exists(folder_, unreachable) && !is_directory(folder_, unreachable)) {
    throw UsageError(fmt::format("{} {}: it is not a folder", settings.origin("state"), folder_.string()));
  }
}

CardHistory StateFolder::read(const std::string& uuid) const {
  const std::filesystem::path file = file_of(uuid);
  std::error_code unreachable;
  const std::filesystem::file_type type = status(file, unreachable).type();
  // A default folder that this user cannot enter, such as root's home after `su`, holds none of their
  // records.
  if (type == std::filesystem::file_type::not_found || (unreachable && is_default_)) return {};
  if (type != std::filesystem::file_type::regular)
    throw std::runtime_error(
        fmt::format("{}: {}", file.string(), unreachable ? unreachable.message() : "it is not a plain file"));
  std::ifstream stream(file);
  if (!stream) throw std::system_error(errno, std::generic_category(), file.string());
  try {
    const nlohmann::json stored = nlohmann::json::parse(stream);
    if (stored.at("format") != history_format)
      throw std::runtime_error(file.string() + " is from a later version of assay");
    return stored.get<CardHistory>();
  } catch (const nlohmann::json::exception& error) {
    throw std::runtime_error(fmt::format("{} is damaged ({})", file.string(), error.what()));
  }
}

void StateFolder::update(const std::string& uuid, const std::function<void(CardHistory&)>& change) const {
  create_directories(folder_);
  const FileLock lock(folder_, for_up_to(lock_patience));
  const CardHistory before = read(uuid);
  CardHistory after = before;
  change(after);
  if (after == before) return;
  nlohmann::json stored = after;
  stored["format"] = history_format;
  write_text(file_of(uuid), stored.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n",
             Durability::on_disk);
}

std::string StateFolder::clear(const std::string& start_of_uuid) const {
  constexpr std::size_t shortest = 8;  // as in a verdict, and more than any index
  const Strings words = split(start_of_uuid, " \t\r\n()");
  const std::string wanted = bare_uuid(words.size() == 1 ? words.front() : "");
  if (wanted.size() < shortest)
    throw UsageError(fmt::format("--clear {}: give a card's UUID, such as GPU-1a2b3c4d", start_of_uuid));
  std::vector<std::filesystem::path> files;
  if (is_directory(folder_)) files = files_in(folder_, ".json");
  std::erase_if(files, [&](const auto& file) { return !bare_uuid(file.stem()).starts_with(wanted); });
  if (files.size() != 1)
    throw UsageError(fmt::format(
        "--clear {}: {} has {}", start_of_uuid, folder_.string(),
        files.empty() ? "no record of that card; see --state" : "several cards whose UUIDs start like that"));
  const FileLock lock(folder_, for_up_to(lock_patience));
  const std::string uuid = files.front().stem();
  std::string sentence = fmt::format("Cleared the record of {}.", uuid);
  try {
    for (const auto& [date, fault] : read(uuid).wrong_results)
      sentence += fmt::format("\n  {}: {}", date, fault);
  } catch (const std::runtime_error& damage) {
    sentence += fmt::format("\n  {}", damage.what());
  }
  std::filesystem::remove(files.front());
  return sentence;
}

}  // namespace assay
