// Every property of the result files, declared once. The programs that write them, the exports, the
// comparisons and report.html all follow this table, and docs/reference.md gives the meaning of each row.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace assay {

struct Property {
  enum class Owner : std::uint8_t { test_case, file, both };
  enum class Type : std::uint8_t {
    text,
    integer,
    real,
    series,  ///< pairs of "seconds:value", with spaces between
  };
  enum class Better : std::uint8_t { neither, more, less };

  std::string_view name;
  Owner owner;
  Type type;
  std::string_view unit;
  Better better;

  [[nodiscard]] constexpr bool of_case() const { return owner != Owner::file; }
  [[nodiscard]] constexpr bool of_file() const { return owner != Owner::test_case; }
  [[nodiscard]] constexpr bool is_number() const { return type == Type::integer || type == Type::real; }
};

// The CSV export has its columns in this order, so a new property of a case goes after the last one.
// A seed is text because JSON's readers round a number of 64 bits.
// clang-format off
#define ASSAY_PROPERTIES(ROW) \
  /*  name                   owner      type     unit       better */ \
  ROW(routine,               test_case, text,    "",        neither) \
  ROW(implementation,        test_case, text,    "",        neither) \
  ROW(precision,             test_case, text,    "",        neither) \
  ROW(seed,                  test_case, text,    "",        neither) \
  ROW(batch,                 test_case, integer, "",        neither) \
  ROW(error_ratio,           test_case, real,    "",        less) \
  ROW(error_limit,           test_case, real,    "",        neither) \
  ROW(time_us,               test_case, real,    "us",      less) \
  ROW(time_mean_us,          test_case, real,    "us",      less) \
  ROW(time_stddev_us,        test_case, real,    "us",      less) \
  ROW(time_min_us,           test_case, real,    "us",      less) \
  ROW(samples,               test_case, integer, "",        neither) \
  ROW(first_call_us,         test_case, real,    "us",      less) \
  ROW(setup_us,              test_case, real,    "us",      less) \
  ROW(upload_us,             test_case, real,    "us",      less) \
  ROW(download_us,           test_case, real,    "us",      less) \
  ROW(gflops,                test_case, real,    "GFLOP/s", more) \
  ROW(gbytes_per_s,          test_case, real,    "GB/s",    more) \
  ROW(memory_limit_us,       test_case, real,    "us",      neither) \
  ROW(cpu_time_us,           test_case, real,    "us",      neither) \
  ROW(speedup,               test_case, real,    "",        more) \
  ROW(route,                 test_case, text,    "",        neither) \
  ROW(own,                   test_case, integer, "",        neither) \
  ROW(excused_time_us,       test_case, real,    "us",      less) \
  ROW(skip_reason,           test_case, text,    "",        neither) \
  ROW(skip_detail,           test_case, text,    "",        neither) \
  ROW(known_issue_passes,    test_case, text,    "",        neither) \
  ROW(m,                     test_case, integer, "",        neither) \
  ROW(n,                     test_case, integer, "",        neither) \
  ROW(k,                     test_case, integer, "",        neither) \
  ROW(variant,               test_case, text,    "",        neither) \
  ROW(layout,                test_case, text,    "",        neither) \
  ROW(inputs,                test_case, text,    "",        neither) \
  ROW(on_device,             test_case, text,    "",        neither) \
  ROW(warning,               both,      text,    "",        neither) \
  ROW(load,                  test_case, text,    "",        neither) \
  ROW(iterations,            test_case, integer, "",        neither) \
  ROW(wrong_words,           test_case, integer, "",        less) \
  ROW(check_share,           test_case, real,    "",        less) \
  ROW(rate_sag,              test_case, real,    "",        less) \
  ROW(series_rate,           test_case, series,  "",        more) \
  ROW(temperature_max_c,     test_case, real,    "°C",      less) \
  ROW(power_mean_w,          test_case, real,    "W",       neither) \
  ROW(power_max_w,           test_case, real,    "W",       neither) \
  ROW(power_limit_w,         test_case, real,    "W",       neither) \
  ROW(sm_clock_mean_mhz,     test_case, real,    "MHz",     more) \
  ROW(sm_clock_min_mhz,      test_case, real,    "MHz",     more) \
  ROW(memory_clock_min_mhz,  test_case, real,    "MHz",     more) \
  ROW(throttle_reasons,      test_case, text,    "",        neither) \
  ROW(ecc_corrected,         test_case, integer, "",        less) \
  ROW(ecc_uncorrected,       test_case, integer, "",        less) \
  ROW(fault,                 test_case, text,    "",        neither) \
  ROW(undecided,             test_case, integer, "",        neither) \
  ROW(not_checked,           test_case, text,    "",        neither) \
  ROW(caveat,                test_case, text,    "",        neither) \
  ROW(xids,                  test_case, text,    "",        neither) \
  ROW(quadrants,             test_case, integer, "",        neither) \
  ROW(quadrants_reached,     test_case, integer, "",        more) \
  ROW(operations,            test_case, integer, "",        neither) \
  ROW(reference,             test_case, text,    "",        neither) \
  ROW(modelled_rounds,       test_case, integer, "",        neither) \
  ROW(cycle_ratio,           test_case, real,    "",        less) \
  ROW(tested_bytes,          test_case, integer, "B",       neither) \
  ROW(measure,               test_case, text,    "",        neither) \
  ROW(floor,                 test_case, real,    "",        neither) \
  ROW(floor_source,          test_case, text,    "",        neither) \
  ROW(host_time_us,          test_case, real,    "us",      less) \
  ROW(expired_holds,         test_case, integer, "",        less) \
  ROW(contract,              test_case, text,    "",        neither) \
  ROW(empty,                 test_case, integer, "",        neither) \
  ROW(known_issue,           test_case, text,    "",        neither) \
  ROW(attempt,               test_case, integer, "",        neither) \
  ROW(output,                test_case, text,    "",        neither) \
  ROW(arithmetic,            test_case, text,    "",        neither) \
  ROW(data_sets,             test_case, integer, "",        neither) \
  ROW(start_seconds,         test_case, real,    "s",       less) \
  ROW(faulty_sms,            test_case, text,    "",        neither) \
  ROW(slow_sms,              test_case, text,    "",        neither) \
  ROW(peer,                  test_case, text,    "",        neither) \
  ROW(topology,              test_case, text,    "",        neither) \
  ROW(link_fault,            test_case, text,    "",        neither) \
  ROW(together_gbytes_per_s, test_case, real,    "GB/s",    more) \
  ROW(nvlinks_up,            test_case, integer, "",        more) \
  ROW(nvlink_errors,         test_case, integer, "",        less) \
  ROW(sizes,                 test_case, text,    "",        neither) \
  ROW(wrong_result,          test_case, integer, "",        neither) \
  ROW(memory_temperature_c,  test_case, real,    "°C",      less) \
  ROW(clock_lost_to_heat,    test_case, real,    "",        less) \
  ROW(pcie_generation,       test_case, integer, "",        more) \
  ROW(pcie_width,            test_case, integer, "",        more) \
  ROW(c2c_links_up,          test_case, integer, "",        more) \
  ROW(lifetime_corrected,    test_case, integer, "",        less) \
  ROW(lifetime_uncorrected,  test_case, integer, "",        less) \
  ROW(lifetime_sram_errors,  test_case, integer, "",        less) \
  ROW(remapped_rows,         test_case, integer, "",        less) \
  ROW(retired_pages,         test_case, integer, "",        less) \
  ROW(pcie_replays,          test_case, integer, "",        less) \
  ROW(may_be_other_work,     test_case, integer, "",        neither) \
  ROW(remeasured,            test_case, integer, "",        neither) \
  ROW(kernels,               test_case, text,    "",        neither) \
  ROW(related_time_us,       test_case, real,    "us",      neither) \
  ROW(prepare_us,            test_case, real,    "us",      less) \
  ROW(first_time_us,         test_case, real,    "us",      neither) \
  ROW(failed_at_seconds,     test_case, real,    "s",       neither) \
  ROW(spacing,               test_case, text,    "",        neither) \
  ROW(calling,               test_case, text,    "",        neither) \
  ROW(trials,                test_case, integer, "",        more) \
  ROW(routes,                test_case, integer, "",        more) \
  ROW(refused_trials,        test_case, integer, "",        neither) \
  ROW(excused_trials,        test_case, integer, "",        neither) \
  ROW(error_map,             test_case, text,    "",        neither) \
  ROW(searched,              test_case, text,    "",        neither) \
  ROW(known_fault,           test_case, text,    "",        neither) \
  ROW(fabric_nodes,          test_case, text,    "",        neither) \
  ROW(pair_rates,            test_case, text,    "",        neither) \
  ROW(ports,                 test_case, text,    "",        neither) \
  \
  ROW(format_version,        file,      text,    "",        neither) \
  ROW(assay_version,         file,      text,    "",        neither) \
  ROW(tier,                  file,      text,    "",        neither) \
  ROW(device,                file,      text,    "",        neither) \
  ROW(host_name,             file,      text,    "",        neither) \
  ROW(cpu_name,              file,      text,    "",        neither) \
  ROW(gpu_name,              file,      text,    "",        neither) \
  ROW(gpu_uuid,              file,      text,    "",        neither) \
  ROW(gpu_pci_id,            file,      text,    "",        neither) \
  ROW(gpu_serial,            file,      text,    "",        neither) \
  ROW(vbios_version,         file,      text,    "",        neither) \
  ROW(multiprocessors,       file,      integer, "",        neither) \
  ROW(date,                  file,      text,    "",        neither) \
  ROW(incomplete,            file,      integer, "",        neither) \
  ROW(driver_version,        file,      text,    "",        neither) \
  ROW(cuda_driver_version,   file,      text,    "",        neither) \
  ROW(cuda_runtime_version,  file,      text,    "",        neither) \
  ROW(cublas_version,        file,      text,    "",        neither) \
  ROW(cusolver_version,      file,      text,    "",        neither) \
  ROW(cufft_version,         file,      text,    "",        neither) \
  ROW(nccl_version,          file,      text,    "",        neither) \
  ROW(openblas_version,      file,      text,    "",        neither) \
  ROW(openblas_core,         file,      text,    "",        neither) \
  ROW(openblas_threads,      file,      integer, "",        neither) \
  ROW(copy_gbytes_per_s,     file,      real,    "GB/s",    more) \
  ROW(own_suite,             file,      integer, "",        neither) \
  ROW(copy_floor,            file,      real,    "GB/s",    neither) \
  ROW(upload_gbytes_per_s,   file,      real,    "GB/s",    more) \
  ROW(download_gbytes_per_s, file,      real,    "GB/s",    more) \
  ROW(peak_gflops_s,         file,      real,    "GFLOP/s", neither) \
  ROW(peak_gflops_d,         file,      real,    "GFLOP/s", neither) \
  ROW(peak_gflops_tf32,      file,      real,    "GFLOP/s", neither) \
  ROW(peak_gflops_16,        file,      real,    "GFLOP/s", neither) \
  ROW(peak_gflops_8,         file,      real,    "GFLOP/s", neither) \
  ROW(filter,                file,      text,    "",        neither) \
  ROW(shape_options,         file,      text,    "",        neither) \
  ROW(routines_left_out,     file,      text,    "",        neither) \
  ROW(narrowed,              file,      text,    "",        neither) \
  ROW(run_id,                file,      text,    "",        neither) \
  ROW(run_devices,           file,      text,    "",        neither) \
  ROW(run_failed,            file,      integer, "",        neither) \
  ROW(gpus_left_out,         file,      integer, "",        neither) \
  ROW(hidden_gpus,           file,      text,    "",        neither) \
  ROW(math_modes,            file,      text,    "",        neither) \
  ROW(burn_in_seconds,       file,      real,    "s",       neither) \
  ROW(series_temperature_c,  file,      series,  "°C",      less) \
  ROW(series_power_w,        file,      series,  "W",       neither) \
  ROW(series_sm_clock_mhz,   file,      series,  "MHz",     more)
// clang-format on

namespace property {

#define ASSAY_DECLARE(name, owner, type, unit, better)                                      \
  inline constexpr Property name{#name, Property::Owner::owner, Property::Type::type, unit, \
                                 Property::Better::better};
ASSAY_PROPERTIES(ASSAY_DECLARE)
#undef ASSAY_DECLARE

#define ASSAY_LIST(name, ...) &name,
inline constexpr std::array all{ASSAY_PROPERTIES(ASSAY_LIST)};
#undef ASSAY_LIST

/// An outside project can declare a library, whose version is then the text property `<library>_version`.
inline constexpr std::string_view version_suffix = "_version";

/// Null for a name that is not in the table.
constexpr const Property* find(std::string_view name) {
  const auto* const found = std::ranges::find(all, name, &Property::name);
  return found == all.end() ? nullptr : *found;
}

}  // namespace property

#undef ASSAY_PROPERTIES

}  // namespace assay
