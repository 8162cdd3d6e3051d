#include "ctest/launcher/planner.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>

#include "common/exit_status.hpp"
#include "common/parse.hpp"
#include "ctest/launcher/lost_cards.hpp"
#include "ctest/report/versions.hpp"

namespace assay::launcher {
namespace {

bool holds_all_devices(const Listing::Test& test) {
  return test.runs_on == "node" || test.runs_on == "all_gpus";
}

}  // namespace

RunPlanner::RunPlanner(Program to_run, Strings& words, std::filesystem::path start)
    : program(std::move(to_run)), start_(std::move(start)) {
  const Variables variables = std::ranges::count(words, "--ignore-env") > 0 ? Variables{} : assay_variables();
  attempt([&] { settings.take_options(setting::of_launcher, words); });
  attempt([&] { settings.take_options(setting::of_cases, words); });
  settings.take_variables(setting::of_launcher, variables);
  settings.take_variables(setting::of_cases, variables);
}

void RunPlanner::attempt(const std::function<void()>& step) {
  try {
    step();
  } catch (const std::runtime_error& problem) {
    plan.problems.emplace_back(problem.what());
    plan.is_misused |= dynamic_cast<const UsageError*>(&problem) != nullptr;
  }
}

void RunPlanner::set(const std::string& name, const std::string& value) {
  std::erase_if(settings.entries, [&](const Settings::Entry& entry) {
    return entry.setting.name == name && (!entry.is_typed || entry.value.empty());
  });
  Strings words{"--" + name, value};
  settings.take_options(setting::of_launcher, words);
  settings.take_options(setting::of_cases, words);
}

void RunPlanner::set_default(const std::string& name, const std::string& value) {
  if (settings.text(name).empty()) set(name, value);
}

void RunPlanner::outline(const Strings& passed_on) {
  settings.resolve_paths(start_);
  plan.results = settings.text("results");
  plan.id = new_run_id();
  plan.baseline.results = settings.text("baseline");
  plan.program = program.command;
  plan.build = program.build();
  plan.tier = settings.find("tier").value_or("quick");
  plan.selection = "the tier " + plan.tier;
  for (const char* name : {"dev", "shapes", "spread"}) {
    if (const auto value = settings.find(name)) plan.selection += fmt::format(", --{} {}", name, *value);
  }

  Settings of_tests = settings;
  std::erase_if(of_tests.entries, [](const Settings::Entry& entry) {
    const std::string_view name = entry.setting.name;
    return name == "dev" || name == "require-gpus" ||
           std::ranges::count(setting::of_launcher, name, &Setting::name) > 0;
  });
  plan.options = of_tests.as_options() + passed_on + Strings{"--launched-from=" + start_.string()};

  attempt([&] {
    constexpr int most = 1024;
    required_gpus =
        parse_number(settings.origin("require-gpus"), settings.find("require-gpus").value_or("0"), most);
    spreads_ = settings.is_on("spread");
    if (settings.is_on("no-timing"))
      plan.narrowed.emplace_back("--no-timing launched each case only once, so a cached result would pass");
    if (settings.is_on("exact-allocations"))
      plan.narrowed.emplace_back("--exact-allocations left out the guard bands");
    if (const auto text = settings.find("progress-fd")) {
      const auto descriptor = parse_number(settings.origin("progress-fd"), *text, most);
      setenv("ASSAY_PROGRESS_FD", std::to_string(descriptor).c_str(), 1);  // for each test's launcher
    }
    for (const std::string& text : settings.all("require-version")) {
      report::parse_versions(settings.origin("require-version"), text);
      plan.required_versions += text + ",";
    }
    if (const auto text = settings.find("threshold")) {
      const std::optional<double> percent = report::parse_percentage(*text);
      if (!percent)
        throw UsageError(settings.origin("threshold") + " must be a number of percent, such as 5 or 2.5");
      plan.baseline.threshold_percent = *percent;
    }
  });
}

Strings RunPlanner::options() const {
  const std::string devices = settings.text("dev");
  return devices.empty() ? plan.options : plan.options + Strings{"--dev=" + devices};
}

void RunPlanner::add_group(const Listing& listing, const std::string& group) {
  Strings routines;
  for (const Listing::Test& test : listing.tests) {
    if (!holds_all_devices(test)) routines.push_back(test.name);
  }
  if (routines.empty()) return;
  const bool has_all = routines.size() == listing.tests.size();
  for (const std::string& device : plan.devices)
    plan.tests.push_back({{device, group}, has_all ? Strings{} : routines});
  if (spreads_ && has_all && plan.gpus().size() > 1)
    throw UsageError(settings.origin("spread") +
                     " needs CTest, since here each GPU runs all routines in one test");
}

void RunPlanner::add_own_tests(const Listing& listing) {
  const Strings gpus = plan.gpus();
  std::size_t turn = 0;
  for (const Listing::Test& test : listing.tests) {
    if (holds_all_devices(test)) {
      if (test.runs_on == "node" || !gpus.empty())
        plan.tests.push_back({{report::no_device, test.name}, {test.name}, test.runs_on == "node"});
      continue;
    }
    const bool is_spread = spreads_ && test.runs_on == "routine" && gpus.size() > 1;
    const std::string chosen = is_spread ? gpus[turn++ % gpus.size()] : "";
    for (const std::string& device : test.runs_on == "each_gpu" ? gpus : plan.devices) {
      if (!is_spread || device == "cpu" || device == chosen)
        plan.tests.push_back(
            {.name = {device, test.name}, .routines = {test.name}, .is_check = test.runs_on != "routine"});
    }
  }
  if (turn > 0) plan.narrowed.emplace_back("each routine ran on only one GPU");
}

Listing RunPlanner::add_tests_on_any_gpus(const std::string& group) {
  Listing listing;
  if (!plan.problems.empty()) return listing;
  attempt([&] {
    listing = program.list(options());
    if (listing.tests.empty()) throw UsageError("the tier has no test");
    plan.ignored = listing.ignored_variables;
    plan.lanes = listing.lanes;
    // Without a usable device the tests stand on gpu0, so that CTest's options still select one, which fails.
    plan.devices = listing.obstacle.empty() ? listing.devices : Strings{"gpu0"};
    if (!settings.text("dev").empty()) {
      if (listing.gpus > 0) plan.gpus_left_out = listing.gpus - plan.gpus().size();
      plan.narrowed.insert(plan.narrowed.begin(),
                           fmt::format("ASSAY_DEV chose {}", fmt::join(plan.devices, ", ")));
    }
    if (!group.empty()) {
      add_group(listing, group);
      std::erase_if(listing.tests, std::not_fn(holds_all_devices));
    }
    add_own_tests(listing);
    if (group.empty() && settings.text("tier") == "hunt")
      plan.share_hunt([](const TestName&) { return true; });
    if (!listing.obstacle.empty()) throw CannotTell(listing.obstacle);
  });
  return listing;
}

void RunPlanner::add_tests(const std::string& group) {
  const Listing listing = add_tests_on_any_gpus(group);
  if (!plan.problems.empty()) return;
  if (listing.cards < required_gpus)
    plan.problems.push_back(
        fmt::format("ASSAY_REQUIRE_GPUS is {}, but the run has {}", required_gpus, listing.cards));
  plan.node_fault = fault_of_unlisted_slots(listing, required_gpus).value_or("");
}

void check_settings(const std::filesystem::path& program_file) {
  Strings no_words;
  RunPlanner planner(Program({program_file}), no_words);
  planner.outline();
  if (!planner.plan.problems.empty()) throw UsageError(planner.plan.problems.front());
  planner.program.check(planner.plan.options);
  check_baseline(planner.plan.baseline);
}

}  // namespace assay::launcher
