#include "common/hunt_notes.hpp"

#include <nlohmann/json.hpp>

#include <stdexcept>

#include "common/files.hpp"

namespace assay {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HuntState::Route, last_case, visits)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HuntState::Fault, smallest_case, first_case, message, checks, features,
                                   trials)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HuntState, hunt, deadline, longest_trial, rounds, draws, trials,
                                   telling_trials, refused, excused, fresh_draws, fresh_trials, shrinkings,
                                   last_refusal, routes, taken, searched, faults, grave_faults, caveats)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OpenTrial, name, replay, is_shrinking)

namespace {

std::string line_of(const nlohmann::json& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

/// Only the first line counts, so a short record can lie on top of a longer one.
template <class Record>
std::optional<Record> first_record_in(const std::filesystem::path& file) {
  const std::string text = contents_of(file).value_or("");
  const nlohmann::json json = nlohmann::json::parse(text.substr(0, text.find('\n')), nullptr, false);
  return json.is_object() ? std::optional(json.get<Record>()) : std::nullopt;
}

}  // namespace

void HuntNotes::save(const HuntState& state) const {
  std::ofstream file(state_file(), std::ios::binary);
  if (!(file << line_of(state) << std::flush))
    throw std::runtime_error("cannot write " + state_file().string());
}

void HuntNotes::note(const std::optional<OpenTrial>& trial) {
  if (!trial_.is_open()) trial_.open(trial_file(), std::ios::binary);
  if (!(trial_.seekp(0) << (trial ? line_of(*trial) : "\n") << std::flush))
    throw std::runtime_error("cannot write " + trial_file().string());
}

std::optional<HuntState> HuntNotes::load(const std::string& hunt) const {
  const auto state = first_record_in<HuntState>(state_file());
  return state && state->hunt == hunt ? state : std::nullopt;
}

std::optional<OpenTrial> HuntNotes::take_open_trial() const {
  auto trial = first_record_in<OpenTrial>(trial_file());
  std::filesystem::remove(trial_file());
  return trial;
}

void HuntNotes::remove() const {
  std::filesystem::remove(trial_file());
  std::filesystem::remove(state_file());
}

}  // namespace assay
