// assay-health: says in one line whether the cards of this machine are healthy.
#pragma once

#include <filesystem>

#include "common/settings.hpp"

namespace assay::launcher {

/// `checks` gives the command that runs the card checks, from this program's file. Returns the exit status.
int run_health(Strings (*checks)(const std::filesystem::path& self), Strings words);

}  // namespace assay::launcher
