#include "kernels/api/registry.hpp"

#include <deque>

namespace assay {
namespace {

// Function-local, because registrations run during static initialisation. A deque keeps addresses stable.
std::deque<Implementation>& implementations() {
  static std::deque<Implementation> all;
  return all;
}

std::map<std::string, std::function<std::string()>>& libraries() {
  static std::map<std::string, std::function<std::string()>> all;
  return all;
}

}  // namespace

void add_implementation(Implementation implementation) {
  implementations().push_back(std::move(implementation));
}

std::vector<const Implementation*> all_implementations() {
  std::vector<const Implementation*> all;
  for (const Implementation& implementation : implementations()) all.push_back(&implementation);
  return all;
}

std::vector<const Implementation*> implementations_of(std::type_index arguments) {
  std::vector<const Implementation*> found = all_implementations();
  std::erase_if(found, [&](const Implementation* one) { return one->arguments != arguments; });
  return found;
}

bool declare_library(const char* name, std::function<std::string()> version) noexcept {
  libraries()[name] = std::move(version);
  return true;
}

std::map<std::string, std::string> library_versions() {
  std::map<std::string, std::string> versions;
  for (const auto& [name, version] : libraries()) versions[name] = version();
  return versions;
}

}  // namespace assay
