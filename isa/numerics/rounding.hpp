// This file is the scalar definition of a cast. Every other implementation is tested to equal it.
#pragma once

#include <cstdint>
#include <string_view>

#include "isa/numerics/format.hpp"

namespace tilesim {

/// `clamp` and `wrap` are the rules of ONNX's casts. `clamp` is like `saturate`, but turns infinity into a
/// finite value in every format. `wrap` keeps the low bits of an integer that is cast to a narrower one.
enum class Overflow { nonfinite, saturate, clamp, wrap };

std::string_view name_of(Rounding rounding);
std::string_view name_of(Overflow overflow);
Rounding rounding_named(std::string_view name, const Location& where);
/// Accepts only the two modes that a user can choose, `nonfinite` and `saturate`.
Overflow overflow_named(std::string_view name, const Location& where);
/// Accepts all four modes, since an instruction can have any of them.
Overflow instruction_overflow_named(std::string_view name, const Location& where);

/// A log2 scale has six signed bits.
inline constexpr int lowest_log2_scale = -32;
inline constexpr int highest_log2_scale = 31;

/// Returns the low six bits as a signed number, which is how the hardware reads any scale.
constexpr int low_six_bits(int64_t value) { return static_cast<int>(((value & 63) ^ 32) - 32); }

/// Returns the largest log2 scale with which this positive magnitude does not overflow the format.
int fitting_log2_scale(double magnitude, const Format& format);

struct CastMode {
  int log2_scale = 0;
  Rounding rounding = Rounding::nearest_even;
  Overflow overflow = Overflow::nonfinite;
  // The key and the element's index select the random bits for stochastic rounding.
  uint64_t random_key = 0;
  int64_t index = 0;

  /// Returns the mode for the element `offset` places further on.
  CastMode at(int64_t offset) const { return {log2_scale, rounding, overflow, random_key, index + offset}; }
};

/// Returns whether this mode never rounds up the magnitude of a value with this sign.
constexpr bool always_shrinks(Rounding rounding, bool negative) {
  return rounding == Rounding::toward_zero || rounding == (negative ? Rounding::up : Rounding::down);
}

/// The result is exact, except for an int64 beyond 2^53.
double decode(const Format& format, uint64_t code);

/// Decodes a code of an integer format. The result is exact for any int64.
int64_t decode_integer(const Format& format, uint64_t code);

/// Returns the code of value * 2^log2_scale, rounded once. Integers always saturate, and take NaN as 0.
/// In a scaled format the value is a tensor of its own.
uint64_t encode(const Format& format, double value, const CastMode& mode = {});

}  // namespace tilesim
