// A stand-in for libnccl.so.2, which sums in the host's memory. FAKE_NCCL gives it a fault: "noinit",
// "hanginit", "slowinit" for a start of 3 s, or one of "wrong", "idle", "hang", "hangconnect", "noconnect",
// "error" and "abort" with the rank that has it, as in "wrong2". Those that end in "connect" meet the first
// sum, which the other ranks then wait for, and "hang" and "error" the later ones.
//
// A group of several processes exchanges files in the folder FAKE_WIRE. There the faults have no rank:
// "noinit", "hanginit", "abortinit", "dieinit", which also kills the parent, and in a group of more than 4
// ranks "wrongabove4", which sends a wrong bit, "slowabove4" and "badsumabove4".
#include <unistd.h>

#include <algorithm>
#include <array>
#include <barrier>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace {

constexpr int system_error = 2;
constexpr int invalid_argument = 4;

bool has_fault(const std::string& fault) {
  const char* const wanted = std::getenv("FAKE_NCCL");
  return wanted != nullptr && fault == wanted;
}

void hang_if(const std::string& fault) {
  while (has_fault(fault)) pause();
}

struct Group {
  explicit Group(int ranks) : parts(static_cast<std::size_t>(ranks)), meeting(ranks) {}

  std::vector<const std::uint32_t*> parts;
  std::barrier<> meeting;
};

struct Communicator {
  std::shared_ptr<Group> group;
  std::size_t rank;
  int sums = 0;
  std::string wire{};  ///< the start of its files' names, if it is of several processes
  std::size_t ranks = 0;
  int exchanges = 0;
};

using Words = std::vector<std::uint32_t>;

/// What each rank has sent.
std::vector<Words> exchange(Communicator& own, Words sent) {
  const std::string start = own.wire + "-" + std::to_string(own.exchanges++) + "-";
  const std::string file = start + std::to_string(own.rank);
  const auto bytes = static_cast<std::streamsize>(std::span(sent).size_bytes());
  if (has_fault("wrongabove4") && own.ranks > 4) sent.back() ^= 4;
  std::ofstream(file + "~").write(reinterpret_cast<const char*>(sent.data()), bytes);
  std::filesystem::rename(file + "~", file);
  std::vector<Words> all(own.ranks, sent);
  for (std::size_t rank = 0; rank < own.ranks; ++rank) {
    while (
        !std::ifstream(start + std::to_string(rank)).read(reinterpret_cast<char*>(all[rank].data()), bytes))
      usleep(static_cast<useconds_t>(500 * own.ranks));
  }
  return all;
}

/// The sends and receives of this thread since ncclGroupStart, each by its peer.
struct Transfers {
  Communicator* communicator = nullptr;
  Words sent;
  std::vector<std::span<std::uint32_t>> landings;
};

Transfers& transfers() {
  thread_local Transfers queued;
  return queued;
}

using GroupId = std::array<char, 128>;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int ncclGetVersion(int* code) {
  *code = 22707;
  return 0;
}

const char* ncclGetErrorString(int /*status*/) { return "made-up system error"; }

int ncclCommInitAll(Communicator** made, int ranks, const int* /*cards*/) {
  hang_if("hanginit");
  if (has_fault("slowinit")) sleep(3);
  if (has_fault("noinit")) return system_error;
  const auto group = std::make_shared<Group>(ranks);
  for (std::size_t rank = 0; rank < group->parts.size(); ++rank)
    made[rank] = std::make_unique<Communicator>(Communicator{group, rank}).release();
  return 0;
}

int ncclGetUniqueId(GroupId* id) {
  std::snprintf(id->data(), id->size(), "%d", getpid());
  return 0;
}

int ncclCommInitRank(Communicator** made, int ranks, GroupId id, int rank) {
  hang_if("hanginit");
  if (has_fault("dieinit")) kill(getppid(), SIGKILL);
  if (has_fault("abortinit") || has_fault("dieinit")) std::abort();
  if (has_fault("slowabove4") && ranks > 4) setenv("FAKE_FAULTS", "*=time5000", 1);
  const char* const folder = std::getenv("FAKE_WIRE");
  if (has_fault("noinit") || folder == nullptr) return system_error;
  *made = std::make_unique<Communicator>(Communicator{nullptr, static_cast<std::size_t>(rank), 0,
                                                      std::string(folder) + "/" + id.data(),
                                                      static_cast<std::size_t>(ranks)})
              .release();
  return 0;
}

int ncclAllGather(const std::uint32_t* part, std::uint32_t* all, std::size_t count, int /*type*/,
                  Communicator* own, void* /*stream*/) {
  for (const Words& one : exchange(*own, {part, part + count})) all = std::ranges::copy(one, all).out;
  return 0;
}

int ncclGroupStart() {
  transfers() = {};
  return 0;
}

int ncclSend(const std::uint32_t* block, std::size_t count, int /*type*/, int peer, Communicator* own,
             void* /*stream*/) {
  transfers().communicator = own;
  transfers().sent.resize(own->ranks * count);
  std::copy_n(block, count, transfers().sent.data() + peer * count);
  return 0;
}

// NOLINTNEXTLINE(readability-non-const-parameter): ncclGroupEnd writes there
int ncclRecv(std::uint32_t* block, std::size_t count, int /*type*/, int peer, Communicator* own,
             void* /*stream*/) {
  transfers().landings.resize(own->ranks);
  transfers().landings.at(peer) = {block, count};
  return 0;
}

int ncclGroupEnd() {
  const auto& [own, sent, landings] = transfers();
  for (std::size_t peer = 0; const Words& one : exchange(*own, sent)) {
    const std::span<std::uint32_t> landing = landings.at(peer++);
    std::copy_n(one.data() + own->rank * landing.size(), landing.size(), landing.begin());
  }
  return 0;
}

int ncclCommDestroy(Communicator* communicator) {
  const std::unique_ptr<Communicator> owner(communicator);
  return 0;
}

int ncclAllReduce(const std::uint32_t* part, std::uint32_t* sum, std::size_t count, int type, int operation,
                  Communicator* own, void* /*stream*/) {
  if (type != 3 || operation != 0) return invalid_argument;
  if (!own->group) {
    std::fill_n(sum, count, 0);
    for (const Words& one : exchange(*own, {part, part + count}))
      std::ranges::transform(one, std::span(sum, count), sum, std::plus());
    if (has_fault("badsumabove4") && own->ranks > 4) ++sum[count - 1];
    return 0;
  }
  const std::string rank = std::to_string(own->rank);
  if (has_fault("noconnect" + rank)) return system_error;
  hang_if((own->sums == 0 ? "hangconnect" : "hang") + rank);
  if (has_fault("abort" + rank)) std::abort();
  own->group->parts[own->rank] = part;
  own->group->meeting.arrive_and_wait();
  for (std::size_t i = 0; i < (has_fault("idle" + rank) ? 0 : count); ++i) {
    sum[i] = 0;
    for (const std::uint32_t* const one : own->group->parts) sum[i] += one[i];
  }
  if (has_fault("wrong" + rank)) ++sum[count - 1];
  own->group->meeting.arrive_and_wait();
  return ++own->sums > 1 && has_fault("error" + rank) ? system_error : 0;
}
}
// NOLINTEND(readability-identifier-naming)
