#include "workloads/ops/initial_values.hpp"

#include "isa/numerics/random.hpp"
#include "workloads/graph/value_data.hpp"
#include "workloads/ops/winograd/winograd.hpp"

namespace tilesim {
namespace {

Tensor values_after_casts(const Graph& graph, ValueId id, uint64_t seed) {
  Tensor tensor = initial_values(graph, graph.cast_origin(id), seed);
  for (const Operator* op : graph.casts_before(id)) {
    const auto& cast = op->as<CastAttributes>();
    tensor = converted(tensor, *cast.to,
                       {low_six_bits(op->epilogue.log2_scale.value_or(0)), cast.rounding, cast.overflow,
                        random_key(seed, op->name)});
  }
  return tensor;
}

}  // namespace

Tensor initial_values(const Graph& graph, ValueId id, uint64_t seed) {
  const Value& value = graph.values[id];
  if (value.filter_of) {
    const Operator& conv = graph.operators[*value.filter_of];
    return transform_filter(graph, conv, values_after_casts(graph, conv.operands[1], seed));
  }
  return own_values(value, seed);
}

int64_t log2_scale_of(const Graph& graph, const Operator& op, uint64_t seed) {
  return op.has(operand_name::log2_scale)
             ? static_cast<int64_t>(
                   values_of(initial_values(graph, op.operand(operand_name::log2_scale), seed)).front())
             : op.epilogue.log2_scale.value_or(0);
}

void check_values(const Graph& graph, const Operator& op, uint64_t seed) {
  if (op.definition->check_values != nullptr) op.definition->check_values(graph, op, seed);
}

}  // namespace tilesim
