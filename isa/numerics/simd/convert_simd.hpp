// This file declares the Highway kernels behind convert.hpp.
#pragma once

#include <cstddef>
#include <cstdint>

#include "isa/numerics/rounding.hpp"

namespace tilesim {

/// `from` must be a float format of fewer than 32 bits.
void simd_decode(const Format& from, const std::byte* source, float* destination, int64_t count);

/// Casts float32 to a float format of at most 32 bits. MX codes in `destination` must already hold scales.
void simd_encode(const std::byte* source, const Format& to, std::byte* destination, int64_t count,
                 const CastMode& mode);

}  // namespace tilesim
