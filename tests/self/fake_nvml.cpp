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
    return 0;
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
int nvmlDeviceGetSerial(FakeCard* card, char* text, unsigned room) {
  return answer_text(text, room, "0165000" + std::to_string(card->index()));
}
int nvmlDeviceGetVbiosVersion(FakeCard* /*card*/, char* text, unsigned room) {
  return answer_text(text, room, "96.00.74.00.01");
}

int nvmlDeviceGetTemperature(FakeCard* card, int /*sensor*/, unsigned* value) {
  return answer(value, 60 + card->index());
}
int nvmlDeviceGetPowerUsage(FakeCard* /*card*/, unsigned* value) { return answer(value, 690500); }
int nvmlDeviceGetEnforcedPowerLimit(FakeCard* card, unsigned* value) {
  return answer(value, card->value("milliwatts", 700000));
}
int nvmlDeviceGetPowerManagementDefaultLimit(FakeCard* /*card*/, unsigned* value) {
  return answer(value, 700000);
}
int nvmlDeviceGetClockInfo(FakeCard* /*card*/, int clock, unsigned* value) {
  return answer(value, clock == 1 ? 1755 : 2619);
}
int nvmlDeviceGetDefaultApplicationsClock(FakeCard* /*card*/, int clock, unsigned* value) {
  return answer(value, clock == 0 ? 1755 : 2619);
}
int nvmlDeviceGetApplicationsClock(FakeCard* card, int clock, unsigned* value) {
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

/// Each count starts at its key's value. It rises by `_step` with each reading, and by `_later` in the third.
int nvmlDeviceGetTotalEccErrors(FakeCard* card, int kind, int /*counter*/, Count* value) {
  if (card->number("ecc", 1) == 0) return not_supported;
  const std::string key = kind == 0 ? "corrected" : "uncorrected";
  const Count reading = card->times_asked(key);
  return answer(value, card->number(key) + reading * card->number(key + "_step") +
                           (reading >= 2 ? card->number(key + "_later") : 0));
}

int nvmlDeviceGetRemappedRows(FakeCard* card, unsigned* corrected, unsigned* uncorrected, unsigned* pending,
                              unsigned* failed) {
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

int nvmlDeviceGetMaxPcieLinkGeneration(FakeCard* /*card*/, unsigned* value) { return answer(value, 5); }
int nvmlDeviceGetMaxPcieLinkWidth(FakeCard* /*card*/, unsigned* value) { return answer(value, 16); }
int nvmlDeviceGetCurrPcieLinkWidth(FakeCard* card, unsigned* value) {
  return answer(value, card->value("width", 16));
}

/// Like an idle card's, it starts at 1.
int nvmlDeviceGetCurrPcieLinkGeneration(FakeCard* card, unsigned* value) {
  return answer(value, card->times_asked("generation") < 2 ? 1 : card->value("generation", 5));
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
int nvmlDeviceGetNvLinkRemotePciInfo_v2(FakeCard* card, unsigned /*link*/, std::array<unsigned, 17>* info) {
  constexpr std::size_t bus = 5;
  return answer(&info->at(bus), card->number("bridged") != 0 ? card->index() ^ 1 : 0xff);
}

/// On link 0, each count rises by its key's value with each reading.
int nvmlDeviceGetNvLinkErrorCounter(FakeCard* card, unsigned link, int counter, Count* value) {
  if (!card->value("nvlink_replays")) return not_supported;
  const std::string key = counter == 0 ? "nvlink_replays" : counter == 1 ? "nvlink_recoveries" : "nvlink_crc";
  return answer(value, link > 0 || counter > 2 ? 7 : card->times_asked(key) * card->number(key));
}

/// Each 4 cards share a socket.
int nvmlDeviceGetTopologyCommonAncestor(FakeCard* card, FakeCard* other, int* level) {
  return answer(level, card->index() / 4 == other->index() / 4 ? 20 : 50);
}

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

/// `xid` comes once, during the second case.
int nvmlEventSetWait_v2(EventSet* set, Event* event, unsigned /*milliseconds*/) {
  *event = {set->card, 8, set->card->number("xid")};
  return set->card->times_asked("xid") == 1 && event->xid != 0 ? 0 : timed_out;
}
}
// NOLINTEND(readability-identifier-naming)
