#include "workloads/drivers/common/product_operand.hpp"

#include "models/arch/modes.hpp"

namespace tilesim {

ProductOperand::ProductOperand(const Graph& graph, const Operator& op, size_t side)
    : blocks(operand_blocks(graph, op, side)) {
  const Value& value = graph.values[op.operands[side]];
  const Format& element = value.type.format->element();
  const bool has_scales = block_of_scales(graph, op, side).has_value();
  encoding.is_packed = value.storage && element.can_be_packed();
  stored_format = encoding.is_packed ? &formats::int8 : &element;
  if (has_scales || encoding.is_packed || follows(element, *graph.type_of(op.operands[1 - side]).format)) {
    encoding.element = &element;
  }
  encoding.block = {std::max<int64_t>(blocks.block.rows, 1), blocks.block.length};
  for (const Table table : all_tables) {
    const std::optional<size_t> position = op.position_of(operand_name::tables.at(side)[table]);
    if (!position) continue;
    positions[table] = *position;
    encoding.tables[table].format = graph.type_of(op.operands[*position]).format;
  }
  zero_point = value.quantization ? value.quantization->zero_point
                                  : op.given_scales.at(side).value_or(GivenScales()).zero_point;
  const bool has_one_scale = blocks.block.length == 0 && (side == 1 || blocks.block.rows == 0);
  allows_im2col = !encoding.is_packed && (!has_scales || has_one_scale);
}

}  // namespace tilesim
