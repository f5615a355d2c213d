// Which bytes of its tile's SRAM an instruction touches.
#pragma once

#include <string_view>
#include <vector>

#include "isa/instructions.hpp"

namespace tilesim {

struct Access {
  std::string_view operand;
  Strided at;
  Shape shape;
  int64_t item_bytes;  ///< Contiguous at each point of `shape`.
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

/// The points at which a matrix instruction reads its scale.
Shape scale_shape(const Matrix& matrix);

/// For any instruction but a sync or a transfer.
Accesses accesses_of(const Operation& operation);

}  // namespace tilesim
