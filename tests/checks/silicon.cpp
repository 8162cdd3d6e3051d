#include "fixtures/checks/silicon.hpp"
#include "tests/checks/shared_options.hpp"

namespace assay {
namespace {

Check check() {
  const auto run = [](const Card& card, const std::string& unit) {
    return silicon::scan_unit(card, unit, {});
  };
  return {.suite = "Silicon",
          .tiers = {Tier::health, Tier::quick, Tier::full},
          .options = {{"fault", "UNIT:SM:BIT",
                       "Flip this bit once in the silicon scan, which must then fail, such as bf16:77:3"},
                      check_option::shared},
          .validate = silicon::validate,
          .test = CardTest{.cases = silicon::units_of, .run = run, .on_cpu = true},
          .turn = 2};
}

const bool registered = add_check(check);

}  // namespace
}  // namespace assay
