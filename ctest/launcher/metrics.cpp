#include "ctest/launcher/metrics.hpp"

#include <fmt/format.h>

#include <ctime>
#include <map>

#include "common/exit_status.hpp"
#include "common/files.hpp"
#include "common/text.hpp"
#include "ctest/report/escape.hpp"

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

}  // namespace

std::string format_metrics(const HealthOutcome& outcome) {
  Gauges gauges;
  gauges.at("assay_health_status",
            "0 healthy, 1 a fault, 2 a bad option, 3 it could not tell or has not ended.", "") =
      outcome.status;
  gauges.at("assay_health_verdict_info", "The verdict of assay-health, in the label.",
            metric_label("verdict", outcome.line)) = 1;
  gauges.at("assay_health_timestamp_seconds", "When this was written, since 1970.", "") =
      static_cast<double>(std::time(nullptr));
  for (const report::DeviceResults& device : outcome.devices) add_device_gauges(gauges, device);
  return gauges.text();
}

MetricsFile::MetricsFile(const std::filesystem::path& name) {
  const auto require = [&](bool holds, const char* problem) {
    if (!holds) throw UsageError(fmt::format("--prometheus {}: {}", name.string(), problem));
  };
  require(name.extension() == ".prom", "node_exporter reads only a file whose name ends in .prom");
  std::error_code unreadable;
  file_ = std::filesystem::weakly_canonical(absolute(name), unreadable);  // a link is not replaced
  require(is_directory(file_.parent_path(), unreadable), "there is no such folder");
  require(!exists(file_, unreadable) || is_regular_file(file_, unreadable), "it is not a plain file");
}

void MetricsFile::publish(const HealthOutcome& outcome) const {
  try {
    write_text(file_, format_metrics(outcome));
  } catch (const std::runtime_error&) {
    std::error_code read_only;
    std::filesystem::remove(file_, read_only);
    throw;
  }
}

}  // namespace assay::launcher
