// The results of one device, as the reports see them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/property_table.hpp"

namespace assay::report {

/// None unless all of the text is a finite number.
std::optional<double> parse_number(std::string_view text);

/// The properties that tell one case of a routine from another. Cases that differ only in `implementation`
/// solve the same problem.
inline constexpr std::array identifying_properties{
    &property::routine, &property::implementation, &property::precision, &property::variant,
    &property::sizes,   &property::batch,          &property::layout,    &property::inputs,
    &property::output,  &property::arithmetic,     &property::spacing,   &property::calling};

/// Whether the table declares this property as a time series.
bool is_series(std::string_view name);

/// Names and values, in the order they were recorded. An outside suite may record names that are not in the
/// table.
class Properties {
 public:
  using Entry = std::pair<std::string, std::string>;

  /// The first value of a name stands.
  void add(std::string name, std::string value);
  void add(const Property& key, std::string value) { add(std::string(key.name), std::move(value)); }
  /// Like add(), but skips the search for the name, which is slow for a reader of millions of properties.
  void append(std::string_view name, std::string_view value) { entries_.emplace_back(name, value); }
  void reserve(std::size_t count) { entries_.reserve(count); }
  /// Adds those of another part of the same device's results.
  void absorb(const Properties& other);

  [[nodiscard]] bool has(std::string_view name) const;
  [[nodiscard]] bool has(const Property& key) const { return has(key.name); }
  [[nodiscard]] std::optional<std::string> text(std::string_view name) const;
  [[nodiscard]] std::optional<std::string> text(const Property& key) const { return text(key.name); }
  [[nodiscard]] std::optional<double> number(std::string_view name) const;
  [[nodiscard]] std::optional<double> number(const Property& key) const { return number(key.name); }
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

 private:
  std::vector<Entry> entries_;
};

enum class Status : std::uint8_t { passed, failed, skipped };

const char* name_of(Status status);

struct CaseResult {
  std::string suite;  ///< such as "Potrf"
  std::string name;   ///< such as "Matches/native_d_L_n32_b100"
  Status status = Status::failed;
  std::string message{};  ///< why it failed or was skipped
  double seconds = 0;
  Properties properties{};

  [[nodiscard]] std::string full_name() const { return suite + "." + name; }
  /// The first line of the message.
  [[nodiscard]] std::string headline() const { return message.substr(0, message.find('\n')); }
};

/// Stands for the device of what belongs to none, such as a missing GPU.
inline constexpr const char* no_device = "run";

struct DeviceResults {
  std::string device;  ///< "gpu0", "cpu" or no_device
  Properties properties{};
  std::vector<CaseResult> cases{};

  [[nodiscard]] std::int64_t count(Status status) const {
    return std::ranges::count(cases, status, &CaseResult::status);
  }
  [[nodiscard]] bool is_gpu() const { return device.starts_with("gpu"); }
};

/// A device names a file, so it must be no more than a word.
bool is_device_name(std::string_view name);

/// A process that runs several devices gives each case the property `on_device`, and names their suites
/// "gpu1/Stress" and their properties "gpu1.gpu_name". Each device gets its own, without the prefix, and the
/// properties that have no prefix. The first entry is what remains.
std::vector<DeviceResults> split_by_device(DeviceResults results);

/// False if two files name different hosts or cards.
bool may_be_one_card(const Properties& a, const Properties& b);

/// One entry per device, in the order gpu0, gpu1, ..., gpu10. Parts of one device are joined, unless they
/// come from different hosts or cards.
std::vector<DeviceResults> merge(std::vector<DeviceResults> parts);

}  // namespace assay::report
