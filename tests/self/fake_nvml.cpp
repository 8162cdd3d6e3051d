// A stand-in for libnvidia-ml.so.1. A card's temperature is 60 plus the last digit of its UUID, and the card
// GPU-10000002 is a MIG instance. From its third reading on, the card GPU-10000001 gives FAKE_THROTTLE as its
// throttle reasons and FAKE_ECC as its count of uncorrected errors.
#include <array>
#include <cstdlib>
#include <string_view>

namespace {

struct Card {
  unsigned temperature;
  int readings = 0;
};
std::array<Card, 4> cards{{{60}, {61}, {62}, {0}}};

unsigned long long setting(const Card* card, const char* name) {
  const char* const value = std::getenv(name);
  return card == &cards[1] && card->readings >= 3 && value != nullptr ? std::strtoull(value, nullptr, 0) : 0;
}

template <class T>
int answer(T* place, T value) {
  *place = value;
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int nvmlInit_v2() { return 0; }

int nvmlDeviceGetHandleByUUID(const char* uuid, Card** card) {
  const std::string_view name = uuid;
  if (name == "GPU-10000000" || name == "GPU-10000001") return answer(card, &cards.at(name.back() - '0'));
  return name == "MIG-10000002" ? answer(card, &cards[3]) : 6;
}

int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(Card* /*instance*/, Card** card) {
  return answer(card, &cards[2]);
}

int nvmlDeviceGetTemperature(Card* card, int /*sensor*/, unsigned* value) {
  return answer(value, card->temperature);
}
int nvmlDeviceGetPowerUsage(Card* /*card*/, unsigned* value) { return answer(value, 690500U); }
int nvmlDeviceGetEnforcedPowerLimit(Card* /*card*/, unsigned* value) { return answer(value, 700000U); }
int nvmlDeviceGetClockInfo(Card* /*card*/, int clock, unsigned* value) {
  return answer(value, clock == 1 ? 1755U : 2619U);
}

int nvmlDeviceGetCurrentClocksThrottleReasons(Card* card, unsigned long long* value) {
  ++card->readings;
  return answer(value, setting(card, "FAKE_THROTTLE"));
}

int nvmlDeviceGetTotalEccErrors(Card* card, int kind, int /*counter*/, unsigned long long* value) {
  if (card == &cards[2]) return 3;
  return answer(value,
                7 + (kind == 1 ? setting(card, "FAKE_ECC") : 0));  // errors from before the run do not count
}
}
// NOLINTEND(readability-identifier-naming)
