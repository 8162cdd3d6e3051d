#include "common/card_locks.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <sstream>
#include <system_error>
#include <thread>

#include "common/exit_status.hpp"

namespace assay {
namespace {

int open_for_child(const std::filesystem::path& file) {
  const int descriptor = open(file.c_str(), O_RDWR | O_CREAT, S_IRUSR | S_IWUSR);
  if (descriptor < 0) throw std::system_error(errno, std::generic_category(), file.string());
  return descriptor;
}

/// Returns false if the operation has LOCK_NB, and would have to wait.
bool set_lock(int descriptor, int operation) {
  while (flock(descriptor, operation) != 0) {
    if (errno == EWOULDBLOCK) return false;
    if (errno != EINTR) throw std::system_error(errno, std::generic_category(), "cannot lock the card");
  }
  return true;
}

}  // namespace

// A newcomer only polls, so a process that is blocked on a lock mostly goes first. The newcomers then start
// all at once, and the card stands idle for one start in place of many.
CardLocks::CardLocks(const std::filesystem::path& folder, const std::string& card,
                     const std::function<bool()>& may_wait)
    : CardLocks() {
  presence_ = open_for_child(folder / (card + ".presence"));
  work_ = open_for_child(folder / (card + ".work"));
  card_ = open_for_child(folder / (card + ".card"));
  for (const int lock : {presence_, work_, card_}) {
    while (!set_lock(lock, LOCK_SH | LOCK_NB) && may_wait())
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

CardLocks::CardLocks(const std::string& descriptors) : is_inherited_(true) {
  if (char comma = 0; !(std::istringstream(descriptors) >> presence_ >> comma >> work_ >> comma >> card_))
    throw UsageError("--card-locks is only for assay's launcher");
}

CardLocks::~CardLocks() {
  for (const int lock : {card_, work_, presence_}) {
    if (is_inherited_ || lock < 0) continue;
    flock(lock, LOCK_UN);  // a process that the child started may still have the descriptor
    close(lock);
  }
}

std::string CardLocks::descriptors() const { return fmt::format("{},{},{}", presence_, work_, card_); }

void CardLocks::join_others() const { set_lock(card_, LOCK_SH); }
void CardLocks::take_turn() const { set_lock(card_, LOCK_EX); }
void CardLocks::leave_card() const { set_lock(card_, LOCK_UN); }

// Two processes that kept their shares while they waited would wait for each other.
void CardLocks::work_alone() const {
  leave_card();
  set_lock(work_, LOCK_UN);
  set_lock(work_, LOCK_EX);
}

void CardLocks::take_whole_card() const {
  leave_card();
  set_lock(work_, LOCK_UN);
  set_lock(presence_, LOCK_UN);
  set_lock(presence_, LOCK_EX);
}

}  // namespace assay
