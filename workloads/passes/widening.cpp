#include "workloads/passes/widening.hpp"

#include <algorithm>

#include "workloads/ops/attention.hpp"
#include "workloads/passes/conversion.hpp"

namespace tilesim {
namespace {

using Marks = std::vector<bool>;

bool reads_any(const Operator& op, const Marks& values) {
  return std::any_of(op.operands.begin(), op.operands.end(), [&](ValueId id) { return values[id]; });
}

/// Also marks the operands of each operator that has a marked result and passes the test.
template <class Test>
Marks traced_back(const Graph& graph, Marks values, const Test& passes) {
  for (auto op = graph.operators.rbegin(); op != graph.operators.rend(); ++op) {
    if (!values[op->result()] || !passes(*op)) continue;
    for (const ValueId id : op->operands) values[id] = true;
  }
  return values;
}

bool is_masking_constant(const Value& value) {
  if (value.role != Role::constant || !value.type.format->is_float()) return false;
  const std::vector<double> numbers =
      value.data ? values_of(value.data.read()) : std::vector{value.distribution.offset};
  return std::any_of(numbers.begin(), numbers.end(), [](double number) { return number <= highest_hiding; });
}

/// Marks the values on the way from a masking constant to a softmax or an attention.
Marks masked_values(const Graph& graph) {
  const auto is_on_the_way = [](const Operator& op) {
    return op.is<ElementwiseAttributes, ReindexAttributes, CastAttributes>() ||
           op.definition->reads == Reads::masked_scores;
  };
  Marks ends(graph.values.size());
  for (const Operator& op : graph.operators) {
    if (op.definition->reads == Reads::masked_scores) ends[op.result()] = true;
    if (op.has(operand_name::mask)) ends[op.operand(operand_name::mask)] = true;
  }
  const Marks leading = traced_back(graph, ends, is_on_the_way);
  Marks masked(graph.values.size());
  for (ValueId id = 0; id < masked.size(); ++id) {
    masked[id] = leading[id] && is_masking_constant(graph.values[id]);
  }
  for (const Operator& op : graph.operators) {
    masked[op.result()] = leading[op.result()] && is_on_the_way(op) && reads_any(op, masked);
  }
  return masked;
}

/// Marks the sines and cosines, and what leads to them, if they come from constants and integers alone.
Marks angles(const Graph& graph) {
  Marks are_activations(graph.values.size());
  Marks ends(graph.values.size());
  for (ValueId id = 0; id < ends.size(); ++id) {
    are_activations[id] = graph.values[id].role == Role::input && graph.type_of(id).format->is_float();
  }
  for (const Operator& op : graph.operators) {
    const bool is_float = graph.type_of(op.result()).format->is_float();
    are_activations[op.result()] = is_float && (op.is<GatherAttributes>() || reads_any(op, are_activations));
    ends[op.result()] = op.definition->reads == Reads::angles && !are_activations[op.result()];
  }
  return traced_back(graph, ends,
                     [&](const Operator& op) { return graph.type_of(op.result()).format->is_float(); });
}

}  // namespace

void keep_in_float32(Graph& graph) {
  const auto narrows = [](const Operator& op) {
    const Precision& precision = op.hints.precision;
    return precision.weight_format != nullptr ||
           (precision.format != nullptr &&
            std::min(precision.format->bits, activation_format(precision).bits) < 32);
  };
  if (std::none_of(graph.operators.begin(), graph.operators.end(), narrows)) return;
  const Marks masked = masked_values(graph);
  const Marks are_angles = angles(graph);
  for (Operator& op : graph.operators) {
    const bool is_delicate = op.hints.works_in_float32 || masked[op.result()] || are_angles[op.result()];
    if (!is_delicate || !narrows(op) || (op.is_contraction() && op.hints.is_overridden)) continue;
    op.hints.precision = {&formats::float32};
    op.hints.partials = nullptr;
  }
}

}  // namespace tilesim
