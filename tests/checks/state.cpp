#include "fixtures/checks/state.hpp"
#include "tests/checks/shared_options.hpp"

namespace assay {
namespace {

Check check() {
  return {.suite = "State",
          .tiers = {Tier::health, Tier::quick, Tier::full},
          .options = {check_option::shared, check_option::link},
          .validate = state::validate,
          .test = state::test_of({{"remapped_rows", "remapped rows", state::remapped_rows},
                                  {"spare_rows", "spare rows", state::spare_rows},
                                  {"retired_pages", "retired pages", state::retired_pages},
                                  {"ecc_mode", "ECC", state::ecc_mode},
                                  {"uncorrected_errors", "ECC", state::uncorrected_errors},
                                  {"corrected_errors", "ECC", state::corrected_errors},
                                  {"inforom", "InfoROM", state::inforom},
                                  {"link", "PCIe link", state::link},
                                  {"replays", "PCIe replays", state::replays},
                                  {"power_limit", "power limit", state::power_limit},
                                  {"clocks", "clock settings", state::clocks},
                                  {"slowdown", "slowdowns", state::slowdown},
                                  {"all_cards", "hidden cards", state::all_cards, true},
                                  {"xid_events", "Xid events", state::xid_events}}),
          .turn = 1};
}

const bool registered = add_check(check);

}  // namespace
}  // namespace assay
