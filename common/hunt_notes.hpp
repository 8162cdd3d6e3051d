// What a hunt keeps beside its journal, so that a new process can go on after a trial has ended the last one.
// Neither file is a public format.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace assay {

/// Cases stand in it by their names without implementation and precision.
struct HuntState {
  struct Route {
    std::string last_case;
    std::int64_t visits = 0;
  };

  struct Fault {
    std::string smallest_case;
    std::string first_case;
    std::string message;
    std::set<std::string> checks{};  ///< that its cases fail first
    std::set<std::string> features{};
    std::int64_t trials = 1;
  };

  /// The trials in one cell of the report's plot, and how many of them failed or were excused.
  using Cell = std::array<std::int64_t, 3>;

  std::string hunt{};   ///< its full name
  double deadline = 0;  ///< in seconds of the steady clock
  double longest_trial = 0;
  std::int64_t rounds = 0;
  std::int64_t draws = 0;
  std::int64_t trials = 0;
  std::int64_t telling_trials = 0;  ///< not excused, and with a size that is not tiny
  std::int64_t refused = 0;
  std::int64_t excused = 0;
  std::int64_t fresh_draws = 0;  ///< those that are no variation of an earlier case
  std::int64_t fresh_trials = 0;
  std::int64_t shrinkings = 0;
  std::string last_refusal{};
  std::map<std::string, Route> routes{};  ///< by a hash of the route
  std::vector<std::string> taken{};       ///< a sample of the cases that ran
  std::map<std::string, Cell> searched{};
  std::vector<Fault> faults{};
  std::set<std::string> grave_faults{};  ///< known ones that were excused, like the next
  std::set<std::string> caveats{};
};

/// A trial that was running when its process ended.
struct OpenTrial {
  std::string name;
  std::string replay;
  bool is_shrinking = false;
};

class HuntNotes {
 public:
  explicit HuntNotes(std::filesystem::path journal) : journal_(std::move(journal)) {}

  // These two throw std::runtime_error if they cannot write.
  void save(const HuntState& state) const;
  /// Call it before each trial, and with none after the last of a series.
  void note(const std::optional<OpenTrial>& trial);

  /// None unless the last saved state is that of this hunt.
  [[nodiscard]] std::optional<HuntState> load(const std::string& hunt) const;
  /// It is there only once.
  [[nodiscard]] std::optional<OpenTrial> take_open_trial() const;
  void remove() const;

 private:
  [[nodiscard]] std::filesystem::path state_file() const { return journal_.string() + ".hunt"; }
  [[nodiscard]] std::filesystem::path trial_file() const { return journal_.string() + ".trial"; }

  std::filesystem::path journal_;
  std::ofstream trial_;  ///< it stays open, because opening takes as long as a trial on some file systems
};

}  // namespace assay
