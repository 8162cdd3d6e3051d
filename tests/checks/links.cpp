#include "fixtures/links/links.hpp"

#include "fixtures/checks/floors.hpp"
#include "tests/checks/shared_options.hpp"

namespace assay {
namespace {

Check check() {
  return {.suite = "Links",
          .tiers = {Tier::health, Tier::full},
          .options = {check_option::shared, check_option::floors},
          .validate = floors::validate,
          .test = NodeTest{.cases = links::cases_of, .run = links::check_links, .on_cpu = false},
          .turn = 5};
}

const bool registered = add_check(check);

}  // namespace
}  // namespace assay
