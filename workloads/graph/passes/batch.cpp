#include "workloads/graph/passes/batch.hpp"

#include <fmt/format.h>
#include <algorithm>
#include "support/arithmetic.hpp"
#include "workloads/graph/shapes.hpp"

namespace tilesim {
namespace {

[[noreturn]] void refuse(const std::string& cause) { throw InputError({"--batch"}, cause); }

/// Returns whether any changed.
bool resize_inputs(Graph& graph, int64_t batch) {
  std::optional<int64_t> written;
  for (Value& value : graph.values) {
    Shape& shape = value.type.shape;
    if (value.role != Role::input || shape.size() < 2) continue;
    if (written.value_or(shape[0]) != shape[0]) {
      refuse(fmt::format("the inputs have no batch in common: one starts with {}, and {}", *written,
                         describe(value)));
    }
    written = shape[0];
    if (shape[0] != batch && value.data) {
      refuse(fmt::format("{}, and the workload gives its values", describe(value)));
    }
    shape[0] = batch;
    check_shape_limits(shape, fmt::format("'{}'", value.name), value.location);
  }
  if (!written) refuse("the workload has no input with a batch");
  return *written != batch;
}

/// A reshape that was written for one batch holds for any, if that batch stays outermost.
void resize_reshape(const Shape& before, const Shape& now, Shape& target) {
  if (before == now || target.empty() || !std::equal(before.begin() + 1, before.end(), now.begin() + 1)) {
    return;
  }
  if (before[0] > 0 && target[0] % before[0] == 0) {
    target[0] = checked_multiply(target[0] / before[0], now[0]);
  }
}

}  // namespace

void set_batch(Graph& graph, int64_t batch) {
  std::vector<Shape> before;
  for (const Value& value : graph.values) before.push_back(value.type.shape);
  if (!resize_inputs(graph, batch)) return;
  for (Operator& op : graph.operators) {
    const ValueId first = op.inputs.front();
    if (auto* reshape = std::get_if<ReshapeAttributes>(&op.attributes)) {
      resize_reshape(before[first], graph.type_of(first).shape, reshape->shape);
    }
    try {
      graph.values[op.result].type = infer_result(graph, op);
    } catch (const InputError& error) {
      refuse(fmt::format("the workload does not hold for a batch of {}: {}", batch, error.what()));
    }
    if (op.second_result) graph.values[*op.second_result].type.shape = {graph.type_of(op.result).elements()};
  }
  for (const ValueId id : graph.outputs) {
    const Shape& shape = graph.type_of(id).shape;
    if (shape == before[id] || shape.front() == batch) continue;
    refuse(fmt::format("the workload's own batch is fixed: with {}, the output {}", batch,
                       describe(graph.values[id])));
  }
}

}  // namespace tilesim
