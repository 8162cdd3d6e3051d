#include "ctest/launcher/validate.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <map>
#include <set>

#include "common/card_locks.hpp"
#include "common/files.hpp"
#include "common/text.hpp"
#include "ctest/launcher/announce.hpp"
#include "ctest/launcher/child.hpp"
#include "ctest/launcher/discovery.hpp"
#include "ctest/launcher/scheduler.hpp"

namespace assay::launcher {
namespace {

constexpr const char* validate_help = R"(Runs a tier on every GPU of this machine, and prints the verdict.
usage: assay-validate [TIER] [settings] [ctest options] [-- ctest options]

CTest's options are such as -L '^potrf$'; its own --timeout must follow --. After `stress` or `fabric`, give assay's instead.

Settings. Each is also a variable, such as ASSAY_REQUIRE_GPUS:
{}{}{})";

/// The others are one test of all devices.
bool runs_under_ctest(const std::string& tier) { return tier != "stress" && tier != "fabric"; }

/// The options that this machine's CTest lists in its help, and whether each takes a value. CTest 3.25 would
/// ignore any other word, and so run what was not asked for.
std::map<std::string, bool> ask_ctest_for_options() {
  std::string help;
  const Ending ending = run_child({"ctest", "--help"}, [&](std::string_view piece) { help += piece; });
  if (ending.status != 0) throw CannotTell("ctest " + ending.description);
  // The help of CTest 3.25 shows the first without its value, and the second has one only by choice.
  std::map<std::string, bool> options{{"--test-load", true}, {"--version", false}};
  for (const std::string& line : split(help, "\n")) {
    if (!line.starts_with("  -")) continue;
    const Strings forms = split(line.substr(0, line.find("= ")), ", ");
    const auto is_name = [](const std::string& form) { return form.starts_with('-'); };
    for (const std::string& form : forms) {
      if (is_name(form))
        options.emplace(form.substr(0, form.find_first_of("[=")), !std::ranges::all_of(forms, is_name));
    }
  }
  return options;
}

/// Returns CTest's options in the spelling that every version obeys. A word that is none of them is the tier.
Strings take_ctest_options(const Strings& words, RunPlanner& planner) {
  const std::map<std::string, bool> known = ask_ctest_for_options();
  Strings options;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const std::string name = word->starts_with("-j") ? "-j" : word->substr(0, word->find('='));
    const bool has_next = word + 1 != words.end();
    const bool is_jobs = name == "-j" || name == "--parallel";
    if (!word->starts_with('-')) {
      if (!runs_under_ctest(*word))
        throw UsageError(fmt::format("the tier {} must be the first argument", *word));
      planner.set("tier", *word);
    } else if (!known.contains(name)) {
      throw UsageError(name + " is neither an option of CTest nor a setting of assay (see --help)");
    } else if (!known.at(name)) {
      options.push_back(*word);
    } else if (*word != name) {
      options = options + Strings{name, word->substr(name.size() + (word->at(name.size()) == '=' ? 1 : 0))};
    } else if (has_next && (!is_jobs || word[1].find_first_not_of("0123456789") == std::string::npos)) {
      options = options + Strings{name, *++word};
    } else if (!is_jobs) {  // without a number, -j asks for no more than the default here
      throw UsageError(name + " needs a value");
    }
  }
  return options;
}

void require_one_tier(const Settings& settings) {
  const Strings given = settings.all("tier");
  if (const std::set tiers(given.begin(), given.end()); tiers.size() > 1)
    throw UsageError(
        fmt::format("one tier can be given, but these stand as tiers: {}", fmt::join(tiers, ", ")));
}

/// CTest writes its own files where it runs, and an installed tree may be read-only or shared by many nodes.
std::filesystem::path stand_in_for(const std::filesystem::path& tree, const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder);
  setenv("ASSAY_CTEST_TREE", tree.c_str(), 1);
  write_text(folder / "CTestTestfile.cmake", "include(\"$ENV{ASSAY_CTEST_TREE}/CTestTestfile.cmake\")\n");
  return folder;
}

/// The folder of the locks by which the processes on a card take turns. It is a temporary one, because a
/// network file system is slow to hand a lock over. No card is shared unless both it and the run's record
/// have locks.
class LockFolder {
 public:
  explicit LockFolder(const std::filesystem::path& record) {
    std::error_code none;
    std::string pattern = std::filesystem::temp_directory_path(none) / "assay-XXXXXX";
    if (none || mkdtemp(pattern.data()) == nullptr) return;
    made_ = std::filesystem::absolute(pattern);
    try {
      for (const std::filesystem::path& folder : {made_, record})
        const CardLocks trial(folder, "trial", [] { return false; });
      has_locks_ = true;
    } catch (const std::system_error&) {
      has_locks_ = false;
    }
  }
  LockFolder(const LockFolder&) = delete;
  LockFolder& operator=(const LockFolder&) = delete;
  ~LockFolder() {
    std::error_code ignored;
    if (!made_.empty()) remove_all(made_, ignored);
  }

  [[nodiscard]] std::filesystem::path path() const { return has_locks_ ? made_ : ""; }

 private:
  std::filesystem::path made_;
  bool has_locks_ = false;
};

/// The run passes only if both CTest and the record say so.
int run_under_ctest(const RunPlan& plan, const Strings& command) {
  catch_interrupts();
  const Ending ending = run_child(command, [](std::string_view) {}, true);
  const ResultsFolder folder(plan);
  if (ending.status != 0 && folder.record().passed()) {
    folder.fail_run("Ctest",
                    {fmt::format("ctest {}, though no test's results show why", ending.description)});
    return print_verdict(folder.finish());
  }
  if (announce(plan) && folder.record().passed()) return exit_status::passed;
  return std::max(ending.status.value_or(0), exit_status::failed);
}

void share_hunt_among_selected(RunPlan& plan, const Strings& command) {
  std::string selected;
  run_child(command + Strings{"--show-only=json-v1"}, [&](std::string_view piece) { selected += piece; });
  plan.share_hunt([&](const TestName& test) {
    return selected.find(fmt::format("\"{}.{}\"", test.device, test.routine)) != std::string::npos;
  });
  setenv(handed_plan_variable, encode(plan).c_str(), 1);
}

int validate_with_ctest(RunPlanner& planner, Strings words, const std::filesystem::path& tree,
                        bool is_installed) {
  Settings of_checks;
  Strings options;
  planner.attempt([&] {
    if (std::ranges::any_of(words, [](const std::string& word) { return word.starts_with("--"); }))
      of_checks.take_options(planner.program.check_options(), words);
    options = take_ctest_options(words, planner);
    require_one_tier(planner.settings);
  });
  const bool lists = std::ranges::any_of(options, [](const std::string& word) {
    return word == "-N" || word.starts_with("--show-only") || word == "--print-labels" || is_listing(word);
  });
  planner.set_default("progress-fd", std::to_string(dup(STDOUT_FILENO)));
  planner.outline(of_checks.as_options());
  RunPlan& plan = planner.plan;
  plan.needs_every_test = options.empty();
  if (std::ranges::count(options, "--rerun-failed") > 0) plan.rerun = Rerun::yes;
  if (is_installed && plan.results.string().find('\\') != std::string::npos)
    plan.problems.emplace_back(
        "the results folder has a backslash in its path, and CTest cannot run in such a folder");
  if (const auto failure = lists ? std::nullopt : try_to_claim(plan)) return print_verdict(*failure);
  planner.add_tests();
  if (!plan.problems.empty())
    return print_verdict(ResultsFolder(plan).refuse(plan.problems), refusal_status(plan));

  // CTest would count a test's wait for its turn against --timeout.
  std::optional<LockFolder> locks;
  if (plan.lanes > 1 && !lists && std::ranges::count(options, "--timeout") == 0)
    plan.card_locks = locks.emplace(ResultsFolder(plan).record().place()).path();
  setenv(handed_plan_variable, encode(plan).c_str(), 1);
  // Not --test-dir, in which CTest takes a backslash for a slash.
  std::filesystem::current_path(is_installed ? stand_in_for(tree, plan.results / ".ctest") : tree);
  // The devices' lanes limit the tests that run at once, so the job count only has to be large. The label
  // leaves out the self-tests.
  const std::string jobs = std::to_string(std::max<std::size_t>(64, plan.tests.size()));
  const Strings command = Strings{"ctest", "-j", jobs, "--no-tests=error", "-L", "^(gpu|cpu)$"} + options;
  if (lists) replace_process(command);
  if (plan.hunted_routines > 0 && !options.empty()) share_hunt_among_selected(plan, command);
  return run_under_ctest(plan, command);
}

}  // namespace

int validate(const std::filesystem::path& tree, const std::filesystem::path& programs, Strings words) {
  Program program({programs / "assay"});
  if (std::ranges::count(words, "--help") + std::ranges::count(words, "-h") > 0) {
    fmt::print(validate_help, help_lines(setting::of_launcher), help_lines(setting::of_cases),
               help_lines(program.check_options()));
    return exit_status::passed;
  }
  const auto dashes = std::ranges::find(words, "--");
  const Strings after_dashes(dashes == words.end() ? dashes : dashes + 1, words.end());
  words.erase(dashes, words.end());
  if (!words.empty() && !words.front().starts_with('-')) words.insert(words.begin(), "--tier");
  RunPlanner planner(std::move(program), words);
  words = words + after_dashes;
  const bool is_installed = tree != programs;
  planner.set_default("results", is_installed ? "assay-results" : tree / "results");
  if (runs_under_ctest(planner.settings.text("tier")))
    return validate_with_ctest(planner, words, tree, is_installed);

  planner.attempt([&] { require_one_tier(planner.settings); });
  planner.outline(words);
  if (std::ranges::any_of(words, is_listing)) replace_process(planner.program.command + planner.options());
  return run_without_ctest(planner, {Schedule::Output::terminal});
}

}  // namespace assay::launcher
