#include "ctest/launcher/closing.hpp"

#include "ctest/report/summary.hpp"

namespace assay::launcher {

using report::DeviceResults;
using report::Status;

void add_closing_cases(std::vector<DeviceResults>& devices) {
  const auto judged = [](const DeviceResults& device) {
    return device.count(Status::skipped) < std::ssize(device.cases);
  };
  if (std::ranges::none_of(devices, judged)) {
    devices.back().cases.push_back({"Assay", "JudgedSomething", Status::failed,
                                    "nothing was judged: every case was filtered out or skipped"});
    return;
  }
  if (devices.front().device == "cpu" &&
      std::ranges::none_of(devices, [&](const auto& one) { return one.is_gpu() && judged(one); }))
    devices.front().cases.push_back({"Assay", "ValidatedAGpu", Status::skipped, "no GPU was validated"});
  for (DeviceResults& device : devices) {
    if (const auto cause = report::unjudged(device))
      device.cases.push_back({"Assay", "JudgedSomething", Status::failed, *cause});
  }
}

}  // namespace assay::launcher
