// This file works out which bytes of its tile's SRAM an instruction touches.
#pragma once

#include <string_view>
#include <vector>

#include "isa/instructions.hpp"

namespace tilesim {

struct Access {
  std::string_view operand;
  Strided at;
  Shape shape;
  int64_t item_bytes;  ///< This many contiguous bytes are touched at each point of `shape`.
  int64_t alignment;
  bool is_replaced = false;  ///< Each element is read just before its own result overwrites it.

  ByteRange bytes() const { return hull(at, shape, item_bytes); }
};

struct Accesses {
  Access written;
  std::vector<Access> read;
};

Access input_access(const Matrix& matrix);
Access weights_access(const Matrix& matrix);
Access partials_access(const Matrix& matrix);

/// Returns the shape over which a matrix instruction reads its scales.
Shape scale_shape(const Matrix& matrix);

/// The operation must be a local one.
Accesses accesses_of(const Operation& operation);

}  // namespace tilesim
