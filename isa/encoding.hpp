// This file says how the operand of a product is stored, if it is more than an array of the unit's own codes.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "isa/numerics/scaled/tables.hpp"
#include "isa/strided.hpp"

namespace tilesim {

/// If the unit multiplies in 16 bits or more, each element is widened on its way there, with its scale.
/// Narrower elements go in as they are, and their scales are applied where a sum is promoted.
struct Encoding {
  const Format* element = nullptr;  ///< A null format means that the operand has no encoding.
  bool is_packed = false;           ///< Packed codes follow each other along the channels, without gaps.
  /// An entry of a table serves so many rows and channels. Rows are the output channels of weights, and the
  /// positions along a row of an input.
  BlockShape block;
  /// A null format means that there is no such table. A stride of zero shares an entry along a whole axis.
  PerTable<Typed> tables;

  bool is_used() const { return element != nullptr; }
  bool has(Table table) const { return tables[table].format != nullptr; }
  bool has_scales() const { return has(Table::scales); }
  int code_bits() const { return is_packed ? element->bits : static_cast<int>(8 * element->bytes()); }
  int64_t blocks_in(int64_t channels) const {
    return block.length == 0 ? 1 : (channels + block.length - 1) / block.length;
  }
  int64_t block_at(int64_t channel) const { return block.length == 0 ? 0 : channel / block.length; }
  bool operator==(const Encoding&) const = default;
};

/// Returns the bits that one element of an operand takes, without its scales.
inline int code_bits(const Format& unit_format, const Encoding& encoding) {
  return encoding.is_used() ? encoding.code_bits() : static_cast<int>(8 * unit_format.bytes());
}

/// Returns the size of what the operand's strides step over, which is a byte if it is packed.
inline int64_t stored_bytes(const Format& unit_format, const Encoding& encoding) {
  return encoding.is_packed ? 1 : code_bits(unit_format, encoding) / 8;
}

inline bool is_promoted_with_scales(const Format& unit_format, const Encoding& encoding) {
  return encoding.has_scales() && unit_format.bits < 16;
}

/// Returns whether the vector unit has to convert the elements for the matrix unit.
inline bool is_widened(const Format& unit_format, const Encoding& encoding) {
  return encoding.is_used() && encoding.element != &unit_format.element();
}

/// Returns the bits that the tables take for each element, where a row has this many.
inline double table_bits(const Encoding& encoding, int64_t row_length) {
  double bits = 0;
  for (const Table table : {Table::scales, Table::zero_points}) {
    if (encoding.has(table)) bits += 8.0 * static_cast<double>(encoding.tables[table].format->bytes());
  }
  return bits / static_cast<double>(encoding.block.rows *
                                    (encoding.block.length > 0 ? encoding.block.length : row_length));
}

}  // namespace tilesim
