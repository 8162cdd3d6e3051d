// The parts of a multiprocessor that the silicon scan tests, one at a time.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "common/gpu_table.hpp"

namespace assay::scan {

enum class Unit : std::uint8_t {
  fp32,
  fp64,
  fp16x2,
  integer,
  convert,
  special,
  shuffle,
  atomics,
  shared_memory,
  registers,
  fp16,
  bf16,
  tf32,
  fp64_tensor,
  int8,
  e4m3,
  e5m2,
  wgmma_fp16,
  wgmma_bf16,
  wgmma_tf32,
  wgmma_int8,
  wgmma_e4m3,
  wgmma_e5m2,
};

/// The cards on which the host can predict every bit of a unit's results.
enum class Modelled : std::uint8_t { everywhere, on_hopper, nowhere };

struct UnitFacts {
  Unit unit;
  std::string_view name;
  unsigned needs;  ///< the group of instructions
  Modelled modelled;
  int result_bits;
  int steps;               ///< in a round on a GPU, which then takes a quadrant of an H100 about 10 us
  double warp_operations;  ///< in a step; a multiply-add counts as two

  [[nodiscard]] constexpr bool is_tensor() const { return unit >= Unit::fp16; }
  [[nodiscard]] constexpr bool is_wgmma() const { return unit >= Unit::wgmma_fp16; }

  [[nodiscard]] constexpr bool exists_on(int capability) const {
    return architecture_of(capability).has(needs);
  }

  /// Whether the host's model gives every round of the unit on such a card. It gives the exact rounds on any.
  [[nodiscard]] constexpr bool is_modelled_on(int capability) const {
    return modelled == Modelled::everywhere ||
           (modelled == Modelled::on_hopper &&
            architecture_of(capability).tensor_cores == TensorCores::hopper);
  }
};

// clang-format off
inline constexpr std::array<UnitFacts, 23> all_units{{
    {Unit::fp32,          "fp32",          isa::basic,      Modelled::everywhere, 32, 112, 32. * (2 * 64 + 8)},
    {Unit::fp64,          "fp64",          isa::basic,      Modelled::everywhere, 64, 64,  32. * (2 * 64 + 8)},
    {Unit::fp16x2,        "fp16x2",        isa::basic,      Modelled::everywhere, 32, 112, 64. * (2 * 64 + 8)},
    {Unit::integer,       "integer",       isa::basic,      Modelled::everywhere, 32, 64,  32. * 20},
    {Unit::convert,       "convert",       isa::basic,      Modelled::everywhere, 32, 128, 32. * 9},
    {Unit::special,       "special",       isa::basic,      Modelled::nowhere,    32, 192, 32. * 8},
    {Unit::shuffle,       "shuffle",       isa::basic,      Modelled::everywhere, 32, 192, 32. * 5},
    {Unit::atomics,       "atomics",       isa::basic,      Modelled::everywhere, 32, 8,   32. * 2 * 7},
    {Unit::shared_memory, "shared_memory", isa::basic,      Modelled::everywhere, 32, 6,   0},  // set by its size
    {Unit::registers,     "registers",     isa::basic,      Modelled::everywhere, 32, 64,  32. * 104},
    {Unit::fp16,          "fp16",          isa::basic,      Modelled::on_hopper,  32, 128, 32. * 2 * 16 * 8 * 16},
    {Unit::bf16,          "bf16",          isa::ampere_mma, Modelled::on_hopper,  32, 128, 32. * 2 * 16 * 8 * 16},
    {Unit::tf32,          "tf32",          isa::ampere_mma, Modelled::on_hopper,  32, 128, 32. * 2 * 16 * 8 * 8},
    {Unit::fp64_tensor,   "fp64_tensor",   isa::ampere_mma, Modelled::on_hopper,  64, 40,  32. * 2 * 8 * 8 * 4},
    {Unit::int8,          "int8",          isa::basic,      Modelled::everywhere, 32, 128, 32. * 2 * 16 * 8 * 32},
    {Unit::e4m3,          "e4m3",          isa::fp8_mma,    Modelled::nowhere,    32, 64,  32. * 2 * 16 * 8 * 32},
    {Unit::e5m2,          "e5m2",          isa::fp8_mma,    Modelled::nowhere,    32, 64,  32. * 2 * 16 * 8 * 32},
    {Unit::wgmma_fp16,    "wgmma_fp16",    isa::wgmma,      Modelled::on_hopper,  32, 256, 2. * 16 * 128 * 16},
    {Unit::wgmma_bf16,    "wgmma_bf16",    isa::wgmma,      Modelled::on_hopper,  32, 256, 2. * 16 * 128 * 16},
    {Unit::wgmma_tf32,    "wgmma_tf32",    isa::wgmma,      Modelled::on_hopper,  32, 256, 2. * 16 * 128 * 8},
    {Unit::wgmma_int8,    "wgmma_int8",    isa::wgmma,      Modelled::everywhere, 32, 256, 2. * 16 * 128 * 32},
    {Unit::wgmma_e4m3,    "wgmma_e4m3",    isa::wgmma,      Modelled::on_hopper,  32, 256, 2. * 16 * 128 * 32},
    {Unit::wgmma_e5m2,    "wgmma_e5m2",    isa::wgmma,      Modelled::on_hopper,  32, 256, 2. * 16 * 128 * 32},
}};
// clang-format on

constexpr const UnitFacts& facts_of(Unit unit) { return all_units.at(static_cast<std::size_t>(unit)); }

/// Null if there is none.
const UnitFacts* find_unit(std::string_view name);

}  // namespace assay::scan
