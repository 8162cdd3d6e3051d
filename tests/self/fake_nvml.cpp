// A stand-in for libnvidia-ml.so.1, with healthy cards for those of fake_gpu.cpp. A card's temperature is 60
// plus its index. FAKE_NVML changes the answers, by words of the form <index or *>:<key>=<value>. The
// functions below show the keys and their defaults, and the value "no" means that the card does not report
// it.
#include <array>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <sstream>
#include <string>

namespace {

using Count = unsigned long long;

constexpr int not_supported = 3;
constexpr int not_found = 6;
constexpr int too_little_room = 7;
constexpr int driver_not_loaded = 9;
constexpr int timed_out = 10;
constexpr int corrupt_inforom = 14;
constexpr int card_is_lost = 15;
constexpr int wrong_version = 25;
constexpr int deprecated = 26;

struct FakeCard {
  [[nodiscard]] int index() const;

  /// The last word that applies counts.
  [[nodiscard]] std::optional<Count> value(const std::string& key, Count otherwise = 0) const {
    const char* const words = std::getenv("FAKE_NVML");
    std::istringstream stream(words != nullptr ? words : "");
    std::optional<Count> found = otherwise;
    for (std::string word; stream >> word;) {
      if (!word.starts_with("*:" + key + "=") && !word.starts_with(std::to_string(index()) + ":" + key + "="))
        continue;
      found = word.ends_with("=no") ? std::nullopt
                                    : std::optional(std::stoull(word.substr(word.find('=') + 1), nullptr, 0));
    }
    return found;
  }

  [[nodiscard]] Count number(const std::string& key, Count otherwise = 0) const {
    return value(key, otherwise).value_or(0);
  }

  /// How often this was asked before.
  Count times_asked(const std::string& what) {
    const std::scoped_lock lock(mutex);
    return asked[what]++;
  }

  std::mutex mutex;
  std::map<std::string, Count> asked;
};

std::array<FakeCard, 16>& cards() {
  static std::array<FakeCard, 16> all;
  return all;
}

int FakeCard::index() const { return static_cast<int>(this - cards().data()); }

unsigned card_count() {
  const char* const offered = std::getenv("FAKE_GPUS");
  return static_cast<unsigned>(
      cards().front().number("cards", offered != nullptr ? std::strtoull(offered, nullptr, 10) : 0));
}

template <class T>
int answer(T* place, std::optional<Count> value) {
  if (value) *place = static_cast<T>(*value);
  return value ? 0 : not_supported;
}

int answer_text(char* place, unsigned room, const std::string& text) {
  std::snprintf(place, room, "%s", text.c_str());
  return 0;
}

int answer_length(unsigned* length, std::optional<Count> value) {
  if (answer(length, value) != 0) return not_supported;
  return *length > 0 ? too_little_room : 0;
}

std::string variable_or(const char* name, const char* otherwise) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

/// nvmlFieldValue_t
struct Field {
  unsigned number;
  unsigned link;
  std::array<long long, 2> times;
  int type;
  int status;
  Count value;
};

/// With `nvlink5`, only the counters of Blackwell answer. On link 0, each count rises with each reading.
std::optional<Count> value_of(FakeCard& card, const Field& field) {
  const auto rising = [&](const std::string& key) {
    return field.link > 0 ? 7 : card.times_asked(key) * card.number(key);
  };
  const bool has_c2c = card.number("c2c") > 0;
  const bool is_blackwell = card.number("nvlink5") != 0;
  if (field.number == 82) return card.value("memory_temperature", 50);
  if (field.number == 230) return card.value("recovery");
  if (has_c2c && field.number == 170) return card.number("c2c");
  if (has_c2c && field.number == 171) return field.link >= card.number("c2c_down");
  if (has_c2c && field.number == 172) return 44712;
  if (has_c2c && field.number == 232) return rising("c2c_replays");
  if (is_blackwell && field.number == 208) return rising("nvlink_crc");
  if (is_blackwell && field.number == 215) return rising("nvlink_recoveries");
  return std::nullopt;
}

/// For a struct of 32-bit words, of which the first has its size and version.
int check_version(const unsigned* words, unsigned size, unsigned version) {
  return *words == (size | version << 24) ? 0 : wrong_version;
}

struct EventSet {
  FakeCard* card = nullptr;
};

struct Event {
  FakeCard* card;
  Count type;
  Count xid;
};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int nvmlInit_v2() { return cards().front().number("absent") != 0 ? driver_not_loaded : 0; }
int nvmlDeviceGetCount_v2(unsigned* count) { return answer(count, card_count()); }

int nvmlDeviceGetHandleByIndex_v2(unsigned index, FakeCard** card) {
  *card = &cards().at(index);
  return (*card)->number("lost") != 0 ? card_is_lost : 0;
}

int nvmlDeviceGetHandleByUUID(const char* uuid, FakeCard** card) {
  for (FakeCard& one : cards()) {
    if (uuid != (one.number("mig") != 0 ? "MIG-" : "GPU-") + std::to_string(10000000 + one.index()) ||
        one.number("unknown") != 0)
      continue;
    *card = &one;
    return static_cast<int>(one.number("handle_status"));
  }
  return not_found;
}

int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(FakeCard* instance, FakeCard** card) {
  *card = instance;
  return 0;
}

int nvmlDeviceGetMigMode(FakeCard* card, int* now, int* /*after_reset*/) {
  return answer(now, card->value("mig_mode"));
}

int nvmlDeviceGetUUID(FakeCard* card, char* text, unsigned room) {
  return answer_text(
      text, room, "GPU-" + std::to_string((card->number("mig") != 0 ? 20000000 : 10000000) + card->index()));
}
int nvmlSystemGetDriverVersion(char* text, unsigned room) { return answer_text(text, room, "580.82.07"); }
int nvmlSystemGetConfComputeState(std::array<unsigned, 3>* state) {
  return answer(&state->at(1), cards().front().value("confidential"));
}

/// Like CUDA's, a model's name with # is each card's own.
int nvmlDeviceGetName(FakeCard* card, char* text, unsigned room) {
  const std::string model = variable_or("FAKE_MODEL", "Made-up GPU");
  return answer_text(text, room,
                     model.find('#') == std::string::npos ? model : model + std::to_string(card->index()));
}

/// It is as in CUDA's answer, unless the card has `free_gb`.
int nvmlDeviceGetMemoryInfo(FakeCard* card, std::array<Count, 3>* bytes) {
  const std::string free = variable_or("FAKE_GPU_BYTES", "1e6");
  const Count free_gb = card->number("free_gb");
  bytes->at(0) = static_cast<Count>(std::stod(variable_or("FAKE_GPU_TOTAL", free.c_str())));
  bytes->at(1) = free_gb > 0 ? free_gb * 1'000'000'000 : static_cast<Count>(std::stod(free));
  return 0;
}

/// `status` is the answer for the fields, the temperature and the remapped rows.
int nvmlDeviceGetFieldValues(FakeCard* card, int /*count*/, Field* field) {
  field->type = 3;
  field->status = card->number("status") != 0 ? static_cast<int>(card->number("status"))
                                              : answer(&field->value, value_of(*card, *field));
  return 0;
}

int nvmlDeviceGetSramEccErrorStatus(FakeCard* card, std::array<unsigned, 26>* words) {
  return check_version(words->data(), 104, 1) + answer(&words->at(2), card->number("sram")) +
         answer(&words->at(24), card->value("sram_threshold"));
}
int nvmlDeviceGetRepairStatus(FakeCard* card, std::array<unsigned, 3>* words) {
  return check_version(words->data(), 12, 1) + answer(&words->at(1), card->value("channel_repair")) +
         answer(&words->at(2), card->value("tpc_repair"));
}
int nvmlDeviceGetUnrepairableMemoryFlag_v1(FakeCard* card, unsigned* flag) {
  return answer(flag, card->value("unrepairable"));
}
int nvmlDeviceGetGpuFabricInfoV(FakeCard* card, std::array<unsigned, 9>* words) {
  return check_version(words->data(), 36, 2) + answer(&words->at(5), card->value("fabric_error")) +
         answer(&words->at(7), card->value("fabric", 3)) +
         answer(&words->at(8), card->value("fabric_health", 0xaa));
}

/// `c2c` is the count of its links.
int nvmlDeviceGetC2cModeInfoV(FakeCard* card, unsigned* is_on) {
  return answer(is_on, card->number("c2c") > 0);
}

int nvmlDeviceGetSerial(FakeCard* card, char* text, unsigned room) {
  return answer_text(text, room, "0165000" + std::to_string(card->index()));
}
int nvmlDeviceGetVbiosVersion(FakeCard* /*card*/, char* text, unsigned room) {
  return answer_text(text, room, "96.00.74.00.01");
}

int nvmlDeviceGetTemperature(FakeCard* card, int /*sensor*/, unsigned* value) {
  if (card->number("status") != 0) return static_cast<int>(card->number("status"));
  return answer(value, card->value("temperature", 60 + card->index()));
}
int nvmlDeviceGetTemperatureThreshold(FakeCard* card, int /*kind*/, unsigned* value) {
  return answer(value, card->value("memory_limit", 95));
}

/// It follows `clock`, the SM clock under load.
int nvmlDeviceGetPowerUsage(FakeCard* card, unsigned* value) {
  return answer(value, card->value("power_milliwatts", 690500 * card->number("clock", 1755) / 1755));
}
int nvmlDeviceGetEnforcedPowerLimit(FakeCard* card, unsigned* value) {
  return answer(value, card->value("milliwatts", 700000));
}
int nvmlDeviceGetPowerManagementDefaultLimit(FakeCard* /*card*/, unsigned* value) {
  return answer(value, 700000);
}
int nvmlDeviceGetClockInfo(FakeCard* card, int clock, unsigned* value) {
  return answer(value, clock == 1 ? card->value("clock", 1755) : 2619);
}
int nvmlDeviceGetDefaultApplicationsClock(FakeCard* /*card*/, int clock, unsigned* value) {
  return answer(value, clock == 0 ? 1755 : 2619);
}
int nvmlDeviceGetApplicationsClock(FakeCard* card, int clock, unsigned* value) {
  if (card->number("driver", 580) >= 595) return deprecated;
  return answer(value, clock == 0 ? card->value("sm_clock", 1755) : card->value("memory_clock", 2619));
}

/// `throttle` holds from the third reading on, and `throttle_once` in the third alone.
int nvmlDeviceGetCurrentClocksThrottleReasons(FakeCard* card, Count* value) {
  const Count reading = card->times_asked("throttle");
  if (!card->value("throttle")) return not_supported;
  return answer(value, (reading >= 2 ? card->number("throttle") : 0) |
                           (reading == 2 ? card->number("throttle_once") : 0));
}

int nvmlDeviceGetEccMode(FakeCard* card, int* now, int* /*after_reboot*/) {
  return answer(now, card->value("ecc", 1));
}

int nvmlDeviceGetDefaultEccMode(FakeCard* card, int* mode) {
  return answer(mode, card->value("ecc_by_default", 1));
}

/// Each count starts at its key's value. It rises by `_step` with each reading, and by `_later` in the third.
int nvmlDeviceGetTotalEccErrors(FakeCard* card, int kind, int over_life, Count* value) {
  if (card->number("ecc", 1) == 0) return not_supported;
  const std::string key = kind == 0 ? "corrected" : "uncorrected";
  if (over_life != 0) return answer(value, card->value("lifetime_" + key));
  const Count reading = card->times_asked(key);
  return answer(value, card->number(key) + reading * card->number(key + "_step") +
                           (reading >= 2 ? card->number(key + "_later") : 0));
}

int nvmlDeviceGetRemappedRows(FakeCard* card, unsigned* corrected, unsigned* uncorrected, unsigned* pending,
                              unsigned* failed) {
  if (card->number("status") != 0) return static_cast<int>(card->number("status"));
  return answer(corrected, 0) + answer(uncorrected, card->value("rows")) +
         answer(pending, card->value("rows_pending")) + answer(failed, card->value("rows_failed"));
}

int nvmlDeviceGetRowRemapperHistogram(FakeCard* card, std::array<unsigned, 5>* banks) {
  banks->fill(0);
  return answer(&banks->at(3), card->value("banks_with_one")) +
         answer(&banks->at(4), card->value("banks_with_none"));
}

int nvmlDeviceGetRetiredPages(FakeCard* card, int cause, unsigned* count, const Count* addresses) {
  if (addresses == nullptr) return not_supported;
  return answer_length(count, card->value(cause == 0 ? "corrected_pages" : "pages"));
}
int nvmlDeviceGetRetiredPagesPendingStatus(FakeCard* card, int* pending) {
  return answer(pending, card->value("pages_pending"));
}

int nvmlDeviceValidateInforom(FakeCard* card) {
  if (!card->value("inforom")) return not_supported;
  return card->number("inforom", 1) == 0 ? corrupt_inforom : 0;
}

int nvmlDeviceGetMaxPcieLinkGeneration(FakeCard* card, unsigned* value) {
  return answer(value, card->value("best_generation", 5));
}
int nvmlDeviceGetMaxPcieLinkWidth(FakeCard* /*card*/, unsigned* value) { return answer(value, 16); }
int nvmlDeviceGetCurrPcieLinkWidth(FakeCard* card, unsigned* value) {
  return answer(value, card->value("width", 16));
}

/// Like an idle card's, it starts at 1.
int nvmlDeviceGetCurrPcieLinkGeneration(FakeCard* card, unsigned* value) {
  return answer(value, card->times_asked("generation") < 2
                           ? 1
                           : card->value("generation", card->number("best_generation", 5)));
}

int nvmlDeviceGetPcieReplayCounter(FakeCard* card, unsigned* value) {
  if (!card->value("replays")) return not_supported;
  return answer(value, card->number("replays") + card->times_asked("replays") * card->number("replays_step"));
}

/// The first `nvlinks_down` are down, and `nvlinks_lost` more after the first reading.
int nvmlDeviceGetNvLinkState(FakeCard* card, unsigned link, int* is_up) {
  if (link >= card->number("nvlinks", 18)) return not_supported;
  const bool is_later = card->times_asked("nvlink" + std::to_string(link)) > 0;
  return answer(is_up, link >= card->number("nvlinks_down") + (is_later ? card->number("nvlinks_lost") : 0));
}

/// With `bridged`, the links of cards 2k and 2k + 1 join those two. Else they all end at a switch.
int nvmlDeviceGetNvLinkRemoteDeviceType(FakeCard* card, unsigned /*link*/, int* type) {
  return answer(type, card->number("bridged") != 0 ? 0 : 2);
}
int nvmlDeviceGetPciInfo_v3(FakeCard* card, std::array<unsigned, 17>* info) {
  constexpr std::size_t bus = 5;
  return answer(&info->at(bus), card->index());
}

int nvmlDeviceGetNvLinkRemotePciInfo_v2(FakeCard* card, unsigned /*link*/, std::array<unsigned, 17>* info) {
  constexpr std::size_t bus = 5;
  return answer(&info->at(bus), card->number("bridged") != 0 ? card->index() ^ 1 : 0xff);
}

/// On link 0, each count rises by its key's value with each reading.
int nvmlDeviceGetNvLinkErrorCounter(FakeCard* card, unsigned link, int counter, Count* value) {
  if (!card->value("nvlink_replays") || card->number("nvlink5") != 0) return not_supported;
  const std::string key = counter == 0 ? "nvlink_replays" : counter == 1 ? "nvlink_recoveries" : "nvlink_crc";
  return answer(value, link > 0 || counter > 2 ? 7 : card->times_asked(key) * card->number(key));
}

/// Each 4 cards share a socket.
int nvmlDeviceGetTopologyCommonAncestor(FakeCard* card, FakeCard* other, int* level) {
  return answer(level, card->index() / 4 == other->index() / 4 ? 20 : 50);
}

int nvmlDeviceGetComputeMode(FakeCard* card, int* mode) { return answer(mode, card->value("compute_mode")); }

int nvmlDeviceGetComputeRunningProcesses_v3(FakeCard* card, unsigned* count, void* /*processes*/) {
  return answer_length(count, card->value("processes", 1));
}

int nvmlEventSetCreate(EventSet** set) {
  *set = std::make_unique<EventSet>().release();
  return 0;
}

int nvmlEventSetFree(EventSet* set) {
  const std::unique_ptr<EventSet> owner(set);
  return 0;
}

int nvmlDeviceRegisterEvents(FakeCard* card, Count /*types*/, EventSet* set) {
  set->card = card;
  return card->value("xid") ? 0 : not_supported;
}

/// `xid` comes once, after `xid_after` looks. By default that is during the second case.
int nvmlEventSetWait_v2(EventSet* set, Event* event, unsigned /*milliseconds*/) {
  *event = {set->card, 8, set->card->number("xid")};
  return set->card->times_asked("xid") == set->card->number("xid_after", 1) && event->xid != 0 ? 0
                                                                                               : timed_out;
}
}
// NOLINTEND(readability-identifier-naming)
