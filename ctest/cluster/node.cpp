#include "ctest/cluster/node.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <thread>

#include "common/files.hpp"
#include "common/text.hpp"

namespace assay::cluster {
namespace {

void note_obstacle(const NodeFiles& files, const char* file, const Conclusion& conclusion) {
  if (conclusion.check == Conclusion::Check::impossible)
    files.note(file, replace_all(conclusion.message, "\n", " "));
  if (conclusion.check == Conclusion::Check::done) files.forget(file);
}

class ControllerLink final : public SlurmLink {
 public:
  ControllerLink(std::string node, NodeFiles files) : node_(std::move(node)), files_(std::move(files)) {}

  [[nodiscard]] NodeState state() const override {
    NodeState state = state_of(node_);
    if (!state.condition.empty()) files_.note("gres", state.gres);
    const std::string verdict = files_.recall("failed");
    if (!verdict.empty() && is_drained_by_prolog(state) && drain_node(node_, "assay: " + verdict).succeeded)
      state.reason = "assay: " + verdict;
    return state;
  }

  [[nodiscard]] NodeJobs jobs() const override {
    constexpr const char* elsewhere =
        "@(PENDING|COMPLETED|CANCELLED|FAILED|TIMEOUT|NODE_FAIL|PREEMPTED|BOOT_FAIL|DEADLINE|OUT_OF_MEMORY)";
    const Answer list = list_jobs(node_);
    if (!list.succeeded) return {{}, "squeue does not answer. " + list.text};
    NodeJobs jobs;
    for (const auto& [job, state] : by_first_word(list)) jobs.is_on_node[job] = !matches(state, elsewhere);
    return jobs;
  }

  [[nodiscard]] std::string drain(const std::string& verdict) const override {
    files_.note("undrained", verdict);
    if (const NodeState now = state(); matches(now.condition, "@(drain|fail)*")) {
      files_.forget("undrained");
      return fmt::format("already drained ({}), and: {}", now.reason, verdict);
    }
    const Answer answer = drain_node(node_, "assay: " + verdict);
    if (!answer.succeeded)
      return fmt::format("Slurm did not drain the node ({}), and: {}", answer.text, verdict);
    files_.forget("undrained");
    return "drained: " + verdict;
  }

  void conclude(const Conclusion& conclusion) const override {
    note_obstacle(files_, checks_obstacle, conclusion);
    std::string obstacle =
        conclusion.check == Conclusion::Check::impossible  // its file may not have been written
            ? replace_all(conclusion.message, "\n", " ")
            : files_.recall(checks_obstacle);
    if (obstacle.empty()) obstacle = files_.recall(prologs_obstacle);
    const std::string wanted = obstacle.empty() ? "" : "assay: " + obstacle;
    // An operator's own comment stays.
    const std::optional<std::string> comment = comment_of(node_);
    if (comment && *comment != wanted && (comment->empty() || comment->starts_with("assay: ")))
      set_comment(node_, wanted);
  }

 private:
  static bool is_drained_by_prolog(const NodeState& state) {
    return matches(state.condition, "drain*") && matches(state.reason, "Prolog *");
  }

  std::string node_;
  NodeFiles files_;
};

class PrologLink final : public SlurmLink {
 public:
  PrologLink(std::string node, NodeFiles files) : node_(std::move(node)), files_(std::move(files)) {}

  /// Before the first periodic check, all that is known is whether this job has a card.
  [[nodiscard]] NodeState state() const override {
    std::string gres = files_.recall("gres");
    if (gres.empty() && !variable("SLURM_JOB_GPUS").empty()) gres = "gpu:1";
    return {"allocated", gres, "", ""};
  }

  /// Each step of a job listens on a socket of the name NODE_JOB.STEP.
  [[nodiscard]] NodeJobs jobs() const override {
    // A job that another Prolog has just let through needs a moment to start its first step.
    constexpr std::chrono::seconds to_start{3};
    const std::chrono::nanoseconds released(std::strtoll(files_.recall("released").c_str(), nullptr, 10));
    if (const auto since = uptime() - released; since.count() >= 0)
      std::this_thread::sleep_for(to_start - since);

    std::ifstream sockets("/proc/net/unix");
    if (!sockets) return {{}, "/proc/net/unix cannot be read"};
    NodeJobs jobs;
    for (std::string line; std::getline(sockets, line);) {
      const std::string name = line.substr(line.rfind('/') + 1);
      if (!name.starts_with(node_ + "_")) continue;
      if (const std::string step = name.substr(node_.size() + 1); matches(step, "+([[:alnum:]]).+([0-9.])"))
        jobs.is_on_node[step.substr(0, step.find('.'))] = true;
    }
    return jobs;
  }

  [[nodiscard]] std::string drain(const std::string& verdict) const override {
    files_.forget("undrained");
    return "drained, by failing the Prolog: " + verdict;
  }

  void conclude(const Conclusion& conclusion) const override {
    note_obstacle(files_, prologs_obstacle, conclusion);
    files_.note("released", std::to_string(uptime().count()));
  }

 private:
  static std::chrono::nanoseconds uptime() { return std::chrono::steady_clock::now().time_since_epoch(); }

  std::string node_;
  NodeFiles files_;
};

}  // namespace

std::string last_line(const std::string& text) {
  const Strings lines = split(text, "\n");
  return lines.empty() ? "" : lines.back();
}

void NodeFiles::note(const std::string& file, const std::string& text) const {
  try {
    write_text(folder / file, text + "\n");
  } catch (const std::runtime_error& error) {
    fmt::print(stderr, "assay-drain: {}\n", error.what());
  }
}

std::string NodeFiles::recall(const std::string& file) const {
  return last_line(contents_of(folder / file).value_or(""));
}

void NodeFiles::forget(const std::string& file) const { unlink((folder / file).c_str()); }

std::unique_ptr<SlurmLink> link_to_controller(std::string node, NodeFiles files) {
  return std::make_unique<ControllerLink>(std::move(node), std::move(files));
}

std::unique_ptr<SlurmLink> link_of_prolog(std::string node, NodeFiles files) {
  return std::make_unique<PrologLink>(std::move(node), std::move(files));
}

}  // namespace assay::cluster
