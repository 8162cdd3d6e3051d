// The number formats, each described once. The narrow ones are plain bits with the layout of CUDA's types, so
// a kernel may cast a pointer to `__half`, `__nv_bfloat16` or `__nv_fp8_e4m3`.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "kernels/api/batch.hpp"

namespace assay {

/// A float whose low 13 bits are 0.
struct Tf32 {
  std::uint32_t bits;
};
struct F16 {
  std::uint16_t bits;
};
struct Bf16 {
  std::uint16_t bits;
};
struct E4m3 {
  std::uint8_t bits;
};
struct E5m2 {
  std::uint8_t bits;
};
/// In two's complement.
struct I8 {
  std::uint8_t bits;
};

struct NumberFormat {
  enum class Kind : std::uint8_t {
    floating,
    quantised,  ///< whole numbers that stand for reals
    integer,    ///< a count, an index or a sum of quantised numbers
    other,      ///< an outside project's type, of which only the size is known
  };

  const char* name = "";
  Kind kind = Kind::other;
  int bits = 8;
  std::uint64_t poison = 0xa5;  ///< a NaN if the format has one; a signalling one if it has those
  const char* numpy = "";       ///< the NumPy type that holds it exactly, without the byte order
  int exponent_bits = 0;
  int fraction_bits = 0;
  bool has_infinity = true;  ///< without, the top exponent holds numbers too

  [[nodiscard]] ASSAY_HOST_DEVICE constexpr int bytes() const { return (bits + 7) / 8; }
  [[nodiscard]] ASSAY_HOST_DEVICE constexpr bool is_floating() const { return kind == Kind::floating; }
  [[nodiscard]] ASSAY_HOST_DEVICE constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }

  // These three are for a floating format.
  [[nodiscard]] double unit_roundoff() const { return std::ldexp(1.0, -fraction_bits - 1); }
  [[nodiscard]] double least_positive() const { return std::ldexp(1.0, 1 - bias() - fraction_bits); }
  [[nodiscard]] double largest() const {
    return has_infinity ? std::ldexp(2 - 2 * unit_roundoff(), bias())
                        : std::ldexp(2 - 4 * unit_roundoff(), bias() + 1);
  }
};

/// Of a real type, or of a part of a complex one.
template <class T>
ASSAY_HOST_DEVICE constexpr NumberFormat format_of() {
  using R = std::remove_const_t<Real<std::remove_const_t<T>>>;
  using Kind = NumberFormat::Kind;
  constexpr Kind floating = Kind::floating;
  constexpr std::uint64_t wide_poison = 0xfff5a5a5a5a5a5a5;
  if constexpr (std::is_same_v<R, double>) {
    return {"f64", floating, 64, wide_poison, "f8", 11, 52};
  } else if constexpr (std::is_same_v<R, float>) {
    return {"f32", floating, 32, 0xffa5a5a5, "f4", 8, 23};
  } else if constexpr (std::is_same_v<R, Tf32>) {
    return {"tf32", floating, 32, 0xffa5a5a5, "f4", 8, 10};
  } else if constexpr (std::is_same_v<R, F16>) {
    return {"f16", floating, 16, 0xfda5, "f2", 5, 10};
  } else if constexpr (std::is_same_v<R, Bf16>) {
    return {"bf16", floating, 16, 0xffa5, "f4", 8, 7};
  } else if constexpr (std::is_same_v<R, E4m3>) {
    return {"e4m3", floating, 8, 0xff, "f4", 4, 3, false};
  } else if constexpr (std::is_same_v<R, E5m2>) {
    return {"e5m2", floating, 8, 0xfd, "f4", 5, 2};
  } else if constexpr (std::is_same_v<R, I8>) {
    return {"i8", Kind::quantised, 8, 0xa5, "i1"};
  } else {
    constexpr Kind kind = std::is_integral_v<R> ? Kind::integer : Kind::other;
    if constexpr (sizeof(R) % 8 == 0) return {"i64", kind, 64, wide_poison, "i8"};
    if constexpr (sizeof(R) % 4 == 0) return {"i32", kind, 32, 0xffa5a5a5, "i4"};
    if constexpr (sizeof(R) % 2 == 0) return {"i16", kind, 16, 0xffa5, "i2"};
    return {"i8", kind, 8, 0xa5, "i1"};
  }
}

/// The number formats of a case's operands, which its name gives as its precision: "d" or "bf16_f32".
struct CaseFormats {
  std::string_view input;
  std::string_view output{};  ///< empty if the name does not give it

  [[nodiscard]] std::string name() const {
    return output.empty() ? std::string(input) : std::string(input).append("_").append(output);
  }
};

/// For each type in a list of precisions. The four types of BLAS go by their letters.
template <class T>
inline constexpr CaseFormats case_formats{[] {
  if constexpr (std::is_floating_point_v<Real<T>>) {
    return by_precision<T>("s", "d", "c", "z");
  } else {
    return format_of<T>().name;
  }
}()};

/// Calls `use` with an unsigned integer of the format's size.
template <class Use>
void with_word_of(const NumberFormat& format, const Use& use) {
  if (format.bytes() == 8) return use(std::uint64_t{});
  if (format.bytes() == 4) return use(std::uint32_t{});
  return format.bytes() == 2 ? use(std::uint16_t{}) : use(std::uint8_t{});
}

namespace detail {

/// For an exponent of a normal double.
ASSAY_HOST_DEVICE inline double power_of_two(int exponent) {
  const std::uint64_t bits = static_cast<std::uint64_t>(exponent + 1023) << 52;
  double value = 0;
  memcpy(&value, &bits, sizeof(value));
  return value;
}

/// The bits that lie unused below the fraction.
ASSAY_HOST_DEVICE constexpr int spare_bits(const NumberFormat& format) {
  return format.bits - 1 - format.exponent_bits - format.fraction_bits;
}

}  // namespace detail

/// For a format of up to 4 bytes. It is exact.
ASSAY_HOST_DEVICE inline double value_of(const NumberFormat& format, std::uint32_t bits) {
  const std::uint32_t sign = 1U << (format.bits - 1);
  if (!format.is_floating()) return static_cast<double>(bits & (sign - 1)) - static_cast<double>(bits & sign);
  const std::uint32_t magnitude = (bits & (sign - 1)) >> detail::spare_bits(format);
  const std::uint32_t hidden = 1U << format.fraction_bits;
  const std::uint32_t fraction = magnitude & (hidden - 1);
  const auto field = static_cast<int>(magnitude >> format.fraction_bits);
  double value = (field == 0 ? fraction : fraction + hidden) *
                 detail::power_of_two((field == 0 ? 1 : field) - format.bias() - format.fraction_bits);
  if (field == 2 * format.bias() + 1 && (format.has_infinity || fraction == hidden - 1))
    value = fraction == 0 ? HUGE_VAL : static_cast<double>(NAN);
  return (bits & sign) != 0 ? -value : value;
}

/// The bits of the nearest number, and at a tie of the even one, in a format of up to 4 bytes. Beyond the
/// range that is an infinity, or a NaN in a format without one. A whole number wraps.
ASSAY_HOST_DEVICE inline std::uint32_t round_to(const NumberFormat& format, double value) {
  const std::uint32_t sign = 1U << (format.bits - 1);
  if (!format.is_floating()) return static_cast<std::uint32_t>(llrint(value)) & (2 * sign - 1);
  std::uint64_t wide = 0;
  memcpy(&wide, &value, sizeof(wide));
  const std::uint32_t own_sign = wide >> 63 != 0 ? sign : 0;
  const double magnitude = fabs(value);
  if (!(magnitude <= HUGE_VAL)) return own_sign | (sign - 1);
  int exponent = static_cast<int>(wide >> 52 & 0x7ff) - 1023;
  if (exponent < 1 - format.bias()) exponent = 1 - format.bias();
  if (exponent > format.bias() + 1) exponent = format.bias() + 1;
  const double scaled = magnitude * detail::power_of_two(format.fraction_bits - exponent);
  const double steps = scaled < 0x1p30 ? scaled : 0x1p30;  // fmin would be a call on the host
  // The hidden bit, and a carry out of the fraction, each add 1 to the exponent's field.
  const std::int64_t rounded =
      (std::int64_t{exponent + format.bias() - 1} << format.fraction_bits) + llrint(steps);
  const std::int64_t beyond =
      format.has_infinity ? std::int64_t{2 * format.bias() + 1} << format.fraction_bits : sign - 1;
  return own_sign | static_cast<std::uint32_t>(rounded < beyond ? rounded : beyond)
                        << detail::spare_bits(format);
}

/// The value of a narrow number.
template <class T>
ASSAY_HOST_DEVICE double value_of(T number) {
  if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<double>(number);
  } else {
    return value_of(format_of<T>(), number.bits);
  }
}

/// The nearest number of this type, as round_to gives it.
template <class T>
ASSAY_HOST_DEVICE T nearest(double value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(llrint(value));
  } else if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<T>(value);
  } else {
    return {static_cast<decltype(T::bits)>(round_to(format_of<T>(), value))};
  }
}

/// A matrix in host memory whose format, of up to 4 bytes, is known only at run time. So one function serves
/// all formats. `Byte` is const for one that is only read.
template <class Byte>
struct CodedMatrix {
  NumberFormat format;
  Byte* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index ld = 1;

  [[nodiscard]] double get(Index row, Index col) const {
    const Index place = row + col * ld;
    if (format.bytes() == 1) return value_of(format, reinterpret_cast<const std::uint8_t*>(data)[place]);
    if (format.bytes() == 2) return value_of(format, reinterpret_cast<const std::uint16_t*>(data)[place]);
    std::uint32_t bits = 0;
    std::memcpy(&bits, data + 4 * place, 4);
    return value_of(format, bits);
  }

  void set(Index row, Index col, double value) const {
    const Index place = row + col * ld;
    const std::uint32_t bits = round_to(format, value);
    if (format.bytes() == 1) reinterpret_cast<std::uint8_t*>(data)[place] = static_cast<std::uint8_t>(bits);
    if (format.bytes() == 2) reinterpret_cast<std::uint16_t*>(data)[place] = static_cast<std::uint16_t>(bits);
    if (format.bytes() == 4) std::memcpy(data + 4 * place, &bits, 4);
  }
};

template <class T>
auto coded(Matrix<T> x) {
  using Byte = std::conditional_t<std::is_const_v<T>, const std::byte, std::byte>;
  return CodedMatrix<Byte>{format_of<T>(), reinterpret_cast<Byte*>(x.data), x.rows, x.cols, x.ld};
}

}  // namespace assay
