#include "ctest/launcher/plan.hpp"

#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include <chrono>
#include <iomanip>
#include <map>
#include <random>
#include <sstream>

#include "common/text.hpp"

namespace assay::launcher {
namespace {

// Not JSON, because a path need not be UTF-8.

template <class SomePlan, class Visit>
void for_each_field(SomePlan& plan, const Visit& visit) {
  visit(plan.results, plan.id, plan.baseline.results, plan.baseline.threshold_percent, plan.required_versions,
        plan.program, plan.options, plan.tier, plan.devices, plan.tests, plan.needs_every_test, plan.narrowed,
        plan.gpus_left_out, plan.ignored, plan.problems, plan.is_misused, plan.node_fault, plan.rerun,
        plan.selection, plan.build, plan.ctest_process, plan.prefix, plan.failure_note, plan.hunted_routines,
        plan.lanes, plan.card_locks);
}

void put(std::ostream& out, const auto& value) { out << value << ' '; }
void put(std::ostream& out, const std::string& text) { out << std::quoted(text) << ' '; }
void put(std::ostream& out, const Rerun& rerun) { put(out, static_cast<int>(rerun)); }
void put(std::ostream& out, const PlannedTest& test);
template <class Item>
void put(std::ostream& out, const std::vector<Item>& items) {
  put(out, items.size());
  for (const Item& item : items) put(out, item);
}
void put(std::ostream& out, const PlannedTest& test) {
  out << test.name.device << ' ' << test.name.routine << ' ' << test.on_cpu << ' ' << test.is_check << ' ';
  put(out, test.routines);
}

void take(std::istream& in, auto& value) { in >> value; }
void take(std::istream& in, std::string& text) { in >> std::quoted(text); }
void take(std::istream& in, Rerun& rerun) {
  int number = 0;
  in >> number;
  rerun = static_cast<Rerun>(number);
}
void take(std::istream& in, PlannedTest& test);
template <class Item>
void take(std::istream& in, std::vector<Item>& items) {
  std::size_t count = 0;
  for (take(in, count); in && items.size() < count;) take(in, items.emplace_back());
}
void take(std::istream& in, PlannedTest& test) {
  take(in >> test.name.device >> test.name.routine >> test.on_cpu >> test.is_check, test.routines);
}

}  // namespace

Strings RunPlan::gpus() const {
  Strings labels = devices;
  std::erase(labels, "cpu");
  return labels;
}

bool RunPlan::is_shared(const std::string& device) const {
  return !card_locks.empty() && device != "cpu" && device != report::no_device;
}

void RunPlan::share_hunt(const std::function<bool(const TestName&)>& runs) {
  std::map<std::string, int> by_device;
  hunted_routines = 1;
  for (const PlannedTest& test : tests) {
    if (runs(test.name)) hunted_routines = std::max(hunted_routines, ++by_device[test.name.device]);
  }
}

Strings RunPlan::command_of(const PlannedTest& test) const {
  const Strings labels = test.name.device != report::no_device ? Strings{test.name.device}
                         : test.on_cpu                         ? devices
                                                               : gpus();
  Strings command =
      program + Strings{"--dev", replace_all(fmt::format("{}", fmt::join(labels, ",")), "gpu", "")};
  for (const std::string& routine : test.routines) command = command + Strings{"--routine", routine};
  if (hunted_routines > 0) command.push_back(fmt::format("--hunted-routines={}", hunted_routines));
  return command + options + test.options;
}

Strings RunPlan::side_by_side_options() const { return {fmt::format("--host-share={}", devices.size())}; }

std::string new_run_id() {
  using namespace std::chrono;
  const auto now = system_clock::now();
  return fmt::format("{:%Y%m%dT%H%M%S}.{:03}Z-{:08x}", fmt::gmtime(system_clock::to_time_t(now)),
                     duration_cast<milliseconds>(now.time_since_epoch()).count() % 1000,
                     std::random_device()());
}

std::string encode(const RunPlan& plan) {
  std::ostringstream out;
  for_each_field(plan, [&](const auto&... fields) { (put(out, fields), ...); });
  return std::move(out).str();
}

RunPlan decode_plan(const std::string& text) {
  RunPlan plan;
  std::istringstream in(text);
  for_each_field(plan, [&](auto&... fields) { (take(in, fields), ...); });
  if (!in) throw std::runtime_error("the run's plan is damaged, or from another version of assay");
  return plan;
}

}  // namespace assay::launcher
