// Slurm's commands for a node and its jobs.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "ctest/cluster/cluster.hpp"

namespace assay::cluster {

struct Answer {
  bool succeeded;
  std::string text;
};

/// Runs any command, and returns what it printed.
Answer ask(const Strings& command, bool with_errors = true);

struct NodeState {
  std::string condition, gres, reason;
  std::string error;  ///< sinfo's answer, if `condition` is empty
};

NodeState state_of(const std::string& node);

/// A line "ID STATE" for each job of the node that Slurm remembers, also one that has ended.
Answer list_jobs(const std::string& node);

/// A line "NODE REASON" for each of these nodes that is drained or draining.
Answer list_drained(const std::string& nodes);

/// The rest of each line of such a list, by its first word.
std::map<std::string, std::string> by_first_word(const Answer& list);

Answer drain_node(const std::string& node, const std::string& reason);

/// None if Slurm does not answer.
std::optional<std::string> comment_of(const std::string& node);
void set_comment(const std::string& node, const std::string& comment);

int count_gpus(const std::string& gres);

}  // namespace assay::cluster
