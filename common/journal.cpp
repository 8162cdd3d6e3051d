#include "common/journal.hpp"

#include <nlohmann/json.hpp>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <set>
#include <stdexcept>

namespace assay::journal {

using Json = nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FileProperties, properties)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Planned, cases)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CaseStart, suite, name, replay, properties)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CaseEnd, suite, name, status, seconds, message, properties)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Quit, cause, message)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TestActivity, device, test, running)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EarlyFailure, so_far)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LostTrial, so_far, trial, cause)
void to_json(Json& /*json*/, const Finished& /*finished*/) {}
void from_json(const Json& /*json*/, Finished& /*finished*/) {}
void to_json(Json& /*json*/, const Waiting& /*waiting*/) {}
void from_json(const Json& /*json*/, Waiting& /*waiting*/) {}

namespace {

/// A line is the pair of the record's place in the variant and its fields.
template <std::size_t kind = 0>
Record record_of(const Json& line) {
  if constexpr (kind + 1 < std::variant_size_v<Record>) {
    if (line.at(0) != kind) return record_of<kind + 1>(line);
  }
  return line.at(1).get<std::variant_alternative_t<kind, Record>>();
}

}  // namespace

void append(const std::filesystem::path& file, const Record& record) { Writer(file).append(record); }

void Writer::append(const Record& record) {
  const Json line =
      Json::array({record.index(), std::visit([](const auto& fields) { return Json(fields); }, record)});
  const std::scoped_lock lock(mutex_);
  if (!stream_.is_open()) stream_.open(file_, std::ios::app | std::ios::binary);
  // A killed writer may leave half a line, so a record starts with a line break too.
  stream_ << '\n' + line.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n' << std::flush;
  if (!stream_) throw std::runtime_error("cannot write " + file_.string() + ": " + std::strerror(errno));
}

std::vector<Record> read(const std::filesystem::path& file) {
  std::vector<Record> records;
  std::ifstream stream(file, std::ios::binary);
  for (std::string text; std::getline(stream, text);) {
    if (text.empty()) continue;
    if (const Json line = Json::parse(text, nullptr, false); line.is_array())
      records.push_back(record_of(line));
  }
  return records;
}

Running running_in(const std::filesystem::path& roster) {
  std::set<std::pair<std::string, std::string>> running;
  for (const Record& record : read(roster)) {
    const auto& activity = std::get<TestActivity>(record);
    if (activity.running) {
      running.emplace(activity.device, activity.test);
    } else {
      running.erase({activity.device, activity.test});
    }
  }
  std::set<std::string> devices;
  for (const auto& [device, test] : running) devices.insert(device);
  return running.empty() ? Running{}
                         : Running{static_cast<int>(running.size()), static_cast<int>(devices.size())};
}

}  // namespace assay::journal
