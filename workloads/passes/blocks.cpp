#include "workloads/passes/blocks.hpp"

#include <fmt/format.h>

#include <map>

#include "workloads/graph/value_data.hpp"
#include "workloads/ops/operand_blocks.hpp"

namespace tilesim {
namespace {

std::map<ValueId, BlockLayout> wanted_blocks(const Graph& graph) {
  std::map<ValueId, BlockLayout> wanted;
  for (const Operator& op : graph.operators) {
    for (size_t side = 0; op.is_contraction() && side < 2; ++side) {
      const ValueId id = graph.cast_origin(op.operands[side]);
      const Value& value = graph.values[id];
      // The cast that widens a KV cache has its blocks already.
      const std::vector<const Operator*> casts = graph.casts_before(op.operands[side]);
      if (!value.type.format->is_scaled() || (!casts.empty() && casts.front()->is_block_cast())) continue;
      const BlockLayout blocks = operand_blocks(graph, op, side, value.type.format->scaling.block).layout;
      if (are_same_blocks(wanted.try_emplace(id, blocks).first->second, blocks)) continue;
      op.refuse(
          fmt::format("it needs the blocks of '{}' along another axis than that tensor's other reader; give "
                      "each a cast of its own",
                      value.name));
    }
  }
  return wanted;
}

/// Defers the conversion of a scaled tensor's data, which is only possible once its blocks are known.
void keep_unconverted(Value& value) {
  const Format* format = value.type.format;
  if (value.data) value.data = value.unconverted;
  value.unconverted = {};
  value.type.format = value.data ? value.data.hold().type.format : &formats::float32;
  keep_source(value);
  value.type.format = format;
}

}  // namespace

void assign_blocks(Graph& graph) {
  const std::map<ValueId, BlockLayout> wanted = wanted_blocks(graph);
  for (ValueId id = 0; id < graph.values.size(); ++id) {
    Value& value = graph.values[id];
    if (!value.type.format->is_scaled()) continue;
    if (value.role != Role::result && !value.source) keep_unconverted(value);
    value.blocks = wanted.contains(id) ? wanted.at(id)
                                       : blocks_along(value.type.shape, value.type.shape.size() - 1,
                                                      value.type.format->scaling.block);
  }
}

}  // namespace tilesim
