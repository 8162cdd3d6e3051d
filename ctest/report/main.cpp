// assay-report: merges, summarises and compares result files.
#include <iostream>

#include "ctest/report/baseline.hpp"
#include "ctest/report/command_line.hpp"
#include "ctest/report/drain.hpp"
#include "ctest/report/escape.hpp"
#include "ctest/report/export.hpp"
#include "ctest/report/fleet_outputs.hpp"
#include "ctest/report/floor_rows.hpp"
#include "ctest/report/host_list.hpp"
#include "ctest/report/junit.hpp"
#include "ctest/report/merging.hpp"
#include "ctest/report/pages.hpp"
#include "ctest/report/rank.hpp"
#include "ctest/report/remarks.hpp"
#include "ctest/report/retest.hpp"
#include "ctest/report/speed.hpp"
#include "ctest/report/summary.hpp"
#include "ctest/report/triage.hpp"

namespace assay::report {
namespace {

struct Arguments {
  std::vector<std::filesystem::path> inputs;
  std::vector<std::filesystem::path> retests;
  std::filesystem::path output;
  std::string subject = "native";
  std::string baseline = "vendor";
  bool every_case = false;
  bool brief = false;
  bool force = false;
  std::filesystem::path old_results;
  double threshold_percent = default_threshold_percent;
  Expectation expectation;
  FleetOutputs fleet_outputs;  ///< known even if a later option is refused
};

/// Every verdict comes from this review. Bad input is a finding in it, and no error, so that the command
/// still replaces its earlier reports.
Review review_of(const std::vector<Source>& sources, const Arguments& arguments) {
  const auto review_one = [&](const std::vector<Source>& round, const Expectation& expectation) {
    Review review = review_fleet(Fleet(round), expectation);
    if (arguments.old_results.empty()) return review;
    try {
      review.comparison = compare(read_baseline(arguments.old_results), review.fleet,
                                  arguments.threshold_percent, !expectation.nodes.empty());
    } catch (const std::runtime_error& error) {
      review.comparison = Comparison{.refusal = error.what()};
    }
    return review;
  };
  return review_with_retests(sources, arguments.retests, arguments.expectation, review_one);
}

int print_verdict(const RunVerdict& verdict) {
  fmt::print("Verdict: {}\n", verdict.text());
  return status_of(verdict.passed());
}

int print_summary(const Arguments& arguments) {
  const Summary summary = summarise_review(review_of(find_sources(arguments.inputs), arguments));
  fmt::print("{}", summary.details);
  return print_verdict(summary.verdict);
}

/// Names the missing and unreadable results, for a command whose output is not the verdict.
int report_gaps(const std::vector<Suspect>& gaps) {
  for (const Suspect& gap : gaps) fmt::print(stderr, "assay-report: {}\n", printable(gap.text()));
  return status_of(gaps.empty());
}

void print_speed(const Arguments& arguments) {
  std::vector<DeviceResults> parts;
  for_each_device(find_sources(arguments.inputs),
                  [&](const std::string& /*node*/, DeviceResults part) { parts.push_back(std::move(part)); });
  bool found = false;
  for (const DeviceResults& device : merge(std::move(parts))) {
    const std::string table =
        speed_table(device, arguments.subject, arguments.baseline, arguments.every_case);
    if (table.empty()) continue;
    found = true;
    fmt::print("{} over {} on {} ({})\n\n{}\n", markdown_text(arguments.subject),
               markdown_text(arguments.baseline), device.device,
               markdown_text(device.properties.text(property::gpu_name).value_or("CPU")), table);
  }
  if (!found)
    throw std::runtime_error(
        fmt::format("no case was timed for both {} and {}", arguments.subject, arguments.baseline));
}

int print_ranks(const Arguments& arguments) {
  const Fleet fleet(find_sources(arguments.inputs));
  const int status = report_gaps(fleet.gaps());
  fmt::print("{}", rank_tables(fleet));
  return status;
}

int print_comparison(const Arguments& arguments) {
  const Review review = review_of(find_sources(arguments.inputs), arguments);
  if (!review.comparison) throw CLI::ValidationError("old", "the baseline's path is empty");
  fmt::print("{}", describe(*review.comparison));
  return print_verdict(decide_verdict(review));
}

int print_peers(Arguments& arguments) {
  if (const auto others = arguments.fleet_outputs.remove_earlier(); !others.empty())
    throw CLI::ValidationError(others.front().string(),
                               "`peers` did not write this file, and will not replace it");
  std::vector<Source> sources = find_sources(arguments.inputs);
  if (!arguments.output.empty()) {
    std::erase_if(sources, [&](const Source& source) {  // the reports' own folder is no node
      std::error_code absent;
      return source.problem && !source.node.empty() &&
             std::filesystem::equivalent(source.file, arguments.output, absent);
    });
  }
  const Review review = review_of(sources, arguments);
  const RunVerdict verdict = decide_verdict(review);
  const std::vector<Concern> concerns = triage(review);
  if (!arguments.output.empty()) {
    DeviceResults results = as_results(review.fleet, review.suspects);
    if (!verdict.passed() && results.count(Status::failed) == 0)
      results.cases.push_back({"Assay", "Verdict", Status::failed, verdict.text()});
    std::filesystem::create_directories(arguments.output);
    write_results(results, arguments.output / fleet_file);
    write_pages(review, arguments.output);
  }
  for (const Concern& concern : concerns) fmt::print("{}\n", printable(concern.suspect.text()));
  for (const Suspect& one : review.watched) fmt::print("Watch: {}\n", printable(one.text()));
  if (const auto& list = arguments.fleet_outputs.drain_list; !list.empty()) write_drain_list(review, list);
  arguments.fleet_outputs.restore_modes();
  if (review.comparison) fmt::print("Against the baseline: {}.\n", review.comparison->tally());
  return print_verdict(verdict);
}

/// Writes to the file of -o, or to standard output.
void emit(const Arguments& arguments,
          const std::function<void(const std::vector<Source>&, std::ostream&)>& write) {
  const std::vector<Source> sources = find_sources(arguments.inputs);
  for (const Source& source : sources) {
    std::error_code absent;
    if (std::filesystem::equivalent(source.file, arguments.output, absent))
      throw std::runtime_error(arguments.output.string() + ": is one of the inputs");
  }
  if (!arguments.output.empty())
    return write_file(arguments.output, [&](std::ostream& out) { write(sources, out); });
  write(sources, std::cout);
  if (!std::cout.flush()) throw std::runtime_error("standard output cannot be written");
}

void add_threshold(CLI::App& command, Arguments& arguments) {
  const auto read = [&arguments](const std::string& text) {
    const std::optional<double> percent = parse_percentage(text);
    if (!percent)
      throw CLI::ValidationError("--threshold", "'" + text + "' is not a percentage, such as 5 or 2.5%");
    arguments.threshold_percent = *percent;
  };
  command.add_option_function<std::string>("--threshold", read, "The change in percent that counts")
      ->default_str(fmt::format("{}", default_threshold_percent));
}

void add_required_versions(CLI::App& command, Arguments& arguments) {
  command
      .add_option("--require-version",
                  "Fail unless each card ran with these, such as 'driver=580,cublas>=13.1'")
      ->type_name("LIST")
      ->envname("ASSAY_REQUIRE_VERSION")
      ->take_all()
      ->each([&arguments](const std::string& list) {
        try {
          std::ranges::move(parse_versions("its value", list),
                            std::back_inserter(arguments.expectation.versions));
        } catch (const UsageError& error) {
          throw CLI::ValidationError(error.what());
        }
      });
}

void add_baseline(CLI::App& command, Arguments& arguments) {
  command.add_option("--baseline", arguments.old_results, "Also compare with these results");
  add_threshold(command, arguments);
}

void declare(CLI::App& app, Arguments& arguments, int& status) {
  const auto command = [&](const char* name, const char* description) {
    CLI::App* const sub = app.add_subcommand(name, description);
    sub->add_option("results", arguments.inputs, "Result files, or folders of them")->required();
    return sub;
  };
  command("summary", "Print the verdict; exit 1 unless it is a pass")->callback([&] {
    status = print_summary(arguments);
  });

  CLI::App* const merge = command("merge", "Write one JUnit file per device")->callback([&] {
    status = report_gaps(write_merged(arguments.inputs, arguments.output, arguments.brief));
  });
  merge->add_option("-o,--output", arguments.output, "The folder to write to")->required();
  merge->add_flag("--brief", arguments.brief, "Leave out the cases' properties, to fit a CI service's limit");

  CLI::App* const baseline =
      app.add_subcommand("baseline", "Store results as the baseline, in place of the last one");
  baseline->add_option("results", arguments.old_results, "A result file, or a folder of them")->required();
  baseline->add_option("-o,--output", arguments.output, "The baseline's folder")->required();
  baseline->add_flag("--force", arguments.force, "Even if they failed or are incomplete");
  baseline->callback([&] {
    const std::size_t files = store_baseline(arguments.old_results, arguments.output, arguments.force);
    fmt::print("Stored {} in {}\n", count_of(files, "file"), arguments.output.string());
  });

  CLI::App* const speed =
      command("speed", "Compare two implementations of one run")->callback([&] { print_speed(arguments); });
  speed->add_option("--of", arguments.subject, "The implementation to rate")->capture_default_str();
  speed->add_option("--over", arguments.baseline, "The one to compare it with")->capture_default_str();
  speed->add_flag("--cases", arguments.every_case, "A row per case, in place of the means");

  command("rank", "Order the implementations of each case by their times")->callback([&] {
    status = print_ranks(arguments);
  });

  CLI::App* const comparing = app.add_subcommand(
      "compare", "Compare a run with a baseline; exit 1 on a regression, or if the run failed");
  comparing->add_option("old", arguments.old_results, "The baseline: any results")->required();
  comparing->add_option("new", arguments.inputs, "The results to hold to it")->required();
  add_threshold(*comparing, arguments);
  add_required_versions(*comparing, arguments);
  comparing->callback([&] { status = print_comparison(arguments); });

  CLI::App* const peers = command(
      "peers", "Name each card that is wrong, missing or slower than its peers; exit 1 if there is one");
  peers->add_option("--nodes", "The hosts that must have results, such as a,b or node[01-64]")
      ->type_name("HOSTS")
      ->take_all()
      ->each([&](const std::string& list) {
        try {
          arguments.expectation.nodes.merge(expand_host_list(list));
        } catch (const UsageError& error) {
          throw CLI::ValidationError(error.what());
        }
      });
  peers
      ->add_option("--round", arguments.expectation.round_days,
                   "Results are stale if so many days older than the newest")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  peers
      ->add_option("--retest", arguments.retests,
                   "A folder of nodes whose results replace their earlier ones; repeatable")
      ->allow_extra_args(false);
  peers->add_option("--gpus", arguments.expectation.gpus_per_node, "The GPUs that each must have")
      ->check(CLI::Range(0, 1024));
  peers->add_option("-o,--output", arguments.output, "A folder for fleet.xml, report.html and summary.md")
      ->trigger_on_parse()
      ->each([&](const std::string& folder) { arguments.fleet_outputs.folder = folder; });
  peers->add_option("--drain", "A file for the nodes to drain: on each line a node, a tab and the reason")
      ->type_name("FILE")
      ->trigger_on_parse()
      ->check([](const std::string& file) { return unfit_for_drain_list(file).value_or(""); })
      ->each([&](const std::string& file) { arguments.fleet_outputs.drain_list = file; });
  add_baseline(*peers, arguments);
  add_required_versions(*peers, arguments);
  peers->callback([&] { status = print_peers(arguments); });

  const auto writer = [&](const char* name, const char* description, auto write) {
    CLI::App* const sub =
        command(name, description)->callback([&arguments, write] { emit(arguments, write); });
    sub->add_option("-o,--output", arguments.output, "The file to write (default: standard output)");
    return sub;
  };
  const auto page = [&arguments, &status](auto write) {
    return [&arguments, &status, write](const std::vector<Source>& sources, std::ostream& out) {
      const Review review = review_of(sources, arguments);
      write(review, out);
      status = report_gaps(review.fleet.gaps());
      if (!review.comparison || !review.comparison->refusal) return;
      fmt::print(stderr, "assay-report: {}\n", printable(*review.comparison->refusal));
      status = exit_status::failed;
    };
  };
  add_baseline(*writer("html", "Write the report as one page", page(write_html)), arguments);
  add_baseline(*writer("markdown", "Write a summary for a CI job's page", page(write_markdown)), arguments);
  writer("floors", "Write the rates of cards that you trust, as a table for --floors", write_floor_rows);
  const auto table = [&status](auto write) {
    return [&status, write](const std::vector<Source>& sources, std::ostream& out) {
      status = report_gaps(write(sources, out));
    };
  };
  writer("csv", "Write a row per case", table(write_csv));
  writer("json", "Write every case with all its properties", table(write_json));
}

}  // namespace
}  // namespace assay::report

int main(int argc, char** argv) {
  assay::report::Arguments arguments;
  const int status =
      assay::report::run_tool("assay-report", "Merges, summarises and compares assay's result files.", argc,
                              argv, [&](CLI::App& app, int& set) { declare(app, arguments, set); });
  try {
    if (status == assay::exit_status::usage) std::ignore = arguments.fleet_outputs.remove_earlier();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "assay-report: %s\n", error.what());
  }
  return status;
}
