// Slurm starts no job on a drained node. So a retest resumes it inside a reservation, which keeps all other
// jobs away, and drains it again afterwards.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

namespace assay::cluster {

/// The reason of each of these nodes that is drained; none if Slurm does not answer.
std::optional<std::map<std::string, std::string>> drained_among(const std::set<std::string>& nodes);

/// If this process is killed, the reservation stays, and so the nodes stay out of service.
class Maintenance {
 public:
  /// Throws std::runtime_error if Slurm refuses, as it does to anyone but an operator.
  explicit Maintenance(std::map<std::string, std::string> reasons);
  Maintenance(const Maintenance&) = delete;
  Maintenance& operator=(const Maintenance&) = delete;
  ~Maintenance();

  [[nodiscard]] bool has(const std::string& node) const { return reasons_.contains(node); }
  [[nodiscard]] const std::string& reservation() const { return reservation_; }

 private:
  void end() const;

  std::map<std::string, std::string> reasons_;
  std::string reservation_;
};

}  // namespace assay::cluster
