// The loads of the burn-in. A long k makes a product's result, and so its check, small beside its work.
// For the same reason the FFT's sides are multiples of 131, at which cuFFT takes Bluestein's longer way.
#include "fixtures/checks/host_link.hpp"
#include "fixtures/stress/burn_in.hpp"
#include "fixtures/stress/burn_in_settings.hpp"
#include "tests/checks/shared_options.hpp"
#include "tests/checks/stress_data.hpp"
#include "tests/support/edges.hpp"

namespace assay {
namespace {

stress::Loads loads() {
  using stress::RoutineLoad;
  const std::vector<std::string> libraries{"vendor", "host"};
  const Point product{{4096, 4096, 8192}};
  const Point small_product{{512, 512, 1024}};
  const Point whole_product{.sizes = {4096, 4096, 32768}, .inputs = edge::whole_numbers};
  const auto narrow = [&](const char* precision, Index k, Index iterations_per_set) {
    const std::vector<std::string> tn{"transpose", "none"};
    return RoutineLoad{"gemmex",
                       precision,
                       libraries,
                       stress::draw_gemmex,
                       {{4096, 4096, k}, tn},
                       {{512, 512, 1024}, tn},
                       iterations_per_set,
                       true};
  };
  constexpr Index powers = Index{105} * 105 * 105 * 105;

  // pow comes first: it loads no library, and so starts at once.
  return {
      .of_devices =
          {{"pow_d",
            RoutineLoad{
                "pow", "d", {"native", "vendor", "host"}, stress::draw_pow, {{powers, 50}}, {{100000, 50}}}},
           {"matmul_s", RoutineLoad{"matmul", "s", libraries, stress::draw_matmul, product, small_product}},
           {"matmul_d", RoutineLoad{"matmul", "d", libraries, stress::draw_matmul, product, small_product}},
           {"tensor", RoutineLoad{"matmul", "s", {"tensor"}, stress::draw_matmul, whole_product, {}, 96}},
           {"bf16", narrow("bf16_f32", 65536, 96)},
           {"fp8", narrow("e4m3_f32", 131072, 128)},
           {"fft2_z",
            RoutineLoad{"fft2", "z", libraries, stress::draw_fft2, {{16768, 2096}}, {{512, 512}}, 64}},
           {"silicon", stress::ScanLoad{}},
           {"links", stress::LinkLoad{}},
           {"memory", stress::PatternLoad{}}},
      .of_workers = {"pow_d", RoutineLoad{"pow", "d", {"host"}, stress::draw_pow, {}, {{10'000'000, 0}}}}};
}

void validate_burn_in(const Options& options) {
  stress::burn_in_settings(options);
  stress::require_one_size(options);
  stated_link(options);
}

CardCheck check() {
  return {.suite = "Stress",
          .tiers = {Tier::stress},
          .options = {{"workers", "N", "The burn-in's threads that load the CPU (default 8)", true},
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
