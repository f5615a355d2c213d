#pragma once

#include "workloads/drivers/common/product_operand.hpp"
#include "workloads/drivers/host/emitter.hpp"

namespace tilesim {

/// Views a contraction's input in DRAM as [group, image, channel, pixel], or its weights as
/// [group, filter, channel, tap]. A table has a stride of zero where it has one entry.
struct OperandViews : ProductOperand {
  OperandViews(const HostEmitter& emitter, size_t side);

  const Format* unit_format;
  View codes;
  PerTable<View> tables;

  /// Returns the same with `change` applied to the codes and to each table.
  template <class Change>
  OperandViews changed(const Change& change) const {
    OperandViews own = *this;
    own.codes = change(codes);
    for (const Table table : all_tables) {
      if (encoding.has(table)) own.tables[table] = change(tables[table]);
    }
    return own;
  }

  /// Returns the encoding with its tables' addresses.
  Encoding placed_encoding() const;
};

/// Returns the format that the array and the host multiply the operand in.
const Format& unit_format_of(const Graph& graph, const Operator& op, size_t side);

}  // namespace tilesim
