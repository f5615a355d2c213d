// The scalar definition of a cast. Every other path is tested equal to it.
#pragma once

#include <cstdint>
#include <string_view>

#include "isa/numerics/format.hpp"

namespace tilesim {

enum class Rounding { nearest_even, nearest_away, toward_zero, up, down };
enum class Overflow { nonfinite, saturate };

std::string_view name_of(Rounding rounding);
std::string_view name_of(Overflow overflow);
Rounding rounding_named(std::string_view name, const Location& where);
Overflow overflow_named(std::string_view name, const Location& where);

/// A log2 scale has six signed bits.
inline constexpr int lowest_log2_scale = -32;
inline constexpr int highest_log2_scale = 31;

/// What the hardware makes of any number: its low six bits, signed.
constexpr int low_six_bits(int64_t value) { return static_cast<int>(((value & 63) ^ 32) - 32); }

/// The largest with which this positive magnitude does not overflow the format.
int fitting_log2_scale(double magnitude, const Format& format);

struct CastMode {
  int log2_scale = 0;
  Rounding rounding = Rounding::nearest_even;
  Overflow overflow = Overflow::nonfinite;
};

/// Exact, except for an int64 beyond 2^53.
double decode(const Format& format, uint64_t code);

/// The code of value * 2^log2_scale, rounded once. Integer formats always saturate, and take NaN as 0.
uint64_t encode(const Format& format, double value, const CastMode& mode = {});

}  // namespace tilesim
