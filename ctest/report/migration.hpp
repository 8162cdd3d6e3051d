// Brings the results of an earlier release up to date as they are read, so that no other code knows of it.
#pragma once

#include "ctest/report/results.hpp"

namespace assay::report {

/// Release 0.1.0 gave a case's sizes, variant, layout, inputs and device only in its name, and a known
/// fault only in words. This adds them as properties, and never changes a property that is there.
void migrate(DeviceResults& results);

}  // namespace assay::report
