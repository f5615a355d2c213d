#include "isa/numerics/mx_parts.hpp"

#include <fmt/format.h>

#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

Shape scales_shape(Shape shape, size_t axis) {
  if (!shape.empty()) shape[axis] = ceil_div(shape[axis], mx_block_size);
  return shape;
}

int64_t block_of(int64_t index, const BlockLayout& blocks) {
  const int64_t row = index / blocks.inner;
  const int64_t block =
      row / blocks.length * ceil_div(blocks.length, mx_block_size) + row % blocks.length / mx_block_size;
  return block * blocks.inner + index % blocks.inner;
}

}  // namespace

MxParts split_mx(const Tensor& tensor, size_t axis) {
  const Shape& shape = tensor.type.shape;
  const BlockLayout blocks = blocks_along(shape, axis);
  MxParts parts{zero_tensor({tensor.type.format->element, shape}),
                zero_tensor({&formats::int8, scales_shape(shape, axis)})};
  for (int64_t i = 0; i < std::ssize(parts.elements.bytes); ++i) {
    parts.elements.bytes[i] = tensor.bytes[2 * i];
    parts.scales.bytes[block_of(i, blocks)] = tensor.bytes[2 * i + 1];
  }
  return parts;
}

Tensor join_mx(const Format& format, const MxParts& parts, size_t axis, const Location& where) {
  const Shape& shape = parts.elements.type.shape;
  if (parts.scales.type.shape != scales_shape(shape, axis)) {
    throw InputError(
        where,
        fmt::format("codes of shape {} with blocks along axis {} need scales of shape {}, and these have {}",
                    to_string(shape), axis, to_string(scales_shape(shape, axis)),
                    to_string(parts.scales.type.shape)));
  }
  const BlockLayout blocks = blocks_along(shape, axis);
  Tensor tensor = zero_tensor({&format, shape});
  for (int64_t i = 0; i < std::ssize(parts.elements.bytes); ++i) {
    tensor.bytes[2 * i] = parts.elements.bytes[i];
    tensor.bytes[2 * i + 1] = parts.scales.bytes[block_of(i, blocks)];
  }
  return tensor;
}

}  // namespace tilesim
