// The results of any number of devices, reduced to what the reports need: a few bytes for most cases.
#pragma once

#include <array>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "ctest/report/sources.hpp"

namespace assay::report {

struct Counts {
  std::int64_t passed = 0;
  std::int64_t failed = 0;
  std::int64_t skipped = 0;

  void add(Status status);
};

/// A case on one card.
struct CaseTime {
  enum class State : std::uint8_t { absent, untimed, timed };

  float median_us = 0;
  float error_us = 0;  ///< the standard error of that median
  State state = State::absent;

  [[nodiscard]] bool timed() const { return state == State::timed; }
};

/// What report.html plots of a case. A figure that the case lacks is NaN.
struct CaseDetail {
  static constexpr std::array properties{"time_us",     "gflops",      "gbytes_per_s", "memory_limit_us",
                                         "cpu_time_us", "error_ratio", "error_limit"};

  std::size_t id = 0;
  Status status = Status::failed;
  std::array<double, properties.size()> figures{};
};

/// One device of one node; also the CPU, and no_device.
struct Card {
  std::string node;
  std::string device;
  Properties properties{};
  Counts counts{};
  std::map<std::string, Counts> suites{};
  std::map<std::string, Counts> own{};  ///< by suite: the cases of an outside project's implementations
  std::vector<CaseResult> failures{};   ///< the first few
  std::map<std::string, int> notes{};   ///< skips by reason, and warnings
  std::vector<CaseTime> times{};        ///< by Fleet's id of the case
  std::vector<CaseDetail> details{};    ///< none once the fleet has many
  std::vector<CaseResult> burn_in{};    ///< with their time series; none once the fleet has many

  [[nodiscard]] bool is_gpu() const { return device.starts_with("gpu"); }
  [[nodiscard]] CaseTime time_of(std::size_t id) const { return id < times.size() ? times[id] : CaseTime{}; }

  /// The GPU's or the CPU's name.
  [[nodiscard]] std::string model() const;

  /// Such as "node7 gpu3 (GPU-1a2b...)".
  [[nodiscard]] std::string title() const;
};

class Fleet {
 public:
  Fleet() = default;
  explicit Fleet(const std::vector<DeviceResults>& devices);
  explicit Fleet(const std::vector<Source>& sources);

  /// By node and device. Parts of one card are joined.
  [[nodiscard]] const std::vector<Card>& cards() const { return cards_; }

  /// By id: "Potrf.Matches/native_d_L_n32_b100".
  [[nodiscard]] const std::vector<std::string>& case_names() const { return names_; }
  [[nodiscard]] std::optional<std::size_t> id_of(const std::string& name) const;

 private:
  void add(const std::string& node, const DeviceResults& results);
  Card& card_for(const std::string& node, const DeviceResults& results);
  void sort();

  std::vector<Card> cards_;
  std::multimap<std::pair<std::string, std::string>, std::size_t> places_;
  std::vector<std::string> names_;
  std::unordered_map<std::string, std::size_t> ids_;
  std::size_t details_kept_ = 0;
  std::size_t failures_kept_ = 0;
};

/// "Potrf" from a case's full name.
inline std::string suite_of(const std::string& name) { return name.substr(0, name.find('.')); }

/// The values are put in order. There must be some.
double median_of(std::vector<double>& values);

}  // namespace assay::report
