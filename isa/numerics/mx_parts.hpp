#pragma once

#include "isa/numerics/tensor.hpp"

namespace tilesim {

/// An MX tensor as other software keeps it.
struct MxParts {
  Tensor elements;
  Tensor scales;  ///< E8M0 codes, as int8. Along the blocks' axis there is one for each block.
};

MxParts split_mx(const Tensor& tensor, size_t axis);

/// Refuses scales of the wrong shape.
Tensor join_mx(const Format& format, const MxParts& parts, size_t axis, const Location& where);

}  // namespace tilesim
