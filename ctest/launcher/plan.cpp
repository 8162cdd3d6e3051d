#include "ctest/launcher/plan.hpp"

#include <fmt/chrono.h>

#include <chrono>
#include <iomanip>
#include <random>
#include <sstream>

namespace assay::launcher {
namespace {

// Not JSON, because a path need not be UTF-8.

template <class SomePlan, class Visit>
void for_each_field(SomePlan& plan, const Visit& visit) {
  visit(plan.results, plan.id, plan.baseline.results, plan.baseline.threshold_percent, plan.tests,
        plan.needs_every_test, plan.narrowed, plan.gpus_left_out, plan.problems, plan.ignored, plan.is_rerun,
        plan.selection, plan.build, plan.ctest_process, plan.prefix);
}

void put(std::ostream& out, const auto& value) { out << value << ' '; }
void put(std::ostream& out, const std::string& text) { out << std::quoted(text) << ' '; }
void put(std::ostream& out, const TestName& test) { out << test.device << ' ' << test.routine << ' '; }
template <class Item>
void put(std::ostream& out, const std::vector<Item>& items) {
  put(out, items.size());
  for (const Item& item : items) put(out, item);
}

void take(std::istream& in, auto& value) { in >> value; }
void take(std::istream& in, std::string& text) { in >> std::quoted(text); }
void take(std::istream& in, TestName& test) { in >> test.device >> test.routine; }
template <class Item>
void take(std::istream& in, std::vector<Item>& items) {
  std::size_t count = 0;
  for (take(in, count); in && items.size() < count;) take(in, items.emplace_back());
}

}  // namespace

std::string new_run_id() {
  using namespace std::chrono;
  const auto now = system_clock::now();
  return fmt::format("{:%Y%m%dT%H%M%S}.{:03}Z-{:08x}", fmt::gmtime(system_clock::to_time_t(now)),
                     duration_cast<milliseconds>(now.time_since_epoch()).count() % 1000,
                     std::random_device()());
}

std::string encode(const Plan& plan) {
  std::ostringstream out;
  for_each_field(plan, [&](const auto&... fields) { (put(out, fields), ...); });
  return std::move(out).str();
}

Plan decode_plan(const std::string& text) {
  Plan plan;
  std::istringstream in(text);
  for_each_field(plan, [&](auto&... fields) { (take(in, fields), ...); });
  if (!in) throw std::runtime_error("the run's plan is damaged, or from another version of assay");
  return plan;
}

}  // namespace assay::launcher
