// This file is the scalar definition of the scaled formats. Every other implementation is tested to equal it.
#pragma once

#include <cstdint>

#include "isa/numerics/rounding.hpp"

namespace tilesim {

/// Returns the scale of a tensor with this largest magnitude. It is 1 if the format has none.
float tensor_scale_for(const Scaling& scaling, double largest);
/// Returns the code of the scale for a block with this largest magnitude. It is NaN if that is not finite.
uint32_t scale_code_for(const Scaling& scaling, double largest, float tensor_scale);
/// Returns what a scale's code multiplies the elements of its block by, before the scale of the tensor.
float decode_scale(const Format& element, const Format& scale, uint32_t code);
/// Returns the element for a value in a block, whose scale includes that of the tensor. Elements saturate.
uint8_t encode_element(const Scaling& scaling, double value, float scale, CastMode mode);

struct ScaledCode {
  uint8_t element = 0;
  uint32_t scale = 0;
  float tensor_scale = 1;
};

inline uint64_t joined_code(const Scaling& scaling, const ScaledCode& code) {
  const uint64_t of_tensor = scaling.has_tensor_scale ? std::bit_cast<uint32_t>(code.tensor_scale) : 0;
  return of_tensor << 32 | uint64_t{code.scale} << 8 | code.element;
}

inline ScaledCode split_code(const Scaling& scaling, uint64_t code) {
  return {static_cast<uint8_t>(code), static_cast<uint32_t>(code >> 8 & (2 * scaling.scale->sign_bit() - 1)),
          scaling.has_tensor_scale ? std::bit_cast<float>(static_cast<uint32_t>(code >> 32)) : 1};
}

/// Returns the whole factor of a code's element.
inline float scale_of(const Scaling& scaling, const ScaledCode& code) {
  return decode_scale(*scaling.element, *scaling.scale, code.scale) * code.tensor_scale;
}

/// Returns the same for a code as it is stored, or 1 in a format without scales.
inline float scale_in(const Format& format, uint64_t code) {
  return format.is_scaled() ? scale_of(format.scaling, split_code(format.scaling, code)) : 1;
}

/// A power of two scales exactly. With any other scale, the value is rounded to float32.
double decode_scaled(const Scaling& scaling, uint64_t code);
/// Encodes a value as the only one of its tensor.
uint64_t encode_alone(const Scaling& scaling, double value, const CastMode& mode);

}  // namespace tilesim
