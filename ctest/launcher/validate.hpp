// assay-validate: a tier on every GPU, through CTest or, for the burn-in, on this terminal.
#pragma once

#include <filesystem>

#include "common/settings.hpp"

namespace assay::launcher {

/// `tree` is the build folder or the installed tree, and `programs` its folder of programs. Each word is
/// obeyed or refused. Returns the exit status.
int validate(const std::filesystem::path& tree, const std::filesystem::path& programs, Strings words);

}  // namespace assay::launcher
