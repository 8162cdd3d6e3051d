// assay-drain: checks a node that no job is using, and drains it for a fault. See docs/check-a-node.md.
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <climits>
#include <csignal>
#include <ctime>
#include <fstream>
#include <thread>

#include "common/exit_status.hpp"
#include "common/files.hpp"
#include "common/text.hpp"
#include "ctest/cluster/cluster.hpp"
#include "ctest/cluster/slurm.hpp"
#include "ctest/launcher/archive.hpp"
#include "ctest/launcher/child.hpp"
#include "ctest/report/ledger.hpp"

namespace assay::cluster {
namespace {

/// How a run ends: its exit status, and its line in the log. Only a faulty node gives status 1.
struct Conclusion {
  int status;
  std::string message;
};

Conclusion not_checked(const std::string& cause, int status = exit_status::passed) {
  return {status, "not checked: " + cause};
}

std::string last_line(const std::string& text) {
  const Strings lines = split(text, "\n");
  return lines.empty() ? "" : lines.back();
}

/// Whether a job on the node could have caused all that failed. Results that cannot be read excuse nothing.
bool may_be_a_jobs_doing(const std::filesystem::path& results) {
  bool has_failures = false;
  try {
    for (const report::DeviceResults& device : report::read_all({results})) {
      for (const report::CaseResult& result : device.cases) {
        if (result.status != report::Status::failed) continue;
        if (!result.properties.has(property::may_be_other_work) &&
            !result.properties.has(property::undecided))
          return false;
        has_failures = true;
      }
    }
  } catch (const std::runtime_error&) {
    return false;
  }
  return has_failures;
}

bool has_room_for_results(const std::filesystem::path& folder) {
  constexpr std::uintmax_t least_bytes = 64 << 20;
  try {
    create_directories(folder);
    write_text(folder / ".probe", "\n");
    return remove(folder / ".probe") && space(folder).available >= least_bytes;
  } catch (const std::runtime_error&) {
    return false;
  }
}

/// One run on one node. Its folder holds these files, and a failure to write them stops nothing:
///   passed        the time of the last check, if that passed
///   undrained     a verdict that Slurm has not yet taken, so that the next run tries again
///   waiting.JOB   a Prolog holds this job back, so it cannot have disturbed a check
///   output        what assay-health printed last
class NodeCheck {
 public:
  NodeCheck(const CommandLine& line, std::string node, std::filesystem::path folder, std::string own_job)
      : node_(std::move(node)),
        folder_(std::move(folder)),
        own_job_(std::move(own_job)),
        health_options_(line.passed_on),
        gpus_(line.text("gpus").empty() ? std::nullopt : std::optional(line.number("gpus"))),
        fresh_minutes_(line.number("fresh", "0")),
        time_limit_(line.number("time-limit", "45")),
        drain_unknown_(line.is_on("drain-unknown")),
        dry_run_(line.is_on("dry-run")) {}
  NodeCheck(const NodeCheck&) = delete;
  NodeCheck& operator=(const NodeCheck&) = delete;
  ~NodeCheck() { forget("waiting." + own_job_); }

  [[nodiscard]] Conclusion run(int lock) const {
    const std::string passed_before = recall("passed");
    if (!take(lock))
      return not_checked(own_job_.empty() ? "another check is running" : "another check has not ended");
    if (const std::string verdict = recall("undrained"); !verdict.empty()) return drain(verdict);

    const NodeState state = state_of(node_);
    if (state.condition.empty())
      return not_checked(fmt::format("sinfo tells nothing of the node {}. {}", node_, state.error));
    if (matches(state.condition, "@(drain|down|fail|maint|inval|reboot)*")) {
      // The check that this one waited for may have found a fault.
      const bool faulty = state.reason.starts_with("assay:") && !dry_run_;
      return not_checked(fmt::format("the node is {} ({})", state.condition, state.reason),
                         faulty ? exit_status::failed : exit_status::passed);
    }
    if (const std::string passed = recall("passed"); matches(passed, "+([0-9])")) {
      const std::int64_t age = std::time(nullptr) - std::strtoll(passed.c_str(), nullptr, 10);
      if (passed != passed_before || (age >= 0 && age / 60 < fresh_minutes_))
        return not_checked(fmt::format("it passed {} s ago", age));
    }
    if (matches(state.gres, "*gpu:*([!:,])[0-9]g.+([0-9])gb*"))
      return not_checked(fmt::format("the node has MIG instances ({})", state.gres));
    const int gpus = gpus_ ? *gpus_ : count_gpus(state.gres);
    return gpus > 0 ? check_if_idle(gpus) : not_checked("the node has no GPUs in Slurm's Gres or in --gpus");
  }

 private:
  void note(const std::string& file, const std::string& text) const {
    try {
      write_text(folder_ / file, text + "\n");
    } catch (const std::runtime_error& error) {
      fmt::print(stderr, "assay-drain: {}\n", error.what());
    }
  }
  [[nodiscard]] std::string recall(const std::string& file) const {
    return last_line(contents_of(folder_ / file).value_or(""));
  }
  void forget(const std::string& file) const { unlink((folder_ / file).c_str()); }

  /// A check takes all memory of all cards. So a Prolog holds its job back until another check has ended.
  [[nodiscard]] bool take(int lock) const {
    if (!own_job_.empty()) note("waiting." + own_job_, "");
    const std::chrono::seconds patience(own_job_.empty() ? 0 : time_limit_ + 30);
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (flock(lock, LOCK_EX | LOCK_NB) != 0) {
      if (std::chrono::steady_clock::now() >= deadline) return false;
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
    return true;
  }

  [[nodiscard]] Conclusion check_if_idle(int gpus) const {
    constexpr const char* not_on_the_node =
        "@(PENDING|COMPLETED|CANCELLED|FAILED|TIMEOUT|NODE_FAIL|PREEMPTED|BOOT_FAIL|DEADLINE|OUT_OF_MEMORY)";
    const Answer before = list_jobs(node_);
    if (!before.succeeded) return not_checked("squeue does not answer. " + before.text);
    const auto jobs_before = states_by_job(before);
    for (const auto& [job, state] : jobs_before) {
      if (job != own_job_ && !matches(state, not_on_the_node))
        return not_checked(fmt::format("the job {} is on the node", job));
    }

    Conclusion health = run_health(gpus);
    if (health.status != exit_status::failed) return health;

    // A job that no Prolog held back has met the check on the cards. If that cannot be known, the fault
    // stands.
    if (const Answer after = list_jobs(node_); after.succeeded && may_be_a_jobs_doing(folder_ / "results")) {
      for (const auto& [job, state] : states_by_job(after)) {
        if (!jobs_before.contains(job) && access((folder_ / ("waiting." + job)).c_str(), F_OK) != 0)
          return {exit_status::passed,
                  fmt::format("not drained, because the job {} started during the check: {}", job,
                              health.message)};
      }
    }
    return drain(health.message);
  }

  /// Its status is 1 if the node is to be drained.
  [[nodiscard]] Conclusion run_health(int gpus) const {
    const std::filesystem::path programs = std::filesystem::read_symlink("/proc/self/exe").parent_path();
    if (const Answer version = ask({programs / "assay", "--version"}); !version.succeeded)
      return not_checked("assay does not start: " + version.text, exit_status::usage);

    const std::string limit = std::to_string(time_limit_ + 3);
    const Strings command =
        Strings{"timeout", "--foreground", "--kill-after=1", limit, programs / "assay-health"} +
        Strings{"--node",
                node_,
                "--state",
                folder_.parent_path(),
                fmt::format("--require-gpus={}", gpus),
                fmt::format("--time-limit={}", time_limit_)} +
        health_options_;
    if (const std::filesystem::path results = folder_ / "results"; has_room_for_results(results)) {
      setenv("ASSAY_RESULTS", results.c_str(), 1);
    } else {
      // A full disk must not stop the check. Its working files go to memory, and no report is kept.
      launcher::RunArchive::hide_reports(results);
      unsetenv("ASSAY_RESULTS");
      setenv("TMPDIR", "/dev/shm", 1);
    }
    forget("passed");
    forget("output");
    std::ofstream file(folder_ / "output");
    std::string output;
    const launcher::Ending ending = launcher::run_child(command, [&](std::string_view piece) {
      output += piece;
      file << piece << std::flush;
    });

    constexpr int timed_out = 124;  // the statuses of `timeout`
    constexpr int killed = 128 + SIGKILL;
    const std::string verdict = last_line(output);
    switch (ending.status.value_or(128 + ending.signal)) {
      case exit_status::passed:
        note("passed", std::to_string(std::time(nullptr)));
        return {exit_status::passed, verdict};
      case exit_status::failed:
        return {exit_status::failed, verdict.empty() ? "FAILED, and assay-health printed nothing" : verdict};
      case exit_status::usage: return not_checked(verdict, exit_status::usage);
      case exit_status::nothing_judged:
        return {drain_unknown_ ? exit_status::failed : exit_status::passed, verdict};
      case timed_out:
      case killed:
        return {drain_unknown_ ? exit_status::failed : exit_status::passed,
                fmt::format("UNKNOWN: assay-health was killed, or did not end within {} s", limit)};
      default:
        return not_checked(fmt::format("assay-health {}. {}", ending.description, verdict),
                           exit_status::usage);
    }
  }

  [[nodiscard]] Conclusion drain(const std::string& verdict) const {
    if (dry_run_) return {exit_status::passed, "would drain: " + verdict};
    note("undrained", verdict);
    if (const NodeState state = state_of(node_); matches(state.condition, "@(drain|fail)*")) {
      forget("undrained");
      return {exit_status::failed, fmt::format("already drained ({}), and: {}", state.reason, verdict)};
    }
    // scontrol takes one pair of quotes off a reason.
    const Answer answer =
        ask({"scontrol", "update", "NodeName=" + node_, "State=DRAIN", "Reason=\"assay: " + verdict + "\""});
    if (!answer.succeeded)
      return {exit_status::failed,
              fmt::format("Slurm did not drain the node ({}), and: {}", answer.text, verdict)};
    forget("undrained");
    return {exit_status::failed, "drained: " + verdict};
  }

  std::string node_;
  std::filesystem::path folder_;
  std::string own_job_;  ///< the job whose Prolog this is, if it is one
  Strings health_options_;
  std::optional<int> gpus_;
  int fresh_minutes_;
  int time_limit_;
  bool drain_unknown_;
  bool dry_run_;
};

std::string short_host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), HOST_NAME_MAX);
  const std::string whole = name.data();
  return whole.substr(0, whole.find('.'));
}

/// Slurm discards what its programs print, so the log is all that an operator sees.
void append_to_log(const std::filesystem::path& log, const std::string& job, const std::string& message) {
  const std::time_t now = std::time(nullptr);
  std::array<char, 32> time{};
  std::strftime(time.data(), time.size(), "%FT%T%z", std::localtime(&now));
  std::ofstream(destination_of(log), std::ios::app) << fmt::format(
      "{} {}{}\n", time.data(), job.empty() ? "" : "job " + job + ": ", replace_all(message, "\n", " "));
}

}  // namespace

int drain_if_faulty(const Strings& arguments) {
  const CommandLine line(arguments, {"gpus", "fresh", "time-limit", "node", "state"},
                         {"drain-unknown", "dry-run"});
  const std::string own_job =
      variable("SLURM_SCRIPT_CONTEXT") == "prolog_slurmd" ? variable("SLURM_JOB_ID") : "";
  const std::string node = line.find("node").value_or(variable("SLURMD_NODENAME", short_host_name()));
  if (!matches(node, "[[:alnum:]]*([[:alnum:]._-])"))
    throw UsageError(fmt::format("'{}' is not the name of one node", node));
  const std::filesystem::path folder =
      line.find("state").value_or(variable("ASSAY_STATE", "/var/lib/assay")) + "/" + node;

  Conclusion conclusion{};
  try {
    std::error_code shown_by_open;
    create_directories(folder, shown_by_open);
    const int lock = open((folder / "lock").c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC,
                          0666);  // held until the exit
    if (!line.problem.empty()) throw UsageError(line.problem);
    if (lock < 0) throw UsageError(folder.string() + " cannot be written");
    conclusion = NodeCheck(line, node, folder, own_job).run(lock);
  } catch (const std::exception& error) {
    conclusion = {exit_status::usage, error.what()};
  }
  try {
    append_to_log(folder / "log", own_job, conclusion.message);
  } catch (const std::runtime_error& error) {
    fmt::print(stderr, "assay-drain: {}\n", error.what());
  }
  std::puts(conclusion.message.c_str());
  return conclusion.status;
}

}  // namespace assay::cluster
