#include "fixtures/checks/floors.hpp"

#include <fmt/format.h>

#include "common/shipped_rates.hpp"
#include "tests/checks/shared_options.hpp"

namespace assay {
namespace {

/// As a table for --floors.
std::string measured_rates() {
  std::string rows;
  for (const auto& [model, measure, rate] : shipped_rates)
    rows += fmt::format("{} {} {} {}\n", measure, rate, find_floor_measure(measure)->rate->unit, model);
  return rows;
}

Check check() {
  return {.suite = "Floors",
          .tiers = {Tier::health, Tier::quick, Tier::full},
          .options = {check_option::shared, check_option::floors},
          .validate = floors::validate,
          .test = CardTest{floors::measures_of, std::bind_front(floors::hold_to_floor, measured_rates())},
          .turn = 4};
}

const bool registered = add_check(check);

}  // namespace
}  // namespace assay
