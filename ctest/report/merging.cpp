#include "ctest/report/merging.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include "ctest/report/junit.hpp"
#include "ctest/report/peers.hpp"

namespace assay::report {
namespace {

/// GitLab shows only the first of the cases that have one name.
void shorten(DeviceResults& device) {
  for (CaseResult& result : device.cases) {
    if (const auto attempt = result.properties.text(property::attempt))
      result.name += " (attempt " + *attempt + ")";
    result.properties = {};
  }
}

/// The merged files are one run from now on, so that none is taken for a stale one.
void unite_runs(std::vector<DeviceResults>& devices, const std::set<std::string>& ids,
                const std::set<std::string>& planned) {
  for (DeviceResults& device : devices) {
    Properties united;
    united.add(property::run_id, fmt::format("{}", fmt::join(ids, "+")));
    united.add(property::run_devices, fmt::format("{}", fmt::join(planned, " ")));
    united.absorb(device.properties);
    device.properties = std::move(united);
  }
}

/// Files of the same run stay, so that its devices can be merged one at a time.
void set_earlier_merge_aside(const std::filesystem::path& folder, const std::vector<DeviceResults>& devices) {
  const auto run = devices.empty() ? std::nullopt : devices.front().properties.text(property::run_id);
  for (const std::filesystem::path& file : files_in(folder, ".xml")) {
    const std::string device = file.stem();
    if (fnmatch("@(gpu+([0-9])|cpu|run)", device.c_str(), FNM_EXTMATCH) != 0 ||
        std::ranges::count(devices, device, &DeviceResults::device) > 0)
      continue;
    if (read_results(file).properties.text(property::run_id) != run)
      std::filesystem::rename(file, file.string() + ".kept");
  }
}

}  // namespace

std::vector<Suspect> write_merged(const std::vector<std::filesystem::path>& inputs,
                                  const std::filesystem::path& folder, bool brief) {
  const std::vector<Source> sources = find_sources(inputs);
  const bool holds_inputs = std::ranges::any_of(sources, [&](const Source& source) {
    std::error_code absent;
    return std::filesystem::equivalent(std::filesystem::absolute(source.file).parent_path(), folder, absent);
  });
  if (brief && holds_inputs)
    throw std::runtime_error(folder.string() +
                             ": holds the inputs, which --brief would strip of their measurements");
  std::vector<DeviceResults> parts;
  std::set<std::string> ids;
  std::set<std::string> planned;
  Ledger ledger;
  ledger.read(sources, [&](const Source& /*source*/, std::size_t run, DeviceResults part) {
    ids.insert(ledger.run(run).id);
    planned.insert(ledger.run(run).planned.begin(), ledger.run(run).planned.end());
    if (brief) shorten(part);
    parts.push_back(std::move(part));
  });
  std::vector<Suspect> gaps = ledger.gaps();
  if (!gaps.empty()) parts.push_back({no_device, {}, as_failures(gaps)});
  std::vector<DeviceResults> devices = merge(std::move(parts));
  if (ids.size() > 1) unite_runs(devices, ids, planned);

  std::filesystem::create_directories(folder);
  if (const auto twin = std::ranges::adjacent_find(devices, {}, &DeviceResults::device);
      twin != devices.end()) {
    const std::string cause =
        fmt::format("the inputs hold two different devices called {}; merge each host apart", twin->device);
    if (!holds_inputs)
      write_results({no_device, {}, {{"Assay", "Merges", Status::failed, cause}}}, folder / "run.xml");
    throw std::runtime_error(cause);
  }
  if (!holds_inputs) set_earlier_merge_aside(folder, devices);
  for (const DeviceResults& device : devices) write_results(device, folder / (device.device + ".xml"));
  return gaps;
}

}  // namespace assay::report
