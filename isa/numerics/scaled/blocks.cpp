#include "isa/numerics/scaled/blocks.hpp"

#include <algorithm>
#include <cstring>

namespace tilesim {
namespace {

/// Describes a row of items that are `stride` items apart.
struct BitRow {
  int64_t count;
  int64_t stride;
  int bits;
};

/// Writes the bits of one row's items as the items of another, which may have another width.
template <class From, class To>
void regroup(const std::byte* source, const BitRow& from, std::byte* destination, const BitRow& to) {
  uint32_t window = 0;
  int held = 0;
  for (int64_t read = 0, written = 0; written < to.count; ++written, window >>= to.bits, held -= to.bits) {
    for (; held < to.bits; held += from.bits, ++read) {
      From item = 0;
      if (read < from.count) std::memcpy(&item, source + read * from.stride * sizeof item, sizeof item);
      window |= (item & ((1U << from.bits) - 1)) << held;
    }
    const auto item = static_cast<To>(window & ((1U << to.bits) - 1));
    std::memcpy(destination + written * to.stride * sizeof item, &item, sizeof item);
  }
}

/// Regroups each row along the summed axis, from the shape of one tensor to that of the other.
template <class From, class To>
void regroup_rows(const Tensor& from, const Shape& shape, Tensor& to, size_t axis) {
  const int64_t inner = row_major_strides(shape)[axis];
  const BitRow source{shape[axis], inner, from.type.format->bits};
  const BitRow destination{to.type.shape[axis], inner, to.type.format->bits};
  for (int64_t slab = 0; slab * source.count * inner < from.type.elements(); ++slab) {
    for (int64_t column = 0; column < inner; ++column) {
      regroup<From, To>(&from.bytes[(slab * source.count * inner + column) * sizeof(From)], source,
                        &to.bytes[(slab * destination.count * inner + column) * sizeof(To)], destination);
    }
  }
}

}  // namespace

Shape BlockLayout::scales_shape() const {
  Shape counts = shape;
  for (size_t index = 0; index < shape.size(); ++index) counts[index] = ceil_div(shape[index], block[index]);
  return counts;
}

Shape BlockLayout::packed_shape(int bits) const {
  Shape bytes = shape;
  bytes[axis] = packed_bytes(shape[axis], bits);
  return bytes;
}

BlockLayout blocks_of(const Shape& shape, size_t axis, size_t row_axis, const BlockShape& block) {
  BlockLayout blocks{shape, block.rows == 0 ? shape : Shape(shape.size(), 1), axis};
  if (block.rows > 0) blocks.block[row_axis] = block.rows;
  blocks.block[axis] = block.length > 0 ? block.length : shape[axis];
  for (size_t index = 0; index < shape.size(); ++index) {
    blocks.block[index] = std::max<int64_t>(std::min(blocks.block[index], shape[index]), 1);
  }
  return blocks;
}

BlockLayout blocks_along(const Shape& shape, size_t axis, const BlockShape& block) {
  if (shape.size() < 2) return blocks_of({1, element_count(shape)}, 1, 0, block);
  return blocks_of(shape, axis, shape.size() - (axis + 1 == shape.size() ? 2 : 1), block);
}

BlockLayout squeezed(const BlockLayout& blocks) {
  BlockLayout result{{1}, {1}};
  for (size_t axis = 0; axis < blocks.shape.size(); ++axis) {
    if (blocks.shape[axis] == 1) continue;
    result.shape.push_back(blocks.shape[axis]);
    result.block.push_back(blocks.block[axis]);
  }
  return result;
}

std::vector<float> for_each_element(const BlockLayout& blocks, const std::vector<float>& of_blocks) {
  const BlockLayout rows = squeezed(blocks);
  const int64_t length = rows.shape.back();
  std::vector<float> entries(element_count(rows.shape));
  for_each_row(rows, [&](int64_t first, int64_t block) {
    for (int64_t begin = 0; begin < length; begin += rows.block.back()) {
      std::fill_n(&entries[first + begin], std::min(rows.block.back(), length - begin), of_blocks[block++]);
    }
  });
  return entries;
}

Tensor packed(const Tensor& codes, const BlockLayout& blocks) {
  const Format& format = *codes.type.format;
  const TensorType type{&formats::int8, blocks.packed_shape(format.bits)};
  if (format.bits == 8) return {type, codes.bytes};
  Tensor bytes = zero_tensor(type);
  (format.bytes() == 1 ? regroup_rows<uint8_t, uint8_t>
                       : regroup_rows<uint16_t, uint8_t>)(codes, blocks.shape, bytes, blocks.axis);
  return bytes;
}

Tensor unpacked(const Tensor& bytes, const Format& format, const BlockLayout& blocks) {
  if (format.bits == 8) return {{&format, blocks.shape}, bytes.bytes};
  Tensor codes = zero_tensor({&format, blocks.shape});
  (format.bytes() == 1
       ? regroup_rows<uint8_t, uint8_t>
       : regroup_rows<uint8_t, uint16_t>)(bytes, blocks.packed_shape(format.bits), codes, blocks.axis);
  return codes;
}

void unpack_row(const std::byte* bytes, const Format& format, int64_t count, std::byte* codes) {
  // Four bits are by far the most common width, and this loop is vectorised.
  if (format.bits == 4 && count % 2 == 0) {
    for (int64_t pair = 0; pair < count / 2; ++pair) {
      codes[2 * pair] = bytes[pair] & std::byte{15};
      codes[2 * pair + 1] = bytes[pair] >> 4;
    }
    return;
  }
  (format.bytes() == 1 ? regroup<uint8_t, uint8_t>
                       : regroup<uint8_t, uint16_t>)(bytes, {packed_bytes(count, format.bits), 1, 8}, codes,
                                                     {count, 1, format.bits});
}

}  // namespace tilesim
