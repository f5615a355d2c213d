#include "workloads/passes/blocks.hpp"

#include <fmt/format.h>

#include <map>

#include "workloads/graph/value_data.hpp"
#include "workloads/ops/contraction.hpp"

namespace tilesim {
namespace {

std::map<ValueId, BlockLayout> wanted_blocks(const Graph& graph) {
  std::map<ValueId, BlockLayout> wanted;
  for (const Operator& op : graph.operators) {
    for (size_t side = 0; op.is_contraction() && side < 2; ++side) {
      const ValueId id = graph.cast_origin(op.operands[side]);
      const Value& value = graph.values[id];
      if (!value.type.format->is_microscaled()) continue;
      const BlockLayout blocks = operand_blocks(graph, op, side);
      if (wanted.try_emplace(id, blocks).first->second == blocks) continue;
      op.refuse(
          fmt::format("it needs the blocks of '{}' along another axis than that tensor's other reader; give "
                      "each a cast of its own",
                      value.name));
    }
  }
  return wanted;
}

/// Defers the conversion of an MX tensor's data, which is only possible once its blocks are known.
void keep_unconverted(Value& value) {
  const Format* format = value.type.format;
  if (value.data) value.data = std::move(value.unconverted);
  value.unconverted.reset();
  value.type.format = value.data ? value.data->type.format : &formats::float32;
  keep_source(value);
  value.type.format = format;
}

}  // namespace

void assign_blocks(Graph& graph) {
  const std::map<ValueId, BlockLayout> wanted = wanted_blocks(graph);
  for (ValueId id = 0; id < graph.values.size(); ++id) {
    Value& value = graph.values[id];
    if (!value.type.format->is_microscaled()) continue;
    if (value.role != Role::result && !value.source) keep_unconverted(value);
    value.blocks =
        wanted.contains(id) ? wanted.at(id) : blocks_along(value.type.shape, value.type.shape.size() - 1);
  }
  for (Operator& op : graph.operators) {
    if (op.is_block_cast()) op.as<CastAttributes>().blocks = graph.values[op.result()].blocks;
  }
}

}  // namespace tilesim
