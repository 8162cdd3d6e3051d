// assay-slurm: submits a job for each node, or for the tier fabric one over all of them, and one that merges
// the fleet's report. See docs/fleet.md.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/mman.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <csignal>
#include <ranges>
#include <set>
#include <system_error>
#include <thread>

#include "common/exit_status.hpp"
#include "common/files.hpp"
#include "common/parse.hpp"
#include "common/text.hpp"
#include "ctest/cluster/cluster.hpp"
#include "ctest/cluster/maintenance.hpp"
#include "ctest/cluster/slurm.hpp"
#include "ctest/launcher/child.hpp"
#include "ctest/launcher/planner.hpp"

namespace assay::cluster {
namespace {

struct Output {
  int status;
  Strings lines;
};

/// The command's errors go to the user.
Output output_of(const Strings& command) {
  std::string text;
  const launcher::Ending ending = launcher::run_child(
      command, [&](std::string_view piece) { text += piece; }, /*attached=*/false, /*with_errors=*/false);
  if (!ending.status) throw std::runtime_error(command[0] + " " + ending.description);
  return {*ending.status, split(text, "\n")};
}

std::filesystem::path full_path(const std::filesystem::path& path) {
  return weakly_canonical(absolute(path));
}

struct TimeLimit {
  std::int64_t minutes;           ///< for Slurm, which takes 0 for no limit
  std::int64_t expected_minutes;  ///< the same, but never 0
};

TimeLimit time_limit_of(const CommandLine& line, const std::string& tier) {
  const bool given = !line.text("time").empty();
  const std::string duration = tier == "stress" || tier == "hunt" ? variable("ASSAY_DURATION") : "";
  const double seconds = duration.empty() ? 0 : parse_duration("ASSAY_DURATION", duration);
  if (std::isinf(seconds) && !given)
    throw UsageError("ASSAY_DURATION=forever needs --time, which then ends the burn-in");
  const std::int64_t burn_in = std::isinf(seconds) ? 0 : std::llround(std::ceil(seconds / 60));
  const std::int64_t minutes = given ? line.number("time") : 60 + burn_in + burn_in / 10;
  if (minutes != 0 && minutes <= burn_in)
    throw UsageError(
        fmt::format("--time {} would end the job before its burn-in of {} minutes", minutes, burn_in));
  return {minutes, minutes != 0 ? minutes : 60 + burn_in};
}

std::set<std::string> nodes_of(const CommandLine& line) {
  std::string list = line.text("nodes");
  if (list.empty()) {
    const Output info =
        output_of({"sinfo", "--noheader", "--partition", line.text("partition"), "--format", "%N"});
    if (info.status != 0) throw std::runtime_error("sinfo did not list the partition's nodes");
    list = fmt::format("{}", fmt::join(info.lines, ","));
  }
  const Strings names = list.empty() ? Strings() : output_of({"scontrol", "show", "hostnames", list}).lines;
  if (names.empty())
    throw UsageError(fmt::format("'{}' has no nodes", list.empty() ? line.text("partition") : list));
  return {names.begin(), names.end()};
}

/// A site may keep the environment from its jobs, as with SBATCH_EXPORT=NONE. So a job's script holds the
/// settings of assay and of what it uses.
Variables job_variables(int gpus) {
  constexpr const char* wanted =
      "@(@(ASSAY_|GTEST_|CTEST_|OMP_|OPENBLAS_|CUDA_|CUBLAS|CUSOLVER|CUFFT|NCCL_)*([[:alnum:]_])"
      "|NVIDIA_TF32_OVERRIDE|PATH|LD_LIBRARY_PATH|LD_PRELOAD)";
  Variables variables;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string name = std::string(*entry).substr(0, std::string_view(*entry).find('='));
    if (matches(name, wanted)) variables[name] = variable(name.c_str());
  }
  // Slurm chooses the visible cards and names the node.
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "ASSAY_NODE"}) variables.erase(name);
  for (const char* name : {"ASSAY_KNOWN_ISSUES", "ASSAY_FLOORS", "ASSAY_BASELINE"}) {
    if (!variable(name).empty()) variables[name] = full_path(variable(name));
  }
  variables["ASSAY_REQUIRE_GPUS"] = std::to_string(gpus);
  variables["ASSAY_RESULTS"] = ".";
  if (gpus == 0) variables["ASSAY_DEV"] = "cpu";
  return variables;
}

std::string job_script(const Variables& variables, const Strings& command) {
  const auto quote = [](const std::string& word) { return "'" + replace_all(word, "'", R"('\'')") + "'"; };
  std::string script = "#!/bin/bash\n";
  for (const auto& [name, value] : variables) script += fmt::format("export {}={}\n", name, quote(value));
  script += "exec";
  for (const std::string& word : command) script += " " + quote(word);
  return script + "\n";
}

/// sbatch prints "ID" or "ID;CLUSTER". The user's own options come last, and so win.
Output submit(const CommandLine& line, const std::string& name, const std::filesystem::path& folder,
              const Strings& options, const std::string& script) {
  // The script becomes this process's standard input, which sbatch inherits.
  const int file = memfd_create("script", 0);
  if (pwrite(file, script.data(), script.size(), 0) != std::ssize(script) || dup2(file, STDIN_FILENO) < 0)
    throw std::system_error(errno, std::generic_category(), "the job's script");
  if (file != STDIN_FILENO) close(file);

  Strings command{"sbatch",     "--parsable", "--nodes",  "1",          "--no-requeue",
                  "--job-name", name,         "--output", name + ".txt"};
  if (!line.text("partition").empty()) command.push_back("--partition=" + line.text("partition"));
  return output_of(command + Strings{"--chdir", folder} + options + line.passed_on);
}

/// Not launcher::interrupted(), which would also stop the commands that put the nodes back.
volatile std::sig_atomic_t is_stopped = 0;

void await_jobs(const Strings& jobs) {
  for (std::chrono::seconds pause{1};; pause = std::min(pause + pause, std::chrono::seconds(8))) {
    std::this_thread::sleep_for(pause);
    if (is_stopped != 0) ask(Strings{"scancel"} + jobs);
    const Answer queue = ask({"squeue", "--noheader", "--all", "--me", "--format", "%A %T"}, false);
    const auto queued = by_first_word(queue);
    const auto is_queued = [&](const std::string& job) { return queued.contains(job); };
    if (queue.succeeded ? std::ranges::none_of(jobs, is_queued) : is_stopped != 0) return;
  }
}

/// Throws UsageError for what would only show in every job.
void check_before_submitting(const CommandLine& line, const std::filesystem::path& program) {
  if (!line.unknown.empty()) throw UsageError(line.unknown.front() + ": unknown option (see --help)");
  if (!line.problem.empty()) throw UsageError(line.problem);
  if ((line.text("nodes") + line.text("partition")).empty())
    throw UsageError("name the nodes with --nodes or --partition");
  const std::filesystem::path results = line.text("results");
  if (results.empty()) throw UsageError("name a folder with --results");
  if (!line.find("gpus")) throw UsageError("say with --gpus how many each node must have");
  if (exists(results) && !(is_directory(results) && is_empty(results)))
    throw UsageError(results.string() + " is not empty, and an earlier run must not count for this one");
  unsetenv("ASSAY_REQUIRE_GPUS");  // this machine need have none
  const bool is_fabric = variable("ASSAY_TIER") == "fabric";
  if (is_fabric) {
    if (line.is_on("drained"))
      throw UsageError("--drained cannot serve the tier fabric, in which a node needs partners");
    setenv("ASSAY_MEETING", full_path(results / "meeting").c_str(), 1);
    setenv("RANK", "0", 1);  // for the look at the settings
    setenv("WORLD_SIZE", "2", 1);
  }
  try {
    launcher::check_settings(program);
  } catch (const std::runtime_error& error) {
    throw UsageError(error.what());
  }
  for (const char* name : {"RANK", "WORLD_SIZE"}) unsetenv(name);
}

/// The job's id, unless it was refused.
std::optional<std::string> id_of(const Output& job) {
  if (job.status != 0 || job.lines.empty()) return std::nullopt;
  return job.lines.back().substr(0, job.lines.back().find(';'));
}

/// One job over those of the nodes that can start it. A node that fails must not end it for the others.
std::optional<std::string> submit_fabric(const CommandLine& line, const std::set<std::string>& nodes,
                                         const Strings& options, const Variables& variables,
                                         const std::filesystem::path& program) {
  const Output states = output_of({"sinfo", "--noheader", "--all", "--Node", "--nodes",
                                   fmt::format("{}", fmt::join(nodes, ",")), "--format", "%N %T"});
  std::set<std::string> able;
  for (const std::string& state : states.lines) {
    if (matches(state, "* @(idle|alloc|mix|compl|plan)*([a-z+~#%-])"))
      able.insert(state.substr(0, state.find(' ')));
  }
  if (able.size() < 2)
    throw std::runtime_error(
        fmt::format("the tier fabric needs 2 nodes, but {} can start a job", able.size()));
  const Strings place{fmt::format("--nodes={}", able.size()),
                      fmt::format("--nodelist={}", fmt::join(able, ",")), "--no-kill"};
  const Strings command{
      "srun",         "--ntasks-per-node=1",
      "--export=ALL", "--cpu-bind=none",
      "--no-kill",    "--kill-on-bad-exit=0",
      "--wait=0",     "/bin/sh",
      "-c",           R"(cd "nodes/$SLURMD_NODENAME" && exec "$0" --node "$SLURMD_NODENAME" >assay.txt 2>&1)",
      program};
  return id_of(submit(line, "assay", full_path(line.text("results")), place + options,
                      job_script(variables, command)));
}

}  // namespace

int submit_fleet(const Strings& arguments) {
  const CommandLine line(arguments,
                         {"nodes", "partition", "gpus", "results", "tree", "tier", "time", "patience"},
                         {"wait", "drained"});
  const std::filesystem::path programs = full_path(line.text("tree")) / "bin";
  const std::string tier = line.find("tier").value_or(variable("ASSAY_TIER", "quick"));
  setenv("ASSAY_TIER", tier.c_str(), 1);
  check_before_submitting(line, programs / "assay");
  const int gpus = line.number("gpus");
  const bool waits = line.is_on("wait");
  const bool retests_drained = line.is_on("drained");
  const TimeLimit limit = time_limit_of(line, tier);
  // Slurm removes a job that cannot end by its deadline, so a node that is down does not hold up the merge.
  const std::int64_t deadline = line.number("patience", "3600") + 60 * limit.expected_minutes;
  const std::set<std::string> nodes = nodes_of(line);
  const Variables variables = job_variables(gpus);

  const std::filesystem::path results = full_path(line.text("results"));
  for (const std::string& node : nodes) create_directories(results / "nodes" / node);
  Strings merge{programs / "assay-report", "peers", results / "nodes", "--output", results};
  merge = merge + Strings{fmt::format("--gpus={}", gpus), fmt::format("--nodes={}", fmt::join(nodes, ","))};
  output_of(merge);  // until the merge, the report says that no node has answered
  merge = merge + Strings{"--drain", results / "drain.txt"};  // not before, when it would list every node
  if (const std::string baseline = variable("ASSAY_BASELINE"); !baseline.empty())
    merge =
        merge + Strings{"--baseline", full_path(baseline), "--threshold", variable("ASSAY_THRESHOLD", "5")};

  Strings whole_node{"--exclusive", "--mem=0", fmt::format("--time={}", limit.minutes),
                     fmt::format("--deadline=now+{}seconds", deadline)};
  if (gpus > 0) whole_node.push_back(fmt::format("--gres=gpu:{}", gpus));
  std::optional<Maintenance> maintenance;
  const auto drained = drained_among(nodes);
  if (!drained && retests_drained) throw std::runtime_error("sinfo did not say which nodes are drained");
  if (drained && !drained->empty() && retests_drained) {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, [](int) { is_stopped = 1; });
    maintenance.emplace(*drained);
  } else if (drained && !drained->empty()) {
    fmt::print(stderr, "These nodes are drained, and start no job without --drained: {}\n",
               fmt::join(std::views::keys(*drained), ", "));
  }
  Strings jobs;
  if (const auto job = tier == "fabric"
                           ? submit_fabric(line, nodes, whole_node, variables, programs / "assay-validate")
                           : std::nullopt)
    jobs.push_back(*job);
  for (const std::string& node : tier == "fabric" ? std::set<std::string>() : nodes) {
    Strings place{"--nodelist", node};
    if (maintenance && maintenance->has(node)) place.push_back("--reservation=" + maintenance->reservation());
    if (const auto job =
            id_of(submit(line, "assay", results / "nodes" / node, place + whole_node,
                         job_script(variables, {programs / "assay-validate", "--node", node})))) {
      jobs.push_back(*job);
    } else {
      fmt::print(stderr, "{}: not submitted, so the report will name it as missing\n", node);
    }
  }
  if (jobs.empty()) throw std::runtime_error("No job was submitted.");

  fmt::print("Submitted; the fleet's report will be {}\n", (results / "report.html").string());
  std::fflush(stdout);
  if (retests_drained) {
    // No node may be left for a last job, so the report is merged here.
    await_jobs(jobs);
    maintenance.reset();
    std::fflush(nullptr);
    launcher::replace_process(merge);
  }
  Strings last{"--dependency", fmt::format("afterany:{}", fmt::join(jobs, ":")), "--time", "30"};
  if (waits) last.emplace_back("--wait");
  const int status = submit(line, "assay-fleet", results, last, job_script(variables, merge)).status;
  if (!waits) return status;
  const std::string report = contents_of(results / "assay-fleet.txt").value_or("");
  if (report.empty()) throw std::runtime_error("the job that merges the report left no assay-fleet.txt");
  fmt::print("{}", report);
  return status;
}

}  // namespace assay::cluster
