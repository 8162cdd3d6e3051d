#include "ctest/report/drain.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ctest/report/escape.hpp"
#include "ctest/report/triage.hpp"

namespace assay::report {
namespace {

constexpr std::size_t longest_drain_reason = 300;

std::string as_field(std::string_view text) {
  std::string field = printable(text);
  std::ranges::replace_if(field, [](char letter) { return letter == '\t' || letter == '\n'; }, ' ');
  return field;
}

std::string name_within_node(const Concern& concern) {
  const Suspect& suspect = concern.suspect;
  if (suspect.title == suspect.node) return "the node";
  return concern.card != nullptr ? concern.card->short_title() : suspect.title;
}

/// A node's reason, in the form of assay-health's last line. The first of the concerns is the worst.
std::string drain_reason(const std::vector<const Concern*>& concerns) {
  const Concern& worst = *concerns.front();
  const Suspect& suspect = worst.suspect;
  std::string reason = suspect.proof == Suspect::Proof::none ? "UNKNOWN: " : "FAILED: ";
  reason += suspect.title == suspect.node ? suspect.cause : name_within_node(worst) + " " + suspect.reason();
  if (reason.size() > longest_drain_reason) reason = reason.substr(0, longest_drain_reason) + "...";
  std::vector<std::string> others;
  for (const Concern* other : std::span(concerns).subspan(1)) others.push_back(name_within_node(*other));
  return others.empty() ? reason : fmt::format("{}; also suspect: {}", reason, fmt::join(others, ", "));
}

}  // namespace

std::optional<std::string> unfit_for_drain_list(const std::filesystem::path& file) {
  if (!file.has_filename()) return "give the name of a file";
  if (file.extension() == ".xml") return file.string() + " is named like a result file";
  std::error_code absent;
  const std::filesystem::file_status status = std::filesystem::symlink_status(file, absent);
  if (exists(status) && !is_regular_file(status))
    return file.string() + " is a folder, a link or a device, and the list must be a plain file";
  return std::nullopt;
}

void write_drain_list(const Review& review, const std::filesystem::path& file) {
  const std::vector<Concern> concerns = triage(review);
  std::vector<std::string> nodes;
  std::map<std::string, std::vector<const Concern*>> of_node;
  for (const Concern& concern : concerns) {
    const std::string& node = concern.suspect.node;
    if (!node.empty() && !of_node.contains(node)) nodes.push_back(node);
    of_node[node].push_back(&concern);
  }
  if (nodes.empty() && !decide_verdict(review).passed()) {
    fmt::print(stderr, "assay-report: {} was not written, because the failure belongs to no node\n",
               file.string());
    return;
  }
  write_file(file, [&](std::ostream& out) {
    for (const std::string& node : nodes)
      out << as_field(node) << '\t' << as_field(drain_reason(of_node.at(node))) << '\n';
  });
  if (of_node.contains("") || (review.comparison && review.comparison->refusal))
    fmt::print(stderr, "assay-report: {} may lack nodes, because a failure belongs to no node\n",
               file.string());
}

}  // namespace assay::report
