// The loads of the burn-in. A long k makes a product's result, and so its check, small beside its work.
// For the same reason the FFT's sides are multiples of 131, at which cuFFT takes Bluestein's longer way.
#include "fixtures/checks/state.hpp"
#include "fixtures/stress/burn_in.hpp"
#include "fixtures/stress/burn_in_settings.hpp"
#include "tests/checks/load_recipes.hpp"
#include "tests/checks/shared_options.hpp"
#include "tests/support/edges.hpp"

namespace assay {
namespace {

stress::Loads loads() {
  using stress::RoutineLoad;
  const std::vector<std::string> libraries{"vendor", "host"};
  const Shape product{4096, 4096, 8192};
  const Shape small_product{512, 512, 1024};
  const Shape whole_product{.m = 4096, .n = 4096, .k = 32768, .inputs = edge::whole_numbers};
  const auto narrow = [&](const char* precision, stress::Recipe recipe, Index k, Index iterations_per_set) {
    constexpr Variant tn{.op = Op::transpose};
    return RoutineLoad{
        "gemmex",           precision, libraries, recipe, {4096, 4096, k, 1, tn}, {512, 512, 1024, 1, tn},
        iterations_per_set, true};
  };
  // pow comes first: it loads no library, and so starts at once.
  return {
      .of_devices =
          {{"pow_d", RoutineLoad{"pow",
                                 "d",
                                 {"native", "vendor", "host"},
                                 recipes::pow(),
                                 {.n = Index{105} * 105 * 105 * 105, .k = 50},
                                 {.n = 100000, .k = 50}}},
           {"matmul_s",
            RoutineLoad{"matmul", "s", libraries, recipes::matmul<float>(), product, small_product}},
           {"matmul_d",
            RoutineLoad{"matmul", "d", libraries, recipes::matmul<double>(), product, small_product}},
           {"tensor",
            RoutineLoad{"matmul", "s", {"tensor"}, recipes::matmul<float>(), whole_product, {}, 96}},
           {"bf16", narrow("bf16_f32", recipes::gemmex<Bf16>(), 65536, 96)},
           {"fp8", narrow("e4m3_f32", recipes::gemmex<E4m3>(), 131072, 128)},
           {"fft2_z", RoutineLoad{"fft2", "z", libraries, recipes::fft2(), {16768, 2096}, {512, 512}, 64}},
           {"silicon", stress::ScanLoad{}},
           {"links", stress::LinkLoad{}},
           {"memory", stress::PatternLoad{}}},
      .of_workers = {"pow_d", RoutineLoad{"pow", "d", {"host"}, recipes::pow(), {}, {.n = 10'000'000}}}};
}

void validate_burn_in(const Options& options) {
  stress::burn_in_settings(options);
  stress::require_one_size(options);
  state::validate(options);
}

Check check() {
  return {.suite = "Stress",
          .tiers = {Tier::stress},
          .options = {{"duration", "TIME",
                       "The burn-in's length: 90s, 10m, 8h, or forever, which q ends (default 1m)", true},
                      {"workers", "N", "The burn-in's threads that load the CPU (default 8)", true},
                      {"flip", "I:E:B",
                       "In iteration I of the burn-in, flip bit B of element E, which must then fail"},
                      check_option::shared,
                      check_option::link},
          .validate = validate_burn_in,
          .test = NodeTest{std::bind_front(stress::cases_of_loads, loads()),
                           std::bind_front(stress::burn_in, loads())}};
}

const bool registered = add_check(check);

}  // namespace
}  // namespace assay
