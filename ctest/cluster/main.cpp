// assay-cluster: assay's work with Slurm. People start it through the scripts assay-drain and assay-slurm.
#include <fnmatch.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "common/exit_status.hpp"
#include "common/parse.hpp"
#include "ctest/cluster/cluster.hpp"

namespace assay::cluster {

CommandLine::CommandLine(const Strings& words, std::initializer_list<const char*> with_value,
                         std::initializer_list<const char*> flags) {
  std::vector<Setting> known;
  for (const char* name : with_value) known.push_back({.name = name, .value = "VALUE", .repeats = true});
  for (const char* name : flags) known.push_back({name, ""});
  const auto dashes = std::ranges::find(words, "--");
  if (dashes != words.end()) passed_on.assign(dashes + 1, words.end());
  unknown.assign(words.begin(), dashes);
  try {
    take_options(known, unknown);
  } catch (const UsageError& error) {
    problem = error.what();
  }
}

int CommandLine::number(const std::string& name, const std::string& otherwise) const {
  constexpr int largest = 9999999;
  return static_cast<int>(parse_number("--" + name, find(name).value_or(otherwise), largest));
}

bool matches(const std::string& text, const char* pattern) {
  return fnmatch(pattern, text.c_str(), FNM_EXTMATCH) == 0;
}

std::string variable(const char* name, const std::string& otherwise) {
  const char* const value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

}  // namespace assay::cluster

int main(int argc, char** argv) {
  const char* const command = argc > 1 ? argv[1] : "cluster";
  const bool drains = std::string_view(command) == "drain";
  const auto complain = [&](const std::exception& error, int status) {
    std::fprintf(stderr, "assay-%s: %s\n", command, error.what());
    return status;
  };
  std::signal(SIGCHLD, SIG_DFL);  // a daemon that starts this may have left it ignored, which defeats waitpid
  try {
    if (drains) return assay::cluster::drain_if_faulty({argv + 2, argv + argc});
    if (std::string_view(command) == "slurm") return assay::cluster::submit_fleet({argv + 2, argv + argc});
    throw assay::UsageError("start it through assay-drain or assay-slurm");
  } catch (const assay::UsageError& error) {
    return complain(error, assay::exit_status::usage);
  } catch (const std::exception& error) {
    // assay-drain's status 1 must only ever mean a faulty node.
    return complain(error, drains ? assay::exit_status::usage : assay::exit_status::failed);
  }
}
