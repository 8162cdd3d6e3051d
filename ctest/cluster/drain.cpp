// assay-drain: checks a node, passively if a job is using it, and drains it for a fault. See
// docs/check-a-node.md.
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
#include "ctest/cluster/node.hpp"
#include "ctest/launcher/archive.hpp"
#include "ctest/launcher/child.hpp"
#include "ctest/launcher/plan.hpp"
#include "ctest/report/ledger.hpp"

namespace assay::cluster {
namespace {

using Check = Conclusion::Check;

Conclusion put_off(const std::string& cause, int status = exit_status::passed) {
  return {status, "not checked: " + cause, Check::put_off};
}

Conclusion cannot_check(const std::string& cause, int status = exit_status::passed) {
  return {status, "not checked: " + cause, Check::impossible};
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

/// One run on one node.
class NodeCheck {
 public:
  NodeCheck(const CommandLine& line, std::string node, NodeFiles files, std::string own_job,
            const SlurmLink& slurm)
      : node_(std::move(node)),
        files_(std::move(files)),
        own_job_(std::move(own_job)),
        slurm_(&slurm),
        health_options_(line.unknown + line.passed_on),
        gpus_(line.text("gpus").empty() ? std::nullopt : std::optional(line.number("gpus"))),
        fresh_minutes_(line.number("fresh", "0")),
        time_limit_(line.number("time-limit", "45")),
        drain_unknown_(line.is_on("drain-unknown")),
        dry_run_(line.is_on("dry-run")) {}
  NodeCheck(const NodeCheck&) = delete;
  NodeCheck& operator=(const NodeCheck&) = delete;
  ~NodeCheck() { files_.forget("waiting." + own_job_); }

  [[nodiscard]] Conclusion run(int lock) const {
    const std::string passed_before = files_.recall("passed");
    const std::optional<std::string> failed_before = contents_of(files_.folder / "failed");
    if (!take(lock))
      return put_off(own_job_.empty() ? "another check is running" : "another check has not ended");
    if (const std::string verdict = files_.recall("undrained"); !verdict.empty()) return drain(verdict);
    if (const auto failed = contents_of(files_.folder / "failed");
        failed && failed != failed_before && !dry_run_)
      return put_off("the check that it waited for found a fault: " + last_line(*failed),
                     exit_status::failed);

    const NodeState state = slurm_->state();
    if (state.condition.empty())
      return cannot_check(fmt::format("sinfo tells nothing of the node {}. {}", node_, state.error));
    if (matches(state.condition, "@(drain|down|fail|maint|inval|reboot)*")) {
      const bool faulty = state.reason.starts_with("assay:") && !dry_run_;
      return put_off(fmt::format("the node is {} ({})", state.condition, state.reason),
                     faulty ? exit_status::failed : exit_status::passed);
    }
    if (matches(state.gres, "*gpu:*([!:,])[0-9]g.+([0-9])gb*"))
      return look_passively(gpus_.value_or(0),
                            cannot_check(fmt::format("the node has MIG instances ({})", state.gres)));
    const int gpus = gpus_ ? *gpus_ : count_gpus(state.gres);
    if (gpus == 0) return put_off("the node has no GPUs in Slurm's Gres or in --gpus");
    if (const std::string passed = files_.recall("passed"); matches(passed, "+([0-9])")) {
      const std::int64_t age = std::time(nullptr) - std::strtoll(passed.c_str(), nullptr, 10);
      // A Prolog that could not check the node shows at once that it has been mended.
      const bool is_fresh = age >= 0 && age / 60 < fresh_minutes_ &&
                            (own_job_.empty() || files_.recall(prologs_obstacle).empty());
      Conclusion recent = put_off(fmt::format("it passed {} s ago", age));
      if (passed != passed_before) return recent;
      if (is_fresh) return look_passively(gpus, recent);
    }
    return check_if_idle(gpus);
  }

 private:
  /// A check takes all memory of all cards. So a Prolog holds its job back until another check has ended.
  [[nodiscard]] bool take(int lock) const {
    if (!own_job_.empty()) files_.note("waiting." + own_job_, "");
    const std::chrono::seconds patience(own_job_.empty() ? 0 : time_limit_ + 30);
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (flock(lock, LOCK_EX | LOCK_NB) != 0) {
      if (std::chrono::steady_clock::now() >= deadline) return false;
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
    return true;
  }

  [[nodiscard]] Conclusion check_if_idle(int gpus) const {
    const NodeJobs before = slurm_->jobs();
    if (!before.error.empty()) return cannot_check(before.error);
    for (const auto& [job, is_on_node] : before.is_on_node) {
      if (job != own_job_ && is_on_node)
        return look_passively(gpus, put_off(fmt::format("the job {} is on the node", job)));
    }

    for (const char* file : {"passed", "failed"}) files_.forget(file);
    Conclusion health = run_health(gpus, "", {});
    if (health.status == exit_status::passed && health.check == Check::done)
      files_.note("passed", std::to_string(std::time(nullptr)));
    if (health.status != exit_status::failed) return health;

    // A job that no Prolog held back has met the check on the cards. If that cannot be known, the fault
    // stands.
    if (may_be_a_jobs_doing(files_.folder / "results")) {
      for (const auto& [job, is_on_node] : slurm_->jobs().is_on_node) {
        if (!before.is_on_node.contains(job) &&
            access((files_.folder / ("waiting." + job)).c_str(), F_OK) != 0)
          return {exit_status::passed,
                  fmt::format("not drained, because the job {} started during the check: {}", job,
                              health.message),
                  Check::put_off};
      }
    }
    return drain(health.message);
  }

  /// `otherwise` says why the node gets no full check.
  [[nodiscard]] Conclusion look_passively(int gpus, Conclusion otherwise) const {
    Conclusion look = run_health(gpus, "passive-", {"--passive"});
    if (look.status == exit_status::failed) return drain(look.message);
    if (look.check != Check::done) return look;
    otherwise.message += ". " + look.message;
    return otherwise;
  }

  /// Its status is 1 if the node is to be drained. The names of its files start with `prefix`.
  [[nodiscard]] Conclusion run_health(int gpus, const std::string& prefix, const Strings& options) const {
    const std::filesystem::path programs = std::filesystem::read_symlink("/proc/self/exe").parent_path();
    if (const Answer version = ask({programs / "assay", "--version"}); !version.succeeded)
      return cannot_check("assay does not start: " + version.text, exit_status::usage);

    const std::string limit = std::to_string(time_limit_ + 3);
    const Strings command =
        Strings{"timeout", "--foreground", "--kill-after=1", limit, programs / "assay-health"} +
        Strings{"--node",
                node_,
                "--state",
                files_.folder.parent_path(),
                fmt::format("--require-gpus={}", gpus),
                fmt::format("--time-limit={}", time_limit_)} +
        options + health_options_;
    if (const std::filesystem::path results = files_.folder / (prefix + "results");
        has_room_for_results(results)) {
      setenv("ASSAY_RESULTS", results.c_str(), 1);
    } else {
      // A full disk must not stop the check. Its working files go to memory, and no report is kept.
      launcher::RunArchive::hide_reports(results);
      unsetenv("ASSAY_RESULTS");
      setenv("TMPDIR", "/dev/shm", 1);
    }
    files_.forget(prefix + "output");
    std::ofstream file(files_.folder / (prefix + "output"));
    std::string output;
    const launcher::Ending ending = launcher::run_child(command, [&](std::string_view piece) {
      output += piece;
      file << piece << std::flush;
    });

    constexpr int timed_out = 124;  // the statuses of `timeout`
    constexpr int killed = 128 + SIGKILL;
    const std::string verdict = last_line(output);
    switch (ending.status.value_or(128 + ending.signal)) {
      case exit_status::passed: return {exit_status::passed, verdict};
      case exit_status::failed:
        return {exit_status::failed, verdict.empty() ? "FAILED, and assay-health printed nothing" : verdict};
      case exit_status::usage: return cannot_check(verdict, exit_status::usage);
      case exit_status::nothing_judged:
        return {drain_unknown_ ? exit_status::failed : exit_status::passed, verdict, Check::impossible};
      case timed_out:
      case killed:
        return {drain_unknown_ ? exit_status::failed : exit_status::passed,
                fmt::format("UNKNOWN: assay-health was killed, or did not end within {} s", limit),
                Check::impossible};
      default:
        return cannot_check(fmt::format("assay-health {}. {}", ending.description, verdict),
                            exit_status::usage);
    }
  }

  [[nodiscard]] Conclusion drain(const std::string& verdict) const {
    if (dry_run_) return {exit_status::passed, "would drain: " + verdict};
    files_.note("failed", launcher::new_run_id() + "\n" + verdict);
    return {exit_status::failed, slurm_->drain(verdict)};
  }

  std::string node_;
  NodeFiles files_;
  std::string own_job_;  ///< the job whose Prolog this is, if it is one
  const SlurmLink* slurm_;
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

void tell_syslog(const std::string& message) {
  ask({"logger", "--tag", "assay-drain", "--priority", "daemon.err", "--", message});
}

/// Slurm discards what its programs print.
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
  if (!matches(node, "[[:alnum:]]*([[:alnum:]._-])")) {
    const std::string cause = fmt::format("'{}' is not the name of one node", node);
    tell_syslog(cause);
    throw UsageError(cause);
  }
  const std::filesystem::path folder =
      line.find("state").value_or(variable("ASSAY_STATE", "/var/lib/assay")) + "/" + node;

  const auto slurm = (own_job.empty() ? link_to_controller : link_of_prolog)(node, {folder});
  Conclusion conclusion{};
  try {
    std::error_code shown_by_open;
    create_directories(folder, shown_by_open);
    const int lock = open((folder / "lock").c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC,
                          0666);  // held until the exit
    if (!line.problem.empty()) throw UsageError(line.problem);
    if (lock < 0) throw UsageError(folder.string() + " cannot be written");
    conclusion = NodeCheck(line, node, {folder}, own_job, *slurm).run(lock);
  } catch (const std::exception& error) {
    conclusion = cannot_check(error.what(), exit_status::usage);
  }
  try {
    if (conclusion.check == Check::impossible || conclusion.status == exit_status::failed)
      tell_syslog(conclusion.message);
    slurm->conclude(conclusion);
    append_to_log(folder / "log", own_job, conclusion.message);
  } catch (const std::runtime_error& error) {
    fmt::print(stderr, "assay-drain: {}\n", error.what());
  }
  std::puts(conclusion.message.c_str());
  return conclusion.status;
}

}  // namespace assay::cluster
