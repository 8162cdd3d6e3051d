// The list of nodes to drain: on each line a node, a tab and the reason. docs/fleet.md describes it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "ctest/report/pages.hpp"

namespace assay::report {

/// An earlier list is removed before anything is read, so the path must be one that may be removed.
std::optional<std::string> unfit_for_drain_list(const std::filesystem::path& file);

/// The list is empty only after a pass. If the review fails and names no node, this writes no file. It says
/// on standard error when a cause belongs to no node.
void write_drain_list(const Review& review, const std::filesystem::path& file);

}  // namespace assay::report
