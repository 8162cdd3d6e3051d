#pragma once

#include <filesystem>
#include <vector>

#include "ctest/report/suspect.hpp"

namespace assay::report {

/// Writes one JUnit file per device of one node. `brief` leaves out the cases' properties, for a CI service
/// that limits the size of JUnit and shows none of them. Returns the inputs' gaps, which are failures in
/// run.xml too.
std::vector<Suspect> write_merged(const std::vector<std::filesystem::path>& inputs,
                                  const std::filesystem::path& folder, bool brief);

}  // namespace assay::report
