// This file casts whole arrays, with the same result as decode() and encode() on every element. Each array
// must be aligned to its element size.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "isa/numerics/rounding.hpp"

namespace tilesim {

uint64_t load_code(const Format& format, const std::byte* source);
void store_code(const Format& format, uint64_t code, std::byte* destination);

/// In a cast to a scaled format each value stands alone. scaled/parts.hpp has the casts in blocks.
void convert(const Format& from, const std::byte* source, const Format& to, std::byte* destination,
             int64_t count, const CastMode& mode = {});

/// `from` must be a format that can be multiplied.
void to_float32(const Format& from, const std::byte* source, float* destination, int64_t count);

void from_float32(const float* source, const Format& to, std::byte* destination, int64_t count,
                  const CastMode& mode = {});

/// Does the same as decode_scale() for each code.
void decode_scales(const Format& element, const Format& scale, const std::byte* source, float* destination,
                   int64_t count);
/// Rounds in place to the nearest values of a float format of at most 32 bits.
void round_floats(const Format& format, std::span<float> values);

}  // namespace tilesim
