// A stand-in for libnccl.so.2, which sums in the host's memory. FAKE_NCCL gives it a fault: "noinit",
// "hanginit", "slowinit" for a start of 3 s, or one of "wrong", "idle", "hang", "hangconnect", "noconnect",
// "error" and "abort" with the rank that has it, as in "wrong2". Those that end in "connect" meet the first
// sum, which the other ranks then wait for, and "hang" and "error" the later ones.
#include <unistd.h>

#include <barrier>
#include <cstdint>
#include <cstdlib>
#include <memory>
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
};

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

int ncclCommDestroy(Communicator* communicator) {
  const std::unique_ptr<Communicator> owner(communicator);
  return 0;
}

int ncclAllReduce(const std::uint32_t* part, std::uint32_t* sum, std::size_t count, int type, int operation,
                  Communicator* own, void* /*stream*/) {
  if (type != 3 || operation != 0) return invalid_argument;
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
