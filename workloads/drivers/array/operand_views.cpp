#include "workloads/drivers/array/operand_views.hpp"

#include "models/arch/modes.hpp"

namespace tilesim {

OperandViews::OperandViews(const HostEmitter& emitter, size_t side)
    : ProductOperand(emitter.graph(), emitter.op(), side),
      unit_format(&unit_format_of(emitter.graph(), emitter.op(), side)) {
  const BlockLayout& layout = blocks.layout;
  codes = dense_view(operand_address(side), *stored_format,
                     encoding.is_packed ? layout.packed_shape(encoding.code_bits()) : layout.shape)
              .permuted(blocks.order);
  for (const Table table : all_tables) {
    if (!encoding.has(table)) continue;
    const Shape shape = table == Table::tensor_scale ? Shape(layout.shape.size(), 1) : layout.scales_shape();
    const View own = dense_view(operand_address(positions[table]), *encoding.tables[table].format, shape)
                         .permuted(blocks.order);
    tables[table] = own.broadcast(own.shape);
    // The array tells by this stride that each image has entries of its own, even if it has one pixel.
    if (side == 0 && own.shape[1] > 1) tables[table].at.strides[3] = own.at.strides[3];
  }
}

Encoding OperandViews::placed_encoding() const {
  Encoding placed = encoding;
  for (const Table table : all_tables) placed.tables[table] = tables[table].typed();
  return placed;
}

const Format& unit_format_of(const Graph& graph, const Operator& op, size_t side) {
  const Format& own = graph.type_of(op.operands[side]).format->element();
  const Format& partner = *graph.type_of(op.operands[1 - side]).format;
  return follows(own, partner) ? partner : own;
}

}  // namespace tilesim
