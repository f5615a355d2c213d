#include "isa/numerics/rounding.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "isa/numerics/random.hpp"
#include "isa/numerics/scaled/definition.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace tilesim {
namespace {

constexpr std::array rounding_names{"nearest_even", "nearest_away", "toward_zero",
                                    "up",           "down",         "stochastic"};
constexpr std::array overflow_names{"nonfinite", "saturate", "clamp", "wrap"};

template <class Choice>
Choice choose(std::string_view kind, std::string_view name, std::span<const char* const> names,
              const Location& where) {
  const auto found = std::find(names.begin(), names.end(), lower_case(name));
  if (found == names.end()) {
    throw InputError(where, unknown_name_message(kind, name, {names.begin(), names.end()}));
  }
  return static_cast<Choice>(found - names.begin());
}

/// Rounds magnitude * 2^shift to an integer. The caller adds `base`, so ties to even make that sum even.
double round_magnitude(double magnitude, int shift, const CastMode& mode, bool negative, uint64_t base = 0) {
  if (magnitude == 0) return 0;
  // All values this small round alike. The lower bound keeps them from underflowing to zero here.
  const double exact = std::max(std::ldexp(magnitude, shift), 0x1p-60);
  const double below = std::floor(exact);
  const double rest = exact - below;
  bool grows = rest > 0 && !always_shrinks(mode.rounding, negative);
  if (mode.rounding == Rounding::nearest_even) {
    grows = rest > 0.5 || (rest == 0.5 && (static_cast<uint64_t>(below) + base) % 2 == 1);
  } else if (mode.rounding == Rounding::nearest_away) {
    grows = rest >= 0.5;
  } else if (mode.rounding == Rounding::stochastic) {
    grows = rest >= 1 - std::ldexp(dither(mode.random_key, mode.index), -dither_bits);
  }
  return below + (grows ? 1 : 0);
}

uint64_t encode_integer(const Format& format, double value, const CastMode& mode) {
  if (std::isnan(value)) return 0;
  const bool negative = value < 0;
  const double magnitude = round_magnitude(std::abs(value), mode.log2_scale, mode, negative);
  if (format.is_unsigned) {
    return negative ? 0 : static_cast<uint64_t>(std::min(magnitude, largest_value(format)));
  }
  if (magnitude >= static_cast<double>(format.sign_bit())) {
    return negative ? format.sign_bit() : format.largest_code();
  }
  const auto code = static_cast<uint64_t>(magnitude);
  return (negative ? ~code + 1 : code) & (format.sign_bit() * 2 - 1);
}

/// Encodes a finite magnitude as if the exponent had no upper limit. Overflow gives a code past the largest.
uint64_t unbounded_code(const Format& format, double magnitude, const CastMode& mode, bool negative) {
  if (magnitude == 0) return 0;
  const int exponent = std::max(std::ilogb(magnitude) + mode.log2_scale, format.lowest_normal_exponent());
  const int shift = mode.log2_scale + format.fraction_bits - exponent;
  // The significand's leading one adds itself to the exponent field, and so does a carry out of the fraction.
  const uint64_t base = static_cast<uint64_t>(exponent - format.lowest_normal_exponent())
                        << format.fraction_bits;
  const uint64_t code = base + static_cast<uint64_t>(round_magnitude(magnitude, shift, mode, negative, base));
  return format.has_subnormals || code >= format.lowest_normal_code() ? code : 0;
}

}  // namespace

std::string_view name_of(Rounding rounding) { return rounding_names.at(static_cast<size_t>(rounding)); }
std::string_view name_of(Overflow overflow) { return overflow_names.at(static_cast<size_t>(overflow)); }

Rounding rounding_named(std::string_view name, const Location& where) {
  return choose<Rounding>("rounding mode", name, rounding_names, where);
}

Overflow overflow_named(std::string_view name, const Location& where) {
  return choose<Overflow>("overflow mode", name, std::span(overflow_names).first(2), where);
}

Overflow instruction_overflow_named(std::string_view name, const Location& where) {
  return choose<Overflow>("overflow mode", name, overflow_names, where);
}

int fitting_log2_scale(double magnitude, const Format& format) {
  return -ceil_log2(magnitude / largest_value(format));
}

int64_t decode_integer(const Format& format, uint64_t code) {
  if (format.is_unsigned) return static_cast<int64_t>(code & format.largest_code());
  const int unused_bits = 64 - format.bits;
  return static_cast<int64_t>(code << unused_bits) >> unused_bits;
}

double decode(const Format& format, uint64_t code) {
  if (!format.is_float()) return static_cast<double>(decode_integer(format, code));
  if (format.is_scaled()) return decode_scaled(format.scaling, code);
  const uint64_t magnitude = code & (format.sign_bit() - 1);
  const double sign = (code & format.sign_bit()) != 0 ? -1 : 1;
  if (format.has_infinity() && magnitude == format.largest_code() + 1) {
    return sign * std::numeric_limits<double>::infinity();
  }
  if (magnitude > format.largest_code() || (magnitude == 0 && sign < 0 && !format.has_negative_zero())) {
    return std::numeric_limits<double>::quiet_NaN();
  }
  const uint64_t leading_one = format.lowest_normal_code();
  const auto field = static_cast<int>(magnitude >> format.fraction_bits);
  if (field == 0 && !format.has_subnormals) return sign * 0.0;
  const uint64_t significand = magnitude % leading_one + (field > 0 ? leading_one : 0);
  return sign * std::ldexp(static_cast<double>(significand),
                           std::max(field, 1) - format.bias - format.fraction_bits);
}

uint64_t encode(const Format& format, double value, const CastMode& mode) {
  if (!format.is_float()) return encode_integer(format, value, mode);
  if (format.is_scaled()) return encode_alone(format.scaling, value, mode);
  const bool infinite = std::isinf(value);
  // In a format with one NaN and no infinity, infinity becomes NaN even when saturating, as in PopART.
  const bool loses_infinity = format.specials == Specials::nan_at_sign && mode.overflow != Overflow::clamp;
  if (std::isnan(value) || (infinite && loses_infinity)) return format.nan_code();
  const bool negative = std::signbit(value);
  const uint64_t sign = negative ? format.sign_bit() : 0;
  const uint64_t code =
      infinite ? format.largest_code() + 1 : unbounded_code(format, std::abs(value), mode, negative);
  if (code == 0 && !format.has_negative_zero()) return 0;
  if (code <= format.largest_code()) return sign | code;
  if (mode.overflow == Overflow::saturate || mode.overflow == Overflow::clamp || !format.has_nan() ||
      (!infinite && always_shrinks(mode.rounding, negative))) {
    return sign | format.largest_code();
  }
  return format.has_infinity() ? sign | (format.largest_code() + 1) : format.nan_code();
}

}  // namespace tilesim
