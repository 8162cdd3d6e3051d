// The links of the made-up cards. FAKE_LINKS has words of the form <glob on a link>=<fault>, where a link is
// such as gpu0-gpu1, host-gpu2 or gpu2-host. The first word that matches counts.
//
//   corrupt     bit 3 of word 100 flips
//   corruptN    the same, in the thread's Nth copy over that link alone
//   drop        nothing arrives
//   rateN       it moves N GB/s; two cards move 370 by default
//   missing     CUDA gives no direct access
//   pcie        it is direct, without atomics, and moves 25 GB/s
//
// "hang", "throw" and "poison" are as in FAKE_FAULTS. fake_nvml.cpp has the NVLinks, and fake_nccl.cpp NCCL.
#include <cstring>
#include <map>

#include "fixtures/device/transport.hpp"
#include "tests/self/fake_machine.hpp"

namespace assay {
namespace {

std::string pair_name(int from, int to) { return "gpu" + std::to_string(from) + "-gpu" + std::to_string(to); }

class FakePeerPath final : public PeerPath {
 public:
  FakePeerPath(int own, int peer) : there_(pair_name(own, peer)), back_(pair_name(peer, own)) {}

  void send(void* there, const void* here, std::size_t bytes) override { move(there_, there, here, bytes); }
  void fetch(void* here, const void* there, std::size_t bytes) override { move(back_, here, there, bytes); }

 private:
  static void move(const std::string& link, void* to, const void* from, std::size_t bytes) {
    self::link_time_us = self::copy_over(link, to, from, bytes).value_or(static_cast<double>(bytes) / 370e3);
  }

  std::string there_;
  std::string back_;
};

}  // namespace

std::optional<double> self::copy_over(const std::string& link, void* to, const void* from,
                                      std::size_t bytes) {
  thread_local std::map<std::string, int> copies;
  const std::string fault = fault_matching("FAKE_LINKS", link);
  commit(fault);
  if (fault != "drop") std::memcpy(to, from, bytes);
  if (fault == "corrupt" || fault == "corrupt" + std::to_string(++copies[link])) {
    if (bytes > 100 * sizeof(Word)) static_cast<Word*>(to)[100] ^= 8;
  }
  const double rate = fault.starts_with("rate") ? std::stod(fault.substr(4))
                      : fault == "pcie"         ? 25
                      : fault == "missing"      ? 10
                                                : 0;
  return rate > 0 ? std::optional(static_cast<double>(bytes) / rate / 1000) : std::nullopt;
}

PeerAccess ask_peer_access(int from, int to) {
  const std::string fault = self::fault_matching("FAKE_LINKS", pair_name(from, to));
  if (fault == "missing") return {};
  return {.is_direct = true, .has_atomics = fault != "pcie" && !fault.starts_with("rate")};
}

std::unique_ptr<PeerPath> open_peer_path(Device& /*gpu*/, int own, int peer) {
  return std::make_unique<FakePeerPath>(own, peer);
}

}  // namespace assay
