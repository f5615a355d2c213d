// This file casts whole tensors to and from scaled formats, with the same results as definition.hpp.
#pragma once

#include <span>
#include <vector>

#include "isa/numerics/scaled/blocks.hpp"

namespace tilesim {

/// Holds a scaled tensor as the device and other software store it, though not yet packed.
struct ScaledParts {
  Tensor elements;
  Tensor scales;
  float tensor_scale = 1;
};

/// Returns the codes of the scales for these values' blocks.
Tensor block_scales(const Scaling& scaling, std::span<const float> values, const BlockLayout& blocks,
                    float tensor_scale);
/// Returns each block's whole factor.
std::vector<float> decode_scales(const Format& element, const Tensor& scales, float tensor_scale);
/// `scales` has each block's whole factor. The mode's log2 scale must be zero.
Tensor scaled_elements(const Scaling& scaling, std::span<const float> values, const BlockLayout& blocks,
                       const std::vector<float>& scales, const CastMode& mode);

ScaledParts scaled_parts(const Tensor& tensor, const Scaling& scaling, const BlockLayout& blocks,
                         const CastMode& mode);
/// Returns the values as float32.
Tensor scaled_back(const ScaledParts& parts, const BlockLayout& blocks);

/// Returns a tensor of codes that stand alone, in the shape of the elements.
Tensor joined(const Format& format, const ScaledParts& parts, const BlockLayout& blocks);
ScaledParts split(const Tensor& tensor, const BlockLayout& blocks);

/// Casts as converted() does. A scaled format gets these blocks, and any other ignores them.
Tensor converted(const Tensor& tensor, const Format& to, const CastMode& mode, const BlockLayout& blocks);

}  // namespace tilesim
