#include "reference/float_formats.hpp"

#include <bit>
#include <cmath>

namespace assay::reference {
namespace {

NumberFormat described(scan::Format format) {
  return {.kind = NumberFormat::Kind::floating,
          .bits = format.bits(),
          .exponent_bits = format.exponent_bits,
          .fraction_bits = format.fraction_bits};
}

}  // namespace

double value_of(scan::Format format, std::uint32_t bits) { return assay::value_of(described(format), bits); }

std::uint32_t round_to(scan::Format format, double value) {
  return assay::round_to(described(format), value);
}

// The product is exact in a double, but the sum may not be. An inexact sum is moved to its odd neighbour,
// which is never a tie of the narrow format.
std::uint32_t fused_multiply_add(scan::Format format, std::uint32_t a, std::uint32_t b, std::uint32_t c) {
  const double product = value_of(format, a) * value_of(format, b);
  const double addend = value_of(format, c);
  double sum = product + addend;
  const double from_addend = sum - product;
  const double lost = (product - (sum - from_addend)) + (addend - from_addend);
  if (lost != 0 && std::bit_cast<std::uint64_t>(sum) % 2 == 0) sum = std::nextafter(sum, lost * HUGE_VAL);
  return round_to(format, sum);
}

}  // namespace assay::reference
