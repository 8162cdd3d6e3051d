// What Slurm's commands say of a node and its jobs.
#pragma once

#include <map>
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

std::map<std::string, std::string> states_by_job(const Answer& list);

int count_gpus(const std::string& gres);

}  // namespace assay::cluster
