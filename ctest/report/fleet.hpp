// The results of any number of devices, reduced to what the reports need: a few bytes for most cases.
#pragma once

#include <array>
#include <map>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "common/floor_measures.hpp"
#include "ctest/report/coverage.hpp"
#include "ctest/report/details.hpp"
#include "ctest/report/figures.hpp"
#include "ctest/report/ledger.hpp"

namespace assay::report {

struct Counts {
  std::int64_t passed = 0;
  std::int64_t failed = 0;
  std::int64_t skipped = 0;

  void add(Status status);
  [[nodiscard]] std::int64_t judged() const { return passed + failed; }
};

/// What holds for a case on every card.
struct CaseFacts {
  std::string name;                ///< such as "Potrf.Matches/native_d_L_n32_b100"
  std::string suite;               ///< such as "Potrf"
  Properties identity{};           ///< those of identifying_properties that it has
  bool named_with_device = false;  ///< GoogleTest knew it by a name such as "gpu0/Stress.Holds/memory"
  bool is_load = false;  ///< of the burn-in or of `floors`: it runs long, and stands for one unit of the card

  /// The routine or the check. A test that is neither counts with its suite.
  [[nodiscard]] std::string routine() const { return identity.text(property::routine).value_or(suite); }
};

/// A case on one card.
struct CaseTime {
  enum class State : std::uint8_t { absent, untimed, timed };

  /// How far the time can be trusted, from least to most.
  enum class Care : std::uint8_t {
    on_host,  ///< a few samples that include the host's work
    brief,    ///< a few samples
    careful,  ///< as in the perf tier, or a check's long run
  };

  float median_us = 0;
  float error_us = 0;  ///< the standard error of that median
  State state = State::absent;
  Status status = Status::skipped;
  /// The host's time to queue the call, as a share of the call's time; up to 250.
  std::uint8_t queueing_percent = 0;
  Care care = Care::brief;
  bool error_is_measured = false;  ///< too few samples leave it assumed
  bool wrong = false;  ///< it failed for a cause in the device or its software, or a known fault excused it

  [[nodiscard]] bool timed() const { return state == State::timed; }
};

/// What the cases of a card tell its verdict.
struct CardFindings {
  std::string fault{};          ///< the first fault, worded to follow the card's name
  bool fault_is_named = false;  ///< a check named it; else it comes from a failure's message
  bool gave_wrong_results = false;
  std::string doubt{};  ///< the first reason why the card could not be judged
  std::set<std::string> not_checked{};
  std::set<std::string> caveats{};
  std::set<std::string> known_faults{};
  std::map<std::string, Coverage> coverage{};  ///< by routine and outside implementation
  std::int64_t warnings = 0;

  void add(const CaseResult& result);
};

/// A case of the check `floors`, in the unit of its measure.
struct FloorReading {
  double rate = 0;
  double floor = 0;  ///< 0 if it has none
};

/// One device of one node; also the CPU, and no_device.
struct CardRecord {
  std::string node;
  std::string device;
  Properties properties{};
  Counts counts{};
  Counts of_routines{};  ///< without the cases of checks
  Counts of_own{};       ///< the cases of an outside project's implementations
  CardFindings findings{};
  std::map<std::string, Counts> suites{};
  std::map<std::string, Counts> own{};  ///< the same by suite, with the empty ones as skipped
  std::vector<CaseResult> failures{};   ///< the first few
  std::map<std::string, int> notes{};   ///< skips by reason, and warnings
  std::vector<CaseTime> times{};        ///< by Fleet's id of the case
  std::vector<CheckReading> readings{};
  std::vector<Figure> figures{};
  std::optional<Details> details{};  ///< none once a fleet that is read from files has many
  std::vector<std::filesystem::path> files{};
  std::map<std::string, std::string> tiers{};  ///< each with the date of its latest run
  std::set<std::pair<std::string, std::string>>
      versions{};                                        ///< of all its runs, each with its property's name
  std::map<const FloorMeasure*, FloorReading> floors{};  ///< the floor measures that passed
  std::optional<double> nvlinks_up{};
  bool ran_floors = false;
  std::size_t run = 0;  ///< the ledger's index of its first run

  [[nodiscard]] bool is_gpu() const { return device.starts_with("gpu"); }
  [[nodiscard]] bool is_incomplete() const { return properties.has(property::incomplete); }
  [[nodiscard]] std::optional<std::string> uuid() const { return properties.text(property::gpu_uuid); }
  [[nodiscard]] CaseTime time_of(std::size_t id) const { return id < times.size() ? times[id] : CaseTime{}; }

  /// The GPU's or the CPU's name.
  [[nodiscard]] std::string model() const;

  /// Such as "node7 gpu3 (GPU-1a2b...)".
  [[nodiscard]] std::string title() const;

  /// What tells it from any other card: its UUID, or else its title.
  [[nodiscard]] std::string identity() const { return uuid().value_or(title()); }

  /// Such as "gpu3 (GPU-1a2b3c4d)", with the UUID's first group alone.
  [[nodiscard]] std::string short_title() const;

  [[nodiscard]] Suspect suspect(Suspect::Kind kind, std::string cause,
                                Suspect::Proof proof = Suspect::Proof::none) const {
    return {node, device, title(), kind, std::move(cause), proof};
  }
};

/// Why a card that has no failure still does not pass: it skipped every case, or every case of the routines,
/// or the implementation that the suite is about did.
std::optional<std::string> unjudged(const CardRecord& card);

/// The counts of an outside project's implementations; none for the results of assay itself.
std::optional<Counts> own_counts(std::span<const CardRecord> cards);

/// If the cards are of several nodes, a card's name needs its node's before it.
bool are_of_several_nodes(std::span<const CardRecord> cards);

class Fleet {
 public:
  Fleet() = default;
  explicit Fleet(const std::vector<DeviceResults>& devices);

  /// A file that cannot be read is no error here, but a gap.
  explicit Fleet(const std::vector<Source>& sources);

  /// The cards, sorted by node and device. Parts of one card are joined.
  [[nodiscard]] const std::vector<CardRecord>& cards() const { return cards_; }

  /// The cases. A case's index here is its id.
  [[nodiscard]] const std::vector<CaseFacts>& cases() const { return cases_; }
  [[nodiscard]] std::optional<std::size_t> id_of(const std::string& name) const;

  /// Reads the files of a card whose details were not kept. Throws std::runtime_error if they can no
  /// longer be read.
  [[nodiscard]] Details read_details(const CardRecord& card) const;

  /// What is unreadable, missing or stale, and the devices whose files were not given. See Ledger.
  [[nodiscard]] const std::vector<Suspect>& gaps() const { return gaps_; }
  [[nodiscard]] const std::vector<std::string>& not_given() const { return not_given_; }

  /// Whether the fleet was given as a folder of nodes, or has several nodes.
  [[nodiscard]] bool is_of_nodes() const { return in_node_folders_ || are_of_several_nodes(cards_); }

 private:
  void add(const Ledger& ledger, std::size_t run, const DeviceResults& results,
           const std::filesystem::path& file = {});
  CardRecord& card_for(const std::string& node, std::size_t run, const DeviceResults& results);
  std::size_t id_for(const CaseResult& result);
  void close(const Ledger& ledger);

  std::vector<CardRecord> cards_;
  std::vector<Suspect> gaps_;
  std::vector<std::string> not_given_;
  bool in_node_folders_ = false;
  std::multimap<std::pair<std::string, std::string>, std::size_t> places_;
  std::vector<CaseFacts> cases_;
  std::unordered_map<std::string, std::size_t> ids_;
  std::size_t details_kept_ = 0;
  std::size_t failures_kept_ = 0;
};

/// Sorts the values, of which there must be at least one.
double median_of(std::vector<double>& values);

}  // namespace assay::report
