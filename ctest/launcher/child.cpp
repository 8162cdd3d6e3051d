#include "ctest/launcher/child.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>

namespace assay::launcher {
namespace {

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(number_); }

  [[nodiscard]] int get() const { return number_; }

 private:
  int number_;
};

/// Returns 0 or an error number. The child's output goes to `output`, which is closed here.
int spawn(pid_t& child, std::vector<std::string>& command, const Descriptor& output) {
  std::vector<char*> argv;
  argv.reserve(command.size() + 1);
  for (std::string& word : command) argv.push_back(word.data());
  argv.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.get(), STDERR_FILENO);
  const int error = posix_spawn(&child, argv.front(), &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

void relay(const Descriptor& input, const std::function<void(std::string_view)>& on_output) {
  constexpr int silence_ms = 1000;
  std::array<char, 65536> buffer{};
  while (true) {
    pollfd ready{input.get(), POLLIN, 0};
    if (poll(&ready, 1, silence_ms) <= 0) {
      on_output({});
      continue;
    }
    const ssize_t length = read(input.get(), buffer.data(), buffer.size());
    if (length == 0 || (length < 0 && errno != EINTR)) return;
    if (length > 0) on_output({buffer.data(), static_cast<std::size_t>(length)});
  }
}

}  // namespace

Ending run_child(std::vector<std::string> command, const std::function<void(std::string_view)>& on_output) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  const Descriptor input(ends[0]);
  pid_t child = 0;
  const int error = spawn(child, command, Descriptor(ends[1]));
  if (error != 0) return {std::nullopt, fmt::format("could not be started: {}", std::strerror(error))};

  relay(input, on_output);
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) throw std::system_error(errno, std::generic_category(), "waitpid");
  }
  if (WIFEXITED(status))
    return {WEXITSTATUS(status), fmt::format("exited with status {}", WEXITSTATUS(status))};
  return {std::nullopt,
          fmt::format("was killed by signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)))};
}

}  // namespace assay::launcher
