#include "ctest/launcher/child.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>

#include "common/text.hpp"

namespace assay::launcher {
namespace {

std::atomic<bool> interrupt_came = false;
std::atomic<pid_t> running_child = 0;

void on_interrupt(int /*signal*/) {
  interrupt_came = true;
  if (const pid_t child = running_child; child > 0) kill(child, SIGTERM);
}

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

/// Returns 0 or an error number. The child holds `pipe`, which is closed here, as its output or, if attached,
/// unused.
int spawn(pid_t& child, std::vector<std::string>& command, const Descriptor& pipe, bool attached,
          bool with_errors) {
  const std::vector<char*> argv = argv_of(command);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (attached) {
    fcntl(pipe.get(), F_SETFD, 0);
  } else {
    posix_spawn_file_actions_adddup2(&actions, pipe.get(), STDOUT_FILENO);
    if (with_errors) posix_spawn_file_actions_adddup2(&actions, pipe.get(), STDERR_FILENO);
  }
  const int error = posix_spawnp(&child, argv.front(), &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

bool has_ended(pid_t child) {
  siginfo_t state{};
  return waitid(P_PID, static_cast<id_t>(child), &state, WEXITED | WNOHANG | WNOWAIT) == 0 &&
         state.si_pid == child;
}

void relay(pid_t child, const Descriptor& input, const std::function<void(std::string_view)>& on_output) {
  constexpr int silence_ms = 1000;
  std::array<char, 65536> buffer{};
  while (true) {
    pollfd ready{input.get(), POLLIN, 0};
    if (const int events = poll(&ready, 1, silence_ms); events <= 0) {
      if (events == 0 && has_ended(child)) return;  // a process that it started still holds the pipe
      on_output({});
      continue;
    }
    const ssize_t length = read(input.get(), buffer.data(), buffer.size());
    if (length == 0 || (length < 0 && errno != EINTR)) return;
    if (length > 0) on_output({buffer.data(), static_cast<std::size_t>(length)});
  }
}

}  // namespace

void replace_process(std::vector<std::string> command) {
  execvp(command.front().c_str(), argv_of(command).data());
  throw std::system_error(errno, std::generic_category(), command.front());
}

void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = on_interrupt;
  action.sa_flags = SA_RESTART;
  // SIGPIPE means that CTest has gone.
  for (const int signal : {SIGINT, SIGTERM, SIGPIPE}) sigaction(signal, &action, nullptr);
  if (std::signal(SIGHUP, on_interrupt) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // nohup
  std::signal(SIGXFSZ, SIG_IGN);  // a write past a limit on file size then fails, as on a full disk
  std::signal(SIGCHLD, SIG_DFL);  // a daemon that starts us may have left it ignored, which defeats waitpid
}

bool interrupted() { return interrupt_came; }

Ending run_child(std::vector<std::string> command, const std::function<void(std::string_view)>& on_output,
                 bool attached, bool with_errors) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  const Descriptor input(ends[0]);
  pid_t child = 0;
  const int error = spawn(child, command, Descriptor(ends[1]), attached, with_errors);
  if (error != 0) return {std::nullopt, fmt::format("could not be started: {}", std::strerror(error))};
  running_child = child;
  if (interrupted()) kill(child, SIGTERM);

  try {
    relay(child, input, on_output);
  } catch (...) {
    kill(running_child.exchange(0), SIGKILL);  // and no wait: a process that hangs in the driver never ends
    throw;
  }
  running_child = 0;
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) throw std::system_error(errno, std::generic_category(), "waitpid");
  }
  if (WIFEXITED(status))
    return {WEXITSTATUS(status), fmt::format("exited with status {}", WEXITSTATUS(status))};
  return {std::nullopt,
          fmt::format("was killed by signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status))),
          WTERMSIG(status)};
}

}  // namespace assay::launcher
