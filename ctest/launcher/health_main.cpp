#include "ctest/launcher/health.hpp"

int main(int argc, char** argv) {
  const auto beside = [](const std::filesystem::path& self) {
    return assay::Strings{self.parent_path() / "assay"};
  };
  return assay::launcher::run_health(beside, {argv + 1, argv + argc});
}
