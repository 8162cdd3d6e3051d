// assay-validate: a tier on every GPU, through CTest or, for the burn-in, on this terminal.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace assay::launcher {

/// For a run that will start on other machines. Throws the first problem with the settings.
void check_settings(const std::filesystem::path& program_file);

/// `tree` is the build folder or the installed tree, and `programs` its folder of programs. Unless the run is
/// refused or is a burn-in, this process becomes CTest. Returns the exit status.
int validate(const std::filesystem::path& tree, const std::filesystem::path& programs,
             const std::vector<std::string>& arguments);

}  // namespace assay::launcher
