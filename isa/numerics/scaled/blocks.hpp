// This file says where a tensor's blocks are, and packs codes along them.
#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

#include "isa/numerics/tensor.hpp"
#include "support/arithmetic.hpp"

namespace tilesim {

/// Cuts a row-major reshaping of a tensor into blocks. The last block along an axis may be short.
struct BlockLayout {
  Shape shape;
  Shape block;      ///< No extent is larger than that of `shape`.
  size_t axis = 0;  ///< This is the summed axis, along which codes are packed.

  /// Each block has one scale.
  Shape scales_shape() const;
  /// Returns the shape of the bytes that hold codes of so many bits. Each row along `axis` starts a byte.
  Shape packed_shape(int bits) const;
  bool operator==(const BlockLayout&) const = default;
};

/// Lays blocks along `axis`, with their rows along `row_axis`. A block of all rows covers every other axis.
BlockLayout blocks_of(const Shape& shape, size_t axis, size_t row_axis, const BlockShape& block);
/// The rows are along the last of the other axes. A scalar is one block.
BlockLayout blocks_along(const Shape& shape, size_t axis, const BlockShape& block);

/// Calls visit(first element, first block) for each row along the last axis. Both count in row-major order.
template <class Visit>
void for_each_row(const BlockLayout& blocks, const Visit& visit) {
  const Shape strides = row_major_strides(blocks.scales_shape());
  Shape index(blocks.shape.size());
  for (int64_t first = 0, end = element_count(blocks.shape); first < end; first += blocks.shape.back()) {
    int64_t block = 0;
    for (size_t axis = 0; axis + 1 < index.size(); ++axis) {
      block += index[axis] / blocks.block[axis] * strides[axis];
    }
    visit(first, block);
    for (size_t axis = index.size() - 1; axis-- > 0 && ++index[axis] == blocks.shape[axis];) index[axis] = 0;
  }
}

/// Returns the same blocks without the axes of extent 1, so that the rows are long.
BlockLayout squeezed(const BlockLayout& blocks);
/// Returns an entry for each element, from those for each block.
std::vector<float> for_each_element(const BlockLayout& blocks, const std::vector<float>& of_blocks);

inline int64_t packed_bytes(int64_t elements, int bits) {
  return ceil_div(checked_multiply(elements, bits), 8);
}
/// Returns the fewest codes that fill whole bytes.
constexpr int64_t pack_size(int bits) { return 8 / std::gcd(bits, 8); }

/// Returns int8 of `packed_shape()`. Codes fill the bytes from their low bits up, and spare bits are zero.
Tensor packed(const Tensor& codes, const BlockLayout& blocks);
Tensor unpacked(const Tensor& bytes, const Format& format, const BlockLayout& blocks);
/// Unpacks the first `count` codes of one contiguous row.
void unpack_row(const std::byte* bytes, const Format& format, int64_t count, std::byte* codes);

}  // namespace tilesim
