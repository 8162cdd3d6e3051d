#include "fixtures/links/links.hpp"

#include "fixtures/checks/floors.hpp"

namespace assay {
namespace {

Check check() {
  return {.suite = "Links",
          .tiers = {Tier::health, Tier::full},
          .options = {"shared"},
          .file_options = {"floors"},
          .validate = floors::validate,
          .test = NodeTest{.cases = links::cases_of, .run = links::check_links, .on_cpu = false},
          .turn = 5};
}

const bool registered = add_check(check);

}  // namespace
}  // namespace assay
