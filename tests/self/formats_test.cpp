// The description of each number format, and what follows from it.
#include "kernels/api/formats.hpp"

#include <gmock/gmock.h>

#include <bit>

#include "fixtures/inputs/random.hpp"

namespace assay {
namespace {

constexpr std::array narrow_floats{format_of<F16>(), format_of<Bf16>(), format_of<E4m3>(), format_of<E5m2>()};

TEST(Formats, HaveTheirPublishedRanges) {
  const auto range = [](const NumberFormat& format) {
    return std::tuple(format.unit_roundoff(), format.least_positive(), format.largest());
  };
  EXPECT_EQ(range(format_of<float>()), std::tuple(0x1p-24, 0x1p-149, 0x1.fffffep127));
  EXPECT_EQ(range(format_of<Tf32>()), std::tuple(0x1p-11, 0x1p-136, 0x1.ffcp127));
  EXPECT_EQ(range(format_of<F16>()), std::tuple(0x1p-11, 0x1p-24, 65504.0));
  EXPECT_EQ(range(format_of<Bf16>()), std::tuple(0x1p-8, 0x1p-133, 0x1.fep127));
  EXPECT_EQ(range(format_of<E4m3>()), std::tuple(0x1p-4, 0x1p-9, 448.0));
  EXPECT_EQ(range(format_of<E5m2>()), std::tuple(0x1p-3, 0x1p-16, 57344.0));
  EXPECT_EQ(value_of(E4m3{0x7e}), 448);
  EXPECT_EQ(value_of(F16{0xc100}), -2.5);
  EXPECT_EQ(value_of(I8{0x80}), -128);
  EXPECT_EQ(nearest<I8>(-3).bits, 0xfd);
  EXPECT_EQ(nearest<Tf32>(1 + 0x1p-10 + 0x1p-12).bits, std::bit_cast<std::uint32_t>(1 + 0x1p-10F));
}

TEST(Formats, EveryNumberComesBackAndEveryTieGoesToEven) {
  for (const NumberFormat& format : narrow_floats) {
    SCOPED_TRACE(format.name);
    const std::uint32_t last = round_to(format, format.largest());
    for (std::uint32_t bits = 0; bits < last; ++bits) {
      const double tie = (value_of(format, bits) + value_of(format, bits + 1)) / 2;
      ASSERT_EQ(round_to(format, value_of(format, bits)), bits);
      ASSERT_EQ(round_to(format, tie), bits + bits % 2);
      ASSERT_EQ(round_to(format, std::nextafter(tie, 0)), bits);
      ASSERT_EQ(value_of(format, round_to(format, -std::nextafter(tie, HUGE_VAL))),
                -value_of(format, bits + 1));
    }
    const double beyond = value_of(format, round_to(format, 2 * format.largest()));
    EXPECT_TRUE(format.has_infinity ? std::isinf(beyond) : std::isnan(beyond));
    EXPECT_TRUE(std::isnan(value_of(format, round_to(format, NAN))));
  }
}

TEST(Formats, SinglePrecisionRoundsAsTheProcessorDoes) {
  Random random(1);
  for (int trial = 0; trial < 100000; ++trial) {
    const double value = std::ldexp(random.normal(), static_cast<int>(random.bits() % 290) - 160);
    ASSERT_EQ(round_to(format_of<float>(), value), std::bit_cast<std::uint32_t>(static_cast<float>(value)))
        << value;
  }
}

TEST(Formats, APoisonIsANanInItsOwnFormat) {
  for (const NumberFormat& format : narrow_floats)
    EXPECT_TRUE(std::isnan(value_of(format, static_cast<std::uint32_t>(format.poison)))) << format.name;
  EXPECT_TRUE(std::isnan(value_of(Tf32{static_cast<std::uint32_t>(format_of<Tf32>().poison)})));
}

}  // namespace
}  // namespace assay
