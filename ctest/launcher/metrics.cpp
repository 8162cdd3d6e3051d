#include "ctest/launcher/metrics.hpp"

#include <fmt/format.h>

#include <chrono>
#include <cmath>
#include <map>

#include "common/exit_status.hpp"
#include "common/files.hpp"
#include "common/text.hpp"
#include "ctest/report/escape.hpp"
#include "ctest/report/remarks.hpp"

namespace assay::launcher {
namespace {

/// Prometheus wants a base unit, spelt out at the end of the name.
struct BaseUnit {
  std::string_view of_property;
  std::string_view in_property_name;
  std::string_view in_metric_name;
  double factor = 1;
};

constexpr std::array base_units{BaseUnit{"", "", "", 1},
                                BaseUnit{"us", "_us", "_seconds", 1e-6},
                                BaseUnit{"s", "_seconds", "_seconds", 1},
                                BaseUnit{"B", "_bytes", "_bytes", 1},
                                BaseUnit{"GB/s", "_gbytes_per_s", "_bytes_per_second", 1e9},
                                BaseUnit{"GFLOP/s", "_gflops", "_flops", 1e9},
                                BaseUnit{"°C", "_c", "_celsius", 1},
                                BaseUnit{"W", "_w", "_watts", 1},
                                BaseUnit{"MHz", "_mhz", "_hertz", 1e6}};

constexpr bool is_gauge(const Property* key) {
  return key->is_number() && key->better != Property::Better::neither;
}

constexpr const BaseUnit* base_unit_of(const Property* key) {
  return std::ranges::find(base_units, key->unit, &BaseUnit::of_property);
}

static_assert(std::ranges::all_of(property::all,
                                  [](const Property* key) {
                                    return !is_gauge(key) || base_unit_of(key) != base_units.end();
                                  }),
              "a property has a unit that base_units lacks");

/// What tells a card from its replacement, and its stack from the next. A value that changes with each run
/// would start a new time series each time.
constexpr std::array lasting_properties{
    &property::host_name,     &property::gpu_name,       &property::gpu_serial,   &property::gpu_pci_id,
    &property::vbios_version, &property::driver_version, &property::assay_version};

std::string metric_label(std::string_view name, std::string_view value) {
  const std::string text = replace_all(report::printable(value), "\\", "\\\\");
  return fmt::format("{}=\"{}\"", name, replace_all(replace_all(text, "\"", "\\\""), "\n", "\\n"));
}

/// The format wants the samples of a metric together, and each set of labels once.
class Gauges {
 public:
  double& at(const std::string& name, const std::string& help, const std::string& labels) {
    return metrics_.try_emplace(name, Metric{help}).first->second.samples[labels];
  }

  void add_properties(std::string_view owner, const report::Properties& properties,
                      const std::string& labels) {
    for (const Property* key : property::all) {
      const std::optional<double> value = is_gauge(key) ? properties.number(*key) : std::nullopt;
      if (!value) continue;
      const BaseUnit& unit = *base_unit_of(key);
      std::string name = fmt::format("assay_{}_{}", owner, key->name);
      if (name.ends_with(unit.in_property_name)) name.resize(name.size() - unit.in_property_name.size());
      at(name.append(unit.in_metric_name),
         fmt::format("The property {} of a {}. {} is better.", key->name, owner,
                     key->better == Property::Better::more ? "More" : "Less"),
         labels) = *value * unit.factor;
    }
  }

  [[nodiscard]] std::string text() const {
    std::string text;
    for (const auto& [name, metric] : metrics_) {
      text += fmt::format("# HELP {0} {1}\n# TYPE {0} gauge\n", name, metric.help);
      for (const auto& [labels, value] : metric.samples)
        text += fmt::format("{}{} {:.12g}\n", name, labels.empty() ? "" : "{" + labels + "}", value);
    }
    return text;
  }

 private:
  struct Metric {
    std::string help;
    std::map<std::string, double> samples{};
  };

  std::map<std::string, Metric> metrics_;
};

void add_device_gauges(Gauges& gauges, const report::DeviceResults& device) {
  const auto label_of = [&](const Property& key) {
    return "," + metric_label(key.name, device.properties.text(key).value_or(""));
  };
  // Not "device", which node_exporter's own metrics use for disks and network cards.
  const std::string card = metric_label("gpu", device.device) + label_of(property::gpu_uuid);
  if (device.is_gpu()) {
    std::string facts = card;
    for (const Property* key : lasting_properties) facts += label_of(*key);
    gauges.at("assay_card_info", "What the card is, in the labels.", facts) = 1;
    gauges.add_properties("card", device.properties, card);
  }
  for (const report::CaseResult& result : device.cases) {
    if (result.status == report::Status::skipped) continue;
    const std::string labels = card + "," + metric_label("case", result.full_name());
    double& failed = gauges.at("assay_case_failed", "1 if the case failed, and 0 if it passed.", labels);
    if (result.status == report::Status::failed) failed = 1;
    gauges.add_properties("case", result.properties, labels);
  }
}

constexpr const char* usual_prefix = "assay_";

/// Renames the metrics. A label has no line break.
std::string with_prefix(std::string text, const std::string& old, const std::string& prefix) {
  text.insert(0, "\n");
  for (const char* start : {"\n", "\n# HELP ", "\n# TYPE "})
    text = replace_all(text, fmt::format("{}{}", start, old), fmt::format("{}{}", start, prefix));
  return text.substr(1);
}

constexpr const char* fault_gauge = "assay_fault_timestamp_seconds";

double seconds_since_1970() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

std::vector<StoredFault> faults_in(const std::string& text) {
  const std::string start = fmt::format("{}{{", fault_gauge);
  std::vector<StoredFault> faults;
  for (const std::string& line : split(text, "\n")) {
    const std::size_t comma = line.find(",verdict=\"");
    const std::size_t end = line.rfind("} ");
    if (!line.starts_with(start) || end == std::string::npos || comma > end) continue;
    faults.push_back({line.substr(start.size(), comma - start.size()),
                      line.substr(comma + 1, end - comma - 1),
                      report::parse_number(line.substr(end + 2)).value_or(0)});
  }
  return faults;
}

/// The label `gpu` is no part of it, because CUDA_VISIBLE_DEVICES renumbers the cards.
std::string case_labels(const report::DeviceResults& device, const report::CaseResult& result) {
  return metric_label("gpu_uuid", device.properties.text(property::gpu_uuid).value_or("")) + "," +
         metric_label("case", result.full_name());
}

bool was_judged(const report::CaseResult& result) {
  return result.status != report::Status::skipped && !result.properties.has(property::undecided);
}

std::vector<StoredFault> faults_of(const HealthOutcome& outcome) {
  std::vector<StoredFault> faults;
  if (outcome.status != exit_status::failed) return faults;
  const auto add = [&](const report::DeviceResults& device, const report::CaseResult& result,
                       const std::string& line) {
    faults.push_back({metric_label("gpu", device.device) + "," + case_labels(device, result),
                      metric_label("verdict", line), seconds_since_1970()});
  };
  for (const report::DeviceResults& device : outcome.devices) {
    const std::string name =
        report::name_before_fault({.node = "", .device = device.device, .properties = device.properties});
    for (const report::CaseResult& result : device.cases) {
      if (result.status != report::Status::failed || !was_judged(result)) continue;
      add(device, result,
          "FAILED: " + name +
              result.properties.text(property::fault).value_or("failed " + result.full_name()));
    }
  }
  if (faults.empty()) add({report::no_device}, {"Assay", "Verdict"}, outcome.line);
  return faults;
}

/// Whether the run gives a newer verdict on the fault's case. A run that judged every card also gives one on
/// the cases that it lacks: those of cards that are gone, and those that exist only when they fail.
bool has_judged(const HealthOutcome& outcome, const StoredFault& fault) {
  bool is_whole = std::ranges::any_of(outcome.devices, &report::DeviceResults::is_gpu);
  for (const report::DeviceResults& device : outcome.devices) {
    is_whole &= !device.properties.has(property::gpus_left_out) &&
                device.properties.text(property::hidden_gpus).value_or("").empty();
    for (const report::CaseResult& result : device.cases) {
      if (fault.place.ends_with(case_labels(device, result))) return was_judged(result);
      is_whole &= !result.properties.has(property::undecided);
    }
  }
  return is_whole;
}

}  // namespace

std::string format_metrics(const HealthOutcome& outcome, const std::vector<StoredFault>& earlier) {
  Gauges gauges;
  const bool is_overruled = !earlier.empty() && outcome.status != exit_status::failed;
  gauges.at("assay_health_status",
            "0 healthy, 1 a fault, 2 a bad option, 3 it could not tell or has not ended.", "") =
      is_overruled ? exit_status::failed : outcome.status;
  gauges.at("assay_health_verdict_info", "The verdict of assay-health, in the label.",
            is_overruled ? earlier.front().verdict : metric_label("verdict", outcome.line)) = 1;
  gauges.at("assay_health_timestamp_seconds", "When this was written, since 1970.", "") =
      std::floor(seconds_since_1970());
  for (const std::vector<StoredFault>& faults : {earlier, faults_of(outcome)}) {
    for (const auto& [place, verdict, seconds] : faults)
      gauges.at(fault_gauge, "When a fault that still stands was last found, since 1970.",
                fmt::format("{},{}", place, verdict)) = seconds;
  }
  for (const report::DeviceResults& device : outcome.devices) add_device_gauges(gauges, device);
  return gauges.text();
}

MetricsFile::MetricsFile(const std::filesystem::path& name, bool is_passive)
    : file_(destination_of(is_passive ? absolute(name).replace_extension(".passive.prom") : absolute(name))),
      prefix_(is_passive ? "assay_passive_" : usual_prefix) {
  const auto require = [&](bool holds, const char* problem) {
    if (!holds) throw UsageError(fmt::format("--prometheus {}: {}", name.string(), problem));
  };
  require(name.extension() == ".prom", "node_exporter reads only a file whose name ends in .prom");
  std::error_code unreadable;
  require(is_directory(file_.parent_path(), unreadable), "there is no such folder");
  require(!exists(file_, unreadable) || is_regular_file(file_, unreadable), "it is not a plain file");
  const std::string text = stored_text();
  require(text.empty() || text.find("assay_health_status ") != std::string::npos,
          "assay did not write this file, and will not replace it");
  faults_at_start_ = faults_in(stored_text());
}

std::string MetricsFile::stored_text() const {
  return with_prefix(contents_of(file_).value_or(""), prefix_, usual_prefix);
}

void MetricsFile::publish(const HealthOutcome& outcome) const {
  namespace fs = std::filesystem;
  std::error_code read_only;
  try {
    const FileLock lock(file_.parent_path(), for_up_to(std::chrono::seconds(1)));
    std::vector<StoredFault> faults = faults_in(stored_text());
    std::erase_if(faults, [&](const StoredFault& fault) {
      return std::ranges::count(faults_at_start_, fault) > 0 && has_judged(outcome, fault);
    });
    const bool is_new = !exists(file_);
    write_text(file_, with_prefix(format_metrics(outcome, faults), usual_prefix, prefix_));
    // node_exporter runs as a user of its own.
    if (is_new)
      fs::permissions(file_, fs::perms::group_read | fs::perms::others_read,
                      fs::perm_options::add | fs::perm_options::nofollow, read_only);
  } catch (const std::runtime_error&) {
    if (faults_in(stored_text()).empty() && !fs::remove(file_, read_only) &&
        !fs::is_symlink(file_, read_only))
      fs::resize_file(file_, 0, read_only);
    throw;
  }
}

}  // namespace assay::launcher
