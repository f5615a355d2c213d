#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string_view>

#include "support/error.hpp"
#include "support/text.hpp"

namespace tilesim {

/// Says how a format encodes values that are not finite numbers.
enum class Specials {
  integer,          ///< Codes are two's complement integers, with no special values.
  ieee,             ///< The top exponent holds infinities and NaNs.
  nan_at_top,       ///< All ones is NaN, and there is no infinity.
  nan_at_sign,      ///< The code of -0 is the only NaN, and there is no infinity.
  infinity_at_top,  ///< The code of -0 is the only NaN, and all ones is infinity.
  none              ///< Every code is a finite number.
};

enum class Rounding { nearest_even, nearest_away, toward_zero, up, down, stochastic };

/// A block has so many rows, and so many elements of each along the summed axis. Zero stands for all.
struct BlockShape {
  int64_t rows = 1;
  int64_t length = 0;
  bool is_whole_tensor() const { return rows == 0 && length == 0; }
  bool operator==(const BlockShape&) const = default;
};

struct Format;

/// In a scaled format, the elements of a block share a scale, and the scales may share one for the tensor.
struct Scaling {
  const Format* element = nullptr;
  BlockShape block;
  const Format* scale = nullptr;
  Rounding scale_rounding = Rounding::nearest_even;
  bool has_tensor_scale = false;
  bool operator==(const Scaling&) const = default;
};

/// Describes a number format. Each format exists once, so formats are compared by address.
struct Format {
  std::string_view name;
  int bits;
  int fraction_bits;
  int bias;
  Specials specials;
  std::string_view alias = {};
  bool has_subnormals = true;  ///< If false, subnormals are flushed to zero when read and when written.
  Scaling scaling = {};        ///< A scaled format has the fields above from its element.
  bool is_unsigned = false;    ///< Only encode() and decode() take such integers. They are for checking RTL.

  /// Returns the size of a code that stands alone. That of a scaled format has its element in the low byte,
  /// its block's scale above that, and any scale of the tensor in the upper four bytes. The device stores
  /// such tensors in parts, and packed.
  constexpr int64_t bytes() const {
    if (!is_scaled()) return std::bit_ceil((bits + 7U) / 8);
    return scaling.has_tensor_scale ? 8 : 2 * scaling.scale->bytes();
  }
  /// The values of a scaled format count as floats, even if its elements are integers.
  constexpr bool is_float() const { return specials != Specials::integer || is_scaled(); }
  /// FP8 and other floats below 16 bits are narrow. They need scales, and their products are wider.
  constexpr bool is_narrow() const { return is_float() && bits < 16; }
  constexpr bool is_scaled() const { return scaling.element != nullptr; }
  constexpr const Format& element() const { return is_scaled() ? *scaling.element : *this; }
  /// Packed codes follow each other without gaps.
  constexpr bool can_be_packed() const { return bits < 16 && bits != 8; }
  constexpr bool has_nan() const { return is_float() && (specials != Specials::none || is_scaled()); }
  constexpr bool has_infinity() const {
    return specials == Specials::ieee || specials == Specials::infinity_at_top;
  }
  constexpr bool has_negative_zero() const {
    return specials == Specials::ieee || specials == Specials::nan_at_top || specials == Specials::none;
  }
  constexpr int exponent_bits() const { return bits - 1 - fraction_bits; }
  constexpr int lowest_normal_exponent() const { return 1 - bias; }
  constexpr int highest_exponent() const { return static_cast<int>(largest_code() >> fraction_bits) - bias; }
  constexpr uint64_t sign_bit() const { return uint64_t{1} << (bits - 1); }
  constexpr uint64_t lowest_normal_code() const { return uint64_t{1} << fraction_bits; }

  /// Returns the code of the largest finite value. Infinity, if the format has it, is the next code.
  constexpr uint64_t largest_code() const {
    if (is_unsigned) return 2 * sign_bit() - 1;
    if (specials == Specials::ieee) return sign_bit() - 1 - (uint64_t{1} << fraction_bits);
    return sign_bit() - (specials == Specials::nan_at_top || specials == Specials::infinity_at_top ? 2 : 1);
  }

  /// Returns the only NaN code that is ever written, so that results do not depend on the host's NaN
  /// payloads. A format without NaN gives the code of its largest value.
  constexpr uint64_t nan_code() const {
    if (specials == Specials::ieee) return largest_code() + 1 + (uint64_t{1} << (fraction_bits - 1));
    return has_negative_zero() ? sign_bit() - 1 : sign_bit();
  }
};

constexpr Format scaled_format(std::string_view name, const Scaling& scaling) {
  const Format& element = *scaling.element;
  return {name, element.bits, element.fraction_bits, element.bias, element.specials, {}, true, scaling};
}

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
inline constexpr Format float6_e2m3fn{"float6_e2m3fn", 6, 3, 1, Specials::none};
inline constexpr Format float6_e3m2fn{"float6_e3m2fn", 6, 2, 3, Specials::none};
inline constexpr Format float4_e2m1fn{"float4_e2m1fn", 4, 1, 1, Specials::none};
inline constexpr Format tf32{"tf32", 19, 10, 127, Specials::ieee};
inline constexpr Format int4{"int4", 4, 0, 0, Specials::integer};
inline constexpr Format int8{"int8", 8, 0, 0, Specials::integer};
inline constexpr Format int16{"int16", 16, 0, 0, Specials::integer};
inline constexpr Format int32{"int32", 32, 0, 0, Specials::integer};
inline constexpr Format int64{"int64", 64, 0, 0, Specials::integer};

/// A scale that is a power of two is stored as its biased exponent, which takes a byte like an int8.
inline constexpr const Format& e8m0 = int8;
}  // namespace formats

/// Returns the formats above and the scaled ones that are built in, followed by those that files have
/// defined.
std::span<const Format* const> all_formats();
std::span<const Format* const> defined_formats();

/// A file may take the name of a built-in format that version 1 lacked, because it may be older than that.
bool is_free_name(std::string_view name);
/// Keeps a copy for the life of the process. The name must be free, and no thread may be looking formats up.
const Format& add_format(Format format);

/// Finds a format by its name or alias. Returns null if there is none.
const Format* find_registered_format(std::string_view name);
/// Also tries shorthands, but last, because a user's format may have taken a shorthand as its name.
const Format* find_format(std::string_view name);
/// Returns a short name such as "bf16", or "" if the format has none.
std::string_view shorthand_of(const Format& format);

Names names_of(std::span<const Format* const> formats);

/// Refuses an unknown name, with a message that suggests the formats that may have been meant.
const Format& format_named(std::string_view name, const Location& where);

double largest_value(const Format& format);
double smallest_positive_value(const Format& format);

/// Returns whether every finite value of the float format `narrow` is a value of the float format `wide`.
bool holds_exactly(const Format& wide, const Format& narrow);
/// Returns whether `wide` holds every value of `narrow` exactly, including NaN and the infinities.
bool can_stand_for(const Format& wide, const Format& narrow);

/// Returns whether the format is a float without block scales, all of whose values float32 holds.
inline bool is_plain_float(const Format& format) {
  return !format.is_scaled() && holds_exactly(formats::float32, format);
}

/// Returns whether a matrix unit could multiply the format, or some wider one in its place.
bool can_be_multiplied(const Format& format);
/// Returns the partials' format for such operands, unless the workload asks or the chip supports otherwise.
const Format& default_partials(const Format& operands);

}  // namespace tilesim
