// The Highway kernels behind convert.hpp.
#pragma once

#include <cstddef>
#include <cstdint>

#include "isa/numerics/rounding.hpp"

namespace tilesim {

/// For float formats of 8 and 16 bits.
void simd_decode(const Format& from, const std::byte* source, float* destination, int64_t count);

bool simd_encodes(const Format& to, const CastMode& mode);

/// From float32.
void simd_encode(const std::byte* source, const Format& to, std::byte* destination, int64_t count,
                 const CastMode& mode);

}  // namespace tilesim
