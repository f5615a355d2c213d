#pragma once

#include <vector>

#include "isa/transfer.hpp"
#include "tests/helpers/matchers.hpp"

namespace tilesim::test {

/// Within 16 tiles and 512 bytes of its addresses, and with any kind of overlap.
inline TransferDescriptor random_descriptor(Random& random, int64_t source_address,
                                            int64_t destination_address) {
  TransferDescriptor descriptor{source_address, destination_address, random.between(1, 2)};
  const auto bytes = [&](int64_t most) { return random.between(0, most) * descriptor.element_bytes; };
  for (int64_t axes = random.between(0, 3); axes > 0; --axes) {
    TransferAxis& axis = descriptor.axes.emplace_back(TransferAxis{bytes(9), bytes(12)});
    for (int64_t pieces = random.between(1, 3); pieces > 0; --pieces) {
      axis.pieces.push_back(
          {{random.between(0, 1), bytes(1)}, {random.between(0, 5), bytes(20)}, random.between(1, 3)});
    }
  }
  return descriptor;
}

/// Every element of a movement, straight from the descriptor's definition.
inline std::vector<Piece> elements_of(const TransferDescriptor& descriptor) {
  std::vector<Piece> elements{
      {{0, descriptor.source_address.offset}, {0, descriptor.destination_address.offset}}};
  for (const TransferAxis& axis : descriptor.axes) {
    std::vector<Piece> next;
    for (const Piece& at : elements) {
      for (const Piece& piece : axis.pieces) {
        for (int64_t i = 0; i < piece.count; ++i) {
          next.push_back({{at.source.tile + piece.source.tile,
                           at.source.offset + piece.source.offset + i * axis.source_stride},
                          {at.destination.tile + piece.destination.tile,
                           at.destination.offset + piece.destination.offset + i * axis.destination_stride}});
        }
      }
    }
    elements = next;
  }
  return elements;
}

}  // namespace tilesim::test
