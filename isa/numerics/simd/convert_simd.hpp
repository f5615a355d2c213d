// The Highway kernels behind convert.hpp.
#pragma once

#include <cstddef>
#include <cstdint>

#include "isa/numerics/rounding.hpp"

namespace tilesim {

/// For float formats of less than 32 bits.
void simd_decode(const Format& from, const std::byte* source, float* destination, int64_t count);

/// From float32, to a float format of at most 32 bits. The codes of an MX format must have their scales
/// already.
void simd_encode(const std::byte* source, const Format& to, std::byte* destination, int64_t count,
                 const CastMode& mode);

}  // namespace tilesim
