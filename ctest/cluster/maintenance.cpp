#include "ctest/cluster/maintenance.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <cstdio>
#include <ranges>

#include "ctest/cluster/slurm.hpp"
#include "ctest/launcher/plan.hpp"

namespace assay::cluster {
namespace {

std::string names_in(const std::map<std::string, std::string>& reasons) {
  return fmt::format("{}", fmt::join(std::views::keys(reasons), ","));
}

}  // namespace

std::optional<std::map<std::string, std::string>> drained_among(const std::set<std::string>& nodes) {
  const Answer list = list_drained(fmt::format("{}", fmt::join(nodes, ",")));
  return list.succeeded ? std::optional(by_first_word(list)) : std::nullopt;
}

Maintenance::Maintenance(std::map<std::string, std::string> reasons)
    : reasons_(std::move(reasons)), reservation_("assay-" + launcher::new_run_id()) {
  const std::string nodes = names_in(reasons_);
  const Answer reserved = ask({"scontrol", "create", "reservation", "ReservationName=" + reservation_,
                               "Nodes=" + nodes, fmt::format("Users={}", getuid()), "StartTime=now",
                               "Duration=infinite", "Flags=MAINT,IGNORE_JOBS"});
  if (!reserved.succeeded)
    throw std::runtime_error("Slurm did not reserve the drained nodes: " + reserved.text);
  fmt::print("The reservation {} keeps other jobs from these nodes, until they are drained again:\n",
             reservation_);
  for (const auto& [node, reason] : reasons_) fmt::print("{}\t{}\n", node, reason);
  std::fflush(stdout);
  if (const Answer resumed = ask({"scontrol", "update", "NodeName=" + nodes, "State=RESUME"});
      !resumed.succeeded) {
    end();
    throw std::runtime_error("Slurm did not resume the drained nodes: " + resumed.text);
  }
}

/// A node that was drained meanwhile keeps that newer reason.
void Maintenance::end() const {
  const auto drained = by_first_word(list_drained(names_in(reasons_)));
  Strings in_service;
  for (const auto& [node, reason] : reasons_) {
    if (!drained.contains(node) && !drain_node(node, reason).succeeded) in_service.push_back(node);
  }
  if (!in_service.empty())
    throw std::runtime_error(fmt::format("drain {} before you delete it", fmt::join(in_service, ",")));
  if (const Answer answer = ask({"scontrol", "delete", "ReservationName=" + reservation_}); !answer.succeeded)
    throw std::runtime_error(answer.text);
}

Maintenance::~Maintenance() {
  try {
    end();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "assay-slurm: the reservation %s stays: %s\n", reservation_.c_str(), error.what());
  }
}

}  // namespace assay::cluster
