// The scalar definition of a cast. Every other path is tested equal to it.
#pragma once

#include <cstdint>
#include <string_view>

#include "isa/numerics/format.hpp"

namespace tilesim {

enum class Rounding { nearest_even, nearest_away, toward_zero, up, down, stochastic };
/// The last two are the rules of ONNX's casts. `clamp` is `saturate`, but keeps infinity finite in every
/// format. `wrap` keeps the low bits of an integer that is cast to a narrower one.
enum class Overflow { nonfinite, saturate, clamp, wrap };

std::string_view name_of(Rounding rounding);
std::string_view name_of(Overflow overflow);
Rounding rounding_named(std::string_view name, const Location& where);
/// One of the two that a user chooses from.
Overflow overflow_named(std::string_view name, const Location& where);
/// Any that an instruction can have.
Overflow instruction_overflow_named(std::string_view name, const Location& where);

/// A log2 scale has six signed bits.
inline constexpr int lowest_log2_scale = -32;
inline constexpr int highest_log2_scale = 31;

/// What the hardware makes of any number: its low six bits, signed.
constexpr int low_six_bits(int64_t value) { return static_cast<int>(((value & 63) ^ 32) - 32); }

/// The largest with which this positive magnitude does not overflow the format.
int fitting_log2_scale(double magnitude, const Format& format);

/// Where a cast to an MX format finds its blocks. The array is seen as [any, length, inner], and its middle
/// axis is cut into blocks, of which the last may be short.
struct BlockLayout {
  int64_t length = 1;
  int64_t inner = 1;

  int64_t elements() const { return length * inner; }
  bool operator==(const BlockLayout&) const = default;
};

struct CastMode {
  int log2_scale = 0;
  Rounding rounding = Rounding::nearest_even;
  Overflow overflow = Overflow::nonfinite;
  BlockLayout blocks;
  // Stochastic rounding draws by these two.
  uint64_t random_key = 0;
  int64_t index = 0;

  /// For the element this much further on.
  CastMode at(int64_t offset) const {
    return {log2_scale, rounding, overflow, blocks, random_key, index + offset};
  }
};

/// Whether a magnitude of this sign is never rounded up.
constexpr bool always_shrinks(Rounding rounding, bool negative) {
  return rounding == Rounding::toward_zero || rounding == (negative ? Rounding::up : Rounding::down);
}

/// Exact, except for an int64 beyond 2^53.
double decode(const Format& format, uint64_t code);

/// For a format of integers. Exact, for any int64.
int64_t decode_integer(const Format& format, uint64_t code);

/// The code of value * 2^log2_scale, rounded once. Integer formats always saturate, and take NaN as 0.
uint64_t encode(const Format& format, double value, const CastMode& mode = {});

/// The code of the scale of an MX block with this largest magnitude. It is NaN if that is not finite.
int block_scale(const Format& format, double largest, int log2_scale);

/// For an MX format, where encode() takes each value as a block of its own. Elements always saturate.
uint64_t encode_in_block(const Format& format, double value, int scale, CastMode mode);

}  // namespace tilesim
