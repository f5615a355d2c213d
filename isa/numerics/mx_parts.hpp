#pragma once

#include "isa/numerics/tensor.hpp"

namespace tilesim {

/// Holds an MX tensor as other software stores it, with the elements and the scales apart.
struct MxParts {
  Tensor elements;
  Tensor scales;  ///< The scales are E8M0 codes stored as int8, one for each block along the blocks' axis.
};

MxParts split_mx(const Tensor& tensor, size_t axis);

/// Refuses scales of the wrong shape.
Tensor join_mx(const Format& format, const MxParts& parts, size_t axis, const Location& where);

}  // namespace tilesim
