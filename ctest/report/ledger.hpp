// Reads result files, and accounts for each: which run and node it belongs to, and which are lacking.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "ctest/report/sources.hpp"
#include "ctest/report/suspect.hpp"

namespace assay::report {

/// The files of one run in one folder.
struct RunFiles {
  std::string name;  ///< the name of its folder in a folder of nodes, or else of its host
  std::filesystem::path folder;
  std::string id;  ///< `run_id`, which old files lack
  bool in_folder = false;
  std::string date{};
  std::set<std::string> planned{};             ///< `run_devices`
  std::map<std::string, std::string> uuids{};  ///< by device; empty for one that has none
  std::set<std::string> files{};
  bool failed_as_a_whole = false;  ///< `run_failed`
  bool has_own_failure = false;    ///< its run.xml was read, and holds a failure
};

class Ledger {
 public:
  /// Gets a file, the index of its run, and one device's part of it.
  using Visitor = std::function<void(const Source&, std::size_t, DeviceResults)>;

  /// Reads the files in order, and holds only a few at a time. One that cannot be read becomes a gap.
  void read(const std::vector<Source>& sources, const Visitor& visit);

  /// Returns the index of the run.
  std::size_t enter(const Source& source, const DeviceResults& results);

  [[nodiscard]] const RunFiles& run(std::size_t index) const { return runs_.at(index); }

  /// The node of each run. Two nodes with one host name get different names.
  [[nodiscard]] std::vector<std::string> nodes() const;

  /// The files that are unreadable, missing or stale, and the nodes that have none.
  [[nodiscard]] std::vector<Suspect> gaps() const;

  /// The devices that their runs tested, and whose files were not among those given by name.
  [[nodiscard]] std::vector<std::string> not_given() const;

 private:
  std::vector<RunFiles> runs_;
  /// By folder, id, and the name of a run that has no id.
  std::map<std::tuple<std::filesystem::path, std::string, std::string>, std::vector<std::size_t>>
      runs_by_key_;
  std::vector<Suspect> unread_;
};

/// Gets a node's name, and the results of one of its devices.
using DeviceVisitor = std::function<void(const std::string&, DeviceResults)>;

/// Visits each device of each file, and returns the gaps.
std::vector<Suspect> visit_devices(const std::vector<Source>& sources, const DeviceVisitor& visit);

/// The same, but throws std::runtime_error if there is a gap.
void for_each_device(const std::vector<Source>& sources, const DeviceVisitor& visit);

/// Reads one node's results all at once, and merges them. Throws std::runtime_error for a path that cannot be
/// read, but does not ask that a run be whole.
std::vector<DeviceResults> read_all(const std::vector<std::filesystem::path>& paths);

}  // namespace assay::report
