// assay-health as one file. It has the card checks too, and starts itself to run them.
#include <string_view>

#include "ctest/launcher/health.hpp"
#include "fixtures/suite/program.hpp"

int main(int argc, char** argv) {
  static constexpr const char* as_checks = "checks";
  if (argc > 1 && std::string_view(argv[1]) == as_checks)
    return assay::run_program({argv, argv + 2}, {argv + 2, argv + argc}, assay::Scope::all);
  const auto itself = [](const std::filesystem::path& self) { return assay::Strings{self, as_checks}; };
  return assay::launcher::run_health(itself, {argv + 1, argv + argc});
}
