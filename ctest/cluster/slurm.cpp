#include "ctest/cluster/slurm.hpp"

#include "common/files.hpp"
#include "common/text.hpp"
#include "ctest/launcher/child.hpp"

namespace assay::cluster {
namespace {

/// Slurm's commands would try for a long time to reach a controller that is down. Their warnings are no part
/// of the answer, so only a command that failed at once is asked again for its errors.
Answer ask_slurm(const Strings& command) {
  const Strings whole = Strings{"timeout", "--foreground", "3"} + command + Strings{"--noheader", "--all"};
  const std::function<bool()> is_prompt = for_up_to(std::chrono::seconds(1));
  const Answer answer = ask(whole, false);
  return answer.succeeded ? answer : Answer{false, is_prompt() ? ask(whole).text : ""};
}

}  // namespace

Answer ask(const Strings& command, bool with_errors) {
  std::string text;
  const launcher::Ending ending =
      launcher::run_child(command, [&](std::string_view piece) { text += piece; }, false, with_errors);
  text.erase(text.find_last_not_of('\n') + 1);
  return {ending.status == 0, ending.status || !text.empty() ? text : command[0] + " " + ending.description};
}

NodeState state_of(const std::string& node) {
  const Answer answer = ask_slurm({"sinfo", "--Node", "--nodes", node, "--format", "%T|%G|%E"});
  for (const std::string& line : split(answer.text, "\n")) {
    if (!answer.succeeded || !matches(line, "*|*|*")) continue;
    const std::size_t first = line.find('|');
    const std::size_t second = line.find('|', first + 1);
    return {line.substr(0, first), line.substr(first + 1, second - first - 1), line.substr(second + 1), ""};
  }
  return {"", "", "", answer.text};
}

Answer list_jobs(const std::string& node) {
  return ask_slurm({"squeue", "--nodelist", node, "--states", "all", "--format", "%A %T"});
}

Answer list_drained(const std::string& nodes) {
  return ask_slurm({"sinfo", "--Node", "--nodes", nodes, "--states", "drain", "--format", "%N %E"});
}

// scontrol takes one pair of quotes off a reason.
Answer drain_node(const std::string& node, const std::string& reason) {
  return ask({"scontrol", "update", "NodeName=" + node, "State=DRAIN", "Reason=\"" + reason + "\""});
}

std::optional<std::string> comment_of(const std::string& node) {
  const Answer answer = ask_slurm({"sinfo", "--Node", "--nodes", node, "--Format", "Comment:0"});
  if (!answer.succeeded) return std::nullopt;
  const std::string comment = answer.text.substr(0, answer.text.find('\n'));  // it has a line per partition
  return comment == "(null)" ? "" : comment;
}

void set_comment(const std::string& node, const std::string& comment) {
  ask({"timeout", "--foreground", "3", "scontrol", "update", "NodeName=" + node, "Comment=" + comment});
}

std::map<std::string, std::string> by_first_word(const Answer& list) {
  std::map<std::string, std::string> states;
  for (const std::string& line : split(list.text, "\n"))
    states[line.substr(0, line.find(' '))] = line.substr(line.find(' ') + 1);
  return states;
}

/// A Gres reads like gpu:h100:4(S:0),gpu:a100:4(S:1,3),shard:64.
int count_gpus(const std::string& gres) {
  int count = 0;
  for (const std::string& item : split(gres, ",")) {
    const Strings fields = split(item.substr(0, item.find('(')), ":");
    if (!fields.empty() && fields[0] == "gpu")
      count += matches(fields.back(), "+([0-9])") ? std::stoi(fields.back()) : 1;
  }
  return count;
}

}  // namespace assay::cluster
