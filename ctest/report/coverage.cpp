#include "ctest/report/coverage.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "common/text.hpp"

namespace assay::report {
namespace {

std::optional<std::string> outline_of(const Properties& properties) {
  std::set<std::string> sizes;
  for (const std::string& size : split(properties.text(property::sizes).value_or(""), " "))
    sizes.insert(size.substr(size.find('=') + 1));
  if (properties.has(property::empty)) return "empty";
  return sizes.size() > 1 ? std::optional("rectangular") : std::nullopt;
}

}  // namespace

void Coverage::add(const CaseResult& result) {
  const Properties& properties = result.properties;
  implementation_ = properties.text(property::implementation).value_or("");
  routine_ = properties.text(property::routine).value_or(result.suite);
  if (!contract_) contract_ = properties.text(property::contract);
  const bool ran = result.status != Status::skipped;
  ++cases_;
  ran_ += ran ? 1 : 0;
  trials_ += std::llround(properties.number(property::trials).value_or(0));
  refused_trials_ += std::llround(properties.number(property::refused_trials).value_or(0));
  const auto meet = [&](std::string_view kind, const std::optional<std::string>& value) {
    if (value) met_[std::string(kind)][*value] |= ran;
  };
  for (const Property* kind : {&property::precision, &property::output, &property::variant, &property::layout,
                               &property::calling, &property::inputs})
    meet(kind->name, properties.text(*kind));
  meet("shape", outline_of(properties));
}

std::optional<std::string> Coverage::caveat() const {
  if (ran_ == cases_ && !contract_ && refused_trials_ == 0) return std::nullopt;
  std::vector<std::string> never_met;
  for (const auto& [kind, values] : met_) {
    std::vector<std::string> missed;
    for (const auto& [value, met] : values) {
      if (!met) missed.push_back(value);
    }
    if (!missed.empty()) never_met.push_back(fmt::format("{} {}", kind, fmt::join(missed, ", ")));
  }
  return fmt::format("'{}' ran {} of its {} cases of {} ({}%){}{}{}.{}", implementation_, ran_, cases_,
                     routine_, 100 * ran_ / cases_,
                     contract_ ? " under its contract (" + *contract_ + ")" : "",
                     never_met.empty() ? "" : ", and never met: ", fmt::join(never_met, "; "),
                     refused_trials_ == 0 ? ""
                                          : fmt::format(" Its hunts left out {} of their {} cases.",
                                                        refused_trials_, refused_trials_ + trials_));
}

}  // namespace assay::report
