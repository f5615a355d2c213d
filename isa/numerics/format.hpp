#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "support/error.hpp"
#include "support/text.hpp"

namespace tilesim {

/// How a format spends its codes on values that are not finite numbers.
enum class Specials {
  integer,         ///< Two's complement; none.
  ieee,            ///< The top exponent holds infinities and NaNs.
  nan_at_top,      ///< All ones is NaN; no infinity.
  nan_at_sign,     ///< The code of -0 is the one NaN; no infinity.
  infinity_at_top  ///< As nan_at_sign, and all ones is infinity.
};

/// A number format. Formats are compared by address: each exists once.
struct Format {
  std::string_view name;
  int bits;
  int fraction_bits;
  int bias;
  Specials specials;
  std::string_view alias = {};

  constexpr int64_t bytes() const { return bits / 8; }
  constexpr bool is_float() const { return specials != Specials::integer; }
  constexpr bool is_fp8() const { return is_float() && bits == 8; }
  constexpr bool has_infinity() const {
    return specials == Specials::ieee || specials == Specials::infinity_at_top;
  }
  constexpr bool has_negative_zero() const {
    return specials == Specials::ieee || specials == Specials::nan_at_top;
  }
  constexpr int exponent_bits() const { return bits - 1 - fraction_bits; }
  constexpr int lowest_normal_exponent() const { return 1 - bias; }
  constexpr uint64_t sign_bit() const { return uint64_t{1} << (bits - 1); }

  /// The code of the largest finite value. Infinity, where there is one, is the next.
  constexpr uint64_t largest_code() const {
    if (specials == Specials::ieee) return sign_bit() - 1 - (uint64_t{1} << fraction_bits);
    return sign_bit() - (specials == Specials::nan_at_top || specials == Specials::infinity_at_top ? 2 : 1);
  }

  /// The one NaN that is ever written, so that results do not depend on the host's NaN payloads.
  constexpr uint64_t nan_code() const {
    if (specials == Specials::ieee) return largest_code() + 1 + (uint64_t{1} << (fraction_bits - 1));
    return specials == Specials::nan_at_top ? sign_bit() - 1 : sign_bit();
  }
};

namespace formats {

inline constexpr Format float64{"float64", 64, 52, 1023, Specials::ieee};
inline constexpr Format float32{"float32", 32, 23, 127, Specials::ieee};
inline constexpr Format float16{"float16", 16, 10, 15, Specials::ieee};
inline constexpr Format bfloat16{"bfloat16", 16, 7, 127, Specials::ieee};
inline constexpr Format float8_143{"float8_143", 8, 3, 8, Specials::nan_at_sign, "float8_e4m3fnuz"};
inline constexpr Format float8_152{"float8_152", 8, 2, 16, Specials::nan_at_sign, "float8_e5m2fnuz"};
inline constexpr Format float8_e4m3b11fnuz{"float8_e4m3b11fnuz", 8, 3, 11, Specials::nan_at_sign};
inline constexpr Format float8_e4m3fn{"float8_e4m3fn", 8, 3, 7, Specials::nan_at_top};
inline constexpr Format float8_e5m2{"float8_e5m2", 8, 2, 15, Specials::ieee};
inline constexpr Format float8_e3m4{"float8_e3m4", 8, 4, 3, Specials::ieee};
inline constexpr Format binary8p3{"binary8p3", 8, 2, 16, Specials::infinity_at_top};
inline constexpr Format binary8p4{"binary8p4", 8, 3, 8, Specials::infinity_at_top};
inline constexpr Format int8{"int8", 8, 0, 0, Specials::integer};
inline constexpr Format int16{"int16", 16, 0, 0, Specials::integer};
inline constexpr Format int32{"int32", 32, 0, 0, Specials::integer};
inline constexpr Format int64{"int64", 64, 0, 0, Specials::integer};

}  // namespace formats

std::span<const Format* const> all_formats();

Names names_of(std::span<const Format* const> formats);

const Format& format_named(std::string_view name, const Location& where);

double largest_value(const Format& format);
double smallest_positive_value(const Format& format);

/// Whether every finite value of the float format `narrow` is a value of the float format `wide`.
bool holds_exactly(const Format& wide, const Format& narrow);

}  // namespace tilesim
