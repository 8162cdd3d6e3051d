// A node as assay-drain meets it: its files, and the two ways in which a check deals with Slurm.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include "ctest/cluster/slurm.hpp"

namespace assay::cluster {

/// How a run of assay-drain ends.
struct Conclusion {
  enum class Check : std::uint8_t {
    done,
    put_off,     ///< for an everyday cause, such as a job on the node
    impossible,  ///< until someone acts
  };

  int status;  ///< only a faulty node gives 1
  std::string message;
  Check check = Check::done;
};

/// The node's folder. A failure to write these files stops nothing:
/// - passed: the time of the last check, if that passed.
/// - failed: a line that no other check has, and the verdict of the last one, if that drained the node.
/// - undrained: a verdict that Slurm has not yet taken, so that the next run tries again.
/// - gres: the node's Gres, for a Prolog.
/// - waiting.JOB: a Prolog holds this job back, so it cannot have disturbed a check.
/// - released: the uptime at which a Prolog last ended.
/// - unchecked.ROLE: why the Prolog, or the periodic check, could not check the node.
/// - output, passive-output: what assay-health printed last.
struct NodeFiles {
  std::filesystem::path folder;

  void note(const std::string& file, const std::string& text) const;
  /// The file's last line.
  [[nodiscard]] std::string recall(const std::string& file) const;
  void forget(const std::string& file) const;
};

inline constexpr const char* prologs_obstacle = "unchecked.prolog";
inline constexpr const char* checks_obstacle = "unchecked.periodic";

std::string last_line(const std::string& text);

struct NodeJobs {
  std::map<std::string, bool> is_on_node;  ///< by the job's id; Slurm also remembers those that have ended
  std::string error;                       ///< if they cannot be known
};

class SlurmLink {
 public:
  virtual ~SlurmLink() = default;

  [[nodiscard]] virtual NodeState state() const = 0;
  [[nodiscard]] virtual NodeJobs jobs() const = 0;

  /// Returns the line for the log.
  [[nodiscard]] virtual std::string drain(const std::string& verdict) const = 0;

  /// Shows the operator whether the node can be checked.
  virtual void conclude(const Conclusion& conclusion) const = 0;
};

/// For a HealthCheckProgram, which asks the controller.
std::unique_ptr<SlurmLink> link_to_controller(std::string node, NodeFiles files);

/// For a Prolog. All nodes of a job run theirs at once, so Slurm advises it to call none of Slurm's commands.
/// It goes by what the node itself knows, and leaves its news for the next periodic check.
std::unique_ptr<SlurmLink> link_of_prolog(std::string node, NodeFiles files);

}  // namespace assay::cluster
