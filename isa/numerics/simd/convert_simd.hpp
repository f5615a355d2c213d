// This file declares the Highway kernels behind convert.hpp.
#pragma once

#include <cstddef>
#include <cstdint>

#include "isa/numerics/rounding.hpp"

namespace tilesim {

/// `from` must be a float format of fewer than 32 bits, without scales.
void simd_decode(const Format& from, const std::byte* source, float* destination, int64_t count);

inline bool has_simd_encoder(const Format& to) {
  return !to.is_scaled() && to.bits <= (to.is_float() ? 32 : 16);
}
/// Casts float32 to a format that has such an encoder.
void simd_encode(const std::byte* source, const Format& to, std::byte* destination, int64_t count,
                 const CastMode& mode);

}  // namespace tilesim
